#!/bin/bash
# The whole stack: srun starts jobs on two soft-RoCE guests, with shared memory within each.
# stages: cluster
# packages: slurm-wlm munge libpmix-dev
# timeout: 400
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/jobs.sh
source "$root/tests/support/jobs.sh"

if [[ ${2-} != inside ]]; then
    need slurmctld munged qemu-system-x86_64
    cd "$root"
    tests/tools/rxe-guest --nodes 2 --cpus 1 --timeout 380 -- tests/tools/slurm-in-guests "$0" "$build" inside
    exit
fi

TEST_TIMEOUT=120
srun=(srun --mpi=pmi2 -N2 -n4 --ntasks-per-node=2)
expect_output 'rank 0: shm.eager.messages' env ADVERB_STATS=1 "${srun[@]}" "$build/tests/exchange"
expect_match 'rank 1: verbs.eager.messages'
expect_match 'rank 2: verbs.wr.read.bytes [0-9]{7}'
expect_output '' sbatch --quiet --wait -o "$scratch/batch.out" "$root/docs/examples/job.sbatch" "$build/tests/fate"
expect_ranks 4 cat "$scratch/batch.out"
expect_ending '1|137' 'rank 3 on node1 was killed' env TEST_VICTIM=3 "${srun[@]}" "$build/tests/fate" kill
expect_ending '1|137' deadlock "${srun[@]}" "$build/tests/stall" large-sends
[[ ${TEST_EFFORT-} != full ]] || expect_ranks 4 srun --mpi=pmix -N2 -n4 -m cyclic "$build/tests/fate"
