#!/bin/bash
# From MPI_Send to ibv_post_send is at most 120 instructions.
# optional: needs x86-64, glibc 2.35 and an optimised build
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
[[ -x $build/tests/strict-adapter ]] || skip "the strict adapter needs liburing"
grep -q '^CMAKE_BUILD_TYPE:.*=Release' "$build/CMakeCache.txt" || skip "the build is not optimised"

capture env ADVERB_TRANSPORT=verbs "$build/tests/strict-adapter" \
    adverb-run -n 2 "$build/tests/mpi_steps_to_post"
((status != 77)) || skip "$output"
expect_match '^[0-9]+ instructions$'
echo "$output"
((status == 0 && ${output% *} <= 120)) || fail "too many"
