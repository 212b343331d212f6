#!/bin/bash
# OSU's benchmarks, as built for MVAPICH and with its RPATH, validate on Adverb.
# TEST_CONDA names a directory of conda-forge environments, as "bench/compare --conda" does.
# stages: shm rxe
# optional: needs conda-forge's mvapich
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

osu=${TEST_CONDA-}/mvapich/libexec/osu-micro-benchmarks/mpi/pt2pt
[[ -d $osu ]] || skip "TEST_CONDA has no environment mvapich"
largest=$(effort 65536 1048576 4194304)
options=(-c -i 2 -x 1 -m "1:$largest")

validates() {
    expect_output "^$largest .*Pass" env ADVERB_STATS=1 \
        adverb-run -n 2 "$osu/$1" "${@:2}" "${options[@]}"
    [[ $output != *Fail* ]] || fail "$output"
    # Only Adverb prints its counters.
    expect_match "^adverb: rank 1: ${ADVERB_TRANSPORT:-shm}"
}

validates osu_latency
validates ../collective/osu_allreduce
# This one has no validation.
expect_output "^$largest " env ADVERB_STATS=1 \
    adverb-run -n 2 "$osu/../one-sided/osu_put_latency" "${options[@]:1}"
expect_match "^adverb: rank 1: ${ADVERB_TRANSPORT:-shm}"
validates osu_latency_mp
validates osu_multi_lat
validates persistent/osu_latency_persistent
for name in osu_bw osu_bibw osu_mbw_mr persistent/osu_bw_persistent persistent/osu_bibw_persistent; do
    validates "$name" -W 4
done

# In OSU 7.5 this one never calls MPI_Finalize, which Adverb reports once all sizes have passed.
capture adverb-run -n 2 "$osu/osu_latency_mt" -t 2:2 "${options[@]}"
expect_match "^$largest .*Pass"
[[ $output != *Fail* ]] || fail "$output"
((status == 0)) || expect_match 'status 0 without .*finaliz'
