/*
 * The strict adapter has two halves. The device (device/) is one process that stands for every
 * adapter and the fabric between them. The library (library/) is preloaded in front of libibverbs.
 * As with hardware, work and completions pass through shared queues, and the rest by command.
 */
#pragma once

#include <infiniband/verbs.h>
#include <linux/io_uring.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "compiler.h"

#pragma GCC visibility push(hidden)

enum { RAILS_MAX = 2, SGE_MAX = 16, INLINE_MAX = 256, GID_COUNT = 8, PKEY_COUNT = 3 };

/* A key is a slot of the region table, random bits, and a mark that tells rkeys from lkeys. */
enum { REGIONS_MAX = 1 << 14, KEY_REMOTE = 1 << 30 };

enum { PKEY_FULL_MEMBER = 0x8000 };

/* One adapter, with its only port. */
struct description {
    struct ibv_device_attr device;
    struct ibv_port_attr port;
    struct ibv_gid_entry gids[GID_COUNT]; /* An unused entry has port_num 0. */
    uint16_t pkeys[PKEY_COUNT];
    uint32_t inline_max;
    uint32_t routable_gid; /* The one index that reaches other hosts. */
};

/* An entry of a send or receive queue. */
struct work {
    uint64_t id, bytes;
    enum ibv_wr_opcode opcode;
    unsigned flags;
    uint32_t immediate, element_count;
    uint64_t remote_address, compare_add, swap;
    uint32_t remote_key; /* For a datagram, the Q_Key. */
    uint32_t remote_qp;
    struct ibv_ah_attr path;
    union {
        struct ibv_sge elements[SGE_MAX];
        char data[INLINE_MAX];
    };
};

struct slots;

/* An entry of a completion queue. Polling it frees `count` of the library's slots. */
struct completion {
    struct ibv_wc wc;
    struct slots *slots;
    uint64_t count;
};

enum wish { WISH_NOTHING, WISH_ANY, WISH_SOLICITED };

/* One producer and one consumer. The consumer stores its wish to be told of new entries and then
 * reads `produced`; the producer does the reverse. Both are sequentially consistent, so that one
 * of the two sees the other. */
struct queue {
    _Atomic uint64_t produced, consumed;
    _Atomic unsigned wish;
    uint32_t capacity;
    uint64_t entry_bytes;
    char entries[];
};

static inline void *queue_entry(struct queue *queue, uint64_t index)
{
    return queue->entries + index % queue->capacity * queue->entry_bytes;
}

enum operation {
    OPEN,            /* Passes a pipe for asynchronous events; id is the ring that pins pages. */
    REGISTER,        /* Returns the lkey as id. */
    DEREGISTER,      /* id is the slot. */
    CREATE_CQ,       /* May pass a pipe for completion events. Each CREATE returns a queue. */
    CREATE_RECEIVES, /* An SRQ, or the receive queue of one QP. */
    CREATE_QP,
    SET_LIMIT,
    MODIFY_QP,
    QUERY_QP,
    DESTROY,
    DOORBELL, /* The only one without a reply. */
};

struct region {
    const struct ibv_pd *pd; /* Null: the slot is free. */
    uint64_t address, bytes;
    uint32_t key;
    unsigned access;
    bool pinned;
};

struct qp_shape {
    const struct ibv_pd *pd;
    enum ibv_qp_type type;
    uint32_t send_cq, receive_cq, receives;
    bool shares_receives;
};

/* Pointers are the library's, and the device only compares them or hands them back. */
struct command {
    enum operation operation;
    uint32_t id, number; /* The object, and a rail, capacity or limit. */
    void *handle;        /* What names a new object in events. */
    struct slots *slots;
    union {
        struct io_uring_params ring;
        struct region region;
        struct qp_shape shape;
        struct ibv_qp_attr attributes;
    };
};

struct reply {
    uint32_t id;
    union {
        struct description description;
        struct ibv_qp_attr attributes;
    };
};

/* The device listens at this abstract address, so that no file is left behind. */
socklen_t wire_address(struct sockaddr_un *address, pid_t device);

/* One message, with a descriptor or -1. False: the other side has gone, or errno says why. */
bool wire_send(int socket, void *message, size_t bytes, int descriptor);
bool wire_receive(int socket, void *message, size_t bytes, int *descriptor);

/* Maps a queue, and unmaps it. */
struct queue *queue_map(int descriptor);
void queue_unmap(struct queue *queue);

#pragma GCC visibility pop
