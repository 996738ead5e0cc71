# The conformance suite on a real GPU.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda
have_gpu || skip "$(heddle topo | grep 'no GPU')"

# Each of the suite's tests opens the GPUs anew.
WATCHDOG_S=600 HEDDLE_DEVICE=gpu watched "$BUILD_DIR/tests/test_ops"
