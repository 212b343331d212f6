#!/bin/bash
# The Fortran example, built as its first lines say.
# stages: shm rxe
# packages: gfortran
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need gfortran
cd "$scratch"

mpifort -o dot_product "$root/docs/examples/dot_product.f90"
expect_output 'add up to 333833500$' adverb-run -n 3 ./dot_product
