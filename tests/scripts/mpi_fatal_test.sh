#!/bin/bash
# By default an MPI error ends the job, with a message that gives the rank, the call and the cause.
# stages: shm asan
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

job=(adverb-run -n 2 "$build/tests/mpi_fatal")

capture "${job[@]}"
[[ $status == 0 && -z $output ]] || fail "a job without mistakes gave $status: $output"
expect_error 'MPI_Comm_rank: .*call MPI_Init first' "${job[@]}" early
expect_error 'MPI_Wait: .*MPI_Finalize must be the last call' "${job[@]}" late
expect_error 'rank 1 on .*MPI_Send: the destination is rank 2, .* 0 to 1' "${job[@]}" rank
expect_error 'rank 1 on .*MPI_Waitall: .*4 bytes' "${job[@]}" truncate
expect_error 'rank 1 on .*MPI_File_open: Adverb does not support MPI file I/O' "${job[@]}" file
expect_error 'rank 1 on .*MPI_Abort: .* code 42' "${job[@]}" abort
expect_match 'last words'
((status == 42)) || fail "MPI_Abort with 42 gave status $status"
