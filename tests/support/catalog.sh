# Which tests there are, as the lines at the head of each file describe them (docs/testing.md).
# For use at the top of the checkout.
# shellcheck shell=bash

# The name under which a file's test is built, selected and reported.
test_name() {
    local base=${1##*/} kind=${1#tests/}
    kind=${kind%%/*}
    if [[ $kind == scripts ]]; then echo "${base%_test.sh}"; else echo "${kind}_${base%_test.c}"; fi
}

# test_property FILE KEY [DEFAULT]
test_property() {
    local value
    value=$(sed -nE "s,^(#|//) $2: *,,p" "$1")
    echo "${value:-${3-}}"
}

# test_files STAGE [WORD...]: the files of a stage's tests whose names hold one of the words.
# One pass of awk, because starting a process is slow in a guest.
test_files() {
    awk -v stage="$1" -v words="${*:2}" '
        function finish(    name, count, word, i) {
            name = file
            sub(/^tests\/(scripts\/)?/, "", name); sub(/_test\.[a-z]+$/, "", name); sub("/", "_", name)
            count = split(words, word)
            for (i = 1; i <= count && !index(name, word[i]); i++) continue
            if (index(" " stages " ", " " stage " ") && (count == 0 || i <= count)) print file
        }
        FNR == 1 {
            finish()
            file = FILENAME
            stages = file ~ /\/scripts\// ? "shm" : file ~ /\/unit\// ? "shm asan" : "shm asan strict rxe mixed"
        }
        sub(/^(#|\/\/) stages: */, "") { stages = $0 }
        END { finish() }
    ' tests/{unit,ranks,mpi}/*_test.c tests/scripts/*_test.sh
}

# report ok|FAIL|skip STAGE NAME DETAIL: the lines that tests/run counts.
report() {
    printf '%-4s  %-7s %-40s %s\n' "$@"
}

# report_skip STAGE NAME REASON: CI has root and installs everything, so there a skip is a failure.
report_skip() {
    if [[ ${CI-} == true ]]; then report FAIL "$1" "$2" "skipped: $3"; else report skip "$@"; fi
}
