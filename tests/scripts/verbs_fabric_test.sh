#!/bin/bash
# Between two soft-RoCE hosts: two rails, both handshakes, different MTUs, loss, and a dead link.
# stages: cluster
# packages: mpich
# timeout: 400
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

if [[ ! ${NODE-} ]]; then
    need qemu-system-x86_64 mpiexec.hydra
    cd "$root"
    for kernel in linux-image-amd64 $(effort '' '' linux-image-6.12-amd64); do
        tests/tools/rxe-guest --nodes 2 --cpus 1 --rails 2 --kernel "$kernel" --timeout 3000 -- \
            env TEST_EFFORT="${TEST_EFFORT-}" tests/tools/hydra-in-guests \
            bash tests/scripts/verbs_fabric_test.sh "$build"
    done
    exit
fi

export ADVERB_STATS=1 TEST_TIMEOUT=1000
traffic=(mpiexec.hydra -hosts 'node0,node1' -n 2 "$build/tests/verbs_traffic")
tc=$(PATH=/usr/sbin:/sbin command -v tc)

counter() {
    busybox cat "/sys/class/infiniband/$1/ports/1/hw_counters/$2"
}

on_both() {
    "$@"
    rsh node1 "$@"
}

# A rail carries half of each 1 MiB message, in packets of 4 KiB, from the second one on.
expect_output 'all bytes arrived' "${traffic[@]}" $((1 << 20)) 3
expect_match 'verbs.connections.cm +2'
(($(counter rxe0 sent_pkts) > 128 && $(counter rxe1 sent_pkts) > 128)) ||
    fail "a rail stayed idle: $output"

# The launcher keeps the first network to itself from here on.
export ADVERB_DEVICE=rxe1
rsh node1 ip link set eth1 mtu 1500
for ADVERB_CONNECT in cm direct; do
    export ADVERB_CONNECT
    expect_output 'all bytes arrived' "${traffic[@]}" 100000 1
    expect_match "verbs.connections.$ADVERB_CONNECT +1"
done
rsh node1 ip link set eth1 mtu 4200

# Losing the last packet of a burst costs a time-out of a second, so there are few rounds.
on_both "$tc" qdisc add dev eth1 root netem loss 2% delay 1ms reorder 25%
for ADVERB_CONNECT in direct $(effort '' '' cm); do
    expect_output 'all bytes arrived' "${traffic[@]}" 200000 "$(effort 2 2 3)"
done
expect_output 'dropped [1-9]' "$tc" -s qdisc show dev eth1
on_both "$tc" qdisc del dev eth1 root
unset ADVERB_CONNECT

# tc runs already, since starting a program in a busy guest can outlast the adapter's patience.
mkfifo /run/tc
"$tc" -batch /run/tc &
exec 3>/run/tc
retries=$(counter rxe1 completer_retry_err)
# A guest that is held up may miss the outage altogether.
for ((tries = 0; $(counter rxe1 completer_retry_err) == retries; tries++)); do
    ((tries < 3)) || fail "the outage cost no retry"
    expect_output 'all bytes arrived' "${traffic[@]}" 100000 1 \
        "echo qdisc add dev eth1 root netem loss 100% >/run/tc
        (busybox sleep $(effort 1.5 1.5 3); echo qdisc del dev eth1 root >/run/tc) & busybox sleep 0.5"
done
exec 3>&-

# Only RoCE is cut off, so nothing but the waiting rank's own probes can notice.
"$tc" qdisc add dev eth1 ingress
start=$SECONDS
expect_error 'rank 0 on node0: lost the connection to rank 1 on node1 \(10.77.1.2\) through rxe1:1: .*retry' \
    "${traffic[@]}" 100 1 \
    "$tc filter add dev eth1 ingress protocol ip u32 match ip dport 4791 0xffff action drop" wait
echo "a job that lost its RoCE path ran for $((SECONDS - start)) s"
"$tc" qdisc del dev eth1 ingress

# Here the service threads may be the first to notice.
start=$SECONDS
expect_error 'rank [01] on node[01].* (lost|cannot reach) .*rank [01] on node[01].* down' \
    "${traffic[@]}" 100 1 'ip link set eth1 down'
echo "a job that lost its link ran for $((SECONDS - start)) s: $output"
