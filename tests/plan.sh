# heddle plan: valid schedules on described clusters, and clear errors.
. "$(dirname "$0")/support/lib.sh"
need_numpy

"$PYTHON" - <<'END'
import json, random
random.seed(1)
kernels = []
for i in range(150):
    earlier = [k["id"] for k in random.sample(kernels, min(len(kernels), random.randint(0, 3)))]
    kernels.append({"id": f"k{i}", "op": "spin", "us": random.randint(100, 20000),
                    "bytes": 8 * random.randint(1, 500000), "in": earlier})
json.dump({"heddle": 1, "kernels": kernels}, open("dag.json", "w"))
json.dump({"nodes": [{"count": 2, "cores": 3, "speed": 0.5, "memory": "64G"},
                     {"cores": 2, "speed": 2, "memory": "64G"}],
           "network": {"latency_us": 20, "gb_per_s": 2}}, open("cluster.json", "w"))
END
heddle plan dag.json --cluster cluster.json --json >schedule.json
"$PYTHON" - <<'END'
import json
kernels = {k["id"]: k for k in json.load(open("dag.json"))["kernels"]}
plan = json.load(open("schedule.json"))
launches = {l["kernel"]: l for l in plan["launches"]}
assert len(plan["launches"]) == len(kernels) == len(launches)
speeds, cores = [0.5, 0.5, 2], [3, 3, 2]
for name, l in launches.items():
    assert abs(l["end_s"] - l["start_s"] - kernels[name]["us"] * 1e-6 / speeds[l["rank"]]) < 1e-12
    for source in kernels[name]["in"]:
        travel = (20e-6 + kernels[source]["bytes"] / 2e9) * (launches[source]["rank"] != l["rank"])
        assert l["start_s"] >= launches[source]["end_s"] + travel - 1e-12
    assert cores[l["rank"]] >= sum(o["rank"] == l["rank"] and o["start_s"] <= l["start_s"] < o["end_s"]
                                   for o in launches.values())
assert plan["makespan_s"] == max(l["end_s"] for l in launches.values())
work = sum(k["us"] for k in kernels.values()) * 1e-6 / 7
assert abs(plan["work_bound_s"] / work - 1) < 1e-9
assert max(work, plan["critical_path_s"]) <= plan["makespan_s"] < 1.2 * work
END
expect_status 0 heddle plan dag.json --cluster cluster.json
expect_output simulated "predicted time" "critical path" efficiency "peak memory" traffic
expect_status 0 on_ranks 2 "$HEDDLE" plan "$SOURCE_DIR/jobs/cholesky.json"
[[ $(grep -c 'ranks: 2,' "$STDOUT") == 1 ]] || fail "the plan is not for both ranks, or came twice"

echo '{"nodes": [{"cores": 4, "gpus": 1, "gpu": {"sms": 1, "warps_per_sm": 64, "memory": "80G"}}]}' >gpu.json
echo '{"params": {"threads": 256}, "kernels": [{"id": "k", "op": "spin", "us": 100, "device": "gpu",
       "work_groups": 1000, "threads_per_group": "$threads"}]}' >wide.json
heddle plan wide.json --cluster gpu.json --json | "$PYTHON" -c '
import json, sys
launch, = json.load(sys.stdin)["launches"]
o = launch["occupancy"]
assert (launch["executor"], o["source"], o["active_warps"], o["stalled_warps"]) == ("gpu", "modelled", 64, 7936)'
heddle plan wide.json --cluster gpu.json --set threads=4096 2>error.txt && fail "a group of 128 warps was planned"
grep '128.*64' error.txt

# Nothing runs, nothing is written, and ids stay text.
echo '{"kernels": [{"id": "a\"];&lt;\\", "op": "exec", "argv": ["touch", "ran"]}, {"id": "b", "op": "spin",
       "after": ["a\"];&lt;\\"]}], "outputs": ["b"]}' >exec.json
