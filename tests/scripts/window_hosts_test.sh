#!/bin/bash
# Neighbours, ranks on another host and the owner contend for the same words and locks. Each host
# is a UTS namespace, and the strict adapter joins them, with and without atomics.
# stages: shm asan
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
unshare --user --map-root-user --uts true 2>/dev/null || skip "cannot make namespaces"

# on_two_hosts PROFILE PROGRAM: the even ranks are on one, and the odd ranks on the other.
on_two_hosts() {
    # shellcheck disable=SC2016
    capture env ADVERB_STATS=yes unshare --user --map-root-user \
        "$build/tests/strict-adapter" --profile "$1" adverb-run -n 4 \
        unshare --uts sh -c 'hostname "host$((PMI_RANK % 2))" && exec "$0"' "$build/tests/$2"
    ((status == 0)) || fail "$2 on the profile $1 ended with status $status: $output"
}

on_two_hosts roce mpi_window_atomics
for rank in 0 1 2 3; do
    expect_match "rank $rank: verbs.wr.atomic [1-9]"
done
on_two_hosts plain mpi_window_atomics
[[ $output != *verbs.wr.atomic* ]] || fail "atomics on an adapter that has none: $output"

TEST_EFFORT=$(effort quick quick full) on_two_hosts small mpi_window_access
expect_match 'rank 0: verbs.wr.read.bytes [1-9]'
expect_match 'rank 0: shm.kernel_copy.bytes [1-9]'

# Too little memory may be locked for the windows, so their accesses travel as commands.
ulimit -l 512
TEST_EFFORT=$(effort usual usual full) on_two_hosts roce mpi_window_access
expect_match 'rank 0: verbs.pins.refused [1-9]'
