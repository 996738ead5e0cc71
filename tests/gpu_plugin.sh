# A user's op with a CUDA function, on the CUDA double.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda

cat >job.json <<'END'
{"heddle": 1, "params": {"fails": 0},
 "kernels": [
  {"id": "A", "op": "random", "shape": [40, 30]},
  {"id": "B", "op": "random", "shape": [40, 30], "seed": 1},
  {"id": "both", "op": "second", "in": ["A", "B"], "fails": "$fails"},
  {"id": "host", "op": "product", "in": ["A", "both"]}],
 "outputs": ["B", "host"]}
END
run=(heddle run job.json --tile 16 --plugin "$BUILD_DIR/tests/gpu/.libs/plugin.so")
CUDA_DOUBLE_DEVICES=2 expect_status 0 on_double "${run[@]}" --report report.json
cmp B.npy host.npy || fail "a wrong result"
launches() {
    tr -d ' \n' <report.json | grep -o "\"id\":\"$1\"[^}]*" | grep -o '"[cg]pu_launches":[0-9]*' | xargs
}
[[ $(launches both) == "cpu_launches:0 gpu_launches:6" ]] || fail "both: $(launches both)"
[[ $(launches host) == "cpu_launches:6 gpu_launches:0" ]] || fail "host: $(launches host)"
expect_status 1 on_double "${run[@]}" --set fails=1
expect_message 'kernel "both" (second): the device code was told to fail'

CK_RUN_CASE=kernels on_double watched "$BUILD_DIR/tests/test_queries"