expect_status 0 heddle plan exec.json
expect_status 0 heddle plan exec.json --dot
expect_output 'label="a\"];&amp;lt;\\\nexec' 'k0 -> k1'
[[ ! -e ran && ! -e b.npy ]] || fail "planning ran the job"

echo '{"nodes": [{"count": 2, "cores": 32, "memory": "16G"}]}' >small.json
expect_status 1 heddle plan "$SOURCE_DIR/jobs/cholesky.json" --set n=100000 --cluster small.json
nodes=$(grep -oP '\d+(?= such nodes would do)' "$STDERR")
sed -i "s/\"count\": 2/\"count\": $nodes/" small.json
expect_status 0 heddle plan "$SOURCE_DIR/jobs/cholesky.json" --set n=100000 --cluster small.json

echo '{"nodes": [{"core": 4}]}' >bad.json
expect_status 2 heddle plan dag.json --cluster bad.json
expect_message "bad.json" 'did you mean "cores"'
echo '{"nodes": [{"count": 1e9}]}' >bad.json
expect_status 2 heddle plan dag.json --cluster bad.json
expect_message '"count"'

# Nodes with no GPU do little to hold up one that has a fast one.
with_gpu='{"cores": 16, "gpus": 1, "memory": "256G"}'
echo "{\"nodes\": [$with_gpu]}" >alone.json
echo "{\"nodes\": [{\"count\": 3, \"cores\": 16, \"memory\": \"256G\"}, $with_gpu]}" >mixed.json
for cluster in alone mixed; do
    heddle plan "$SOURCE_DIR/jobs/cholesky.json" --set n=65536 --cluster $cluster.json
done | awk '/^predicted time/ { s[++n] = $3 } END { exit !(n == 2 && s[2] < 1.4 * s[1]) }' ||
    fail "the GPU is predicted to wait for other nodes' cores"

# A ragged edge keeps no row of tiles waiting to be stored. The result has 288 MB.
echo '{"kernels": [{"id": "A", "op": "random", "shape": [6000, 6000]}, {"id": "B", "op": "exp",
       "in": ["A"]}], "outputs": ["B"]}' >ragged.json
for count in 1 2; do
    echo "{\"nodes\": [{\"count\": $count, \"cores\": 2, \"memory\": \"16G\"}]}" >roomy.json
    heddle plan ragged.json --cluster roomy.json --tile 256 --json | "$PYTHON" -c '
import json, sys
assert sum(rank["peak_bytes"] for rank in json.load(sys.stdin)["ranks"]) < 100e6'
done

# Here, launches are timed: a calibration of 10 MFLOP/s does not decide the prediction.
heddle calibrate --calibration-ms 500 --json | "$PYTHON" -c '
import json, sys
calibration = json.load(sys.stdin)
for sample in calibration["cpu"]["gemm"]["f64"]:
    sample["seconds"] = 2 * sample["size"] ** 3 / 1e7
json.dump(calibration, sys.stdout)' >slow.json
echo '{"nodes": [{"cores": 1, "calibration": "slow.json"}]}' >slow_node.json
echo '{"kernels": [{"id": "A", "op": "random", "shape": [256, 256]}, {"id": "B", "op": "matmul",
       "in": ["A", "A"]}]}' >product.json
{
    heddle plan product.json --tile 64 --cluster slow_node.json
    HEDDLE_CALIBRATION=slow.json heddle plan product.json --tile 64 --threads 1
} | awk '/^lower bounds/ { s[++n] = $5 } END { exit !(n == 2 && s[2] < s[1] / 5) }' ||
    fail "plan did not time the launches"

# Launches have the stack that they need, whatever the limit.
for command in plan run; do
    (ulimit -s 192 && heddle $command "$SOURCE_DIR/jobs/cholesky.json" --set n=700 --tile 256) ||
        fail "$command needs a larger stack"
done
(ulimit -s 192 && heddle calibrate --force --calibration-ms 500) || fail "so does calibrate"
