# The check for GPU hosts, on the double, with one suite of the ops. Its timings mean nothing.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda
export BUILD_DIR GPU_CHECK=$BUILD_DIR/tests/gpu_check_double GPU_CHECK_N=200 GPU_CHECK_PINNED=1
HEDDLE_CALIBRATION_MS=20 CK_RUN_CASE=generators expect_status 0 on_double bash "$SOURCE_DIR/bench/gpu_check.sh"
expect_output "gemm     n = 200" "cholesky n = 200" "All checks passed"
