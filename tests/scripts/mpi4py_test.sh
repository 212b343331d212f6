#!/bin/bash
# conda-forge's mpi4py, built for MPICH, runs on Adverb.
# TEST_CONDA names a directory of conda-forge environments, as "bench/compare --conda" does.
# optional: needs conda-forge's mpi4py, mpich and numpy
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

python=${TEST_CONDA-}/mpi4py/bin/python
[[ -x $python ]] || skip "TEST_CONDA has no environment mpi4py"
expect_output '^passed on Adverb' adverb-run -n 3 "$python" "$root/tests/programs/objects_and_arrays.py"
