#!/bin/bash
# The native API works inside programs that are built with, and started by, MPICH and Open MPI.
# packages: mpich libmpich-dev openmpi-bin libopenmpi-dev
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need mpicc.mpich mpiexec.hydra mpicc.openmpi mpirun.openmpi
cd "$scratch"

cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
read -ra flags < <(PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig pkg-config --cflags --libs adverb)

mpicc.mpich -o with_mpich "$root/docs/examples/beside_mpi.c" "${flags[@]}"
expect_output '^0-2: Adverb says 3, and MPICH .* says 3$' \
    env UCX_TLS=self,sm mpiexec.hydra -n 3 ./with_mpich

mpicc.openmpi -o with_openmpi "$root/docs/examples/beside_mpi.c" "${flags[@]}"
expect_output '^0-2: Adverb says 3, and Open MPI says 3$' \
    mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader -n 3 ./with_openmpi
