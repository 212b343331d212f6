#!/bin/bash
# Collectives give checked results on machines with several levels, however the ranks are placed.
# stages: shm strict
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

export TEST_EFFORT=quick

# check RANKS SETUP: each rank runs the shell code SETUP, with its number in $rank, and the test.
check() {
    capture adverb-run --bind-to none -n "$1" "${within[@]}" \
        bash -ec "rank=\$PMI_RANK; $2; exec \"\$0\"" "$build/tests/ranks_collectives"
    ((status == 0)) || fail "$1 ranks with '$2': $output"
}

# shellcheck disable=SC2016
if [[ ${ADVERB_TRANSPORT-} == verbs ]]; then
    # Ranks with different host names talk through the adapter, and the others through memory.
    within=(unshare --user --map-root-user --uts)
    "${within[@]}" true 2>/dev/null || skip "cannot make namespaces"
    export ADVERB_TRANSPORT=auto SLURM_TOPOLOGY_ADDR_PATTERN=switch.node
    check 6 'hostname "node$((rank / 3))"'
    check 5 'hostname "node$((rank % 2))"'
    ADVERB_ALGORITHM=levels check 7 'host=$((rank * rank % 7)); hostname "node$host"
        export SLURM_TOPOLOGY_ADDR="leaf$((host % 2)).node$host"'
else
    within=()
    check 130 : # So many that short calls go through one rank.
    taskset -c 1 taskset -c 0 true 2>/dev/null || skip "CPUs 0 and 1 are not both available"
    export ADVERB_ALGORITHM=levels
    HWLOC_SYNTHETIC='numa:2 l3:1 pu:1' check 6 'taskset -pc $((rank / 4)) $$ >/dev/null'
    HWLOC_SYNTHETIC='numa:1 l3:2 pu:1' check 7 'taskset -pc $((rank % 2)) $$ >/dev/null'
fi
