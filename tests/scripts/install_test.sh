#!/bin/bash
# "cmake --install" gives a tree that can be moved, and used by anyone in each documented way.
# packages: g++ environment-modules man-db
# shellcheck disable=SC2016 source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/installation.sh
source "$root/tests/support/installation.sh"
need c++ man

cmake --install "$build" --prefix "$scratch/first" >/dev/null
move_and_use "$scratch/first"

user_runs 'is 3.141592654$' 'cmake -S . -B out -G Ninja; ninja -C out hello mpi_trapezoid
    adverb-run -n 2 out/hello; adverb-run -n 2 out/mpi_trapezoid'
user_runs 'is 3.141592654$' \
    'cc -o pi mpi_trapezoid.c $(pkg-config --cflags --libs adverb-mpi) -lm; ./pi'
user_runs '^0: Hello world$' "cc -o plain hello.c -I$prefix/include -L$prefix/lib -ladverb
    LD_LIBRARY_PATH=$prefix/lib ./plain"
user_runs '^0-1: Hello world$' 'c++ -std=c++11 -Wall -Wextra -pedantic -Werror -o cxx -x c++ hello.c \
    $(pkg-config --cflags --libs adverb); adverb-run -n 2 ./cxx'
user_runs '^0-1: Hello world$' 'cc -o static hello.c $(pkg-config --cflags --static --libs adverb |
    sed s/-ladverb/-l:libadverb.a/); ldd static | grep libadverb && exit 1; adverb-run -n 2 ./static'
user_runs "^$prefix/bin/adverb-run$" "PATH=/usr/bin:/bin; source /usr/share/modules/init/bash
    module use $prefix/share/modulefiles; module load adverb; command -v adverb-run"

# Both libraries export what the headers declare, and nothing else.
cc -E -P "$prefix/include/adverb.h" | tr -d '\n' | grep -oE 'visibility\("default"\)[^;]*' |
    grep -oE 'adv_\w+\(' | tr -d '(' | sort >"$scratch/declared"
nm -D --defined-only "$prefix/lib/libadverb.so" | awk '{ print $3 }' | sort | diff "$scratch/declared" - ||
    fail "libadverb.so and the headers differ"
nm -g --defined-only "$prefix/lib/libadverb.a" | awk 'NF == 3 { print $3 }' | sort |
    diff "$scratch/declared" - || fail "libadverb.a and the headers differ"
! nm -D --defined-only "$prefix/lib/libmpi.so.12" | grep -viE ' (P?MPI[RX]?_|mpi(priv|fcmb))' ||
    fail "libmpi exports internal names"

for command in "$prefix"/bin/*; do
    name=${command##*/}
    user_runs "${name//+/.}" "man --warnings $name 2>warnings; ! grep . warnings"
    [[ $name == adverb-* ]] || continue
    page=$output
    expect_output '[0-9]+\.[0-9]+\.[0-9]+' "$command" --version
    expect_output '^[Uu]sage' "$command" --help
    while read -r option; do
        [[ $page == *"$option"* ]] || fail "the man page of $name lacks $option"
    done < <(grep -oE -- '--[a-z][a-z-]+' <<<"$output")
done
