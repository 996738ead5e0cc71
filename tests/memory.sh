# Jobs far larger than their budget finish within it, and those that cannot are refused.
. "$(dirname "$0")/support/lib.sh"
need_numpy

# Runs a program, and fails if it had more resident than the budget plus 100 MB.
cat >within <<'END'
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
print(f"resident: {usage.ru_maxrss / 1024:.0f} MiB with a budget of {sys.argv[1]} MiB")
sys.exit(os.waitstatus_to_exitcode(status) or usage.ru_maxrss * 1024 > (int(sys.argv[1]) << 20) + 100e6)
END
# within MIB RANKS JOB OPTION...
within() {
    expect_status 0 on_ranks "$2" "$PYTHON" within "$1" "$HEDDLE" run "${@:3}" --memory "$1M" \
        --device cpu --threads 2 --quiet --report report.json
    "$PYTHON" -c "import json; assert all(r['peak_bytes'] <= $1 << 20 for r in json.load(open('report.json'))['ranks'])"
}

# u and v have 168 MB each, so a run that held either one would pass the bound.
"$PYTHON" - <<'END'
import json
kernel = lambda id, op, *inputs, **more: dict(id=id, op=op, **{"in": inputs}, **more)
made = [kernel(id, "random", shape=[420000, 50], seed=seed) for seed, id in enumerate("uv")]
jobs = dict(
    means=[kernel("uv", "mul", "u", "v")] + [kernel("mean_" + x, "mean", x) for x in ("u", "v", "uv")],
    gram=[kernel("G", "xtwx", "u")],
    centred=[kernel("m", "mean", "u", axis=0), kernel("c", "sub", "u", "m")])
for name, kernels in jobs.items():
    outputs = [k["id"] for k in kernels if k["id"] != "uv"]
    json.dump(dict(heddle=1, kernels=made + kernels, outputs=outputs), open(f"made_{name}.json", "w"))
    json.dump(dict(heddle=1, inputs=dict(u="u.npy", v="v.npy"), kernels=kernels, outputs=outputs),
              open(f"read_{name}.json", "w"))
json.dump(dict(heddle=1, kernels=made, outputs=["u", "v"]), open("make.json", "w"))
END
within 16 0 make.json
for job in means gram centred; do
    within 16 0 made_$job.json --out made
    within 16 0 read_$job.json --out read
    within 16 2 read_$job.json --out ranks
done
"$PYTHON" - <<'END'
import numpy as np
u, v = np.load("u.npy"), np.load("v.npy")
expected = dict(mean_u=u.mean(), mean_v=v.mean(), mean_uv=np.vdot(u, v) / u.size, G=u.T @ u)
for folder in "made", "read", "ranks":
    for name, value in expected.items():
        assert np.allclose(np.load(f"{folder}/{name}.npy"), value, rtol=1e-11, atol=0), (folder, name)
    assert np.allclose(np.load(f"{folder}/c.npy", "r")[::97], u[::97] - u.mean(0), rtol=0, atol=1e-12)
END
rm -r made read ranks ./?.npy

# Every sample job runs in what its refusal asks for, to the same bits.
for job in "$SOURCE_DIR"/jobs/*.json; do
    grep -q '"op": *"\(cuda\|exec\)"' "$job" && continue
    options=("$job" --tile 64 --threads 2 --device cpu)
    if grep -q '"params".*"n":' "$job"; then
        options+=(--set n=512)
    fi
    heddle run "${options[@]}" --out ample --quiet
    expect_status 1 heddle run "${options[@]}" --out tight --memory 16K
    need=$(sed -n 's/.*does not fit in memory: it needs \([0-9.]*\) \(.\)iB.*/\1\2/p' "$STDERR")
    heddle run "${options[@]}" --out tight --memory "$need" --quiet
    diff -r ample tight
done

# A job of very many tiles that streams is not taken for one that is too large.
echo '{"heddle": 1, "kernels": [{"id": "A", "op": "random", "shape": [2400, 2400]},
  {"id": "B", "op": "exp", "in": ["A"]}, {"id": "m", "op": "mean", "in": ["B"], "axis": 1, "keepdims": true},
  {"id": "c", "op": "sub", "in": ["B", "m"]}]}' >rows.json
within 2 0 rows.json --tile 16

# Each of these would take minutes or hours just to plan.
refused() {
    WATCHDOG_S=60 expect_status "$1" heddle run "$SOURCE_DIR/jobs/$2.json" --device cpu "${@:3}"
}
refused 1 cholesky --set n=4000 --memory 16M
expect_message "does not fit in memory" "such nodes would do"
for job in cholesky lu solve; do
    refused 1 $job --set n=1e7 --memory 1G
    expect_message "does not fit in memory" "such nodes would do"
done
refused 2 matmul --set n=4096 --tile 4
expect_message "use a larger tile"
refused 2 cholesky --set n=20000 --tile 1 --memory 8G
expect_message "use a larger tile"
