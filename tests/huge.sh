# A million kernels, and sizes beyond 32 bits.
. "$(dirname "$0")/support/lib.sh"
need_numpy

"$PYTHON" - >chain.json <<'END'
print('{"heddle": 1, "outputs": {"k1000000": "count.csv"}, "inputs": {"k0": {"values": [0]}}, "kernels": [')
print(",".join(f'{{"id": "k{i + 1}", "op": "add", "in": ["k{i}", 1]}}' for i in range(10**6)), "]}")
END
heddle run chain.json --device cpu --quiet
awk '{ exit $1 != 1000000 }' count.csv || fail "the chain counted to $(<count.csv)"

# 2^31 + 5 elements stream through a small budget. Only the last five make the sum differ from 2^31.
echo '{"heddle": 1, "outputs": {"total": "total.csv", "last": "last.csv"}, "kernels": [
  {"id": "ones", "op": "fill", "shape": [2147483653], "value": 1},
  {"id": "total", "op": "sum", "in": ["ones"]},
  {"id": "last", "op": "slice", "in": ["ones"], "start": [2147483650], "stop": [null]}]}' >long.json
heddle run long.json --device cpu --memory 64M
[[ $(cat total.csv last.csv | xargs) == "2147483653 1 1 1" ]] || fail "$(cat total.csv last.csv)"

available=$(awk '/^MemAvailable/ { print int($2 / 2 ^ 20) }' /proc/meminfo)
((available >= 10)) || skip "the transfer of over 2 GiB needs 10 GiB of free memory"

# Each is one tile. The estimates put them on different ranks, so one must travel to their reader.
echo '{"heddle": 1, "outputs": {"total": "total.csv"}, "kernels": [
  {"id": "a", "op": "spin", "us": 0, "bytes": 2200000000, "estimated_us": 1e8},
  {"id": "b", "op": "spin", "us": 0, "bytes": 2200000000, "estimated_us": 1e8},
  {"id": "total", "op": "spin", "us": 0, "in": ["a", "b"]}]}' >wide.json
on_ranks 2 "$HEDDLE" run wide.json --device cpu --threads 1 --memory 8G --report report.json
"$PYTHON" -c 'import json; assert max(r["sent_bytes"] for r in json.load(open("report.json"))["ranks"]) > 2**31'
