/* The half of the strict adapter that stands for the hardware. It has one thread. */
#pragma once

#include <err.h>
#include <liburing.h>

#include "adapter_wire.h"
#include "check.h"
#include "clock.h"
#include "list.h"

/* A kind of adapter and fabric. */
struct profile {
    const char *name, *help;
    unsigned rails;
    bool infiniband, needs_grh, lacks_srq, lacks_atomics, mixes_mtus, drops_datagrams;
    uint32_t inline_max, message_max;
    int work_max, cq_max, element_max, reads_max, region_max;
};

/* Ends with a row whose name is null. */
extern const struct profile profiles[];

/* Every process is a host of its own, with its own addresses and tables. */
void profile_describe(const struct profile *profile, unsigned host, unsigned rail,
                      struct description *description);

enum { PIECE_MAX = 64 * KIB };

struct fabric {
    const struct profile *profile;
    uint64_t random, now_ns;
    struct object **objects; /* By id. Ids are never reused. */
    uint32_t object_count;
    pid_t *hosts;
    unsigned host_count;
    struct list busy;                      /* QPs that have work. */
    const struct qp *in_atomic[RAILS_MAX]; /* Between the read and the write of an atomic. */
    int bus[2];                            /* A pipe, which leads to and from pinned pages. */
    bool violated;
    struct {
        uint64_t sends, writes, reads, atomics, datagrams, registrations;
    } counts;
};

/* An open device in one process. */
struct context {
    struct fabric *fabric;
    struct description description;
    pid_t pid;
    unsigned rail;
    int socket, events;
    struct io_uring ring; /* Its fixed buffers are the pinned pages. */
    bool has_ring, violated;
    struct list objects;
    struct region regions[REGIONS_MAX];
};

/* A CQ, a receive queue, or the start of a QP. */
struct object {
    struct list node;
    struct context *context;
    struct queue *queue;
    void *handle;
    struct slots *slots;
    uint32_t id;
    bool is_qp;
    int events;     /* A CQ's channel, or -1. */
    uint32_t limit; /* An SRQ's; 0 once its event has fired. */
};

enum phase { QUEUED, PLACING, PLACED, DELIVERED, FAILED };

/* A work request on its way. Its bytes move in pieces, in the order next, next + stride, ... */
struct flight {
    struct work work;
    enum phase phase;
    enum ibv_wc_status status;
    uint64_t not_before_ns;
    uint64_t piece_bytes, skew, pieces, left, next, stride;
    uint64_t old_word;
    unsigned refusals;
    bool is_relaxed;
};

enum { FLIGHTS_MAX = 8 };

struct qp {
    struct object object;
    struct qp_shape shape;
    struct ibv_qp_attr attributes;
    struct object *send_cq, *receive_cq, *receives;
    struct list busy_node;
    bool is_busy, has_receive;
    struct work receive; /* The one being filled. */
    uint64_t reported, completed, fetched;
    struct flight flights[FLIGHTS_MAX];
};

/* control.c */

/* Says which rule a process broke, and aborts it. Always false. */
ADV_PRINTF(2, 3) bool violation(struct context *context, const char *format, ...);

/* Ends the run if something that the device itself needs has failed. */
static inline void require(bool success, const char *what)
{
    if (!success)
        err(125, "cannot %s", what);
}

struct context *context_create(struct fabric *fabric, int socket, pid_t pid);

/* Runs one command. If the process has closed the device, frees the context instead. */
void context_serve(struct context *context);

struct qp *qp_find(const struct fabric *fabric, uint32_t number);

/* dma.c */

enum direction { LOAD, STORE };

/* Each moves part of what a work request names, and is false after a violation. */
bool dma_local(const struct qp *qp, const struct work *work, uint64_t offset, void *buffer,
               size_t bytes, enum direction direction);
bool dma_remote(const struct qp *qp, const struct qp *peer, const struct work *work,
                uint64_t offset, void *buffer, size_t bytes, enum direction direction);

/* completions.c */

/* Takes the next posted receive into qp->receive. */
bool receive_take(struct qp *qp);
void receive_complete(struct qp *qp, const struct qp *sender, const struct work *work);

/* Completes the oldest flight. */
void send_complete(struct qp *qp, enum ibv_wc_status status);

void qp_fail(struct qp *qp);

/* Completes all that is posted to a failed QP. */
void qp_flush(struct qp *qp);

/* flight.c */

/* Takes a flight one phase or one piece further. */
void flight_advance(struct qp *qp, struct flight *flight);

/* schedule.c */

void qp_wake(struct qp *qp);
void qp_rest(struct qp *qp);

/* Gives every busy QP one turn. Returns when the next is due, or UINT64_MAX. */
uint64_t fabric_turn(struct fabric *fabric);

static inline bool is_atomic(const struct work *work)
{
    return work->opcode == IBV_WR_ATOMIC_CMP_AND_SWP || work->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static inline bool is_send(const struct work *work)
{
    return work->opcode == IBV_WR_SEND || work->opcode == IBV_WR_SEND_WITH_IMM;
}

static inline bool is_write(const struct work *work)
{
    return work->opcode == IBV_WR_RDMA_WRITE || work->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/* What a datagram's receive buffer starts with, whether or not a header came. */
enum { GRH_BYTES = 40 };
