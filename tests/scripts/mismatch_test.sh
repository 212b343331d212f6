#!/bin/bash
# Collectives that differ between ranks end the job with a report that names both calls.
# stages: shm strict
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

# disagree RANKS HOW CALLS-BEFORE PATTERN...: every pattern is in the report.
disagree() {
    local pattern
    expect_error "collective $(($3 + 1)) of group world" \
        adverb-run -n "$1" "$build/tests/mismatch" "$2" "$3"
    for pattern in "${@:4}"; do
        expect_match "$pattern"
    done
}

sum='allreduce \(sum, 4 bytes\)'
roots=('bcast \(root 0, 4 bytes\)' 'bcast \(root 1, 4 bytes\)')

# In a group's first collective, in shared slots, and in messages.
for case in 'auto 0' 'auto 2' 'binomial 2'; do
    export ADVERB_ALGORITHM=${case% *}
    before=${case#* }
    disagree 3 kind "$before" "called $sum" 'called barrier'
    disagree 3 size "$before" "called $sum" 'called allreduce \(sum, 8 bytes\)'
    disagree 3 operation "$before" "called $sum" 'called allreduce \(maximum, 4 bytes\)'
    disagree 3 started "$before" "called $sum" 'called allreduce \(maximum, 4 bytes\)'
    disagree 3 counts "$before" 'gatherv \(root 0\): rank 1 sent 8 bytes, but rank 0 expected 4'
    disagree 2 two-roots "$before" "${roots[@]}"
    disagree 2 two-roots-and-barrier "$before" "${roots[@]}"
    disagree 2 no-root "$before" "${roots[@]}"
    disagree 2 skipped "$before" "${roots[0]}" 'rank 1( called nothing|: adv_finalize)'
done
