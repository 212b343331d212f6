#!/bin/bash
# Over soft-RoCE on both kernels: replaced pages, and little lockable memory for an ordinary user.
# stages: cluster
# timeout: 400
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

if [[ ! ${NODE-} ]]; then
    need qemu-system-x86_64
    cd "$root"
    # The rxe stage has the first three programs covered on the default kernel.
    newer=linux-image-6.12-amd64
    if ! apt-cache show $newer &>/dev/null; then
        echo "$newer needs Debian's security archive; using the default kernel"
        newer=linux-image-amd64
    fi
    for kernel in $newer $(effort '' '' linux-image-amd64); do
        tests/tools/rxe-guest --kernel "$kernel" --timeout 3000 -- \
            env TEST_EFFORT="${TEST_EFFORT-}" bash tests/scripts/verbs_memory_test.sh "$build"
    done
    exit
fi

export ADVERB_TRANSPORT=verbs TEST_TIMEOUT=1000
longest=$(($(effort 16 16 256) << 20))
TEST_EFFORT=$(effort quick quick usual)

expect_output 'PASSED' "$build/tests/unit_verbs_registry"
expect_output '' adverb-run -n 2 "$build/tests/ranks_work_requests"

# The checkout may be closed to other users.
cp -a "$build"/{bin,lib} "$build"/tests/{verbs_traffic,ranks_page_replacement} "$scratch" 2>/dev/null
chmod 755 "$scratch"
cd "$scratch"
job=(setpriv --reuid=65534 --regid=65534 --clear-groups
    env "LD_LIBRARY_PATH=$scratch/lib" ADVERB_STATS=1 bin/adverb-run -n 2)

expect_output 'verbs.cache.hits +[1-9]' prlimit --memlock=$((8 << 20)) "${job[@]}" ./ranks_page_replacement

expect_output 'all bytes arrived' prlimit --memlock=$((8 << 20)) "${job[@]}" ./verbs_traffic $longest 1
expect_match 'verbs.pins.refused +[1-9]'

# The soft limit is raised to the hard one.
expect_output 'all bytes arrived' prlimit --memlock=4096:$((8 << 20)) "${job[@]}" ./verbs_traffic 1000000 1
expect_match 'verbs.wr.read +[1-9]'

expect_output 'all bytes arrived' prlimit --memlock=65536 "${job[@]}" ./verbs_traffic 300000 1
expect_error "needs at least [0-9]+ KiB of locked memory.* is 8 KiB; raise 'ulimit -l'" \
    prlimit --memlock=8192 "${job[@]}" ./verbs_traffic 1 1
