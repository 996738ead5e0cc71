# What a run tells: progress, stalls, the summary, the JSON report and the trace.
. "$(dirname "$0")/support/lib.sh"
need_numpy

check() {
    "$PYTHON" "$SOURCE_DIR/tests/reports.py" "$@"
}

# These two only sleep, so they run beside the rest. In the second, rank 1 is stopped for a while.
cat >slow.json <<'END'
{"heddle": 1, "kernels": [
  {"id": "nap", "op": "exec", "argv": ["sh", "-c", "touch started; sleep 5.5"]},
  {"id": "later", "op": "spin", "after": ["nap"]}]}
END
mkdir frozen
cp slow.json frozen/
on_ranks 2 "$HEDDLE" run slow.json --patience 1 --threads 1 >slow.out 2>slow.err &
slow=$!
# shellcheck disable=SC2016
on_ranks 2 sh -c 'echo $$ >frozen/pid$OMPI_COMM_WORLD_RANK; exec "$@"' sh \
    "$HEDDLE" run frozen/slow.json --out frozen --patience 4 --threads 1 >/dev/null 2>frozen.err &
frozen=$!
await() {
    for _ in $(seq 1200); do
        "$@" && return
        sleep 0.05
    done
    return 1
}
await test -e frozen/started || fail "the job did not start"
kill -STOP "$(cat frozen/pid1)"
{
    await grep -q "rank 1 on" frozen.err || true
    kill -CONT "$(cat frozen/pid1)"
} &

# The summary, and a report with a measured critical path.
cat >job.json <<'END'
{"heddle": 1,
 "inputs": {"m": {"values": [[1, 2], [3, 4.5]]}},
 "kernels": [
  {"id": "twice", "op": "mul", "in": ["m", 2]},
  {"id": "a", "op": "spin", "us": 60000}, {"id": "b", "op": "spin", "us": 60000, "in": ["a"]},
  {"id": "c", "op": "spin", "us": 60000, "in": ["b"]}, {"id": "side", "op": "spin", "us": 100}],
 "outputs": ["twice"]}
END
expect_status 0 heddle run job.json --threads 2 --report r.json --trace t.json
expect_output "on 1 rank and 2 threads in" "100% of the work, idle for" "= [[2, 4], [6, 9]]"
[[ ! -s $STDERR ]] || fail "a short run in a log printed progress"
check figures r.json t.json
check path r.json t.json a b c

expect_status 2 heddle run job.json --report r.txt
expect_message ".json or .html"
expect_status 2 heddle run job.json --report r.json --trace r.json
expect_message "both a report and a trace"

echo '{"heddle": 1, "kernels": [{"id": "a", "op": "exec", "argv": ["sleep", "0.6"]}]}' >nap.json
check terminal "$HEDDLE" run nap.json

# A failed run, under a name that is not UTF-8.
name=$'caf\xe9.json'
cat >"$name" <<'END'
{"heddle": 1,
 "kernels": [
  {"id": "N", "op": "fill", "shape": [2, 2], "value": -1}, {"id": "L", "op": "cholesky", "in": ["N"]},
  {"id": "M", "op": "matmul", "in": ["L", "L"]}, {"id": "one", "op": "fill", "shape": [], "value": 1}],
 "outputs": ["M", "one"]}
END
# Not into the log, where "skipped:" would pass for a test that was skipped.
expect_status 1 heddle run "$name" --keep-going --report r.json --trace t.json >/dev/null
expect_output 'failed: kernel "L"' 'skipped: kernel "M"' "one.npy: () f64 = 1"
grep -q "wrote.*M.npy" "$STDOUT" && fail "it claims a file that it did not write"
check figures r.json t.json
check failure r.json
expect_status 1 heddle run "$name" --keep-going --quiet
[[ ! -s $STDOUT ]] || fail "--quiet printed a summary"

# Two ranks, where possible with clocks that are 1,000 s apart.
run=("$HEDDLE" run "$SOURCE_DIR/jobs/cholesky.json" --set n=600 --tile 100 --threads 1
    --report r.json --trace t.json)
ahead=(unshare --time --monotonic 1000)
"${ahead[@]}" true 2>/dev/null || {
    echo "skipped: ranks with different clocks, which needs time namespaces"
    ahead=()
}
expect_status 0 on_ranks 1 "${run[@]}" : -n 1 "${ahead[@]}" "${run[@]}"
expect_output "rank 0 on" "rank 1 on"
check figures r.json t.json
check clocks t.json

wait $slow || fail "a long kernel did not get to its end"
cat slow.err
expect_once() {
    (($(grep -Ec "$2" "$1") == 1)) || fail "$1 does not hold \"$2\" once"
}
expect_once slow.err '^heddle: nothing has finished for'
expect_once slow.err 'running: 1 launch of kernel "nap" \(exec\), on the CPU'
expect_once slow.err 'waiting: 1 launch of kernel "later" \(spin\), for (kernel "nap"|a tile from)'
expect_once slow.err '^ *[0-9]+% done in 0:[0-9]+, .* left'
grep -q $'[\r\033]' slow.err slow.out && fail "a log holds a terminal's control codes"
wait $frozen || fail "a run did not go on with its stopped rank"
cat frozen.err
expect_once frozen.err 'rank 1 on .* has not reported for'
