# Public systems of equations, which must be solved as accurately as LAPACK solves them.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_numpy
need_data housing.csv bcsstk13.mtx west0067.mtx lp_e226_transposed.mtx

ln -s "$HEDDLE_DATA" data
cat >job.json <<'END'
{"heddle": 1,
 "inputs": {
  "X": {"file": "data/housing.csv", "columns": [1.0, "longitude", "latitude", "housing_median_age",
        "total_rooms", "population", "households", "median_income"]},
  "y": {"file": "data/housing.csv", "column": "median_house_value"},
  "w": {"file": "data/housing.csv", "column": "households"},
  "west": "data/west0067.mtx", "lp": "data/lp_e226_transposed.mtx", "stiff": "data/bcsstk13.mtx"},
 "kernels": [
  {"id": "beta", "op": "lstsq", "in": ["X", "y", "w"]},
  {"id": "west_b", "op": "random", "shape": [67, 4]},
  {"id": "west_x", "op": "solve", "in": ["west", "west_b"]},
  {"id": "lp_b", "op": "random", "shape": [472, 4]},
  {"id": "lp_x", "op": "lstsq", "in": ["lp", "lp_b"]},
  {"id": "stiff_b", "op": "random", "shape": [2003, 4]},
  {"id": "stiff_x", "op": "solve", "in": ["stiff", "stiff_b"], "assume": "spd"}],
 "outputs": ["beta", "west", "west_b", "west_x", "lp", "lp_b", "lp_x", "stiff", "stiff_b",
             "stiff_x"]}
END

heddle run job.json --out default
heddle run job.json --tile 48 --device cpu --out alone
on_ranks 3 "$HEDDLE" run job.json --tile 48 --device cpu --out ranks
diff -r alone ranks || fail "the bits differ on 3 ranks"
folders=(default alone)
if have_cuda; then
    on_double heddle run job.json --out double
    folders+=(double)
fi

# The truth is LAPACK's answer, corrected from residuals in extended precision.
"$PYTHON" - "${folders[@]}" <<'END'
import sys, numpy as np
known = [-3772838.181, -44867.48844, -44652.41789, 1530.043466, -3.994525224, -21.10536277,
         96.71147022, 40557.91946]
for folder in sys.argv[1:]:
    assert abs(np.load(f"{folder}/beta.npy") / known - 1).max() < 1e-9
for name in "west", "lp", "stiff":
    a, b = np.load(f"default/{name}.npy"), np.load(f"default/{name}_b.npy")
    square, wide = len(a) == len(a.T), a.astype(np.longdouble)
    lapack = np.linalg.solve(a, b) if square else np.linalg.lstsq(a, b, rcond=None)[0]
    left = b - wide @ lapack
    fix = (a, left) if square else (a.T @ a, wide.T @ left)
    truth = lapack.astype(np.longdouble) + np.linalg.solve(fix[0], fix[1].astype(float))
    def error(x):
        return float(np.linalg.norm(x - truth) / np.linalg.norm(truth))
    for folder in sys.argv[1:]:
        ours = error(np.load(f"{folder}/{name}_x.npy"))
        print(f"{name}, {folder}: error {ours:.1e}, LAPACK's {error(lapack):.1e}")
        assert ours < 4 * error(lapack)
END
