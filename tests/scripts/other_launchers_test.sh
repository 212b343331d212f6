#!/bin/bash
# One binary starts, and ends cleanly, under Hydra and under Open MPI's mpirun.
# packages: mpich openmpi-bin
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/jobs.sh
source "$root/tests/support/jobs.sh"
need mpiexec.hydra mpirun.openmpi

fate=$build/tests/fate
mpirun=(mpirun.openmpi --allow-run-as-root --oversubscribe)

check_launcher() {
    local launcher log=$scratch/$1.log
    expect_ranks 10 "$@" -n 10 "$fate"
    expect_fates 'rank [02] on |signal 9' "$@" -n 3
    expect_ending 1 deadlock "$@" -n 3 "$build/tests/stall" receive-first

    "$@" -n 2 "$fate" linger >"$log" 2>&1 </dev/null &
    launcher=$!
    await "the ranks' start" has_lines 2 '^pid' "$log"
    { kill -KILL $launcher && wait $launcher; } 2>/dev/null || true
    expect_no_ranks "$log"
}

# Hydra kills the others as soon as it notices, which a job that has settled makes it put off.
hydra_waits_for_the_name() {
    local log=$scratch/settled.log
    timeout 60 mpiexec.hydra -n 3 "$fate" linger >"$log" 2>&1 </dev/null &
    await "the ranks' start" has_lines 3 '^pid' "$log"
    sleep 2
    kill -KILL "$(awk '{ print $2; exit }' "$log")"
    ! wait $! || fail "the job succeeded"
    expect_output '^adverb: rank [0-2] on .* was killed' cat "$log"
}

at_once hydra_waits_for_the_name
at_once check_launcher mpiexec.hydra
at_once check_launcher "${mpirun[@]}"
expect_ranks 1 "$fate"
expect_ranks 3 mpiexec.hydra -pmi-port -n 3 "$fate"
# Hydra's "fork" launcher keeps every host's ranks here, so adverb-run's hand-over needs no ssh.
expect_output '^\[2\] rank 2 of 3, program 1, on Adverb' env HYDRA_LAUNCHER=fork adverb-run -l \
    -host 127.0.0.1:2,127.0.0.2 -x TEST_DESCRIBE=1 -n 2 "$build/tests/mpi_brief" : "$build/tests/mpi_brief"
# Hydra does nothing about a rank that exits before init.
ADVERB_STALL_REPORT=1 mpiexec.hydra -n 1 "$fate" : -n 1 true &>"$scratch/absent" &
hydra=$!
(await 'the notice of a missing rank' has_lines 1 'still waiting for all 2 ranks to start' "$scratch/absent") || missed=1
kill -KILL $hydra
[[ -z ${missed-} ]]
await_checks
