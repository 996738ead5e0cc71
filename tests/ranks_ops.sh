# The conformance suite and its random graphs on 3 ranks.
. "$(dirname "$0")/support/lib.sh"

CK_FORK=no on_ranks 3 "$BUILD_DIR/tests/test_ops"
