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

for tester in xCbtest xFbtest; do
    # Its last test is of BLACS_ABORT.
    expect_error 'The final auxiliary test is for BLACS_ABORT' \
        env GFORTRAN_UNBUFFERED_PRECONNECTED=y adverb-run -n 4 "$testers/$tester"
    expect_match '^adverb: .*MPI_Abort'
    # Sends and broadcasts in five precisions, and three reductions in four.
    (($(grep -cE ' [1-9][0-9]* PASSED,.* 0 FAILED' <<<"$output") == 22)) || fail "$output"
    if grep -v ' 0 FAILED' <<<"$output" | grep -q FAILED; then
        fail "$output"
    fi
done
