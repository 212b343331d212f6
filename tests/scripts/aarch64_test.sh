#!/bin/bash
# Every source file of the product compiles for aarch64 without a warning. Linking would need the
# arm64 builds of the libraries, so the host's headers stand in for theirs.
# packages: gcc-aarch64-linux-gnu libc6-dev-arm64-cross
# timeout: 300
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need aarch64-linux-gnu-gcc
cd "$scratch"

PKG_CONFIG_LIBDIR=$(pkg-config --variable pc_path pkg-config) \
    cmake -S "$root" -G Ninja "-DCMAKE_TOOLCHAIN_FILE=$root/cmake/aarch64-linux-gnu.cmake" \
    -DCMAKE_BUILD_TYPE=Debug -DADVERB_WERROR=ON \
    "-DCMAKE_C_FLAGS=-idirafter /usr/include/$(cc -dumpmachine)"
mapfile -t objects < <(ninja -t targets all | grep -v '^tests/' | grep -oE '^[^:]*\.c\.o')
((${#objects[@]} > 50)) || fail "found only ${#objects[@]} objects"
mapfile -t generated < <(ninja -t targets all | grep -oP '^[^/][^:]*\.c(?=: CUSTOM_COMMAND)')
ninja -t commands -s "${generated[@]}" | sh -e
ninja -t commands -s "${objects[@]}" | xargs -d '\n' -n 1 -P "$(nproc)" sh -c
expect_output AArch64 readelf -h "${objects[0]}"
