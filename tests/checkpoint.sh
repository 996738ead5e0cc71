# Checkpoints: stopping, killing and resuming give the bits of an unbroken run.
. "$(dirname "$0")/support/lib.sh"
need_numpy

"$PYTHON" - <<'END'
import json, numpy as np
np.save("B.npy", np.random.default_rng(1).random((1100, 40)))
np.save("other.npy", np.random.default_rng(2).random((1100, 40)))
# Each step leaves a line in steps.txt, so that repeated work shows.
steps = [dict(id=f"step{i}", op="exec", argv=["sh", "-c", f"echo {i} >>steps.txt; sleep 0.02"],
              after=[f"step{i - 1}"] * (i > 0)) for i in range(24)]
kernels = [dict(id="A", op="spd", n=1100), dict(id="L", op="cholesky", **{"in": ["A"]}),
           dict(id="early", op="mul", **{"in": ["B", 2]}),
           dict(id="X", op="solve_triangular", after=["step11"], **{"in": ["L", "early"]}),
           dict(id="Y", op="matmul", after=["step23"], **{"in": ["L", "X"]})]
job = dict(heddle=1, inputs=dict(B="B.npy"), kernels=kernels + steps, outputs=["early", "L", "Y"])
json.dump(job, open("job.json", "w"))
job["kernels"][0]["seed"] = 1
json.dump(job, open("other.json", "w"))
END
run=(run job.json --device cpu --quiet --checkpoint saved --out out)
heddle run job.json --device cpu --quiet --tile 32 --out unbroken

await() {
    for _ in $(seq 6000); do
        "$@" 2>/dev/null && return
        sleep 0.01
    done
    fail "it never came to pass: $*"
}
has_steps() { (($(wc -l <steps.txt) >= $1)); }

# start RANKS OPTION...: leaves each rank's process id in pids.txt.
start() {
    local ranks=$1
    shift
    : >pids.txt
    on_ranks "$ranks" sh -c 'echo $$ >>pids.txt; exec "$@"' sh "$HEDDLE" "${run[@]}" "$@" 2>stderr.txt &
}

# stop_with SIGNAL STEPS RANKS OPTION...: signals one rank.
stop_with() {
    local signal=$1 steps=$2
    shift 2
    start "$@"
    await has_steps "$steps"
    kill "-$signal" "$(tail -n 1 pids.txt)"
    status=0
    wait $! || status=$?
}

rm steps.txt
mkdir saved
echo mine >saved/heddle-notes.tiles
stop_with USR1 1 0 --tile 32 --report stopped.json
((status == 75)) || fail "status $status: $(cat stderr.txt)"
grep -q '"status": "stopped"' stopped.json || fail "the report does not say that it stopped"
[[ -z $(ls -A -I "*.log" out) ]] || fail "a stopped run left: $(ls -A out)"

refused() {
    local reason=$1
    shift
    cp -r saved before
    expect_status 2 heddle "$@"
    expect_message "$reason"
    diff -r before saved || fail "a refused checkpoint was changed"
    rm -r before
}
flip() {
    "$PYTHON" -c 'import sys; f = open(sys.argv[1], "r+b"); f.seek(90); b = f.read(1); f.seek(90); f.write(bytes([b[0] ^ 1]))' "$1"
}
refused "another job" run other.json --checkpoint saved
refused "inputs changed" "${run[@]}" --input B=other.npy
refused "tile" "${run[@]}" --tile 64
largest=saved/$(ls -S saved | head -n 1)
for file in "$largest" saved/heddle.checkpoint; do
    flip "$file"
    refused "damaged" "${run[@]}"
    flip "$file"
done
mv "$largest" aside
refused "damaged" "${run[@]}"
mv aside "$largest"

stop_with TERM $(($(wc -l <steps.txt) + 1)) 3 --threads 1
((status == 75)) || fail "status $status: $(cat stderr.txt)"
on_ranks 2 "$HEDDLE" "${run[@]}"
diff <(seq 0 23) steps.txt || fail "saved work was repeated"
diff -r -x '*.log' unbroken out || fail "the bits differ after stopping"
[[ $(ls -A saved) == heddle-notes.tiles ]] || fail "a finished run left: $(ls -A saved)"

# With checkpoints back to back, a kill mostly comes while one is being saved.
rm -r steps.txt out
for ranks in 2 0 3 0 0; do
    stop_with KILL $(($(cat steps.txt 2>/dev/null | wc -l) + 4)) $ranks --tile 32 --checkpoint-interval 1e-6
    ((status != 0)) || fail "a killed run succeeded"
done
[[ -f saved/heddle.checkpoint ]] || fail "no checkpoint was taken"
heddle "${run[@]}" --checkpoint-interval 1e-6 --memory 12M
for name in early L Y; do
    cmp unbroken/$name.npy out/$name.npy || fail "the bits differ after kills"
done
[[ $(ls -A saved) == heddle-notes.tiles ]] || fail "a finished run left: $(ls -A saved)"
