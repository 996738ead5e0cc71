# Public data with known results: alone, on 2 to 4 ranks, over TCP, and on the CUDA executor.
. "$(dirname "$0")/support/lib.sh"
need_numpy
need_data housing.csv bcsstk13.mtx 494_bus.mtx

ln -s "$HEDDLE_DATA" data
cat >job.json <<'END'
{"heddle": 1,
 "inputs": {
  "X": {"file": "data/housing.csv", "columns": [1.0, "longitude", "latitude", "housing_median_age",
        "total_rooms", "population", "households", "median_income"]},
  "y": {"file": "data/housing.csv", "column": "median_house_value"},
  "w": {"file": "data/housing.csv", "column": "households"},
  "stiffness": "data/bcsstk13.mtx",
  "network": "data/494_bus.mtx"},
 "kernels": [
  {"id": "G", "op": "xtwx", "in": ["X", "w"]},
  {"id": "wy", "op": "mul", "in": ["w", "y"]},
  {"id": "b", "op": "matmul", "in": ["X", "wy"], "trans_a": true},
  {"id": "beta", "op": "solve", "in": ["G", "b"], "assume": "spd"},
  {"id": "bcsstk13", "op": "cholesky", "in": ["stiffness"]},
  {"id": "494_bus", "op": "cholesky", "in": ["network"]}],
 "outputs": ["beta", "bcsstk13", "494_bus"]}
END

verify() {
    "$PYTHON" - "$1" <<'END'
import sys, numpy as np
known = [-3772838.181, -44867.48844, -44652.41789, 1530.043466, -3.994525224, -21.10536277,
         96.71147022, 40557.91946]
error = abs(np.load(f"{sys.argv[1]}/beta.npy") / known - 1).max()
print(sys.argv[1], "beta", error)
assert error < 1e-8
for name in "bcsstk13", "494_bus":
    rows = np.loadtxt(f"data/{name}.mtx", comments="%")
    i, j = rows[1:, :2].T.astype(int) - 1
    A = np.zeros(rows[0, :2].astype(int))
    A[i, j] = A[j, i] = rows[1:, 2]
    L = np.load(f"{sys.argv[1]}/{name}.npy")
    error = np.linalg.norm(L @ L.T - A) / np.linalg.norm(A)
    print(sys.argv[1], name, error)
    assert error < 1e-14 and not np.triu(L, 1).any()
END
}

heddle run job.json --out default
verify default
options=(run job.json --tile 96 --device cpu)
heddle "${options[@]}" --out alone
verify alone
for ranks in 2 3 4; do
    on_ranks $ranks "$HEDDLE" "${options[@]}" --out ranks
    over_tcp on_ranks $ranks "$HEDDLE" "${options[@]}" --out tcp
    diff -r alone ranks && diff -r alone tcp || fail "the bits differ on $ranks ranks"
done

. "$SOURCE_DIR/tests/cuda_double/lib.sh"
if have_cuda; then
    on_double heddle run job.json --out double
    verify double
    CUDA_DOUBLE_DEVICES=4 CUDA_DOUBLE_MEMORY=4M on_double on_ranks 2 "$HEDDLE" run job.json \
        --tile 192 --out small-doubles
    verify small-doubles
else
    echo "not on the CUDA executor: heddle was built without CUDA"
fi
