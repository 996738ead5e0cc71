# For `make installcheck`: uses an installed heddle, and nothing of its build tree.
#
#     PKG_CONFIG_PATH=PREFIX/lib/pkgconfig bash tests/installed.sh
prefix=$(pkg-config --variable=prefix heddle) || exit
HEDDLE=${HEDDLE:-$prefix/bin/heddle} BUILD_DIR=/
. "$(dirname "$0")/support/lib.sh"
unset HEDDLE_EXEC_KEEPER
examples=$SOURCE_DIR/examples

expect_status 0 on_ranks 2 "$HEDDLE" run "$SOURCE_DIR/jobs/regression.json"
expect_output "2 ranks"

# shellcheck disable=SC2046
cc "$examples/hello.c" $(pkg-config --cflags --libs heddle) -o hello
expect_status 0 ./hello
expect_output "x = (1, 2)"

# shellcheck disable=SC2046
cc -shared -fPIC "$examples/plugin.c" $(pkg-config --cflags heddle) -lm -o plugin.so
expect_status 0 heddle run "$examples/plugin.json" --plugin plugin.so

echo '{"heddle": 1, "kernels": [{"id": "a", "op": "exec", "argv": ["echo", "ran"]}]}' >job.json
expect_status 0 heddle run job.json
[[ $(<a.log) == ran ]] || fail "exec did not run"
