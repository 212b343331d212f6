#!/bin/bash
# The strict adapter passes a program that keeps the rules, and fails it for each one that it breaks.
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
adapter=$build/tests/strict-adapter
[[ -x $adapter ]] || skip "the strict adapter needs liburing"
ulimit -c 0

for profile in roce small plain infiniband virtual rails; do
    expect_output 'kept every rule' "$adapter" --profile $profile "$build/tests/adapter_rules"
done

while read -r profile rule symptom; do
    expect_error "$symptom" "$adapter" --profile "$profile" "$build/tests/adapter_rules" "$rule"
done <<'END'
roce       last-byte     target\[i\] is
roce       relaxed       target\[i\] is
roce       slots         send queue of 8 slots overflowed
roce       retries       may never give up
small      inline-ask    failed .*: qp$
roce       inline        33 inline bytes exceed
roce       reuse         \*target is 0
roce       reads         max_dest_rd_atomic 0
roce       overtake      \*source is 0
plain      srq           failed .*ibv_create_srq
plain      no-atomics    has no atomics
roce       cq-size       CQ of 1 entries overran
roce       failed-fields failed .*wc.opcode
roce       no-receive    wc.status is 13
roce       short-receive sent 16 bytes to a receive of 8
roce       empty-element length zero
small      message-size  exceed max_msg_sz
roce       mtu           disagree on the path MTU
roce       gid-index     GID 0, which is not routable
roce       hops          does not cross a router
virtual    grh           lacks the global route header
infiniband lid           lacks a LID
infiniband pkey          not that of a full member
roce       not-ready     before the peer was ready
roce       key           local key .* is not registered
roce       bounds        outside their remote region
roce       read-only     failed .*: region$
roce       stale         \*target is 0
roce       alignment     one aligned word
roce       cpu-atomic    \*target is
roce       acknowledge   was not acknowledged
roce       destroy-order a QP still uses
END
