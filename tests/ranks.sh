# Runs on several ranks: the same bits as alone, failures that end every rank, and priorities.
. "$(dirname "$0")/support/lib.sh"
need_numpy

cat >mixed.json <<'END'
{"heddle": 1, "params": {"n": 301},
 "kernels": [
  {"id": "X", "op": "random", "shape": [3000, "$n"], "dist": "normal"},
  {"id": "w", "op": "random", "shape": [3000], "seed": 1},
  {"id": "G", "op": "xtwx", "in": ["X", "w"]},
  {"id": "S", "op": "spd", "n": "$n"},
  {"id": "A", "op": "add", "in": ["G", "S"], "priority": "high"},
  {"id": "L", "op": "cholesky", "in": ["A"]},
  {"id": "b", "op": "matmul", "in": ["X", "w"], "trans_a": true, "after": ["S"]},
  {"id": "x", "op": "solve", "in": ["A", "b"], "assume": "spd"},
  {"id": "T", "op": "solve_triangular", "in": ["L", "S"], "after": ["x"]},
  {"id": "P", "op": "matmul", "in": ["X", "T"], "priority": "low"}],
 "outputs": ["X", "w", "S", "L", "x", "P"]}
END
for n in 301 1; do
    options=(run mixed.json --set "n=$n" --tile 64 --device cpu --quiet)
    heddle "${options[@]}" --out alone --threads 1
    "$PYTHON" - <<'END'
import numpy as np
X, w, S, L, x, P = (np.load(f"alone/{name}.npy") for name in "X w S L x P".split())
A = X.T * w @ X + S
assert np.allclose(L, np.linalg.cholesky(A), rtol=1e-10, atol=1e-12)
assert np.allclose(x, np.linalg.solve(A, X.T @ w), rtol=1e-9, atol=1e-12)
assert np.allclose(P, X @ np.linalg.solve(L, S), rtol=1e-9, atol=1e-10)
END
    heddle "${options[@]}" --out threads --threads 3
    on_ranks 2 "$HEDDLE" "${options[@]}" --out two
    over_tcp on_ranks 3 "$HEDDLE" "${options[@]}" --out tcp --threads 2
    on_ranks 4 "$HEDDLE" "${options[@]}" --out four --report "report$n.json"
    for folder in threads two tcp four; do
        diff -r alone $folder || fail "$folder differs from the run alone, at n = $n"
    done
done
"$PYTHON" - <<'END'
import json
ranks = json.load(open("report301.json"))["ranks"]
assert all(r["launches"] > 0 and r["sent_bytes"] > 0 for r in ranks), ranks
END

# With too little memory to keep every copy, tiles are sent and read again, to the same bits.
echo '{"heddle": 1, "outputs": ["C"], "kernels": [
  {"id": "A", "op": "random", "shape": [512, 1024]}, {"id": "B", "op": "random", "shape": [1024, 512]},
  {"id": "C", "op": "matmul", "in": ["A", "B"]}]}' >product.json
heddle run product.json --tile 64 --device cpu --out ample --quiet
on_ranks 2 "$HEDDLE" run product.json --tile 64 --device cpu --out tight --memory 3M --report tight.json
cmp ample/C.npy tight/C.npy
"$PYTHON" -c 'import json; assert all(r["peak_bytes"] <= 3 << 20 for r in json.load(open("tight.json"))["ranks"])'

# A failure ends the long kernels of the other ranks too, is told once, and leaves nothing.
"$PYTHON" - <<'END'
import numpy as np
a = np.eye(900) * 4 + 0.001
a[700, 700] = -1
np.save("indefinite.npy", a)
a[700, 700] = 4
a[20, 800] = 1
np.save("unsymmetric.npy", a)
END
echo '{"heddle": 1, "inputs": {"A": "indefinite.npy"}, "outputs": ["A", "L"], "kernels": [
  {"id": "L", "op": "cholesky", "in": ["A"]},
  {"id": "endless", "op": "spin", "us": 1e9, "priority": "low", "after": ["L"]}]}' >bad.json
for ranks in 0 3; do
    expect_status 1 on_ranks $ranks "$HEDDLE" run bad.json --tile 64 --out none --report failed.json
    expect_message 'kernel "L"' "not positive definite" "row 701"
    grep -q '"status": "failed"' failed.json || fail "the report does not say that it failed"
    expect_status 1 over_tcp on_ranks $ranks "$HEDDLE" run bad.json --tile 64 --out none \
        --input A=unsymmetric.npy
    expect_message 'kernel "L"' "not symmetric"
    [[ -z $(ls -A none 2>/dev/null) ]] || fail "left behind: $(ls -A none)"
done
expect_status 2 on_ranks 2 "$HEDDLE" run bad.json --input A=absent.npy
expect_message "absent.npy"
expect_status 2 on_ranks 2 "$HEDDLE" run bad.json --tile -3
expect_message "--tile"
expect_status 2 on_ranks 1 "$HEDDLE" run mixed.json : -n 1 "$HEDDLE" run mixed.json --set n=5
expect_message "rank 1" "differ"

# Critical kernels that become ready in mid-run overtake the low ones queued on every rank.
"$PYTHON" - <<'END'
import json
spin = lambda id, priority, **more: dict(id=id, op="spin", us=2000, priority=priority, **more)
kernels = [spin(f"low{i}", "low") for i in range(300)]
kernels += [spin(f"gate{i}", "low", after=[f"gate{i - 1}"] * (i > 0)) for i in range(10)]
kernels += [spin(f"urgent{i}", "critical", after=["gate9"]) for i in range(40)]
json.dump({"heddle": 1, "kernels": kernels}, open("priorities.json", "w"))
END
for ranks in 0 2; do
    on_ranks $ranks "$HEDDLE" run priorities.json --threads 1 --report order.json --quiet
    "$PYTHON" - <<'END'
import json
kernels = json.load(open("order.json"))["kernels"]
last = max(k["start_s"] for k in kernels if k["id"].startswith("urgent"))
# In id order, or first come first served, all 300 would have started by then.
assert sum(k["start_s"] < last for k in kernels if k["id"].startswith("low")) < 150
END
done
