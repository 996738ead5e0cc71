# shellcheck shell=bash
# Sourced after lib.sh by the tests that act on a run while it is under way.

# await COMMAND...: until it succeeds.
await() {
    local deadline=$((SECONDS + WATCHDOG_S))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || fail "it never came to pass: $*"
        sleep 0.01
    done
}

# has_lines FILE N
has_lines() {
    [[ -f $1 ]] && (($(wc -l <"$1") >= $2))
}

# start_ranks N PROGRAM...: in the background. Rank R leaves its process id in pid.R, and its
# parent's in launcher.pid.
start_ranks() {
    local ranks=$1
    shift
    rm -f pid.* launcher.pid
    echo "+ $ranks ranks: $*"
    # shellcheck disable=SC2016
    on_ranks "$ranks" env --default-signal=INT sh -c \
        'echo $PPID >launcher.pid; echo $$ >"pid.${PMIX_RANK:-0}"; exec "$@"' sh "$@" \
        >"$STDOUT" 2>"$STDERR" &
    STARTED=$!
}

# has_ended PID: a zombie has.
has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# finish_ranks: waits for the launcher and all ranks, and sets STATUS.
finish_ranks() {
    local file
    STATUS=0
    wait "$STARTED" || STATUS=$?
    cat "$STDOUT" "$STDERR"
    ((STATUS != 124)) || fail "the run hung"
    for file in pid.*; do
        await has_ended "$(<"$file")"
    done
}

# isolate SCRIPT: starts the test anew with a network, mounts, a host name and processes of its own.
# So nothing that it starts can reach out, or outlive it.
isolate() {
    local private=(unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc)
    if [[ -z ${HEDDLE_TEST_ISOLATED-} ]]; then
        command -v ip >/dev/null || skip "no ip command (install iproute2)"
        "${private[@]}" true || skip "no right to make namespaces (run it as root)"
        HEDDLE_TEST_ISOLATED=1 BUILD_DIR=$BUILD_DIR TMPDIR=$SCRATCH "${private[@]}" \
            bash "$SOURCE_DIR/tests/$1"
        exit
    fi
    trap - EXIT # the outer shell removes the folder, once the mounts in it are gone
    ip link set lo up
}

# name_hosts LINE...: the whole of /etc/hosts, within an isolated test.
name_hosts() {
    printf '%s\n' "127.0.0.1 localhost" "$@" >"$SCRATCH/.hosts"
    mount --bind "$SCRATCH/.hosts" /etc/hosts
}
