# The suites that hold on any number of ranks, on several.
. "$(dirname "$0")/support/lib.sh"

export CK_FORK=no
on_ranks 2 "$BUILD_DIR/tests/test_async"
over_tcp on_ranks 3 "$BUILD_DIR/tests/test_async"
CK_FORK=no on_ranks 3 "$BUILD_DIR/tests/test_user_ops"
STRESS_COUNT=4 on_ranks 3 "$BUILD_DIR/tests/test_stress"
