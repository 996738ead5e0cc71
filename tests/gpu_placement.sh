# Where launches go by default, on the double set up as different GPUs. The calibrations are
# written here, with margins so wide that a busy machine does not change the outcome.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda
export HEDDLE_GPU_MODULE=$DOUBLE_MODULE OPENBLAS_NUM_THREADS=1 HEDDLE_THREADS=2

# speeds SLOWNESS: against a core of 10 Gflop/s.
speeds() {
    local probe one="[{\"size\": 1, \"seconds\": $1e-10}]"
    for probe in gemm potrf xtwx elementwise reduction; do
        printf '"%s": {"f64": %s, "f32": %s}, ' $probe "$one" "$one"
    done
    printf '"fingerprint": ""'
}

# calibrated GPU-SLOWNESS LINK-BYTES-PER-SECOND
calibrated() {
    local link="[{\"size\": $2, \"seconds\": 1}]"
    export HEDDLE_CALIBRATION=calibration.json
    cat >calibration.json <<END
{"heddle_calibration": 1, "cpu": {$(speeds 2)},
 "gpus": [{$(speeds "$1"), "latency_s": 0, "upload": $link, "download": $link}]}
END
}

cat >job.json <<'END'
{"heddle": 1,
 "kernels": [
  {"id": "A", "op": "spd", "n": 576},
  {"id": "C", "op": "matmul", "in": ["A", "A"]},
  {"id": "L", "op": "cholesky", "in": ["C"]},
  {"id": "v", "op": "random", "shape": [576]},
  {"id": "y", "op": "matmul", "in": ["L", "v"]}],
 "outputs": {"y": "y.csv"}}
END
run=("$HEDDLE" run job.json --tile 96 --report report.json)
expect_status 0 "${run[@]}" --device cpu
mv y.csv cpu.csv

# expect_share LEAST MOST COMMAND...: the percentage of C's 216 launches that ran on GPUs.
expect_share() {
    local least=$1 most=$2 share
    shift 2
    rm -f y.csv
    expect_status 0 "$@"
    share=$(($(sed -n 's/.*"id": "C".*"gpu_launches": \([0-9]*\).*/\1/p' report.json) * 100 / 216))
    echo "on GPUs: $share%"
    ((share >= least && share <= most)) || fail "$share% on GPUs, not $least% to $most%"
    paste y.csv cpu.csv | awk '($1 - $2) ^ 2 <= 1e-22 * $2 ^ 2 { near++ } END { exit near != 576 }' ||
        fail "the result differs from the CPU's"
}

# A small job does not start CUDA: the double would abort on this setting.
CUDA_DOUBLE_DEVICES=unread expect_share 0 0 "${run[@]}"
CUDA_DOUBLE_DEVICES=unread expect_share 0 0 "${run[@]}" --gpu-start-ms 1 --strategy compatible
expect_status 2 "${run[@]}" --strategy compatible --device gpu

export HEDDLE_GPU_START_MS=1
expect_share 1 100 "${run[@]}"
[[ ! -e $XDG_CACHE_HOME/heddle ]] || fail "a short job waited for a calibration"
CUDA_DOUBLE_FAIL_CALL=cudaMemPoolCreate:1 expect_share 0 0 "${run[@]}"
grep -q "the CPU ran alone" report.json || fail "the report does not say why"

cat >long.json <<'END'
{"heddle": 1, "kernels": [{"id": "A", "op": "spd", "n": 800}, {"id": "C", "op": "matmul", "in": ["A", "A"]}]}
END
CUDA_DOUBLE_FAULT=cublasSgemm:2 expect_status 0 heddle run long.json --calibration-ms 1 --report report.json
grep -q "default policy" report.json || fail "the report does not tell of the failed calibration"
expect_status 0 heddle run long.json --calibration-ms 1
ls "$XDG_CACHE_HOME"/heddle/*.json || fail "a long job did not calibrate"

echo "a fast GPU"
calibrated 0.0002 1000000000000
export CUDA_DOUBLE_SPEED=1000000
expect_share 95 100 "${run[@]}"
expect_share 95 100 "${run[@]}" --strategy memory
echo "a tiny memory"
CUDA_DOUBLE_MEMORY=400K expect_share 95 100 "${run[@]}"
CUDA_DOUBLE_MEMORY=160K expect_share 0 0 "${run[@]}" --device gpu
# Its tiles seem to fit, and the GPU finds that they do not.
CUDA_DOUBLE_MEMORY=400K CUDA_DOUBLE_CROWD=300K expect_share 0 0 "${run[@]}" --device gpu
echo "several ranks"
CUDA_DOUBLE_DEVICES=1 expect_share 60 100 on_ranks 4 "${run[@]}"
CUDA_DOUBLE_DEVICES=2 expect_share 70 100 on_ranks 4 "${run[@]}"
CUDA_DOUBLE_DEVICES=8 expect_share 95 100 on_ranks 4 "${run[@]}"
expect_share 60 100 on_ranks 3 env CUDA_DOUBLE_DEVICES=0 "${run[@]}" : -n 1 "${run[@]}"

echo "a slow link"
calibrated 0.0002 10000
CUDA_DOUBLE_LINK=10000 expect_share 0 0 "${run[@]}"
echo "a GPU like a few cores"
calibrated 1 1000000000000
CUDA_DOUBLE_SPEED=200 expect_share 5 99 "${run[@]}" --fixed-model
echo "a slow GPU"
calibrated 2000000 1000000000000
CUDA_DOUBLE_SPEED=1 expect_share 0 0 "${run[@]}"
echo "a slow GPU that was calibrated as fast"
calibrated 0.0002 1000000000000
CUDA_DOUBLE_SPEED=1 expect_share 1 50 "${run[@]}"
