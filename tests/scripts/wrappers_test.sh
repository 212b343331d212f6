#!/bin/bash
# The compiler wrappers build programs, wherever they are moved, for people and for build systems.
# packages: g++ gfortran autoconf
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need c++ gfortran cmake autoconf
cd "$scratch"

moved="$scratch/moved here"
mkdir -p "$moved/bin" "$moved/lib"
cp -P "$build"/bin/mpi{cc,cxx,fort} "$moved/bin"
cp -P "$build"/lib/libmpi{,fort}.so* "$moved/lib"
cp -rL "$build/include" "$moved"

cat >hello.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Init(NULL, NULL);
    MPI_Get_library_version(version, &length);
    printf("%s %s\n", GREETING, version);
    return MPI_Finalize();
}
END
cp hello.c hello.cpp
# shellcheck disable=SC2016
greeting='-DGREETING="a * $b"'

ln -s "$moved/bin/mpicc" linked
./linked "$greeting" -c hello.c
./linked hello.o -o hello
expect_output '^a \* .b Adverb' ./hello
expect_output "$moved/lib/libmpi.so.12" ldd hello

eval "$("$moved/bin/mpicxx" -show "$greeting" -Wall -Wextra -Werror hello.cpp -o hello++)"
expect_output '^a \* .b Adverb' ./hello++

expect_output '^other -m64 -I[^ ]*$' env MPICH_CC='other -m64' mpicc -compile-info
expect_output '^other .* -lmpifort -lmpi$' mpifort -fc=other -link-info
expect_output 'mpicc \(Adverb\)' mpicc --version
expect_output 'version' mpicc -v
expect_error 'Usage: mpicxx' mpicxx

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(hello C CXX Fortran)
find_package(MPI REQUIRED)
message(STATUS "version ${MPI_C_VERSION}, module ${MPI_Fortran_HAVE_F90_MODULE}")
add_executable(hello hello.c)
target_compile_definitions(hello PRIVATE GREETING="cmake")
target_link_libraries(hello MPI::MPI_C)
END
expect_output 'version 4.1, module TRUE' cmake -B by_cmake "-DMPI_HOME=$build"
expect_output 'hello' cmake --build by_cmake
expect_output '^cmake Adverb' by_cmake/hello

cat >configure.ac <<'END'
AC_INIT([hello], [1])
AC_PROG_CC
AC_CHECK_HEADER([mpi.h])
AC_CHECK_FUNC([MPI_Init])
END
autoconf
expect_output 'for mpi.h... yes' ./configure CC=mpicc
expect_match 'for MPI_Init... yes'

# A receive into a variable that has no value yet draws no warning.
cat >receive.c <<'END'
#include <adverb.h>
int receive(adv_group *group, const int *question);
int receive(adv_group *group, const int *question)
{
    int answer;
    adv_send(group, adv_array(question, 1, ADV_INT32), 0, 0);
    adv_recv(group, adv_bytes(&answer, sizeof answer), 0, 0, NULL);
    return answer;
}
END
for language in c c++; do
    cc -x $language -Wall -Wextra -Wcast-qual -Werror -I"$root/lib/include" -c receive.c
done
