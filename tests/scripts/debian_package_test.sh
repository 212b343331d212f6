#!/bin/bash
# The package from CPack keeps to its own prefix, names what it needs, and works once unpacked.
# packages: dpkg-dev file
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/installation.sh
source "$root/tests/support/installation.sh"
need dpkg-shlibdeps file

expect_output 'generated' cpack --config "$build/CPackConfig.cmake" -B "$scratch"
package=("$scratch"/adverb_*.deb)
expect_output 'libhwloc.*libibverbs.*librdmacm' dpkg-deb --field "${package[0]}" Depends
[[ $output != *mpi* ]] || fail "the package depends on another MPI: $output"
dpkg-deb --extract "${package[0]}" "$scratch/system"
move_and_use "$scratch/system/opt/adverb"
[[ $(cd "$scratch/system" && find . -mindepth 1) == ./opt ]] || fail "files lie outside /opt/adverb"
