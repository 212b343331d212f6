#!/bin/bash
# A Slurm batch job:  sbatch job.sbatch ./jacobi
#SBATCH --job-name=adverb
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=00:05:00

# Ranks find each other through PMI. --mpi=pmix works too, where Slurm has it.
srun --mpi=pmi2 "$@"
