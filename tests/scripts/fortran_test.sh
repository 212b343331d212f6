#!/bin/bash
# Fortran programs work through the module and through mpif.h, and also when built for MPICH.
# packages: gfortran libmpich-dev
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need gfortran mpifort.mpich
cd "$scratch"
program=$root/tests/programs/fortran_calls.F90

mpifort "$program" -o with_module
expect_output 'all passed' adverb-run -n 3 ./with_module

mpif90 -w -DHEADER "$program" -o with_header
expect_output 'all passed' adverb-run -n 2 ./with_header

mpifort.mpich -w -DHEADER "$program" -o for_mpich
expect_output 'all passed' env ADVERB_STATS=1 adverb-run -n 2 ./for_mpich
# Only Adverb prints its counters.
expect_match shm

cat >fixed.f <<'SOURCE'
      PROGRAM FIXED
      IMPLICIT NONE
      INCLUDE 'mpif.h'
      PRINT *, MPI_VERSION
      END
SOURCE
mpif77 -std=f2008 -Werror fixed.f -o fixed
expect_output '^ *4$' ./fixed

echo 'use mpi; call MPI_Barrier(MPI_COMM_WORLD); end' >forgetful.f90
expect_error 'Missing actual argument .*ierror' mpifort -c forgetful.f90

# Each of mpi.h's calls has its Fortran twin, but for those that exist only in C.
names() {
    nm -D --defined-only "$build/lib/$1" | sed -n "s/.* $2/\L\1/p" | sort
}
missing=$(comm -23 <(names libmpi.so.12 'PMPI_\(.*\)') <(names libmpifort.so.12 'pmpi_\(.*\)_$') |
    grep -vE '^t_|_c$|2[cf]$|f08' || true)
[[ -z $missing ]] || fail "no Fortran form of: $missing"
