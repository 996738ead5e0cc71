# Short runs in a row, each with one rank that starts late and is then stopped for moments.
# SHORT_RUNS=200 makes more of them.
. "$(dirname "$0")/support/lib.sh"

cat >late <<'END'
#!/bin/bash
[[ $PMIX_RANK == "$LATE_RANK" ]] || exec "$@"
sleep "0.0$((LATE_MS / 10))$((LATE_MS % 10))"
while sleep 0.003 && kill -STOP $$ 2>/dev/null; do
    sleep "0.00$((LATE_MS % 10))"
    kill -CONT $$
done &>/dev/null &
exec "$@"
END
chmod +x late
options=(run "$SOURCE_DIR/jobs/solve.json" --set n=300 --tile 32 --device cpu --quiet)
heddle "${options[@]}" --out alone
RANDOM=${SEED:-1}
for ((run = 0; run < ${SHORT_RUNS:-15}; run++)); do
    ranks=$((2 + RANDOM % 3))
    export LATE_RANK=$((RANDOM % ranks)) LATE_MS=$((RANDOM % 100))
    rm -f x.npy
    transport=$( ((run % 2)) && echo over_tcp || true)
    $transport on_ranks $ranks ./late "$HEDDLE" "${options[@]}" && cmp alone/x.npy x.npy ||
        fail "run $run, on $ranks ranks, with rank $LATE_RANK late by $LATE_MS ms"
done
echo "$run runs gave the right result"
