#!/bin/bash
# A job that outlasts its time limit. Ten minutes before that, it saves a checkpoint and goes back
# into the queue. `scancel --batch --signal=USR1 ID` has it do so at any time.
#
#     sbatch [--nodes=N] long.sbatch JOB.json [OPTION...]
#
# Where Slurm lacks PMIx (see `srun --mpi=list`), set LAUNCHER=mpirun before sbatch.
#SBATCH --job-name=heddle
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@600
#SBATCH --requeue
#SBATCH --open-mode=append

checkpoint=${CHECKPOINT:-heddle-$SLURM_JOB_ID.checkpoint}
most_restarts=100
read -ra launcher <<<"${LAUNCHER:-srun --mpi=pmix --cpu-bind=none --kill-on-bad-exit}"

# The shell runs a trap only between commands or in `wait`, so the launcher is in the background.
asked=false
trap 'asked=true; kill -USR1 $!' USR1
"${launcher[@]}" "${HEDDLE:-heddle}" run --checkpoint "$checkpoint" "$@" &
while kill -0 $! 2>/dev/null; do
    wait $!
done
wait $!
status=$?

# A launcher that the signal finds still starting dies of it, and the last checkpoint stands.
if ((status == 75)) || { ((status != 0)) && $asked; }; then
    ((${SLURM_RESTART_COUNT:-0} >= most_restarts)) || scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
