#!/bin/bash
# However a job under adverb-run ends, it says why once and leaves no process behind.
# stages: shm strict
# shellcheck disable=SC2016
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/jobs.sh
source "$root/tests/support/jobs.sh"
fate=$build/tests/fate
wrapper=(sh -c '"$@"; sleep 60' sh)

# start NAME RANKS PROGRAM...: sets $launcher and $log, and returns once every rank has said "pid".
start() {
    log=$scratch/$1
    : >"$log"
    adverb-run -n "$2" "${@:3}" >"$log" 2>&1 &
    launcher=$!
    await "the ranks' start" has_lines "$2" '^pid' "$log"
}

# finish STATUS PATTERN
finish() {
    status=0
    wait "$launcher" 2>/dev/null || status=$?
    output=$(<"$log")
    ((status == $1)) || fail "status $status, not $1: $output"
    expect_match "$2"
    expect_no_ranks "$log"
}

failing_ranks() {
    expect_fates 'rank [02] on .* was killed by signal 9' adverb-run -n 3
    expect_ending 137 'rank 9 on .* was killed' env TEST_VICTIM=9 adverb-run -n 20 "$fate" kill
    expect_ending 1 'rank 1 on .* was killed' adverb-run -n 3 "${wrapper[@]}" "$fate" kill
    expect_ending 1 'rank 1 on .* exited without joining' adverb-run "$fate" : true
    expect_ending 5 'rank 1 on .* exited with status 5' adverb-run "$fate" : sh -c 'exit 5'
    expect_ending 5 'rank 0 on' adverb-run sh -c 'sleep 0.2; exit 5' : sh -c 'trap "" TERM; sleep 60'
}

failure_after_finalize_lets_the_others_finish() {
    expect_ending 4 'rank 0 on .* status 4' \
        adverb-run sh -c '"$0"; exit 4' "$fate" : sh -c '"$0"; sleep 1.2; echo saved' "$fate"
    expect_match '^saved$'
}

reader_of_the_output_survives() {
    expect_error '^read: adverb: rank 0' bash -c 'exec adverb-run false 2> >(sed "s/^/read: /")'
}

signals_are_passed_on() {
    start caught 2 sh -c 'trap "echo caught; exit" USR1; echo pid $$; while :; do sleep 0.1; done'
    kill -USR1 "$launcher"
    await "both handlers" has_lines 2 '^caught' "$log"
    wait "$launcher" || true
    start terminated 3 "${wrapper[@]}" "$fate" linger
    kill -TERM "$launcher"
    finish 143 'signal 15 .*sent to adverb-run'
}

sigquit_reports_who_waits() {
    start report 3 "$fate" linger
    until has_lines 1 '^  ranks 0,2: adv_barrier' "$log"; do
        ((SECONDS < 50)) || { kill "$launcher" && fail "no report: $(<"$log")"; }
        kill -QUIT "$launcher"
        sleep 0.5
    done
    kill -TERM "$launcher"
    finish 143 '^  rank 1: running'
}

killed_launcher_takes_the_ranks_along() {
    start direct 2 sh -c 'echo pid $$; exec sleep 60'
    kill -KILL "$launcher"
    finish 137 pid
    start wrapped 2 sh -c '"$@"; true' sh "$fate" linger
    kill -KILL "$launcher"
    finish 137 pid
}

for check in failing_ranks failure_after_finalize_lets_the_others_finish reader_of_the_output_survives \
    signals_are_passed_on sigquit_reports_who_waits killed_launcher_takes_the_ranks_along; do
    at_once $check
done
await_checks
