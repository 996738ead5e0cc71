#!/bin/bash
# The ops that move elements, and the narrow dtypes, from a job file: beside NumPy, and on ranks.
. "$(dirname "$0")/support/lib.sh"
need_numpy

cat >job.json <<'END'
{"heddle": 1,
 "inputs": {"a": "a.npy", "h": {"file": "a.npy", "dtype": "f16"}, "g": "g.npy",
            "b": {"file": "g.npy", "dtype": "bf16"},
            "e": {"values": [0.3, -1000, 17], "dtype": "f8e4m3"}},
 "kernels": [
  {"id": "turned", "op": "transpose", "in": ["h"], "axes": [2, 0, 1]},
  {"id": "cut", "op": "slice", "in": ["a"], "start": [null, -3], "stop": [null, 4], "step": [2, -3]},
  {"id": "flat", "op": "reshape", "in": ["turned"], "shape": [-1, 35]},
  {"id": "joined", "op": "concat", "in": ["g", "flat", "g"]},
  {"id": "line", "op": "diag", "in": ["joined"], "k": -2},
  {"id": "square", "op": "diag", "in": ["line"]},
  {"id": "shifted", "op": "add_diag", "in": ["square", 0.1]},
  {"id": "scaled", "op": "mul", "in": ["flat", 0.7]},
  {"id": "product", "op": "matmul", "in": ["flat", "g"], "trans_b": true},
  {"id": "large", "op": "fill", "shape": [1100, 1000], "value": 0.3, "dtype": "bf16"}],
 "outputs": {"cut": "cut.npy", "joined": "joined.npy", "shifted": "shifted.npy", "b": "b.npy",
             "scaled": "scaled.npy", "product": "product.npy", "large": "large.npy", "e": "e.csv"}}
END
cat >arrays.py <<'END'
import sys
import numpy as np

random = np.random.default_rng(1)
a, g = random.standard_normal((7, 45, 11)), random.standard_normal((20, 35)).astype("f2")
if sys.argv[1] == "write":
    np.save("a.npy", a)
    np.save("g.npy", g)
    sys.exit()

flat = a.astype("f2").transpose(2, 0, 1).reshape(-1, 35)
joined = np.concatenate([g, flat, g])
bits = g.astype("f4").view("u4")
for name, expected in {
    "cut": a[::2, -3:4:-3],
    "joined": joined,
    "shifted": np.diag(np.diag(joined, -2) + np.float16(0.1)),
    "scaled": flat * np.float16(0.7),
    "b": ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype("u4").view("f4"),
    "large": np.full((1100, 1000), 0.30078125, "f4"),
}.items():
    found = np.load(f"alone/{name}.npy")
    assert found.dtype == expected.dtype and np.array_equal(found, expected), name
product = np.load("alone/product.npy")
assert product.dtype == "f4" and abs(product - flat.astype("f8") @ g.T).max() < 1e-4
assert open("alone/e.csv").read().split() == ["0.3125", "-448", "16"]
END

"$PYTHON" arrays.py write
expect_status 0 heddle run job.json --out alone --tile 16
"$PYTHON" arrays.py check
expect_status 0 on_ranks 3 "$HEDDLE" run job.json --out ranks --tile 16
diff -r alone ranks || fail "the outputs depend on ranks"
