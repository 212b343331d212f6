#!/bin/bash
# bench/compare: every pattern gives checked results, and the ratios follow from the samples.
# packages: python3 libmpich-dev mpich
# timeout: 180
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need python3 mpicc.mpich
(($(nproc) > 1)) || skip "it needs two CPUs"

compare=("$root/bench/compare" --adverb "$build" --rounds 1 --time 1 --output "$scratch")

expect_output '^fixed +allreduce/4Ki@8$' "${compare[@]}" --list 'ALLREDUCE/4KiB@8'
expect_error "no case matches 'pinpong'" "${compare[@]}" pinpong
expect_error 'nothing is not among the peers found' "${compare[@]}" --peers nothing

# The first listed size of every name.
mapfile -t each < <("${compare[@]}" --list fixed@2 added@2 | awk -F '[ /@]+' '!seen[$2]++' | cut -c 12-)
[[ -x $build/bin/mpifort ]] || mapfile -t each < <(printf '%s\n' "${each[@]}" | grep -v fortran)
expect_output '^\| split@2 +\| +[0-9]' "${compare[@]}" --peers none "${each[@]}" alltoall/8@3
[[ $output != *'Not measured'* ]] || fail "$output"

expect_output 'Geometric mean over 2 of 2 cases' \
    "${compare[@]}" --peers debian-mpich pingpong/8@2 allreduce/8@2 startup@2
expect_match '^\| startup@2 \(ms\) +\| +[0-9.]+ \| +[0-9.]+ \| debian-mpich'
expect_output '^- Peers: from' "${compare[@]}" --peers-from "$scratch/results.json" pingpong/8@2
expect_match 'debian-mpich'

python3 -B - "$root/bench" "$scratch" <<'END'
import sys
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, sys.argv[1])
from comparison import cases, report
from comparison.samples import Samples

ElementTree.parse(Path(sys.argv[2]) / "fixed-matrix-2-ranks.svg")

samples = Samples()
for library, ranks, line in [
    ("adverb", 2, "sample pingpong/8 0.22 0.2 0.2"),
    ("adverb", 2, "sample pingpong/8 0.05 0.03 0.03"),  # Another placement.
    ("adverb", 2, "sample pingpong/8 0.06 0.2 0.03"),  # A move during the timing.
    ("adverb", 2, "sample bcast/8 1 0.2 0.2"),
    ("limits", 0, "sample line/8 0.2 0.2 0.2"),
    ("slow", 2, "sample pingpong/8 0.33 0.2 0.2"),
    ("slow", 2, "sample bcast/8 6 0.2 0.2"),
    ("cheat", 2, "sample bcast/8 0.1 0.2 0.2"),
    ("cheat", 2, "wrong bcast/8 rank 1 has 0 at 0, not 5"),
]:
    samples.read_line(library, ranks, line)
rows = report.make_rows(cases.select(["pingpong/8@2", "bcast/8@2"]), ["slow", "cheat"], samples)
means = report.means(rows)
assert [round(row.ratio, 6) for row in rows] == [1.5, 6], rows
assert round(means["geometric_mean"], 6) == 3, means
assert round(means["with_limit_rule"] ** 2, 6) == 12, means
END
