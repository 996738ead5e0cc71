#!/bin/bash
# A job on whole nodes, with one rank on each. Each rank finds its cores and its memory by itself.
#
#     sbatch [--nodes=N] cpu.sbatch JOB.json [OPTION...]
#
# Where Slurm lacks PMIx (see `srun --mpi=list`), set LAUNCHER=mpirun before sbatch.
#SBATCH --job-name=heddle
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00

read -ra launcher <<<"${LAUNCHER:-srun --mpi=pmix --cpu-bind=none --kill-on-bad-exit}"
exec "${launcher[@]}" "${HEDDLE:-heddle}" run --report "heddle-$SLURM_JOB_ID.html" "$@"
