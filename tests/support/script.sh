# What the tests in scripts/ share. Each is given the build directory and begins
#
#   # shellcheck source=tests/support/script.sh
#   source "$(dirname "$0")/../support/script.sh"
#
# It then has $root (the checkout), $build, the build's commands on its PATH, and $scratch, an empty
# directory that is removed at exit, after the script's own function `cleanup` if it has one.
# shellcheck shell=bash
set -euo pipefail

# shellcheck disable=SC2034
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "${1:?usage: $0 BUILD-DIRECTORY}")
PATH=$build/bin:$PATH
scratch=$(mktemp -d)
trap '! declare -F cleanup >/dev/null || cleanup || true; rm -rf "$scratch"' EXIT
trap 'exit 143' INT TERM

fail() {
    echo "${0##*/}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# need COMMAND...: skips the test unless each is installed.
need() {
    local name
    for name; do
        command -v "$name" >/dev/null || skip "$name is not installed"
    done
}

# effort QUICK USUAL FULL: prints one of them, like test_effort in check.h.
effort() {
    case ${TEST_EFFORT-} in
    quick) echo "$1" ;;
    full) echo "$3" ;;
    *) echo "$2" ;;
    esac
}

# Runs a program for at most TEST_TIMEOUT seconds, and sets $status and $output (both streams).
capture() {
    status=0
    output=$(timeout -k 5 "${TEST_TIMEOUT:-60}" "$@" 2>&1) || status=$?
    ((status != 124)) || fail "'$*' timed out: $output"
}

# expect_match PATTERN: a line of $output matches the extended regular expression.
expect_match() {
    grep -qE -- "$1" <<<"$output" || fail "no line matches '$1' in: $output"
}

# expect_output PATTERN PROGRAM...: the program succeeds, and prints a line that matches.
expect_output() {
    capture "${@:2}"
    ((status == 0)) || fail "'${*:2}' ended with status $status: $output"
    expect_match "$1"
}

# expect_error PATTERN PROGRAM...: the program fails, and prints a line that matches.
expect_error() {
    capture "${@:2}"
    ((status != 0)) || fail "'${*:2}' succeeded: $output"
    expect_match "$1"
}
