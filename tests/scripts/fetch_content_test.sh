#!/bin/bash
# Another project fetches the last commit from a git URL, builds it, and installs it.
# It uses clang, with warnings as errors, so that one build serves to test that compiler too.
# packages: git clang llvm
# timeout: 400
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/installation.sh
source "$root/tests/support/installation.sh"
need git clang
commit=$(git -C "$root" rev-parse HEAD) || skip "this is not a git checkout"
cd "$scratch"

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(User LANGUAGES C)
include(FetchContent)
FetchContent_Declare(Adverb GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(Adverb)
add_subdirectory(${adverb_SOURCE_DIR}/docs/examples examples EXCLUDE_FROM_ALL)
END
CC=clang cmake -S . -B out -G Ninja "-DURL=file://$root" "-DCOMMIT=$commit" -DADVERB_WERROR=ON
ninja -C out --quiet all hello mpi_trapezoid
expect_output '^0-1: Hello world$' out/_deps/adverb-build/bin/adverb-run -n 2 out/examples/hello
expect_output 'is 3.141592654$' out/examples/mpi_trapezoid
grep -q '^CMAKE_BUILD_TYPE:STRING=$' out/CMakeCache.txt || fail "Adverb chose its user's build type"

cmake --install out --prefix "$scratch/first" >/dev/null
rm -r out
move_and_use "$scratch/first"
