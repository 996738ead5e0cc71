# A disk that is really full, and a folder that not even root can write.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/support/runs.sh"
isolate full_disk.sh
mkdir disk sealed
mount -t tmpfs -o size=8M none disk
mount -t tmpfs -o ro none sealed

echo '{"heddle": 1, "params": {"n": 800, "seed": 1}, "outputs": {"A": "A.npy"}, "kernels": [
  {"id": "A", "op": "random", "shape": ["$n", "$n"], "seed": "$seed"},
  {"id": "begun", "op": "exec", "argv": ["touch", "begun"]}]}' >job.json
heddle run job.json --out disk --set seed=2 --quiet
cp disk/A.npy earlier.npy
for ranks in 0 2; do
    rm -f begun
    expect_status 2 on_ranks $ranks "$HEDDLE" run job.json --out sealed
    expect_message "sealed/A.npy: Read-only file system"
    expect_status 1 on_ranks $ranks "$HEDDLE" run job.json --out disk
    expect_message "disk/A.npy: No space left on device"
    [[ ! -e begun ]] || fail "it began to compute"
    # A smaller output is written only at the end.
    expect_status 1 on_ranks $ranks "$HEDDLE" run job.json --out disk --set n=700
    expect_message "disk/A.npy: No space left on device"
    cmp earlier.npy disk/A.npy
    [[ $(ls -A -I "*.log" disk) == A.npy ]] || fail "left behind: $(ls -A disk)"
done
rm disk/A.npy

# The first checkpoint holds little. The next has all of L, which does not fit beside the ballast.
echo '{"heddle": 1, "outputs": ["P"], "kernels": [
  {"id": "first", "op": "exec", "argv": ["sh", "-c", "echo >>first.txt"]},
  {"id": "A", "op": "spd", "n": 700}, {"id": "L", "op": "cholesky", "in": ["A"], "after": ["first"]},
  {"id": "P", "op": "matmul", "in": ["L", "L"], "after": ["L"]}]}' >long.json
run=("$HEDDLE" run long.json --device cpu --tile 32 --threads 1 --quiet)
watched "${run[@]}" --out unbroken
run+=(--out out --checkpoint disk/saved --checkpoint-interval 1e-6)
head -c 7M /dev/zero >disk/ballast
rm first.txt
for ranks in 0 2; do
    expect_status 1 on_ranks $ranks "${run[@]}"
    expect_message "cannot write the checkpoint's" "No space left on device"
done
mount -o remount,size=64M disk
watched "${run[@]}"
cmp unbroken/P.npy out/P.npy
(($(wc -l <first.txt) == 1)) || fail "the checkpoint from before the disk was full was lost"
