/*
 * The service thread: it sleeps in epoll, with every signal blocked, and runs callbacks.
 *
 * Callbacks run with the loop's lock held. The lock is recursive, and every function here takes
 * it, so after loop_remove() or loop_timer_stop() the callback is not running on another thread
 * and its object may be freed. A callback must not block for long.
 */
#pragma once

#include "adverb/types.h"
#include "list.h"

struct loop;

struct loop_source {
    int fd;
    void (*ready)(struct loop_source *source, uint32_t events);
};

/* Starts zeroed but for `fire`. It fires once for each start. */
struct loop_timer {
    void (*fire)(struct loop_timer *timer);
    uint64_t deadline_ns; /* 0: stopped */
    struct list node;
};

adv_result loop_open(struct loop **loop);
void loop_close(struct loop *loop);

void loop_lock(struct loop *loop);
void loop_unlock(struct loop *loop);

/* Watches for EPOLLIN and the like, level-triggered. Adding again changes the events. */
adv_result loop_add(struct loop *loop, struct loop_source *source, uint32_t events);
void loop_remove(struct loop *loop, struct loop_source *source);

void loop_timer_start(struct loop *loop, struct loop_timer *timer, uint64_t delay_ns);
void loop_timer_stop(struct loop *loop, struct loop_timer *timer);
