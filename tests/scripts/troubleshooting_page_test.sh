#!/bin/bash
# Every message that docs/troubleshooting.md quotes is one that the source still has.
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
cd "$root"

# Joins string literals that continue on the next line.
find bootstrap lib shm verbs -name '*.[ch]' -exec cat {} + | tr -d '\n' | sed -E 's/"[ \\]*"//g' >"$scratch/source"
# shellcheck disable=SC2016
mapfile -t quotes < <(cut -s -d '|' -f 2 docs/troubleshooting.md | grep -oP '`[^`]+`' | tr -d '`')
((${#quotes[@]} > 20)) || fail "found only ${#quotes[@]} messages"
for quote in "${quotes[@]}"; do
    grep -qF -- "$quote" "$scratch/source" || fail "no message says '$quote'"
done
