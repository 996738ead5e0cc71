# shellcheck shell=bash
# Sourced after support/lib.sh by the tests that use the GPU module.
DOUBLE_MODULE=$BUILD_DIR/tests/cuda_double/.libs/heddle-double.so

have_cuda() {
    [[ -f $BUILD_DIR/.libs/heddle-cuda.so ]]
}

need_cuda() {
    have_cuda || skip "heddle was built without CUDA"
}

# [CUDA_DOUBLE_NAME=VALUE...] on_double COMMAND...: every kernel runs on the double's GPUs.
on_double() {
    HEDDLE_GPU_MODULE=$DOUBLE_MODULE HEDDLE_DEVICE=gpu OPENBLAS_NUM_THREADS=1 "$@"
}

# Whether the real module finds a real GPU.
have_gpu() {
    heddle topo --json >.topo.json
    grep -q '"uuid"' .topo.json
}

# expect_kernel ID PATTERN: that kernel's line of report.json matches.
expect_kernel() {
    grep -q "\"id\": \"$1\".*$2" report.json ||
        fail "no $2 in $(grep "\"id\": \"$1\"" report.json)"
}
