#!/bin/bash
# Every sample job runs. Those of products give NumPy's results, the same bits on ranks, and keep to
# their memory.
. "$(dirname "$0")/support/lib.sh"
need_numpy

cat >samples.py <<'END'
import json, math, sys
import numpy as np

def load(name):
    return np.load(f"alone/{name}.npy").astype(float)

def expect(name, expected, tolerance):
    assert load(name).shape == np.shape(expected), name
    assert np.abs(load(name) - expected).max() < tolerance, name

def gaussian_process():
    x, y = load("X"), load("y")
    kernel = lambda a: np.exp(-((a[:, None] - x) ** 2).sum(-1) / (2 * 0.3**2))
    k, new = kernel(x) + 0.01 * np.eye(len(x)), kernel(load("X_new"))
    terms = y @ np.linalg.solve(k, y) + np.linalg.slogdet(k)[1] + len(x) * math.log(2 * math.pi)
    expect("log_likelihood", -terms / 2, 1e-8)
    expect("mean", new @ np.linalg.solve(k, y), 1e-9)
    expect("variance", 1 - np.diag(new @ np.linalg.solve(k, new.T)), 1e-9)

def convolution():
    def conv(x, w, stride=1):
        padded = np.pad(x, [(0, 0)] * 2 + [(w.shape[-1] // 2,) * 2] * 2)
        windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))
        return np.einsum("nchwij,ocij->nohw", windows[:, :, ::stride, ::stride], w, optimize=True)
    x = conv(load("images"), load("stem_w"), 2).clip(0)
    hidden = (conv(x, load("w1")) + 0.01).clip(0)
    expect("features", (conv(hidden, load("w2")) + 0.01 + x).clip(0).mean((2, 3)), 1e-4)

def attention():
    norm = lambda x: x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6)
    x = load("x")
    q, k, v = (norm(x) @ load(w) for w in ("Wq", "Wk", "Wv"))
    weights = np.tril(np.exp(q @ k.repeat(4, 1).swapaxes(2, 3) / 8))
    heads = weights / weights.sum(-1, keepdims=True) @ v.repeat(4, 1)
    h = x + heads.swapaxes(1, 2).reshape(x.shape) @ load("Wo")
    up = norm(h) @ load("Wup")
    expect("y", h + up * (1 + np.vectorize(math.erf)(up / 2**0.5)) / 2 @ load("Wdn"), 1e-4)

if sys.argv[1] == "write":
    job = json.load(open(sys.argv[2]))
    json.dump({**job, "outputs": [*job["outputs"], *sys.argv[3:]]}, sys.stdout)
elif sys.argv[1] == "shrink":
    params = json.load(open(sys.argv[2])).get("params", {})
    print(*(f"--set {name}=70" for name, value in params.items() if value > 70))
elif sys.argv[1] == "peak":
    peak = json.load(open("report.json"))["ranks"][0]["peak_bytes"]
    assert 0 < peak < int(sys.argv[2]), peak
else:
    globals()[sys.argv[1]]()
END

for job in "$SOURCE_DIR"/jobs/*.json; do
    read -ra small < <("$PYTHON" samples.py shrink "$job")
    # A user's CUDA kernel runs in the tests on the double.
    if grep -q '"op": *"cuda"' "$job"; then
        expect_status 0 heddle check "$job" "${small[@]}"
    else
        expect_status 0 heddle run "$job" "${small[@]}" --tile 32 --out small
    fi
done

# check JOB PARAM ARRAY...: the arrays are those that the reference starts from.
check() {
    "$PYTHON" samples.py write "$SOURCE_DIR/jobs/$1.json" "${@:3}" >job.json
    local run=("$HEDDLE" run job.json --set "$2" --tile 64 --device cpu)
    rm -rf alone ranks
    expect_status 0 watched "${run[@]}" --out alone
    "$PYTHON" samples.py "$1" || fail "$1 differs from NumPy"
    expect_status 0 on_ranks 3 "${run[@]}" --out ranks
    diff -r alone ranks || fail "$1 depends on the ranks"
}

check gaussian_process n=300 X y X_new
check convolution edge=37 images stem_w w1 w2
check attention length=70 x Wq Wk Wv Wo Wup Wdn

lean=(--tile 128 --threads 2 --device cpu --report report.json)
expect_status 0 heddle run "$SOURCE_DIR/jobs/gaussian_process.json" --set n=2048 "${lean[@]}"
"$PYTHON" samples.py peak $((2048 * 2048 * 8 * 11 / 10)) || fail "more than one n × n matrix was held"

cat >long.json <<'END'
{"heddle": 1,
 "kernels": [
  {"id": "x", "op": "random", "shape": [1, 1, 8192, 8], "dtype": "f32"},
  {"id": "y", "op": "attention", "in": ["x", "x", "x"], "causal": true}]}
END
expect_status 0 heddle run long.json "${lean[@]}"
"$PYTHON" samples.py peak $((8 * 8192 * 8 * 4)) || fail "attention's memory is not linear"

# By default the urgent product runs ahead of its reader, and its inputs pile up too.
cat >urgent.json <<'END'
{"heddle": 1,
 "kernels": [
  {"id": "A", "op": "random", "shape": [16384, 256]},
  {"id": "W", "op": "random", "shape": [256, 256]},
  {"id": "B", "op": "matmul", "in": ["A", "W"], "priority": "high"},
  {"id": "C", "op": "matmul", "in": ["B", "W"]}]}
END
expect_status 0 heddle run urgent.json "${lean[@]}"
usual=$(sed -n 's/.*"peak_bytes": \([0-9]*\).*/\1/p' report.json)
expect_status 0 heddle run urgent.json "${lean[@]}" --strategy memory
"$PYTHON" samples.py peak $((usual * 9 / 10)) || fail "--strategy memory saved nothing"
