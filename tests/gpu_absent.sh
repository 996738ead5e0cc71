# The real module on a machine with no GPU: jobs run, and asking for a GPU is a clean error.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda
export CUDA_VISIBLE_DEVICES=
job=("$SOURCE_DIR/jobs/regression.json" --set rows=1000)

exported=$(nm -D --defined-only "$BUILD_DIR/.libs/heddle-cuda.so" | awk '{print $3}')
[[ $exported == heddle_gpu_module ]] || fail "the module exports: $exported"

expect_status 0 heddle run "${job[@]}"
expect_status 1 env LD_DEBUG=files LD_DEBUG_OUTPUT=loaded "$HEDDLE" run "${job[@]}" --device gpu
expect_message "no rank has a GPU" "NVIDIA driver"
grep -q heddle-cuda.so loaded.* || fail "the module was not loaded"
! grep -q libcublas loaded.* || fail "cuBLAS was loaded only to list the GPUs"
