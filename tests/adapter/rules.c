/* Keeps or breaks one rule of real adapters, on two QPs that are connected to each other.
 * tests/scripts/adapter_test.sh checks that the strict adapter tells the difference. */
#include <infiniband/verbs.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

#include "check.h"
#include "compiler.h"

enum { DEPTH = 8, HALF = 256 * KIB, ROUNDS = 20000, WORDS = 8 };
enum {
    ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                 IBV_ACCESS_REMOTE_ATOMIC
};

static const char *broken;
static struct ibv_port_attr port;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_qp *sender, *receiver;
static struct ibv_mr *region;
static volatile uint64_t *source, *target;

static bool breaks(const char *rule)
{
    return strcmp(broken, rule) == 0;
}

static uint8_t find_gid(union ibv_gid *gid)
{
    struct ibv_gid_entry entries[16];
    const ssize_t count = ibv_query_gid_table(pd->context, entries, count_of(entries), 0);

    CHECK(count > 0);
    *gid = entries[count - 1].gid;
    return breaks("gid-index") ? 0 : (uint8_t)entries[count - 1].gid_index;
}

static struct ibv_qp *create_qp(void)
{
    struct ibv_qp_init_attr shape = {.send_cq = cq,
                                     .recv_cq = cq,
                                     .qp_type = IBV_QPT_RC,
                                     .cap = {DEPTH, DEPTH, 1, 1, breaks("inline-ask") ? 64 : 32}};
    struct ibv_qp_attr init = {.qp_state = IBV_QPS_INIT,
                               .port_num = 1,
                               .pkey_index = port.lid && !breaks("pkey"),
                               .qp_access_flags = ALL_ACCESS};
    struct ibv_qp *qp = ibv_create_qp(pd, &shape);

