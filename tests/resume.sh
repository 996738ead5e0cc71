# Every kind of kernel resumes to the bits of an unbroken run, wherever it was stopped or killed.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/support/runs.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_numpy

echo '{"heddle": 1, "outputs": ["x", "y", "F.u", "E.values", "E.vectors", "R.r", "wide", "total"],
 "kernels": [
  {"id": "S", "op": "spd", "n": 300}, {"id": "A", "op": "random", "shape": [300, 300]},
  {"id": "b", "op": "random", "shape": [300, 2], "seed": 1},
  {"id": "x", "op": "solve", "in": ["S", "b"], "assume": "spd"},
  {"id": "y", "op": "solve", "in": ["A", "x"]},
  {"id": "F", "op": "lu", "in": ["A"]}, {"id": "R", "op": "qr", "in": ["F.l"]},
  {"id": "G", "op": "xtwx", "in": ["F.u"]}, {"id": "E", "op": "eigh", "in": ["G"]},
  {"id": "W", "op": "random", "shape": [300, 1900], "seed": 2},
  {"id": "P", "op": "matmul", "in": ["F.l", "W"]},
  {"id": "half", "op": "mul", "in": ["P", 0.5]}, {"id": "wide", "op": "tanh", "in": ["half"]},
  {"id": "square", "op": "mul", "in": ["wide", "wide"]}, {"id": "total", "op": "sum", "in": ["square"]}]}' >job.json
run=("$HEDDLE" run job.json --tile 32 --quiet)
watched "${run[@]}" --device cpu --out unbroken
run+=(--out out --checkpoint saved --checkpoint-interval 1e-6)

generation() { od -An -tu8 -j48 -N8 saved/heddle.checkpoint 2>/dev/null || echo 0; }
is_beyond() { (($(generation) > $1)) || has_ended "$STARTED"; }

# break_up ROUNDS CHECK OPTION...: each round stops or kills a rank after a few more checkpoints.
break_up() {
    local round ranks signal goal signals=(USR1 KILL)
    for ((round = 0; round < $1; round++)); do
        rm -rf out/*
        ranks=$((round % 3 ? round % 3 + 1 : 0)) signal=${signals[round % 2]}
        goal=$(($(generation) + RANDOM % 6))
        start_ranks $ranks "${run[@]}" "${@:3}"
        await is_beyond $goal
        await test -s pid.$((ranks / 2))
        kill "-$signal" "$(<pid.$((ranks / 2)))" || true
        finish_ranks
        echo "$signal gave status $STATUS at generation $(($(generation)))"
        [[ $STATUS =~ ^(0|75|137)$ ]] || fail "status $STATUS"
        ((STATUS != 0)) || $2
    done
    watched "${run[@]}" "${@:3}" --checkpoint-interval 60
    $2
    [[ -z $(ls -A saved) ]] || fail "a finished run left: $(ls -A saved)"
}
same_bits() { diff -r unbroken out || fail "the bits differ, or a temporary is left"; }
same_values() {
    "$PYTHON" - <<'END'
import os, numpy as np
for name in os.listdir("unbroken"):
    assert np.allclose(np.load(f"out/{name}"), np.load(f"unbroken/{name}"), rtol=1e-6, atol=1e-6), name
END
}

RANDOM=${SEED:-1}
break_up "${ROUNDS:-8}" same_bits --device cpu

# The signal is already pending when the program starts.
early='import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
os.kill(os.getpid(), signal.SIGUSR1)
os.execv(sys.argv[1], sys.argv[1:])'
for ranks in 0 2; do
    expect_status 75 on_ranks $ranks "$PYTHON" -c "$early" "${run[@]}" --device cpu
done
break_up 0 same_bits --device cpu

# mpirun passes the signal on.
"$PYTHON" - <<'END'
import json
steps = [dict(id=f"step{i}", op="exec", after=[f"step{i - 1}"] * (i > 0),
              argv=["sh", "-c", "touch begun; sleep 0.05"]) for i in range(2000)]
json.dump(dict(heddle=1, kernels=steps), open("steps.json", "w"))
END
start_ranks 2 "$HEDDLE" run steps.json --checkpoint steps --out logs
await test -e begun
kill -USR1 "$(<launcher.pid)"
finish_ranks
((STATUS == 75)) || fail "status $STATUS after a signal to the launcher"

have_cuda || skip "resuming on the CUDA double, since heddle was built without CUDA"
on_double break_up 2 same_values
