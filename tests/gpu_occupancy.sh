# Occupancy in the report, from the double's GPUs: each has 2 SMs of 64 warps.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda

cat >job.json <<'END'
{"heddle": 1, "params": {"threads": 256},
 "kernels": [
  {"id": "few", "op": "spin", "work_groups": 4, "threads_per_group": 128},
  {"id": "many", "op": "spin", "work_groups": 1000, "threads_per_group": "$threads"},
  {"id": "host", "op": "spin", "device": "cpu"},
  {"id": "A", "op": "spd", "n": 64},
  {"id": "product", "op": "matmul", "in": ["A", "A"]}]}
END
run=("$HEDDLE" run job.json --report report.json)

expect_status 0 on_double on_ranks 2 "${run[@]}"
expect_kernel few '"source": "modelled", "warps": 16, "active_warps": 16, "stalled_warps": 0,'
expect_kernel many '"warps": 8000, "active_warps": 128, "stalled_warps": 7872,'
grep -q '"op": "matmul", "device": "gpu".*"launches_by_dtype": {"f64": 1}' report.json ||
    fail "the product is not counted under its dtype"
! grep '"id": "\(host\|product\)".*occupancy' report.json || fail "an invented occupancy"

if grep -q cuptiActivityEnable "$DOUBLE_MODULE"; then
    CUDA_DOUBLE_CUPTI=1 expect_status 0 on_double on_ranks 2 "${run[@]}" --tile 16
    expect_kernel product '"source": "measured", "warps": 240, "active_warps": 32,'
    expect_kernel few '"source": "modelled"'
fi

CUDA_DOUBLE_REGISTERS=128 expect_status 0 on_double "${run[@]}"
expect_kernel many '"active_warps": 32, .*"occupancy": 0.25'

expect_status 2 on_double "${run[@]}" --set threads=4096
expect_message 'kernel "many"' "needs 128 warps, but an SM has 64"
