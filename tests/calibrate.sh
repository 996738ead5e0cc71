# heddle calibrate, and its cache.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
export HEDDLE_CALIBRATION_MS=20
calibrate=("$HEDDLE" calibrate --json)
count_files() {
    find "$XDG_CACHE_HOME/heddle" -type f | wc -l
}

expect_status 0 heddle calibrate --device cpu
expect_output "gemm        f64" "xtwx        f32" "no GPU"
file=$(echo "$XDG_CACHE_HOME"/heddle/*.json)
cp "$file" first.json
expect_status 0 "${calibrate[@]}" --device cpu
cmp "$STDOUT" first.json || fail "the cache was not used"
expect_status 0 "${calibrate[@]}" --device cpu --force
! cmp -s "$STDOUT" first.json || fail "--force measured nothing"

for damage in '9q' 's/calibration": 1/calibration": 0/' 's/threads/strands/' 's/"seconds": /&-/'; do
    sed "$damage" first.json | tee damaged.json >"$file"
    expect_status 0 "${calibrate[@]}" --device cpu >/dev/null
    ! cmp -s "$file" damaged.json || fail "the cache was trusted after $damage"
    cmp "$STDOUT" "$file" || fail "the cache was not renewed after $damage"
done
HEDDLE_CALIBRATION=damaged.json expect_status 2 "${calibrate[@]}"
expect_message "damaged.json is damaged"
XDG_CACHE_HOME=$PWD/first.json/cache expect_status 0 heddle calibrate --device cpu

rm "$file"
expect_status 0 on_ranks 4 "$HEDDLE" calibrate --device cpu --threads 3
[[ $(count_files) == 1 ]] || fail "ranks that share a cache left $(count_files) files"
HEDDLE_CALIBRATION=$(echo "$XDG_CACHE_HOME"/heddle/*.json) expect_status 0 heddle calibrate --device cpu

have_cuda || exit 0
CUDA_DOUBLE_DEVICES=2 expect_status 0 on_double heddle calibrate
expect_output "GPU 1: CUDA double, compute capability 9.0" "upload" "rows)"
CUDA_DOUBLE_DEVICES=2 CUDA_DOUBLE_FAIL_CALL=cudaSetDevice:1 expect_status 0 on_double heddle calibrate
CUDA_DOUBLE_DEVICES=2 CUDA_DOUBLE_MEMORY=1M expect_status 0 on_double heddle calibrate
[[ $(count_files) == 3 ]] || fail "other GPUs did not get a file of their own"
CUDA_DOUBLE_FAULT=cublasSgemm:2 expect_status 1 on_double heddle calibrate
expect_message "default policy" "in f32 at size"
