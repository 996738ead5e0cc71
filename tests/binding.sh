#!/bin/bash
# Under a real launcher, its default binding is undone and every chosen one is kept.
. "$(dirname "$0")/support/lib.sh"

claim=$BUILD_DIR/tests/show_claim

# expect_cpus LIST COMMAND...: every rank claims exactly these.
expect_cpus() {
    local expected=$1
    shift
    expect_status 0 "$@"
    [[ $(sort -u "$STDOUT") == "$expected" ]] || fail "the claim is not $expected"
}

# expect_kept OPTION...: the claim is the set that the launcher bound the rank to.
expect_kept() {
    local bound
    bound=$(on_ranks 1 "$@" awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    expect_cpus "$(taskset -c "$bound" "$claim")" on_ranks 1 "$@" "$claim"
}

all=$("$claim")
last=${all##*,}
[[ $all != "$last" ]] || skip "needs two CPUs"

expect_cpus "$last" taskset -c "$last" "$claim"

expect_cpus "$all" on_ranks 2 "$claim"
# Open MPI 5 binds nothing while it may oversubscribe.
unset PRTE_MCA_rmaps_default_mapping_policy
expect_cpus "$all" on_ranks 1 "$claim"
expect_cpus "$all" on_ranks 1 --map-by node "$claim" --set slope=2 --bind-to
expect_cpus "$all" on_ranks 1 sh -c "$claim; true"
MPIEXEC="taskset -c $last $MPIEXEC" expect_cpus "$last" on_ranks 1 "$claim"

expect_kept --bind-to core
expect_kept --map-by slot:PE=1
expect_cpus "$last" on_ranks 1 taskset -c "$last" "$claim"
printf '%s\n' "taskset -c $last $claim" true >wrapper.sh
expect_cpus "$last" on_ranks 1 sh wrapper.sh

# srun's ranks descend from slurmstepd, even where an mpirun above has left its variables.
cp "$(command -v bash)" slurmstepd
expect_status 0 on_ranks 1 --bind-to core "$claim"
expect_cpus "$(cat "$STDOUT")" on_ranks 1 ./slurmstepd -c "$claim; true"
