# What the tests of how jobs end share. Source it after script.sh.
# shellcheck shell=bash disable=SC2154

# at_once COMMAND...: runs a check in the background, since most of these only wait.
checks=()
at_once() {
    "$@" &
    checks+=($!)
}

await_checks() {
    local pid failed=0
    for pid in "${checks[@]}"; do wait "$pid" || failed=1; done
    checks=()
    ((!failed))
}

# expect_ending STATUS MESSAGE PROGRAM...: the job fails with a status that matches, and Adverb
# prints one message, which matches.
expect_ending() {
    expect_error "^adverb: $2" "${@:3}"
    [[ $status =~ ^($1)$ ]] || fail "'${*:3}' ended with status $status, not $1: $output"
    (($(grep -c '^adverb: ' <<<"$output") == 1)) || fail "more than one message: $output"
}

# expect_ranks COUNT PROGRAM...: "fate none" reports every rank of one job.
expect_ranks() {
    expect_output "^rank $(($1 - 1)) of $1\$" "${@:2}"
    (($(grep "^rank .* of $1\$" <<<"$output" | sort -u | wc -l) == $1)) || fail "ranks are missing: $output"
}

# expect_fates KILLED-MESSAGE LAUNCHER...: a job of 3 ranks ends whichever way a rank does. A
# launcher that kills the job itself may do so before anybody has noticed the death.
expect_fates() {
    local fate=$build/tests/fate victim
    for victim in 0 2; do
        expect_error "$1" env TEST_VICTIM=$victim "${@:2}" "$fate" kill
        ! grep '^adverb: ' <<<"$output" | grep -v "rank $victim on " || fail "a wrong rank is blamed: $output"
    done
    expect_ending '1|137' 'rank 1 on .* without finalizing' "${@:2}" "$fate" exit0
    expect_ending '3|137' 'rank 1 on .* status 3' "${@:2}" "$fate" exit3
    expect_ending '7|137' 'rank 1 on .*: adv_abort' "${@:2}" "$fate" abort7
}

# await WHAT COMMAND...: polls until the command succeeds.
await() {
    local deadline=$((SECONDS + 30))
    until "${@:2}"; do
        ((SECONDS < deadline)) || fail "gave up waiting for $1"
        sleep 0.05
    done
}

# has_lines COUNT PATTERN FILE: at least that many lines match.
has_lines() {
    (($(grep -cs "$2" "$3") + 0 >= $1))
}

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# expect_no_ranks LOG: every process that printed "pid P" ends.
expect_no_ranks() {
    local pid
    while read -r _ pid; do
        (await "the end of rank $pid" is_gone "$pid") || { kill -KILL "$pid" && fail "a rank is left"; }
    done < <(grep '^pid' "$1")
}

# build_brief COMPILER FILE FLAG...: mpi_brief, built by another MPI's compiler wrapper.
build_brief() {
    "$1" -D_GNU_SOURCE -I"$root/tests/support" -o "$2" "$root"/tests/{programs/mpi_brief,support/check}.c "${@:3}"
}

# build_for_mpich FILE FLAG...: with an RPATH to MPICH, which overrules LD_LIBRARY_PATH.
build_for_mpich() {
    build_brief mpicc.mpich "$@" "-Wl,--disable-new-dtags,-rpath,$(pkg-config --variable=libdir mpich)"
}
