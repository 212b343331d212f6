#!/bin/bash
# Debian's NetPIPE, built for MPICH, passes its integrity check on Adverb without being relinked.
# stages: shm rxe
# packages: netpipe-mpich2
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need NPmpich2
counter=/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts
transport=${ADVERB_TRANSPORT:-shm}
largest=$(effort 262144 4194304 8388608)

[[ $transport == shm ]] || before=$(<$counter)
expect_output 'Integrity check passed' \
    env ADVERB_STATS=1 adverb-run -n 2 NPmpich2 -i -n 5 -u "$largest" -o "$scratch/np.out"
[[ $output != *failed* ]] || fail "$output"
expect_match "^ *[0-9]+: +$((largest * 3 / 4 + 1)) bytes .* passed"
# Only Adverb prints its counters.
expect_match "$transport"
if [[ $transport == verbs ]]; then
    packets=$(($(<$counter) - before))
    ((packets * 4096 > 5 * largest)) || fail "only $packets packets crossed the adapter"
fi
