#!/bin/bash
# libmpi exports what mpi.h declares and nothing else, and mpi.h agrees with MPICH's.
# packages: libmpich-dev g++
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

need cc c++ nm mpicc.mpich
include=$root/lib/include
cd "$scratch"
echo '#include <mpi.h>' >include.c

cc -std=c89 -pedantic-errors -Wno-long-long -Wall -Wextra -Werror -I"$include" -fsyntax-only include.c
c++ -x c++ -std=c++11 -pedantic-errors -Wall -Wextra -Werror -I"$include" -fsyntax-only include.c

cc -E -P -I"$include" include.c | grep -oE '\bPMPIX?_\w+' | sort -u >declared
nm -D --defined-only "$build/lib/libmpi.so.12" >symbols
awk '$2 == "T" && $3 ~ /^PMPI/ { print $3 }' symbols | sort | diff declared - ||
    fail "the PMPI_ functions differ from those of mpi.h"
# Link-time optimisation makes the weak names strong, which the loader treats alike.
awk '$2 ~ /[TW]/ && $3 ~ /^MPIX?_/ && $3 !~ /_Adverb_/ { print "P" $3 }' symbols | sort | diff declared - ||
    fail "the MPI_ names differ from those of mpi.h"
! grep -vE ' P?MPI[XR]?_' symbols || fail "libmpi exports the names above"

# Prints each constant that both headers have. MPI_INTEGER16 is null in Debian's build, and Debian's
# header predates MPI 4.1.
{
    cat include.c
    echo '#include <stddef.h>'
    echo '#include <stdio.h>'
    printf '%s\n' '#define SHOW(x) printf("%s %ld\n", #x, (long)(x));'
    echo 'int main(void) { SHOW(sizeof(MPI_Status)) SHOW(offsetof(MPI_Status, MPI_SOURCE))'
    mpicc.mpich -E -dD include.c | grep -oE '\bMPI_[A-Z0-9_]+\b' | sort -u |
        grep -vE '_DUP_FN$|^MPI_INTEGER16$' |
        grep -Fxf <(awk '/^#define/ { print $2 }' "$include/mpi/mpi_constants.h") | sed 's/.*/SHOW(&)/'
    echo '}'
} >constants.c
cc -I"$include" constants.c -o ours
mpicc.mpich constants.c -o theirs
diff <(./ours) <(./theirs) || fail "constants differ from MPICH's"
(($(./ours | wc -l) > 300)) || fail "too few constants were compared"
