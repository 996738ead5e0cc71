# The exec op, and --keep-going.
. "$(dirname "$0")/support/lib.sh"
unset HEDDLE_EXEC_KEEPER # the command finds its own

mkdir jobs
# job KERNEL...: each is the inside of an exec kernel's object.
job() {
    local kernel list=
    for kernel; do
        list+="${list:+,}{\"op\": \"exec\", $kernel}"
    done
    echo "{\"heddle\": 1, \"kernels\": [$list], \"outputs\": ${OUTPUTS:-[]}}" >jobs/job.json
}
run=("$HEDDLE" run jobs/job.json --out out/logs)
logged() {
    [[ $(<"out/logs/$1.log") == "$2" ]] || fail "$1.log holds: $(<"out/logs/$1.log")"
}

# What a program is given.
OUTPUTS='{"words": "zero.csv"}' job \
    '"id": "words", "argv": ["printf", "%s|", "$HOME", "a b", "", "*"]' \
    '"id": "folder", "argv": ["sh", "-c", "pwd -P; echo also >&2; cat"]' \
    '"id": "env", "argv": ["env"]' \
    '"id": "files", "argv": ["ls", "/proc/self/fd"]' \
    '"id": "signals", "argv": ["grep", "-cE", "^Sig(Blk|Ign):.0*$", "/proc/self/status"]' \
    '"id": "one", "argv": ["env", "-i", "nproc"]'
for ranks in 0 2; do
    rm -rf out
    MINE=kept expect_status 0 on_ranks $ranks "${run[@]}" 7</dev/null
    logged words '$HOME|a b||*|'
    logged folder "$(realpath jobs)"$'\nalso'
    logged files $'0\n1\n2\n3'
    logged signals 2
    logged one 1
    grep -qx MINE=kept out/logs/env.log || fail "the user's variable is lost"
    ! grep -E '^(OMPI|PMIX|PRTE)_' out/logs/env.log || fail "the launcher's variables are passed on"
    [[ $(<out/logs/zero.csv) == 0 ]] || fail "the result is not 0"
done

# What is reserved is nobody else's: mkdir fails where two of these overlap.
alone='"argv": ["sh", "-c", "mkdir taken && env -i nproc && sleep 0.05 && rmdir taken"]'
job "\"id\": \"a\", $alone, \"memory\": \"60M\"" "\"id\": \"b\", $alone, \"memory\": 62914560" \
    "\"id\": \"c\", $alone, \"memory\": \"60M\""
expect_status 0 "${run[@]}" --threads 2 --memory 100M
if "${run[@]}" --memory 50M; then fail "a program ran without its memory"; fi
if (($(env -i nproc) >= 2)); then
    job "\"id\": \"a\", $alone" "\"id\": \"b\", $alone, \"cores\": 2" "\"id\": \"c\", $alone, \"cores\": 2"
    expect_status 0 "${run[@]}" --threads 2
    logged a 1
    logged b 2
fi
job '"id": "a", "argv": ["true"], "cores": 3'
expect_status 2 "${run[@]}" --threads 2
expect_message 'kernel "a" (exec): it asks for 3 cores'

for bad in '"true"' '[]' '["sleep", 1]'; do
    job "\"id\": \"a\", \"argv\": $bad"
    expect_status 2 heddle check jobs/job.json
    expect_message '"argv": must be a list of one or more strings'
done
job '"id": "a", "argv": ["touch", "ran"], "memory": "lots"'
expect_status 2 heddle check jobs/job.json
expect_message '"memory": must be a size'
job '"id": "a", "argv": ["touch", "ran"]'
expect_status 0 heddle check jobs/job.json
[[ ! -e jobs/ran ]] || fail "check ran the program"

OUTPUTS='["good", "behind"]' job \
    '"id": "exits", "argv": ["sh", "-c", "exit 3"]' \
    '"id": "crashes", "argv": ["sh", "-c", "kill -KILL 0"]' \
    '"id": "absent", "argv": ["./no-such-program"]' \
    '"id": "behind", "argv": ["touch", "ran"], "after": ["exits"]' \
    '"id": "slow", "argv": ["sleep", "0.1"]' \
    '"id": "good", "argv": ["true"], "after": ["slow"]'
for ranks in 0 3; do
    rm -rf out
    expect_status 1 on_ranks $ranks "${run[@]}" --keep-going --quiet
    expect_message 'kernel "exits" (exec): "sh" exited with status 3; see out/logs/exits.log' \
        'kernel "crashes" (exec): "sh" was ended by signal 9' \
        'kernel "absent" (exec): cannot run "./no-such-program": No such file'
    [[ -f out/logs/good.npy && ! -e out/logs/behind.npy && ! -e jobs/ran ]] ||
        fail "the wrong kernels survived: $(ls out/logs jobs)"
done

# The program, a child and a daemon all ignore SIGTERM, and write down their ids.
cat >jobs/family.sh <<'END'
trap '' TERM
sleep 300 &
(setsid sh -c 'echo $$ >daemon; exec sleep 300' &)
until [ -s daemon ]; do sleep 0.01; done
echo $$ $! "$(cat daemon)" $PPID >ids.tmp && rm daemon && mv ids.tmp ids
[ "$1" = leave ] || wait
END
family_is_gone() {
    local id
    for id in $(<jobs/ids); do
        [[ $(cut -d ' ' -f 3 "/proc/$id/stat" 2>/dev/null) == @(Z|) ]] || return 1
    done
}
expect_no_family() {
    family_is_gone || fail "processes outlived $1: $(<jobs/ids)"
    rm jobs/ids
}
soon() {
    for _ in {1..1000}; do
        "$@" && return
        sleep 0.02
    done
}

job '"id": "a", "argv": ["sh", "family.sh", "leave"]'
expect_status 0 "${run[@]}"
expect_no_family "a run"

job '"id": "a", "argv": ["sh", "family.sh"]' \
    '"id": "b", "argv": ["sh", "-c", "until [ -e ids ]; do sleep 0.01; done; false"]'
expect_status 1 "${run[@]}" --threads 2
expect_message 'kernel "b"'
expect_no_family "another kernel's failure"

job '"id": "a", "argv": ["sh", "family.sh"]'
set -m # so that heddle has a process group, as it has in a terminal
for signal in INT KILL; do
    env --default-signal=INT "${run[@]}" &
    soon test -e jobs/ids
    kill -$signal -- -$!
    if wait $!; then fail "the run survived SIG$signal"; fi
    [[ $signal == INT ]] || soon family_is_gone
    expect_no_family SIG$signal
done
