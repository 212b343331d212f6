#!/bin/bash
# adverb-info: what it reports of the host, and its explanation of the choice of algorithm.
# stages: shm asan
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

expect_output '^usage: ' adverb-info --help
expect_output '^adverb-info [0-9]+\.' adverb-info --version
expect_output '^Devices$' adverb-info
expect_match 'locked memory'
expect_match 'ADVERB_TRANSPORT=auto \(default\)'
expect_output '^  ADVERB_STATS=on$' env ADVERB_STATS=on adverb-info settings
expect_output 'open files \(ulimit -n\): 77,' bash -c 'ulimit -Sn 77 && adverb-info limits'
expect_error 'did you mean ADVERB_STATS' env ADVERB_STAT=1 adverb-info
expect_match 'ADVERB_TUNING_FILE='
expect_error "'device' is not a section" adverb-info device

export HWLOC_SYNTHETIC='package:2 numa:1 l3:2 core:4 pu:2'
expect_output 'packages: 2, cores: 16, CPUs: 32' adverb-info topology
expect_match 'L3 cache 3: CPUs 24-31'
expect_output '^shared .* chosen: a blocking call within one host' adverb-info explain allreduce
expect_match '16 ranks, 16 to a host on 16 cores'
expect_match ' 2 NUMA nodes'
unset HWLOC_SYNTHETIC

# The chosen algorithm has the least cost of those listed.
million=(--ranks 1M --per-host 128 --per-switch 32 --per-numa 32)
for bytes in 8 64k 1G; do
    expect_output '256 switches' adverb-info explain allreduce --bytes $bytes "${million[@]}"
    least=$(awk 'NF > 1 && $2 ~ /^[0-9.]+$/ && $1 ~ /^[a-z]/ { print $2 }' <<<"$output" | sort -g | sed -n 1p)
    expect_match " $least  chosen: the cheapest"
done
expect_output '^ring .* rejected: it would reorder' \
    adverb-info explain allreduce --noncommutative --cyclic "${million[@]}"
expect_match '^levels .* rejected'
expect_output '^ring .* chosen: ADVERB_ALGORITHM' env ADVERB_ALGORITHM=allreduce=ring \
    adverb-info explain allreduce --ranks 4
expect_output 'latency 1450 ns' env ADVERB_TUNING_FILE="$root/tests/data/tuning-version-1.txt" \
    adverb-info explain bcast --per-host 1 --ranks 9
expect_output 'a prediction, not a measurement' adverb-info predict barrier
expect_match '^ *1048576 '

expect_error 'did you mean allreduce' adverb-info explain alreduce
expect_error 'add --per-host' adverb-info explain bcast --ranks 1M
expect_error "ranks is '0'" adverb-info explain bcast --ranks 0
expect_error "'--bytes' needs a value" adverb-info explain bcast --bytes
