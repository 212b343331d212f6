/* The preloaded half of the strict adapter. It checks what one process can know by itself. */
#pragma once

#include "adapter_wire.h"
#include "list.h"

#pragma GCC visibility push(hidden)

struct context {
    struct ibv_context verbs; /* Not an extended context: every optional interface is absent. */
    struct description description;
    int events_in, pin_ring;
    struct list objects;
    bool slot_used[REGIONS_MAX];
};

/* A slot of a work queue is free once a completion for it, or after it, has been polled. */
struct slots {
    _Atomic uint64_t freed;
};

/* A queue of the device. It stays allocated until its context is closed, because events and
 * completions may still name it. */
struct object {
    struct list node;
    struct context *context;
    struct queue *queue; /* Null once destroyed. */
    pthread_mutex_t lock;
    uint32_t id, element_max;
    struct slots slots;
    _Atomic int users, unacknowledged;
};

struct pd {
    struct ibv_pd verbs;
    _Atomic int users;
};

struct channel {
    struct ibv_comp_channel verbs;
    int events_in;
};

struct cq {
    struct object object;
    struct ibv_cq verbs;
};

struct srq {
    struct object object;
    struct ibv_srq verbs;
};

struct qp {
    struct object object;
    struct object receives; /* Unused with an SRQ. */
    struct ibv_qp verbs;
    struct ibv_qp_init_attr shape;
};

struct ah {
    struct ibv_ah verbs;
    struct ibv_ah_attr path;
};

#define context_of(pointer) container_of(pointer, struct context, verbs)
#define pd_of(pointer) container_of(pointer, struct pd, verbs)
#define cq_of(pointer) container_of(pointer, struct cq, verbs)
#define srq_of(pointer) container_of(pointer, struct srq, verbs)
#define qp_of(pointer) container_of(pointer, struct qp, verbs)

/* Says which rule the caller broke, and aborts. */
ADV_PRINTF(1, 2) _Noreturn void violation(const char *format, ...);

/* Sets errno and returns null. */
void *refuse(int cause);

/* Zeroed memory; running out of it aborts. */
void *allocate(size_t bytes);

/* Runs a command. *descriptor, unless null, is the one to pass (or -1) and the one returned. */
struct reply call(struct context *context, struct command command, int *descriptor);

extern const struct ibv_context_ops data_path;

#pragma GCC visibility pop
