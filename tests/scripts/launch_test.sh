#!/bin/bash
# adverb-run's command line, input and output, and bindings.
# stages: shm asan
# shellcheck disable=SC2016
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
cd "$scratch"

# expect_lines TEXT PROGRAM...: the sorted output is the text, with '|' between the lines.
expect_lines() {
    expect_output '' "${@:2}"
    [[ $(LC_ALL=C sort <<<"$output" | paste -sd'|') == "$1" ]] || fail "expected '$1', got: $output"
}

# stand_in NAME: a launcher that only prints its arguments.
stand_in() {
    printf '#!/bin/sh\necho "$*"\n' >"$1" && chmod +x "$1"
}

programs_and_variables() {
    local brief=$build/tests/mpi_brief
    expect_lines '0/2|1/2' mpiexec -np 2 sh -c 'echo $PMI_RANK/$PMI_SIZE'
    expect_lines '0/1' mpirun --oversubscribe --allow-run-as-root sh -c 'echo $PMI_RANK/$PMI_SIZE'
    expect_lines 'a b=1 %s $x own|a b=1 %s $x unset' adverb-run -x 'A=a b=1' -genv B %s -genv C='$x' \
        -env D own sh -c 'echo "$A $B $C $D"' : sh -c 'echo "$A $B $C ${D-unset}"'
    expect_lines 'rank 0 of 3, program 0, on Adverb|rank 1 of 3, program 1, on Adverb|rank 2 of 3, program 1, on Adverb' \
        adverb-run -x TEST_DESCRIBE=1 -n 1 "$brief" : -n 2 "$brief"
    mkdir elsewhere
    printf '#!/bin/sh\npwd\n' >where && chmod +x where
    expect_lines "$(realpath elsewhere)" adverb-run -wdir elsewhere ./where
    expect_lines "$(pwd)" adverb-run where
}

refusals() {
    expect_error 'no program to run' adverb-run -n 2
    expect_error 'no program to run' adverb-run true :
    expect_error "-n: '0' is not a number" adverb-run -n 0 true
    expect_error "-n: '99999999999' is not a number" adverb-run -n 99999999999 true
    expect_error 'did you mean --bind-to' adverb-run --bindto core true
    expect_error 'ADVERB_TRANSPORT' adverb-run -n 4 -x ADVERB_TRANSPROT=shm true
    [[ $output != *$'\n'* ]] || fail "more than one message: $output"
    expect_error "raise 'ulimit -n'" prlimit --nofile=64 adverb-run -n 100 true
    expect_error "^adverb: cannot run 'absent%s': No such file" adverb-run -n 4 absent%s
    [[ $status == 127 && $output != *$'\n'* ]] || fail "status $status: $output"
    printf '#!/bin/sh\r\ntrue\r\n' >crlf && chmod +x crlf
    expect_error CRLF adverb-run ./crlf
    expect_error 'does not serve' adverb-run bash -c 'echo cmd=spawn >&$PMI_FD; exec sleep 9'
    expect_error 'other than PMI' adverb-run bash -c 'head -c 20000 /dev/zero >&$PMI_FD; exec sleep 9'
}

streams() {
    expect_lines '[0] typed|[1] |[2] ' adverb-run -l -n 3 sh -c 'echo "$(cat)"' <<<typed
    expect_lines 'a0b0|a1b1' adverb-run -n 2 sh -c 'printf a$PMI_RANK; sleep 0.2; echo b$PMI_RANK'
    expect_lines 'unfinished|unfinished' adverb-run -n 2 printf unfinished
    [[ $(adverb-run -n 2 sh -c 'echo out; echo err >&2' 2>/dev/null) == $'out\nout' ]] || fail "streams mix"

    adverb-run -n 3 sh -c 'for i in 1 2 3 4; do head -c 300000 /dev/zero | tr "\0" $PMI_RANK; echo; done' >long
    [[ $(wc -c <long) == 3600012 && $(tr -s 012 <long | grep -cx '[012]') == 12 ]] || fail "long lines are torn"

    expect_error 'cannot write .*No space' sh -c 'adverb-run -n 2 echo lost >/dev/full'
    expect_output '^y$' sh -c 'adverb-run -n 2 yes | head -n 1'
}

host_lists() {
    local count=(sh -c 'echo $PMI_SIZE')
    expect_lines '3|3|3' adverb-run -host "localhost:2,$HOSTNAME" "${count[@]}"
    printf '\xef\xbb\xbf# hosts\r\n\r\n  LocalHost Slots = 2 max_slots=8 # two\r\n' >hosts
    expect_lines '2|2' adverb-run -hostfile hosts "${count[@]}"
    printf 'a\nb slots=many\n' >hosts
    expect_error "hosts, line 2: 'many'" adverb-run -f hosts true
    expect_error 'not a host name' adverb-run -host -oProxyCommand true

    stand_in mpiexec.hydra
    stand_in srun
    PATH=$scratch:$PATH expect_output '^-hosts a:2,b:1 -n 3 .*/adverb-run --as-rank .* x --next-program' \
        adverb-run -H a,a,b -n 1 x : -n 2 y
    PATH=$scratch:$PATH SLURM_JOB_ID=1 SLURM_JOB_NUM_NODES=2 expect_output \
        '^--mpi=pmi2 .*--ntasks=6 --ntasks-per-node=3 ' adverb-run -ppn 3 x
}

# expect_cpus LISTS OPTION...: on an imagined machine, with a network namespace's own claims.
expect_cpus() {
    expect_output '' "${apart[@]}" env HWLOC_SYNTHETIC='package:2 numa:1 l3:2 core:2 pu:2' \
        adverb-run --report-bindings "${@:2}" true
    [[ $(sort -k3n <<<"$output" | awk '{ print $NF }' | paste -sd' ') == "$1" ]] || fail "not $1: $output"
}

bindings() {
    local apart=(unshare --user --map-root-user --net) mask=(grep Cpus_allowed_list /proc/self/status) last
    "${apart[@]}" true 2>/dev/null || skip "cannot make namespaces"
    expect_cpus 'bound' -n 1
    expect_cpus '0-1 2-3' -n 2
    expect_cpus '0-1 2-3 8-9 10-11' -n 4
    expect_cpus '0-5 6-11' -n 2 -x OMP_NUM_THREADS=3
    expect_cpus '0-3 4-7 8-11' -n 3 --cores-per-rank 2
    expect_cpus '0-7 0-7 8-15 8-15' -n 4 --bind-to Socket
    expect_cpus '0 1' -n 2 --bind-to hwthread
    expect_cpus 'bound bound' -n 2 --bind-to none
    expect_cpus 'bound bound' -n 2 -x OMP_NUM_THREADS=16
    expect_cpus "$(seq 0 15 | sed p | paste -sd' ')" -n 32

    # A second job, while the first still runs, takes other cores, or none if too few are left.
    local first=("${apart[@]}" env HWLOC_SYNTHETIC='package:2 numa:1 l3:2 core:2 pu:2' adverb-run)
    apart=("${first[@]}" true :)
    expect_cpus '4-5 6-7' -n 2
    apart=("${first[@]}" -n 6 true :)
    expect_cpus 'bound bound' -n 2

    last=$("${mask[@]}" | grep -oE '[0-9]+$')
    expect_lines "$(printf 'Cpus_allowed_list:\t%s|Cpus_allowed_list:\t%s' "$last" "$last")" \
        taskset -c "$last" adverb-run -n 2 "${mask[@]}"
}

unset "${!SLURM_@}" OMP_NUM_THREADS
programs_and_variables
refusals
streams
host_lists
bindings
