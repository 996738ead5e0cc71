# The command alone: its output, its statuses and its report.
. "$(dirname "$0")/support/lib.sh"
need_numpy

job() {
    echo "{\"heddle\": 1, \"kernels\": [$1]${2:+, $2}}" >job.json
}

job '{"id": "5", "op": "spin"}, {"id": "3", "op": "spin"}, {"id": "1", "op": "spin"},
     {"id": "4", "op": "spin"}, {"id": "2", "op": "spin"}'
[[ $(heddle check job.json --order | xargs) == "1 2 3 4 5" ]] || fail "wrong order"

expect_status 0 heddle check "$SOURCE_DIR/jobs/regression.json" --set rows=1000
grep -Eq '^X +random +\(1000, 4\) +f64 +32000 bytes' "$STDOUT" || fail "no line for X"

job '{"id": "a", "op": "spin", "in": ["b"]}, {"id": "b", "op": "spin", "after": ["a"]}'
expect_status 2 heddle run job.json
expect_message "job.json" "a -> b -> a"
job '{"id": "a", "op": "spin", "in": ["nowhere"]}'
expect_status 2 heddle check job.json
expect_message "job.json" 'unknown id "nowhere"'
job '{"id": "a", "op": "spin"}, {"id": "a", "op": "spin"}'
expect_status 2 heddle check job.json
expect_message 'duplicate id "a"'
job '{"id": "A", "op": "random", "shape": [3, 4]}, {"id": "C", "op": "matmul", "in": ["A", "A"]}'
expect_status 2 heddle check job.json
expect_message 'kernel "C"' "(3, 4)"

expect_status 2 heddle
expect_status 2 heddle fly
expect_status 2 heddle run
expect_status 2 heddle run job.json --tiles 3
expect_message '"--tiles"'
expect_status 2 heddle run job.json --tile many
expect_message "--tile"
expect_status 2 env HEDDLE_THREADS=-1 "$HEDDLE" topo
expect_message "HEDDLE_THREADS"
expect_status 2 heddle run "$SOURCE_DIR/jobs/regression.json" --report job.json/report.json
[[ ! -e beta.csv ]] || fail "it ran although the report could not be written"
expect_status 0 heddle run --help
expect_output "--threads N"

expect_status 0 heddle run "$SOURCE_DIR/jobs/regression.json" --out new/folder --report r.json --quiet
[[ ! -s $STDOUT && ! -s $STDERR ]] || fail "--quiet printed something"
"$PYTHON" - <<'END'
import json, numpy as np
assert np.allclose(np.loadtxt("new/folder/beta.csv"), [2, -1, 0.5, 3], atol=0.002)
assert np.allclose(np.loadtxt("new/folder/standard_errors.csv"), 0.1 / (200000 / 2) ** 0.5, rtol=0.02, atol=0)
r = json.load(open("r.json"))
assert r["status"] == "ok" and r["params"]["rows"] == 200000 and r["suggestions"] is not None
t = r["timing"]
assert 0 < t["read_s"] + t["run_s"] + t["write_s"] <= t["total_s"]
assert 0 < r["prediction_accuracy"] <= 1
assert r["launches"] == sum(k["launches"] for k in r["kernels"]) == r["ranks"][0]["launches"]
assert {"rank", "host", "threads", "cpus", "gpus", "busy_s", "peak_bytes", "sent_bytes"} <= set(r["ranks"][0])
assert len(r["kernels"]) == 23
for k in r["kernels"]:
    assert k["cpu_launches"] == k["launches"] and k["gpu_launches"] == 0, k
    assert k["launches"] > 0 or "fused_into" in k, k
    assert 0 <= k["start_s"] <= k["end_s"] <= t["run_s"], k
END

# A signal in mid-run leaves no output and no temporary file.
job '{"id": "A", "op": "spd", "n": 1000}, {"id": "wait", "op": "spin", "us": 1e9}' '"outputs": ["A"]'
"$HEDDLE" run job.json --out stopped 2>stopped.txt &
for _ in $(seq 2000); do
    [[ -z $(ls -A stopped 2>/dev/null) ]] || break
    sleep 0.01
done
kill -TERM $!
wait $! && fail "an interrupted run succeeded"
grep -q interrupted stopped.txt || fail "no reason was given"
[[ -z $(ls -A stopped 2>/dev/null) ]] || fail "left behind: $(ls -A stopped)"

# The manual's list of ops is the registry's.
diff <(heddle ops) <(sed -n '/^```text/,/^```$/{/^```/!p}' "$SOURCE_DIR/docs/ops.md")
