#!/bin/bash
# What the library prints: counters, messages never received, and errors that end the job.
# stages: shm strict
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

exchange=$build/tests/exchange
transport=${ADVERB_TRANSPORT:-shm}

expect_output "^adverb: rank 1: $transport.eager.messages [1-9]" \
    env ADVERB_STATS=yes adverb-run -n 2 "$exchange"
expect_match "^adverb: rank 0: $transport.read.bytes [1-9]"
expect_match '^adverb: rank 0: time.waiting_ns [0-9]'

expect_output 'rank 1 on .*: adv_finalize: 2 messages were never received; the first: 12 bytes from rank 0, tag 7, group world' \
    adverb-run -n 2 "$exchange" unreceived

expect_error 'rank [0-3] on .*: adv_send: there is no rank 4' adverb-run -n 4 "$exchange" bad-rank
[[ $(wc -l <<<"$output") == 1 ]] || fail "more than one message: $output"

expect_error 'did you mean ADVERB_STATS' env ADVERB_STATTS=1 "$exchange"

if [[ $transport == shm && ! -e /sys/class/infiniband ]]; then
    expect_error 'rdma link add rxe0 type rxe' env ADVERB_TRANSPORT=verbs adverb-run -n 2 "$exchange"
    unshare --user --map-root-user --uts true 2>/dev/null || skip "cannot make namespaces"
    # shellcheck disable=SC2016
    expect_error 'ranks on other hosts need an RDMA adapter.*rdma link add' adverb-run -n 2 \
        unshare --user --map-root-user --uts sh -c 'hostname "host$PMI_RANK" && exec "$0"' "$exchange"
fi
