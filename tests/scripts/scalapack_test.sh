#!/bin/bash
# Debian's test of ScaLAPACK's LU factorisation, built for MPICH, passes on Adverb.
# stages: shm strict rxe
# packages: scalapack-mpi-test
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
xdlu=$(echo /usr/lib/*/scalapack/mpich-tests/xdlu)
need "$xdlu"
cd "$scratch"
cp "$root/tests/inputs/LU.dat" .

# In a sanitized build, AddressSanitizer must be loaded before all else. xdlu has leaks of its own.
sanitizer=$(ldd "$build/lib/libmpi.so.12" | awk '/libasan/ { print $3 }')
expect_output ' 12 tests completed and passed' env ADVERB_STATS=1 adverb-run -n 2 \
    env "LD_PRELOAD=$sanitizer ${LD_PRELOAD-}" "ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0" "$xdlu"
expect_match ' 0 tests completed and failed'
# Only Adverb prints its counters.
expect_match "${ADVERB_TRANSPORT:-shm}"
