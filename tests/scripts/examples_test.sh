#!/bin/bash
# Each example checks its own answer, and prints what its page says.
# stages: shm strict rxe
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
cd "$build/tests/examples"

expect_output '^0-3: Hello world$' adverb-run -n 4 ./hello
expect_match '^Ranks \[1,3\] are odd$'
expect_output "^ *262144 bytes over ${ADVERB_TRANSPORT:-shm}" adverb-run -n 2 ./ping_pong
expect_output 'is 3.141592654$' adverb-run -n 2 ./mpi_trapezoid
expect_output '^0-2: The error after 20 sweeps' adverb-run -n 3 ./jacobi
expect_output '^0-2: The keys are in order$' adverb-run -n 3 ./bucket_sort
expect_output '^0-3: By rows: right. By blocks: right.$' adverb-run -n 4 ./matrix_vector
expect_output '9592 primes' adverb-run -n 3 ./master_workers
expect_output 'ocean settles at 20.000' adverb-run -n 1 ./mpi_coupled ocean 10 : -n 2 ./mpi_coupled air 30
expect_match 'air settles at 20.000'
