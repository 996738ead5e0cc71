# What `make check-gpu` runs on a GPU host. GPU_CHECK_N is the size of the timed matrices.
. "$(dirname "$0")/../tests/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
have_gpu || fail "$(heddle topo | grep 'no GPU')"

# The timed comparison is on one GPU, as the libraries are.
visible=${CUDA_VISIBLE_DEVICES:-0}
export CUDA_VISIBLE_DEVICES=${visible%%,*}
heddle calibrate --force
heddle run "$SOURCE_DIR/jobs/cuda_kernel.json" --set n=1000
[[ $(tr , '\n' <z.csv | grep -cx '6\(\.0\)\?') == 1000 ]] || fail "the cuda op gave a wrong result"
watched "${GPU_CHECK:-$BUILD_DIR/bench/gpu_check}" "${GPU_CHECK_N:-32768}" ${GPU_CHECK_PINNED:+pinned}
# In one process, so that CUDA starts once.
WATCHDOG_S=240 CK_FORK=no HEDDLE_DEVICE=gpu watched "$BUILD_DIR/tests/test_ops"
echo "All checks passed in $SECONDS s."
