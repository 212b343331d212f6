#!/bin/bash
# spin checks the models of the channel, the relay and the sleep/wake handshake, and catches a
# broken variant of each.
# packages: spin
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need spin cc

cd "$scratch"
verify() {
    spin -a "$@" >/dev/null
    cc -w -DSAFETY -o pan pan.c
    capture ./pan -m100000
}

for model in "$root"/tests/models/*.pml; do
    verify "$model"
    expect_match 'errors: 0$'
    [[ $output != *'too small'* ]] || fail "the search of $model was cut short"
    verify -DBROKEN "$model"
    expect_match 'errors: 1$'
done
