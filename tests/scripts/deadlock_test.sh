#!/bin/bash
# A deadlock ends the job and names who waits for whom. What is merely slow is left alone.
# stages: shm strict
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/jobs.sh
source "$root/tests/support/jobs.sh"

# deadlocks RANKS MODE LINE...
deadlocks() {
    local line
    expect_ending 1 deadlock adverb-run -n "$1" "$build/tests/stall" "$2"
    for line in "${@:3}"; do expect_match "^  $line\$"; done
}

# finishes RANKS PROGRAM MODE LINE...
finishes() {
    local line
    capture adverb-run -n "$1" "$build/tests/$2" "$3"
    [[ $status == 0 && ($# -gt 3 || -z $output) ]] || fail "$3 ended with status $status: $output"
    for line in "${@:4}"; do expect_match "^  $line\$"; done
}

at_once deadlocks 1 receive-first 'rank 0: adv_recv for rank 0, tag 7, group world'
at_once deadlocks 11 receive-first 'ranks 0-10: adv_recv for rank \(self\+1\) mod 11, tag 7, group world'
at_once deadlocks 2 lone-thread 'ranks 0-1: adv_recv for rank .*, tag 7, group world'
at_once deadlocks 2 large-sends 'ranks 0-1: adv_send to send 1048576 bytes to rank .*, tag 7, group world'
at_once deadlocks 2 synchronous-sends 'ranks 0-1: adv_ssend to send 4 bytes to rank .*'
at_once deadlocks 4 skipped-collective 'rank 1: adv_recv for any rank, any tag, group world' 'ranks? 0.*: adv_barrier.*'
at_once deadlocks 4 finalized-peer 'rank 0: adv_finalize for the other ranks to finalize' \
    'ranks 1-3: adv_recv for rank 0, tag 7, group world'
await_checks

at_once finishes 3 stall slow-rank
at_once finishes 2 stall slow-thread
# The leak checker cannot cope with the forked child that resumes the rank.
ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 at_once finishes 3 fate stop
at_once finishes 2 stall polling
ADVERB_STALL_REPORT=1 at_once finishes 3 stall slow-rank 'rank 0: adv_recv for rank 2, tag 7, group world' 'rank 2: running'
ADVERB_STALL_REPORT=1 at_once finishes 2 stall polling 'rank 1: adv_iprobe in a polling loop'
ADVERB_STALL_REPORT=1 at_once finishes 3 fate stop 'rank 1: no answer.*'
await_checks
