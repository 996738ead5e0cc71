#!/bin/bash
# A job on GPUs, with one rank on each node, which drives all the GPUs that Slurm gives it there.
#
#     sbatch [--partition=NAME] [--gres=gpu:N] gpu.sbatch JOB.json [OPTION...]
#
# Where Slurm lacks PMIx (see `srun --mpi=list`), set LAUNCHER=mpirun before sbatch.
#SBATCH --job-name=heddle
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=01:00:00

# Some versions of srun do not inherit this.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# With --device gpu, a job that finds no GPU fails instead of spending its time on the CPUs.
read -ra launcher <<<"${LAUNCHER:-srun --mpi=pmix --kill-on-bad-exit}"
exec "${launcher[@]}" "${HEDDLE:-heddle}" run --device gpu --report "heddle-$SLURM_JOB_ID.html" "$@"
