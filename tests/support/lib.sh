# shellcheck shell=bash
# Sourced by each end-to-end test, which then runs in an empty folder that is removed afterwards:
#
#     . "$(dirname "$0")/support/lib.sh"
#     expect_status 2 on_ranks 2 "$HEDDLE" run missing.json
#     expect_message "missing.json"
#
# To run one by hand: BUILD_DIR=build bash tests/NAME.sh
set -euo pipefail

SOURCE_DIR=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD_DIR=$(realpath "${BUILD_DIR:-$SOURCE_DIR/build}")
HEDDLE=${HEDDLE:-$BUILD_DIR/heddle}
HEDDLE_DATA=$(realpath -m "${HEDDLE_DATA:-$SOURCE_DIR/../shared/data}")
MPIEXEC=${MPIEXEC:-mpiexec}
WATCHDOG_S=${WATCHDOG_S:-120}

SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/heddle-test.XXXXXX")
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
export XDG_CACHE_HOME=$SCRATCH/.cache

# Containers run tests as root, and on fewer cores than ranks. The last is for Open MPI 5.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# need_data FILE...: skips the test unless $HEDDLE_DATA has these files.
need_data() {
    local file
    for file; do
        [[ -f $HEDDLE_DATA/$file ]] || skip "no $file in $HEDDLE_DATA (set HEDDLE_DATA)"
    done
}

# The first python3 on the PATH is often a private one without the system's NumPy.
find_python() {
    local python
    for python in /usr/bin/python3 python3; do
        if "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("numpy"))'; then
            echo "$python"
            return
        fi
    done 2>/dev/null
}
PYTHON=${PYTHON:-$(find_python || true)}

need_numpy() {
    [[ -n $PYTHON ]] || skip "no python3 with NumPy (set PYTHON)"
}

# watched PROGRAM...: turns a hang into status 124.
watched() {
    timeout --verbose --kill-after=10 "$WATCHDOG_S" "$@"
}

heddle() {
    watched "$HEDDLE" "$@"
}

# on_ranks N [LAUNCHER-OPTION...] PROGRAM...; N = 0 runs the program with no launcher.
on_ranks() {
    local ranks=$1 launcher
    shift
    if ((ranks == 0)); then
        watched "$@"
    else
        read -ra launcher <<<"$MPIEXEC"
        watched "${launcher[@]}" -n "$ranks" "$@" </dev/null
    fi
}

# over_tcp on_ranks ...: shared memory hides a sender that makes no progress, and TCP does not.
over_tcp() {
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo \
        OMPI_MCA_oob_tcp_if_include=lo "$@"
}

# expect_status STATUS COMMAND...: leaves what it printed in the files $STDOUT and $STDERR.
STDOUT=$SCRATCH/.stdout STDERR=$SCRATCH/.stderr
expect_status() {
    local expected=$1 status=0
    shift
    [[ $(type -t "$1") == function ]] || set -- watched "$@"
    echo "+ $*"
    "$@" >"$STDOUT" 2>"$STDERR" || status=$?
    cat "$STDOUT" "$STDERR"
    ((status == expected)) || fail "status $status instead of $expected: $*"
}

# expect_message TEXT...: the last expect_status printed each on standard error, on one line only.
expect_message() {
    local text lines
    for text; do
        lines=$(grep -cF -- "$text" "$STDERR" || true)
        ((lines == 1)) || fail "$lines lines of standard error hold \"$text\", instead of 1"
    done
}

# expect_output TEXT...: the last expect_status printed each on standard output.
expect_output() {
    local text
    for text; do
        grep -qF -- "$text" "$STDOUT" || fail "standard output lacks \"$text\""
    done
}
