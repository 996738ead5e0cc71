# The cuda op. NVRTC is the real one; the double runs a stand-in for the compiled code.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
cp "$SOURCE_DIR"/jobs/cuda_kernel.* .
run=("$HEDDLE" run cuda_kernel.json --set n=1000 --tile 10 --report report.json)
expect_status 0 heddle check cuda_kernel.json
CUDA_VISIBLE_DEVICES='' expect_status 2 "${run[@]}"
expect_message 'kernel "z"' "only on a GPU"
need_cuda
export HEDDLE_GPU_MODULE=$DOUBLE_MODULE

expect_status 0 on_ranks 2 "${run[@]}"
[[ $(tr , '\n' <z.csv | grep -cx '6\(\.0\)\?') == 1000 ]] || fail "a wrong result"
expect_kernel z '"gpu_launches": 1,.*"warps": 8000'
cubin=$(echo "$XDG_CACHE_HOME"/heddle/*.cubin)
ln "$cubin" first.cubin
expect_status 0 "${run[@]}"
[[ $cubin -ef first.cubin ]] || fail "it was compiled again"
truncate -s 100 "$cubin"
expect_status 0 "${run[@]}"
[[ ! $cubin -ef first.cubin ]] || fail "a damaged cubin was kept"

# refused EDIT MESSAGE
refused() {
    sed "$1" cuda_kernel.json >edited.json
    expect_status 2 heddle run edited.json --set n=10
    expect_message "$2"
}
refused 's/"axpy"/"axpz"/' 'no extern "C" __global__ function axpz'
refused 's/, {"f64": ".a"}//' "has 5 parameters"
refused 's/"i64"/"i32"/' "parameter 4 of axpy takes 8 bytes"
refused 's/"f64"/"i64"/' "i64=2.5 is not"
refused 's/{"i64": ".n"}/5/' "one type and a number"
refused 's/kernel.cu/missing.cu/' "missing.cu"
sed -i '7s/y\[i\]/w[i]/' cuda_kernel.cu
refused '' 'cuda_kernel.cu(7): error: identifier "w" is undefined'
