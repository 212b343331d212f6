# For the scripts that install Adverb in one way or another. Source it after script.sh.
# shellcheck shell=bash disable=SC2154

readonly prefix=$scratch/moved
as_user=(env -i "PATH=$prefix/bin:/usr/bin:/bin" "HOME=$scratch/home"
    "PKG_CONFIG_PATH=$prefix/lib/pkgconfig" "CMAKE_PREFIX_PATH=$prefix")
((EUID != 0)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups "${as_user[@]}")

# user_runs PATTERN SHELL-COMMAND: as an ordinary user, in a copy of the installed examples.
user_runs() {
    expect_output "$1" "${as_user[@]}" bash -ec "cd; $2"
}

# move_and_use DIRECTORY: moves an installation to $prefix, and builds and runs programs with it.
move_and_use() {
    mv "$1" "$prefix"
    cp -r "$prefix/share/doc/adverb/examples" "$scratch/home"
    chmod 755 "$scratch"
    ((EUID != 0)) || chown -R 65534 "$scratch/home"

    ! grep -rIF -e "$root" -e "$build" -e "$1" "$prefix" || fail "these files name their origin"
    ! readelf -d "$prefix"/bin/adverb-* "$prefix"/lib/*.so* | grep -E 'PATH.*(\[|:)/' ||
        fail "a search path is absolute"

    # shellcheck disable=SC2016
    user_runs '^0-1: Hello world$' \
        'cc -o hello hello.c $(pkg-config --cflags --libs adverb); adverb-run -n 2 ./hello'
    user_runs 'is 3.141592654$' \
        'mpicc -o trapezoid mpi_trapezoid.c -lm; mpiexec -n 2 ./trapezoid'
    user_runs "libmpi.so.12 => $prefix/" 'ldd trapezoid'
}
