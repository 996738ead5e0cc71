# heddle within MPI and ScaLAPACK programs.
. "$(dirname "$0")/support/lib.sh"

export CK_FORK=no
on_ranks 3 "$BUILD_DIR/tests/test_layouts"

[[ -x $BUILD_DIR/tests/test_cyclic ]] || skip "no ScaLAPACK, so block-cyclic matrices are not tested"
on_ranks 1 "$BUILD_DIR/tests/test_cyclic"
on_ranks 4 "$BUILD_DIR/tests/test_cyclic"
