# Fusion shows in reports, and changes no bit on any number of ranks.
. "$(dirname "$0")/support/lib.sh"

mlp=("$HEDDLE" run "$SOURCE_DIR/jobs/mlp.json" --set batch=70 --set width=40 --tile 16)
expect_status 0 "${mlp[@]}" --out fused --report fused.json
expect_status 0 "${mlp[@]}" --out plain --report plain.json --no-fuse
expect_status 0 on_ranks 3 "${mlp[@]}" --out spread
(($(grep -c '"fused_into": "xW1"' fused.json) == 2)) || fail "add and relu are not in the matmul"
! grep fused_into plain.json || fail "--no-fuse fused"
cmp fused/p.csv plain/p.csv
cmp fused/p.csv spread/p.csv
expect_status 0 heddle run "$SOURCE_DIR/jobs/priorities.json" --set n=50 --tile 16

# 128 MiB pass through a budget of 4.
cat >stream.json <<'END'
{"heddle": 1,
 "kernels": [{"id": "x", "op": "fill", "shape": [4096, 4096], "value": 3},
             {"id": "y", "op": "pow", "in": ["x", 2]},
             {"id": "s", "op": "mean", "in": ["y"]}],
 "outputs": {"s": "s.csv"}}
END
expect_status 0 heddle run stream.json --memory 4M --tile 128
[[ $(<s.csv) =~ ^9(\.0)?$ ]] || fail "the mean is $(<s.csv)"
