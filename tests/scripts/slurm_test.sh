#!/bin/bash
# Jobs under a real Slurm, on one node of a private cluster.
# stages: cluster
# packages: slurm-wlm munge libpmix-dev iproute2 libmpich-dev
# timeout: 240
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/jobs.sh
source "$root/tests/support/jobs.sh"

if [[ ${2-} != inside ]]; then
    need slurmctld munged
    ((EUID == 0)) || skip "a private Slurm cluster needs root"
    "$root/tests/tools/slurm-sandbox" --nodes 2 -- "$0" "$build" inside
    exit
fi

fate=$build/tests/fate
batch() {
    sbatch --quiet --wait -N1 -n4 -o "$scratch/batch.out" --wrap "$1" && cat "$scratch/batch.out"
}
export -f batch
export scratch

for kind in pmi2 pmix; do
    expect_ranks 4 srun --mpi=$kind -N1 -n4 "$fate"
    capture srun --mpi=$kind -N1 -n3 "$build/tests/exchange"
    [[ $status == 0 && -z $output ]] || fail "the exchange under $kind failed: $output"
    expect_fates 'rank [02] on node|Killed' srun --mpi=$kind -N1 -n3
done
expect_ending '1|137' 'rank 1 on node1 was killed' srun --mpi=pmi2 -N1 -n3 -w node1 "$fate" kill
expect_ending '1|137' deadlock srun --mpi=pmi2 -N1 -n3 "$build/tests/stall" receive-first

expect_error 'srun --mpi=pmi2' srun --mpi=none -N1 -n2 "$fate"
expect_ranks 1 srun --mpi=none -n1 "$fate"

printf '0 %s none\n1-2 %s\n' "$fate" "$fate" >"$scratch/programs"
expect_ranks 3 srun --mpi=pmi2 -N1 -n3 --multi-prog "$scratch/programs"

# shellcheck disable=SC2016
{
    expect_ranks 1 bash -c 'batch "$0"' "$fate"
    expect_ranks 4 bash -c 'batch "srun --mpi=pmi2 $0"' "$fate"
}

# In a batch script on one node adverb-run forks. From a login node, or for several, it calls srun.
# shellcheck disable=SC2016
{
    expect_ranks 4 bash -c 'batch "adverb-run $0"' "$fate"
    expect_ranks 3 salloc --quiet -N1 -n3 adverb-run -n 3 "$fate"
    expect_output '^2: rank 2 of 3, program 1, on Adverb' salloc --quiet -N1 -n3 adverb-run -l \
        -x TEST_DESCRIBE=1 -n 2 "$build/tests/mpi_brief" : -env A b "$build/tests/mpi_brief"
    expect_output '^3 node2$' salloc --quiet -N2 -n4 adverb-run -ppn 2 sh -c 'echo $PMI_RANK $SLURMD_NODENAME'
    expect_output '^1 node1$' salloc --quiet -N2 -n4 adverb-run -host node2,node1:2 \
        sh -c 'echo $PMI_RANK $SLURMD_NODENAME'
    expect_output '^0$' salloc --quiet -N2 -n4 adverb-run -n 1 printenv PMI_RANK
}

# The documented line for a program that was built for MPICH, here with an RPATH.
if command -v mpicc.mpich >/dev/null; then
    build_for_mpich "$scratch/foreign"
    expect_output 'rank 1 of 2, .* on Adverb' env TEST_DESCRIBE=1 \
        srun --mpi=pmi2 --export="ALL,LD_AUDIT=$build/lib/libadverb-dropin.so" -N1 -n2 "$scratch/foreign"
fi

# These nodes have no adapter.
[[ -e /sys/class/infiniband ]] ||
    expect_ending '1|137' 'rank .*ranks on other hosts need an RDMA adapter' srun --mpi=pmi2 -N2 -n4 "$fate"
