#!/bin/bash
# Debian's BLACS testers for C and Fortran, built for MPICH, pass on Adverb.
# timeout: 120
# packages: scalapack-mpi-test
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
testers=$(echo /usr/lib/*/scalapack/mpich-tests)
need "$testers/xCbtest" "$testers/xFbtest"
cd "$scratch"
cp /usr/share/scalapack/BLACS/*.dat .

# The auxiliary tests spend many seconds in deliberate delays, and end by calling BLACS_ABORT.
auxiliary=$(effort F F T)
sed -i "/Run AUX/s/'T'/'$auxiliary'/" bt.dat
export ADVERB_STATS=1 GFORTRAN_UNBUFFERED_PRECONNECTED=y

for tester in xCbtest xFbtest; do
    # Only Adverb prints its counters, or this message.
    if [[ $auxiliary == F ]]; then
        expect_output shm adverb-run -n 4 "$testers/$tester"
    else
        expect_error '^adverb: .*MPI_Abort' adverb-run -n 4 "$testers/$tester"
        expect_match 'PASSED  BLACS_SET/BLACS_GET'
    fi
    # Sends and broadcasts in five precisions, and three reductions in four.
    (($(grep -cE ' [1-9][0-9]* PASSED,.* 0 FAILED' <<<"$output") == 22)) || fail "$output"
    [[ $(grep FAILED <<<"$output" | grep -cv ' 0 FAILED') == 0 ]] || fail "$output"
done
