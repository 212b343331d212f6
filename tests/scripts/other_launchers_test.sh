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

is_running() {
    [[ -e /proc/$1 ]] && ! grep -q '^State:.Z' "/proc/$1/status"
}

check_launcher() {
    local launcher pid deadline=$((SECONDS + 30)) log=$scratch/$1.log
    expect_ranks 10 "$@" -n 10 "$fate"
    expect_fates 'rank [02] on |signal 9' "$@" -n 3
    expect_ending 1 deadlock "$@" -n 3 "$build/tests/stall" receive-first

    "$@" -n 2 "$fate" linger >"$log" 2>&1 </dev/null &
    launcher=$!
    until (($(grep -cs '^pid' "$log") + 0 == 2)); do
        ((SECONDS < deadline)) || fail "the ranks did not start: $(<"$log")"
        sleep 0.1
    done
    { kill -KILL $launcher && wait $launcher; } 2>/dev/null || true
    while read -r _ pid; do
        while is_running "$pid"; do
            ((SECONDS < deadline)) || { kill -KILL "$pid" && fail "a rank outlived $1"; }
            sleep 0.1
        done
    done < <(grep '^pid' "$log")
}

at_once check_launcher mpiexec.hydra
at_once check_launcher "${mpirun[@]}"
expect_ranks 1 "$fate"
expect_ranks 3 mpiexec.hydra -pmi-port -n 3 "$fate"
# Hydra does nothing about a rank that exits before init.
expect_error 'still waiting for all 2 ranks to start' env ADVERB_STALL_REPORT=1 \
    timeout --preserve-status -s KILL 3 mpiexec.hydra -n 1 "$fate" : -n 1 true
await_checks
