# The batch scripts, under a real Slurm with two nodes that lives and ends with this test.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/support/runs.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_numpy
PATH=$PATH:/usr/sbin
for program in slurmctld slurmd sbatch munged; do
    command -v $program >/dev/null || skip "no $program (run ./bootstrap cluster)"
done
isolate slurm.sh

# Open MPI's own daemons take no loopback address.
ip link add lan type bridge
ip address add 10.77.0.1/24 dev lan
ip link set lan up
hostname head
name_hosts "10.77.0.1 head one two"

mkdir -p slurm/{state,one,two}
export SLURM_CONF=$PWD/slurm/slurm.conf HEDDLE
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket=$PWD/slurm/munge
StateSaveLocation=$PWD/slurm/state
SlurmdSpoolDir=$PWD/slurm/%n
SlurmdLogFile=$PWD/slurm/%n.log
TmpFS=$PWD/slurm/%n
SlurmctldPidFile=$PWD/slurm/head.pid
SlurmdPidFile=$PWD/slurm/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=one Port=6821 CPUs=2 RealMemory=1024 Gres=gpu:1
NodeName=two Port=6822 CPUs=2 RealMemory=1024 Gres=gpu:1
PartitionName=all Nodes=ALL Default=YES
END
echo "Name=gpu File=/dev/null" >slurm/gres.conf
echo "CgroupPlugin=cgroup/v1" >slurm/cgroup.conf
(umask 077 && head -c 128 /dev/urandom >slurm/key)

daemons=()
stop_daemons() {
    (($? == 0)) || tail -n 20 slurm/*.log slurm-*.out
    kill "${daemons[@]}"
}
trap stop_daemons EXIT
munged --foreground --force --socket="$PWD/slurm/munge" --key-file="$PWD/slurm/key" \
    --pid-file="$PWD/slurm/munge.pid" --seed-file="$PWD/slurm/seed" &>slurm/munge.log &
daemons+=($!)
await test -S slurm/munge
slurmctld -D &>slurm/head.log &
daemons+=($!)
for node in one two; do
    unshare --uts sh -c "hostname $node && exec slurmd -D -N $node" &>/dev/null &
    daemons+=($!)
done

in_state() { [[ $(squeue -h -t all -j "$id" -o %T) =~ $1 ]]; }
submit() { id=$(sbatch --parsable "$@"); }
# expect_end STATE
expect_end() {
    await in_state 'COMPLETED|FAILED|CANCELLED'
    cat "slurm-$id.out"
    in_state "$1" || fail "job $id is not $1"
}
jobs=$SOURCE_DIR/jobs
solve=("$jobs/solve.json" --set n=500 --tile 64)
heddle run "${solve[@]}" --device cpu --out alone --quiet

# Each step leaves a line, and one waits for the test.
"$PYTHON" - <<'END'
import json
steps = [dict(id=f"step{i}", op="exec", after=[f"step{i - 1}"] * (i > 0),
              argv=["sh", "-c", f"echo {i} >>steps.txt; test -e hurry || sleep 0.2"]) for i in range(60)]
kernels = [dict(id="A", op="spd", n=300), dict(id="L", op="cholesky", **{"in": ["A"]}),
           dict(id="P", op="matmul", after=["step59"], **{"in": ["L", "A"]})]
json.dump(dict(heddle=1, kernels=kernels + steps, outputs=["P"]), open("long.json", "w"))
END
touch hurry
heddle run long.json --device cpu --tile 64 --out unbroken --quiet

for LAUNCHER in "" mpirun; do
    export LAUNCHER
    rm -rf out hurry steps.txt
    submit "$jobs/cpu.sbatch" "${solve[@]}" --device cpu --out out --report report.json
    expect_end COMPLETED
    cmp alone/x.npy out/x.npy
    "$PYTHON" - <<'END'
import json
ranks = json.load(open("report.json"))["ranks"]
assert [r["host"] for r in ranks] == ["one", "two"] and all(r["launches"] for r in ranks), ranks
END

    submit "$jobs/long.sbatch" long.json --device cpu --tile 64 --out out
    await has_lines steps.txt 1
    scancel --batch --signal=USR1 "$id"
    await in_state PENDING
    grep "stopped with a checkpoint" "slurm-$id.out"
    touch hurry
    # Slurm would hold the job for two minutes, by when its old step has long left the nodes.
    await test ! -e "slurm/one/stepd.slurm.pmix.$id.0" -a ! -e "slurm/two/stepd.slurm.pmix.$id.0"
    scontrol update "JobId=$id" StartTime=now+2 # in the same second, its credential is still void
    expect_end COMPLETED
    diff <(seq 0 59) steps.txt || fail "saved work was repeated"
    cmp unbroken/P.npy out/P.npy
done
LAUNCHER=

# The budget is Slurm's, shared by a node's ranks: 7/8 of 256M each.
submit --nodes=1 --ntasks-per-node=2 --mem=512M "$jobs/cpu.sbatch" "$jobs/cholesky.json" --set n=40000
expect_end FAILED
grep "does not fit in memory.* has 224.0 MiB" "slurm-$id.out"

# A rank that dies ends the job.
echo '{"heddle": 1, "kernels": [{"id": "endless", "op": "spin", "us": 1e9},
  {"id": "begun", "op": "exec", "argv": ["touch", "begun"], "priority": "high"}]}' >endless.json
printf '#!/bin/sh\necho $$ >pid.$SLURM_PROCID\nexec "%s" "$@"\n' "$HEDDLE" >noting
chmod +x noting
HEDDLE=$PWD/noting submit "$jobs/cpu.sbatch" endless.json
await test -e begun
kill -KILL "$(<pid.1)"
expect_end 'FAILED|CANCELLED'
await has_ended "$(<pid.0)"
grep "rank 0: terminated" "slurm-$id.out" || fail "the other rank was left to Slurm's KillWait"

have_cuda || skip "gpu.sbatch, since heddle was built without CUDA"
HEDDLE_GPU_MODULE=$DOUBLE_MODULE OPENBLAS_NUM_THREADS=1 \
    submit --cpus-per-task=2 --mem=1G "$jobs/gpu.sbatch" "${solve[@]}" --out gpu --report report.json
expect_end COMPLETED
expect_kernel x '"gpu_launches": [1-9]'
"$PYTHON" -c 'import numpy as np; assert np.allclose(np.load("gpu/x.npy"), np.load("alone/x.npy"))'
