#!/bin/bash
# Debian's NWChem, built for MPICH, finds the energy of water. Its arrays live in windows.
# stages: shm
# packages: nwchem-mpich nwchem-data
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need nwchem.mpich
cd "$scratch"

for ranks in $(effort 2 '2 3' '1 2 3 4 8'); do
    expect_output 'Total SCF energy = +-75\.98394[89]' env ADVERB_STATS=yes OMP_NUM_THREADS=1 \
        OPENBLAS_NUM_THREADS=1 adverb-run -n "$ranks" nwchem.mpich "$root/tests/inputs/h2o.nw"
    expect_match "nproc += +$ranks\$"
    # Only Adverb prints its counters.
    expect_match "^adverb: rank $((ranks - 1)): time.waiting_ns"
done
