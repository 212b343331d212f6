#!/bin/bash
# Containers, limits and other allocators: a job works, or gives one clear error.
# packages: libjemalloc2
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

exchange=$build/tests/exchange
expect_silence() {
    capture "$@"
    [[ $status == 0 && -z $output ]] || fail "'$*' ended with status $status: $output"
}
# limited OPTION VALUE PROGRAM...
# shellcheck disable=SC2016
limited=(bash -c 'ulimit "$0" "$1" && exec "${@:2}"')

expect_silence adverb-run -n 3 "$exchange"
expect_silence adverb-run -n 2 "$build/tests/plugin_host" "$build/lib/libadverb.so"
expect_silence env "LD_PRELOAD=${LD_PRELOAD-} libjemalloc.so.2" adverb-run -n 2 "$exchange"
expect_silence adverb-run -n 2 "$exchange" deny-copy
expect_silence adverb-run -n 40 "${limited[@]}" -n 32 "$exchange"
for descriptors in 5 6 7 8 9 10 11 12; do
    capture adverb-run -n 3 "${limited[@]}" -n "$descriptors" "$exchange"
    ((status == 0)) || expect_match "raise 'ulimit -n'|error while loading shared libraries"
done
expect_silence adverb-run -n 2 "${limited[@]}" -f 20000 "$exchange"
expect_error "raise 'ulimit -f'" adverb-run -n 2 "${limited[@]}" -f 100 "$exchange"
expect_silence adverb-run -n 2 "${limited[@]}" -v 500000 "$exchange"

unshare --user --map-root-user --mount --pid --fork true 2>/dev/null || skip "cannot make namespaces"
for mount in '-t tmpfs -o size=4k tmpfs /dev/shm' '-t tmpfs -o ro tmpfs /dev/shm' '-t tmpfs tmpfs /dev'; do
    expect_silence adverb-run -n 2 unshare --user --map-root-user --mount \
        sh -c "mount $mount && exec \"\$0\"" "$exchange"
done
# Every rank is then process 1, and a cross-process copy would read its own memory.
expect_silence adverb-run -n 2 unshare --user --map-root-user --pid --fork setarch -R "$exchange"
((EUID != 0)) || expect_silence adverb-run -n 2 unshare --pid --fork setarch -R "$exchange"
