#!/bin/bash
# A deadlock in a window's locks or epochs, and an access out of range, end the job with the cause.
# stages: shm strict
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
stuck=(adverb-run -n 2 "$build/tests/mpi_window_stuck")

expect_error 'MPI_Win_lock for an exclusive lock on rank .*1.* of window' "${stuck[@]}" locks
expect_match deadlock

expect_error 'MPI_Win_wait for a complete from rank 0 of window' "${stuck[@]}" posts
expect_match 'MPI_Win_complete for a post from rank 1 of window'

expect_error 'rank 0 .*MPI_Put: 4 bytes at displacement 14.* the 16 bytes that rank 1 has' \
    "${stuck[@]}" range
