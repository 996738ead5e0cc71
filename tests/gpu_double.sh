# The conformance suite and whole jobs on the CUDA double.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda

# On one core, since guarding the double's memory interrupts every core that the process is on.
core=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)
suite=(env HEDDLE_THREADS=2 taskset -c "$core" "$BUILD_DIR/tests/test_ops")
CUDA_DOUBLE_SEED=1 on_double watched "${suite[@]}"
CUDA_DOUBLE_SEED=2 CUDA_DOUBLE_DEVICES=2 CUDA_DOUBLE_MEMORY=1M on_double watched "${suite[@]}"

# With threads side by side, for the groups that mix the most routines.
for group in random systems; do
    CK_RUN_CASE=$group CUDA_DOUBLE_SEED=3 CUDA_DOUBLE_DEVICES=3 \
        expect_status 0 on_double watched "$BUILD_DIR/tests/test_ops"
    grep -q 'Checks: [1-9]' "$STDOUT" || fail "the suite has no group $group"
done
CK_RUN_CASE=random CK_FORK=no CUDA_DOUBLE_DEVICES=3 on_double on_ranks 3 "$BUILD_DIR/tests/test_ops"

# Each matrix is twice as large as a GPU's memory, and the solution is all ones.
cat >job.json <<'END'
{"heddle": 1,
 "kernels": [
  {"id": "A", "op": "spd", "n": 360},
  {"id": "ones", "op": "fill", "shape": [360, 3], "value": 1},
  {"id": "b", "op": "matmul", "in": ["A", "ones"]},
  {"id": "x", "op": "solve", "in": ["A", "b"], "assume": "spd", "priority": "high"},
  {"id": "busy", "op": "spin", "us": 100, "work_groups": 4, "threads_per_group": 128}],
 "outputs": {"x": "x.csv"}}
END
export CUDA_DOUBLE_MEMORY=500K
run=("$HEDDLE" run job.json --tile 50)

# The last case has ranks with no GPU.
for ranks_and_gpus in "0 1" "0 4" "2 4" "3 1"; do
    read -r ranks gpus <<<"$ranks_and_gpus"
    rm -f x.csv
    CUDA_DOUBLE_DEVICES=$gpus expect_status 0 on_double on_ranks "$ranks" "${run[@]}" \
        --report report.json
    tr , '\n' <x.csv | awk '($1 - 1) ^ 2 < 1e-24 { near++ } END { exit near != 1080 }' ||
        fail "a wrong solution on $ranks ranks and $gpus GPUs"
    grep -q '"gpu_launches": [1-9]' report.json || fail "nothing ran on the GPUs"
    if ((gpus >= ranks)) && grep '"cpu_launches": [1-9]' report.json; then
        fail "these kernels fell back to the CPU"
    fi
done

rm x.csv
for ranks in 2 0; do
    CUDA_DOUBLE_DEVICES=2 CUDA_DOUBLE_FAULT=cublasDtrsm:3 \
        expect_status 1 on_double on_ranks $ranks "${run[@]}"
    expect_message "illegal memory access"
done
expect_message "under way: "
grep -q 'under way: .*kernel "x" (solve)' "$STDERR" || fail "the kernel at fault is not named"
[[ ! -e x.csv ]] || fail "a failed run left its output"
