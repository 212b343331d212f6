#!/bin/bash
# Programs that were built for MPICH run on Adverb, however they come by their library.
# packages: libmpich-dev libopenmpi-dev libjemalloc2
# shellcheck disable=SC2016
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/jobs.sh
source "$root/tests/support/jobs.sh"
need mpicc.mpich mpicc.openmpi
cd "$scratch"
export TEST_DESCRIBE=1
on_adverb='^rank 1 of 2, program 0, on Adverb'
wrapper=(sh -c '"$@"; exit' sh)

build_brief mpicc.mpich plain
build_for_mpich rpath
expect_output 'on MPICH' ./rpath
expect_output "$on_adverb" adverb-run -n 2 ./plain
expect_output "$on_adverb" adverb-run -n 2 ./rpath
expect_output "$on_adverb" adverb-run -n 2 "${wrapper[@]}" ./rpath
expect_output "$on_adverb" adverb-run -n 2 -x LD_PRELOAD=libjemalloc.so.2 ./rpath

build_for_mpich sanitized -fsanitize=address
expect_output "$on_adverb" adverb-run -n 2 setarch -R ./sanitized

# Like an interpreter, this loads its MPI part later.
build_for_mpich module.so -shared -fPIC -Dmain=module_main
cc -x c -o interpreter - -ldl <<'END'
#include <dlfcn.h>
int main(int argc, char **argv)
{
    return ((int (*)(int, char **))dlsym(dlopen("./module.so", RTLD_NOW), "module_main"))(argc, argv);
}
END
expect_output "$on_adverb" adverb-run -n 2 ./interpreter

# Programs without MPI load none of it, and the tree can be moved.
expect_output '^0$' adverb-run sh -c 'grep -c libmpi /proc/self/maps; true'
mkdir 'moved tree' && cp -a "$build"/{bin,lib} 'moved tree'
expect_output 'moved tree/lib/libmpich.so.12' 'moved tree/bin/mpiexec' -x LD_DEBUG=files ./rpath
expect_output '^unset$' env -u LD_AUDIT adverb-run --no-drop-in sh -c 'echo ${LD_AUDIT-unset}'

build_brief mpicc.openmpi open
expect_ending 126 "'./open' was built for Open MPI" adverb-run -n 2 ./open
expect_error 'built for Open MPI' adverb-run -n 2 "${wrapper[@]}" ./open

# A damaged file is the loader's to refuse.
head -c 100 rpath >damaged && chmod +x damaged
expect_error . adverb-run ./damaged
