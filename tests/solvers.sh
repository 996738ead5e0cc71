# Refinement from f32, whose rounds are guarded by verdicts, and factorisations on several ranks.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_numpy

# Each is a diagonal plus a matrix of rank 8, and just large enough to be tried in f32.
"$PYTHON" - <<'END'
import numpy as np
random = np.random.default_rng(1)
n = 1540
v = random.standard_normal((n, 8))
low, b = v @ v.T, random.standard_normal((n, 2))
easy = low + 8 * np.eye(n)
indefinite = easy.copy()
indefinite[1200, 1200] = 1
for name, a in {"easy": easy, "hard": low + 1e-7 * np.eye(n), "huge": 1e60 * easy,
                "singular": low + 3e-13 * np.eye(n), "indefinite": indefinite}.items():
    np.save(name, a)
np.save("b", b)
np.save("tall", random.standard_normal((3000, 40)))
np.save("square", random.standard_normal((150, 150)))
END
cat >refine.json <<'END'
{"heddle": 1, "inputs": {"A": "easy.npy", "b": "b.npy"},
 "kernels": [{"id": "x", "op": "solve", "in": ["A", "b"], "assume": "spd"}], "outputs": ["x"]}
END

# check_solution MATRIX FOLDER: the backward error is within twice that of LAPACK's f64 solve.
check_solution() {
    "$PYTHON" - "$@" <<'END'
import sys, numpy as np
a, b = np.load(sys.argv[1] + ".npy"), np.load("b.npy")
def error(x):
    return np.linalg.norm(b - a @ x) / np.linalg.norm(a) / np.linalg.norm(x)
ours, theirs = error(np.load(sys.argv[2] + "/x.npy")), error(np.linalg.solve(a, b))
print(sys.argv[1:], ours, theirs)
assert ours < 2 * theirs
END
}

cat >plain.json <<'END'
{"heddle": 1, "inputs": {"A": "easy.npy", "b": "b.npy"},
 "kernels": [{"id": "L", "op": "cholesky", "in": ["A"]},
             {"id": "half", "op": "solve_triangular", "in": ["L", "b"]},
             {"id": "x", "op": "solve_triangular", "in": ["L", "half"], "trans": true}],
 "outputs": ["x"]}
END

# Going back to f64 gives the plain solve's very bits, and refinement does not.
for matrix_and_way in "easy refined" "hard plain" "huge plain"; do
    read -r matrix expected <<<"$matrix_and_way"
    options=(--input "A=$matrix.npy" --tile 200 --device cpu --quiet)
    heddle run refine.json "${options[@]}" --out alone
    check_solution "$matrix" alone
    heddle run plain.json "${options[@]}" --out plain
    way=$(cmp -s alone/x.npy plain/x.npy && echo plain || echo refined)
    [[ $way == "$expected" ]] || fail "$matrix: the solution is the $way one"
    on_ranks 3 "$HEDDLE" run refine.json "${options[@]}" --out ranks
    diff -r alone ranks || fail "$matrix: the bits differ on 3 ranks"
done

for ranks in 0 3; do
    expect_status 1 on_ranks $ranks "$HEDDLE" run refine.json --input A=singular.npy --out none \
        --keep-going
    expect_message "singular to working precision (f64)"
    expect_status 1 on_ranks $ranks "$HEDDLE" run refine.json --input A=indefinite.npy --out none
    expect_message "the pivot in row 1201 "
done
[[ ! -e none/x.npy ]] || fail "a failed solve left an answer"

if have_cuda; then
    for matrix in easy hard; do
        on_double heddle run refine.json --input "A=$matrix.npy" --tile 400 --out double
        check_solution $matrix double
    done
fi

cat >factors.json <<'END'
{"heddle": 1, "inputs": {"X": "tall.npy", "A": "square.npy"},
 "kernels": [
  {"id": "tall", "op": "qr", "in": ["X"]},
  {"id": "qr", "op": "qr", "in": ["A"]},
  {"id": "lu", "op": "lu", "in": ["A"]},
  {"id": "fit", "op": "lstsq", "in": ["X", "tall.q"]},
  {"id": "x", "op": "solve", "in": ["A", "qr.q"]}],
 "outputs": ["tall.q", "tall.r", "qr.q", "qr.r", "lu.p", "lu.l", "lu.u", "fit", "x"]}
END
heddle run factors.json --tile 17 --device cpu --out factors-alone
on_ranks 3 "$HEDDLE" run factors.json --tile 17 --device cpu --out factors-ranks
diff -r factors-alone factors-ranks || fail "the factors' bits differ on 3 ranks"
