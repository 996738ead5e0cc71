# Each fault ends every rank with a cause and a failing status, and earlier outputs stay whole.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/support/runs.sh"
need_numpy
ulimit -c 0

# A is large enough for every rank to write its own part.
echo '{"heddle": 1, "params": {"us": 1e9, "seed": 1}, "outputs": ["A"], "kernels": [
  {"id": "A", "op": "random", "shape": [800, 800], "seed": "$seed"},
  {"id": "begun", "op": "exec", "argv": ["touch", "begun"], "after": ["A"]},
  {"id": "endless", "op": "spin", "us": "$us", "after": ["begun"]}]}' >job.json
run=("$HEDDLE" run job.json --device cpu --out out --quiet)
earlier=(--set us=0 --set seed=2)
watched "${run[@]}" "${earlier[@]}"
cp out/A.npy earlier.npy

begin() {
    rm begun
    start_ranks "$1" "${run[@]}"
    await test -e begun
}
expect_failure() {
    finish_ranks
    ((STATUS != 0)) || fail "it succeeded"
    cmp earlier.npy out/A.npy || fail "the earlier output has changed"
}
temporaries() { find out -name '.heddle-*.tmp' | wc -l; }

# Ctrl-C: alone, on one rank, and to mpirun.
for ranks in 0 2; do
    begin $ranks
    kill -INT "$(<pid.$((ranks / 2)))"
    expect_failure
    expect_message "interrupted"
done
(($(temporaries) == 0)) || fail "an interrupted run left: $(ls -A out)"
begin 2
kill -INT "$(<launcher.pid)"
expect_failure

begin 3
kill -SEGV "$(<pid.2)"
expect_failure
expect_message "heddle: rank 2: crashed: segmentation fault"

# The next run removes what a killed one left, but not what a live one is writing.
begin 0
(($(temporaries) == 1)) || fail "while it runs there are: $(ls -A out)"
watched "${run[@]}" "${earlier[@]}"
(($(temporaries) == 1)) || fail "a live run has lost its temporary"
kill -KILL "$(<pid.0)"
expect_failure
watched "${run[@]}" "${earlier[@]}"
(($(temporaries) == 0)) || fail "still there: $(ls -A out)"

echo '{"heddle": 1, "params": {"signal": 11}, "outputs": ["A"], "kernels": [
  {"id": "ones", "op": "fill", "shape": [800, 800], "value": 1},
  {"id": "A", "op": "crash", "in": ["ones"], "signal": "$signal"},
  {"id": "endless", "op": "spin", "us": 1e9, "after": ["A"]}]}' >crash.json
crash=("$HEDDLE" run crash.json --plugin "$BUILD_DIR/tests/.libs/crashing_plugin.so" --out out)
while read -r ranks signal cause; do
    start_ranks "$ranks" "${crash[@]}" --set "signal=$signal"
    expect_failure
    grep -F "kernel \"A\" $cause" "$STDERR" || fail "it does not say: $cause"
done <<'END'
0 11 crashed: segmentation fault
0 0 called exit()
2 6 crashed: aborted
END

# Ranks that disagree. Each would otherwise compute its share of a different job.
disagree() {
    expect_status 2 on_ranks 1 "$HEDDLE" run "$1" : -n 1 "${@:2}"
}
sum='{"heddle": 1, "params": {"c": 1}, "inputs": {"v": {"values": [1, 2]}},
  "kernels": [{"id": "s", "op": "add", "in": ["v", "$c"]}]}'
echo "$sum" >sum.json
echo "${sum/2]/3]}" >other.json
disagree sum.json "$HEDDLE" run other.json
expect_message "rank 1: its job, its params or its inputs differ"
disagree sum.json "$HEDDLE" run sum.json --set c=2
expect_message "rank 1: its job, its params or its inputs differ"
disagree sum.json "$HEDDLE" run sum.json --misspelt
expect_message "rank 1" "--misspelt"
version=$(heddle --version | cut -d ' ' -f 2)
"$PYTHON" - "$HEDDLE" "$version" <<'END'
import sys
old = sys.argv[2].encode()
open("newer", "wb").write(open(sys.argv[1], "rb").read().replace(old + b"\0", b"9" + old[1:] + b"\0"))
END
chmod +x newer
disagree sum.json ./newer run sum.json
expect_message "rank 1 runs heddle 9${version:1}, but rank 0 runs heddle $version"
