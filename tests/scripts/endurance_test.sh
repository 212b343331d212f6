#!/bin/bash
# Many short jobs, jobs that are killed at random moments, and a large job: none hangs or litters.
# timeout: 600
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
# shellcheck source=tests/support/jobs.sh
source "$root/tests/support/jobs.sh"
RANDOM=${TEST_SEED:-1}
cd "$scratch"
cp "$build/tests/mpi_brief" brief
mkdir tmp
export TMPDIR=$scratch/tmp

for ((seed = 0; seed < $(effort 10 60 2000); seed++)); do
    TEST_SEED=$seed capture adverb-run -n $((2 + RANDOM % 9)) ./brief 2000
    [[ $status == 0 && -z $output ]] || fail "job $seed ended with status $status: $output"
done

nothing_runs() {
    [[ -z $(find /proc/[0-9]*/exe -maxdepth 0 -lname "$scratch/brief" 2>/dev/null) ]]
}

# One rank starts a timer and then becomes the program. The timer kills it, or else the launcher.
# The rank's own death ends the timer, so that no other process that has its number is hit.
# shellcheck disable=SC2016
doomed='setpriv --pdeathsig KILL bash -c "read -rt $1 <>pause; kill -KILL ${!2}" >/dev/null 2>&1 & exec ./brief 5000'
mkfifo pause
killed=0
for ((seed = 0; seed < $(effort 5 40 500); seed++)); do
    victim=$((seed % 4 ? 1 : 0)) targets=(PPID '$')
    TEST_SEED=$seed capture adverb-run -n $((1 + RANDOM % 3)) ./brief 5000 : \
        bash -c "$doomed" rank "$(printf 0.%04d $((1 + RANDOM % 400)))" "${targets[victim]}" : -n 2 ./brief 5000
    [[ $status == 0 || $status == 137 ]] || fail "job $seed ended with status $status: $output"
    ((status == 0 || victim == 0)) || expect_match '^adverb: rank [1-3] on .* was killed by signal 9'
    killed=$((killed + (status != 0)))
    await "the end of job $seed" nothing_runs
done 2> >(grep -v Killed >&2)
((killed > 0)) || fail "no job was killed in time"
[[ -z $(ls -A tmp) && -z $(find /dev/shm -iname '*adverb*') ]] || fail "files are left"

ranks=$(effort 32 256 256)
TEST_TIMEOUT=200 expect_ranks "$ranks" prlimit --nofile=512: adverb-run -n "$ranks" "$build/tests/fate"
echo "$killed jobs were killed"
