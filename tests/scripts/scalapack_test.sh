#!/bin/bash
# Debian's test of ScaLAPACK's LU factorisation, built for MPICH, passes on Adverb.
# stages: shm rxe
# packages: scalapack-mpi-test
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
xdlu=$(echo /usr/lib/*/scalapack/mpich-tests/xdlu)
need "$xdlu"
cd "$scratch"
cp "$root/tests/inputs/LU.dat" .

expect_output ' 12 tests completed and passed' env ADVERB_STATS=1 adverb-run -n 2 "$xdlu"
expect_match ' 0 tests completed and failed'
# Only Adverb prints its counters.
expect_match "${ADVERB_TRANSPORT:-shm}"