    CHECK(qp);
    ibv_modify_qp(qp, &init, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
    return qp;
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer)
{
    struct ibv_qp_attr path = {.qp_state = IBV_QPS_RTR,
                               .path_mtu =
                                   breaks("mtu") && qp == sender ? IBV_MTU_256 : port.active_mtu,
                               .dest_qp_num = peer->qp_num,
                               .max_dest_rd_atomic = !breaks("reads"),
                               .max_rd_atomic = 1,
                               .timeout = 10,
                               .retry_cnt = breaks("retries") ? 7 : 6,
                               .ah_attr = {.port_num = 1,
                                           .dlid = breaks("lid") ? 0 : port.lid,
                                           .is_global = !breaks("grh"),
                                           .grh.hop_limit = breaks("hops") ? 1 : 64}};

    path.ah_attr.grh.sgid_index = find_gid(&path.ah_attr.grh.dgid);
    ibv_modify_qp(qp, &path,
                  IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    path.qp_state = IBV_QPS_RTS;
    ibv_modify_qp(qp, &path,
                  IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                      IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

static void *map(void *address, int protection)
{
    void *memory = mmap(address, 2 * (size_t)HALF, protection,
                        MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

    CHECK(memory != MAP_FAILED);
    return memory;
}

static void set_up(void)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = ibv_open_device(devices[0]);

    CHECK(context && ibv_query_port(context, 1, &port) == 0);
    pd = ibv_alloc_pd(context);
    cq = ibv_create_cq(context, breaks("cq-size") ? 1 : 2 * DEPTH, NULL,
                       ibv_create_comp_channel(context), 0);
    region = ibv_reg_mr(pd, map(NULL, breaks("read-only") ? PROT_READ : PROT_READ | PROT_WRITE),
                        2 * (size_t)HALF,
                        ALL_ACCESS | (breaks("relaxed") ? IBV_ACCESS_RELAXED_ORDERING : 0));
    CHECK(region);
    source = region->addr;
    target = source + HALF / 8;
    sender = create_qp();
    receiver = create_qp();
    connect_qp(sender, receiver);
    if (!breaks("not-ready"))
        connect_qp(receiver, sender);
}

static void post(enum ibv_wr_opcode opcode, const volatile void *local, const volatile void *remote,
                 uint32_t bytes, unsigned flags)
{
    struct ibv_sge element = {(uintptr_t)local, bytes, breaks("key") ? region->rkey : region->lkey};
    struct ibv_send_wr wr = {.opcode = opcode,
                             .send_flags = flags,
                             .sg_list = &element,
                             .num_sge = bytes || breaks("empty-element"),
                             .wr.rdma = {(uintptr_t)remote, region->rkey}};
    struct ibv_send_wr *refused;

    if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        wr.wr.atomic.compare_add = 1;
        wr.wr.atomic.rkey = region->rkey;
    }
    CHECK(ibv_post_send(sender, &wr, &refused) == 0);
}

static void post_receive(uint32_t bytes)
{
    struct ibv_sge element = {(uintptr_t)target, bytes, region->lkey};
    struct ibv_recv_wr wr = {.sg_list = &element, .num_sge = 1};
    struct ibv_recv_wr *refused;

    CHECK(ibv_post_recv(receiver, &wr, &refused) == 0);
}

static struct ibv_wc next_completion(void)
{
    struct ibv_wc wc;

    while (ibv_poll_cq(cq, 1, &wc) == 0)
        sched_yield();
    return wc;
}

static void finish(void)
{
    CHECK_EQUAL(next_completion().status, IBV_WC_SUCCESS);
}

static void run(enum ibv_wr_opcode opcode, const volatile void *local, const volatile void *remote,
                uint32_t bytes, unsigned flags)
{
    post(opcode, local, remote, bytes, flags | IBV_SEND_SIGNALED);
    finish();
}

static void await(const volatile uint64_t *word, uint64_t value)
{
    while (*word != value)
        sched_yield();
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

static void test_limits(void)
{
    run(IBV_WR_RDMA_WRITE, source, target, 0, 0);
    run(IBV_WR_RDMA_WRITE, source, target, breaks("inline") ? 33 : 32, IBV_SEND_INLINE);
    run(IBV_WR_RDMA_WRITE, source, target + breaks("bounds") * (HALF / 8 - 1), 16, 0);
    pattern_fill(region->addr, HALF, 1);
    const uint32_t bytes = breaks("message-size") ? HALF : HALF / 2 - 3;
    run(IBV_WR_RDMA_READ, (const volatile char *)target + 5, source, bytes, 0);
    CHECK(pattern_matches((char *)region->addr + HALF + 5, bytes, 1));
}

static void test_send_slots(void)
{
    for (uint64_t i = 1; i <= 3 * (uint64_t)DEPTH; i++) {
        const bool signals = i % DEPTH == 0 && !breaks("slots");
        post(IBV_WR_RDMA_WRITE, &i, target, 8, IBV_SEND_INLINE | (signals ? IBV_SEND_SIGNALED : 0));
        await(target, i);
        if (signals)
            finish();
    }
}

static void test_receives(void)
{
    if (!breaks("no-receive"))
        post_receive(breaks("short-receive") ? 8 : 16);
    post(IBV_WR_SEND, source, NULL, 16, 0);
    const struct ibv_wc wc = next_completion();
    CHECK_EQUAL(wc.status, IBV_WC_SUCCESS);
    CHECK_EQUAL(wc.byte_len, 16);
    run(IBV_WR_RDMA_WRITE, source, target, 0, 0);
}

/* Each of these makes a race visible only now and then, so it goes on until it has seen it. */
static void test_order(uint64_t round)
{
    for (int i = 0; i < WORDS; i++)
        source[i] = round;
    if (breaks("last-byte")) {
        post(IBV_WR_RDMA_WRITE, source, target, 8 * WORDS, IBV_SEND_SIGNALED);
    } else {
        post(IBV_WR_RDMA_WRITE, source, target, 8 * WORDS - 8, 0);
        post(IBV_WR_RDMA_WRITE, source, target + WORDS - 1, 8, IBV_SEND_SIGNALED);
    }
    await(target + WORDS - 1, round);
    for (int i = 0; i < WORDS; i++)
        CHECK_EQUAL(target[i], round);
    finish();
}

static void test_reuse(uint64_t round)
{
    *source = round;
    post(IBV_WR_RDMA_WRITE, source, target, 8,
         IBV_SEND_SIGNALED | (breaks("reuse") ? 0 : IBV_SEND_INLINE));
    *source = 0;
    finish();
    CHECK_EQUAL(*target, round);
}

static void test_overtaking(uint64_t round)
{
    const uint64_t done = 0;

    *target = round;
    post(IBV_WR_RDMA_READ, source, target, 8, 0);
    run(IBV_WR_RDMA_WRITE, &done, target, 8,
        IBV_SEND_INLINE | (breaks("overtake") ? 0 : IBV_SEND_FENCE));
    CHECK_EQUAL(*source, round);
}

static void test_atomics(uint64_t round)
{
    struct ibv_wc wc;
    uint64_t expected = round + 1;

    *target = round;
    post(IBV_WR_ATOMIC_FETCH_AND_ADD, source, (const volatile char *)target + breaks("alignment"),
         8, IBV_SEND_SIGNALED);
    for (; ibv_poll_cq(cq, 1, &wc) == 0; sched_yield())
        if (breaks("cpu-atomic")) {
            __atomic_fetch_add(target, 1, __ATOMIC_RELAXED);
            expected++;
        }
    CHECK_EQUAL(*target, expected);
}

static void test_new_pages(void)
{
    *source = 1;
    void *memory = map(region->addr, PROT_READ | PROT_WRITE);
    if (!breaks("stale")) {
        ibv_dereg_mr(region);
        region = ibv_reg_mr(pd, memory, 2 * (size_t)HALF, ALL_ACCESS);
    }
    *source = 2;
    run(IBV_WR_RDMA_WRITE, source, target, 8, 0);
    CHECK_EQUAL(*target, 2);
}

static void test_teardown(void)
{
    struct ibv_qp_attr error = {.qp_state = IBV_QPS_ERR};
    struct ibv_cq *signalled;
    void *unused;

    ibv_req_notify_cq(cq, 0);
    post_receive(8);
    post_receive(8);
    ibv_modify_qp(receiver, &error, IBV_QP_STATE);
    CHECK(ibv_get_cq_event(cq->channel, &signalled, &unused) == 0);
    ibv_ack_cq_events(cq, !breaks("acknowledge"));
    ibv_destroy_qp(receiver);
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(next_completion().status, IBV_WC_WR_FLUSH_ERR);

    post(IBV_WR_RDMA_WRITE, source, target, 8, 0);
    const struct ibv_wc wc = next_completion();
    CHECK_EQUAL(wc.status, IBV_WC_RETRY_EXC_ERR);
    CHECK(!breaks("failed-fields") || wc.opcode == IBV_WC_RDMA_WRITE);
    if (!breaks("destroy-order"))
        ibv_destroy_qp(sender);
    ibv_destroy_cq(cq);
}

static void repeat(void (*test)(uint64_t round), bool is_broken)
{
    for (uint64_t round = 1; round <= (is_broken ? ROUNDS : 20); round++)
        test(round);
}

int main(int argc, char **argv)
{
    struct ibv_device_attr device;

    broken = argc > 1 ? argv[1] : "";
    set_up();
    ibv_query_device(pd->context, &device);
    CHECK(!breaks("srq") || ibv_create_srq(pd, &(struct ibv_srq_init_attr){.attr = {1, 1, 0}}));
    test_limits();
    test_send_slots();
    test_receives();
    repeat(test_order, breaks("last-byte") || breaks("relaxed"));
    repeat(test_reuse, breaks("reuse"));
    repeat(test_overtaking, breaks("overtake"));
    if (device.atomic_cap != IBV_ATOMIC_NONE || breaks("no-atomics"))
        repeat(test_atomics, breaks("cpu-atomic"));
    test_new_pages();
    test_teardown();
    puts("kept every rule");
    return 0;
}
