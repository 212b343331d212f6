#!/bin/bash
# adverb-bench: every test runs with checked payloads, and misuse gets one message.
# stages: shm asan
# packages: python3
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
need python3

# holds EXPRESSION PROGRAM...: the Python expression is true of the JSON `it` and its `rows`.
holds() {
    timeout 60 "${@:2}" >"$scratch/out.json" 2>"$scratch/errors" ||
        fail "'${*:2}' failed: $(<"$scratch/errors")"
    python3 -c 'import json, sys
it = json.load(open(sys.argv[1]))
rows = it["rows"]
sys.exit(not eval("(" + sys.argv[2] + ")"))' "$scratch/out.json" "$1" ||
        fail "$1 is not true of $(<"$scratch/out.json")"
}

quick=(--check --time 1)

expect_output '^usage: ' adverb-bench --help
expect_output '^adverb-bench [0-9]+\.' adverb-bench latency --version
expect_output '^# transport: shm$' adverb-run -n 2 adverb-bench latency --sizes 8 "${quick[@]}"

holds '[r["bytes"] for r in rows] == [0, 1, 2, 1000, 65536] and all(r["latency_us"] > 0 for r in rows)' \
    adverb-run -n 3 adverb-bench --json latency --sizes '0:2, 1000,64KiB' "${quick[@]}"
for test in bandwidth bibandwidth rate; do
    holds "it['ranks'] == $([[ $test == rate ]] && echo 4 || echo 2) and
           all(abs(r['bytes'] * r['messages_per_s'] / r['mb_per_s'] / 1e6 - 1) < 1e-4 for r in rows)" \
        adverb-run -n 5 adverb-bench $test --json --alloc --sizes 8,100k "${quick[@]}"
done

holds 'len({r["collective"] for r in rows}) == 16 and len(rows) == 31 and
       all(r["measured_us"] > 0 and r["predicted_us"] > 0 for r in rows)' \
    adverb-run -n 3 adverb-bench collectives --json --sizes 8,40000 "${quick[@]}"
holds 'len(rows) == 16 and all(r["algorithm"] != "shared" for r in rows)' \
    adverb-run -n 2 adverb-bench collectives --nonblocking --json --sizes 1001 "${quick[@]}"
holds 'rows[0]["algorithm"] == "ring"' \
    env ADVERB_ALGORITHM=ring adverb-run -n 3 adverb-bench allreduce --json --sizes 8 "${quick[@]}"

# What tune writes is what the library then holds.
if (($(nproc) > 1)); then
    capture adverb-run -n 2 adverb-bench tune --time 1 --output "$scratch/tuned file"
    [[ $status == 0 && -z $output ]] || fail "tune said: $output"
    ADVERB_TUNING_FILE="$scratch/tuned file" adverb-info tuning |
        diff - <(grep -v '^#' "$scratch/tuned file") || fail "the tuning file does not read back"
    ! adverb-info tuning | cmp -s - <(grep -v '^#' "$scratch/tuned file") || fail "nothing was measured"
fi
one_cpu=(taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)")
expect_error 'needs a CPU for each rank' adverb-run -n 2 "${one_cpu[@]}" adverb-bench tune

fabric=(adverb-run -n 4 adverb-bench fabric --every-rank --sizes 4k --time 1)
# Ranks that share cores may give outliers, and so status 1.
# shellcheck disable=SC2016
holds 'len({(r["first"], r["second"]) for r in rows if r["mb_per_s"] > 0}) == 6' \
    bash -c '"$@" || (($? == 1))' - "${fabric[@]}" --json
expect_error 'pairs over 0% worse than the median: [1-6];' "${fabric[@]}" --tolerance 0
expect_match ' (latency|bandwidth|both)$'
expect_error 'two hosts' adverb-run -n 2 adverb-bench fabric

# A stand-in program whose times follow Amdahl's law with a serial tenth; rank 0 never waits.
cat >"$scratch/amdahl \"app\"" <<'END'
#!/bin/bash
[[ $ADVERB_STATS == yes && $1 == '--json $x' ]] || exit 1
echo "its own output"
echo "adverb: rank $PMI_RANK: time.total_ns $((1000000000 + 9000000000 / PMI_SIZE))" >&2
echo "adverb: rank $PMI_RANK: time.waiting_ns $((PMI_RANK ? 1000000000 : 0))" >&2
END
chmod +x "$scratch/amdahl \"app\""
# shellcheck disable=SC2016
holds '[r["seconds"] for r in rows] == [5.5, 3.25] and rows[0]["serial_fraction"] is None and
       [round(rows[1][k], 3) for k in ("speedup", "efficiency", "waiting", "imbalance",
                                       "serial_fraction")] == [1.692, 0.846, 0.231, 0.3, 0.1]' \
    adverb-bench scaling --ranks 2:4 --json "$scratch/amdahl \"app\"" '--json $x'
grep -q 'its own output' "$scratch/errors" || fail "the program's output was lost"
holds 'len(rows) == 2 and 0 < rows[1]["waiting"] < 1' \
    adverb-bench scaling --ranks 1,2 --repeat 2 --json -- adverb-bench barrier --time 1
expect_error 'printed no times' adverb-bench scaling --ranks 1 -- true
expect_error "'false' failed at 2 ranks" adverb-bench scaling --ranks 2 -- false
expect_error 'give the rank counts' adverb-bench scaling

expect_error 'needs two ranks: adverb-run -n 2' adverb-bench latency
expect_error "sizes is '4:1'" adverb-bench latency --sizes 4:1
expect_error "'--tiem' is not an option" adverb-bench latency --tiem 3
expect_error "'latancy' is not a test" adverb-run -n 3 adverb-bench latancy
(($(grep -c 'is not a test' <<<"$output") == 1)) || fail "several ranks complained: $output"
