# heddle within MPI and ScaLAPACK programs.
. "$(dirname "$0")/support/lib.sh"

export CK_FORK=no
on_ranks 3 "$BUILD_DIR/tests/test_layouts"
for level in none single funneled serialized multiple; do
    HOST_LEVEL=$level over_tcp on_ranks 3 "$BUILD_DIR/tests/test_host"
done

# ScaLAPACK's ranks spin as they wait for each other, and would crawl on a busy machine.
export OMPI_MCA_mpi_yield_when_idle=1
on_ranks 2 "$BUILD_DIR/tests/test_gang"
CK_RUN_CASE=results on_ranks 4 "$BUILD_DIR/tests/test_gang"

[[ -x $BUILD_DIR/tests/test_cyclic ]] || skip "no ScaLAPACK, so block-cyclic matrices are not tested"
on_ranks 1 "$BUILD_DIR/tests/test_cyclic"
on_ranks 4 "$BUILD_DIR/tests/test_cyclic"
expect_status 0 on_ranks 4 "$BUILD_DIR/examples/scalapack"
expect_output "0 entries differ"
