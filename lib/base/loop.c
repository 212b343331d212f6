#include "loop.h"
#include "clock.h"
#include "errors.h"
#include "thread.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

struct loop {
    int epoll;
    struct loop_source alarm; /* A timerfd, set to the earliest deadline or before. */
    uint64_t alarm_ns;
    struct list timers; /* Earliest first. */
    bool closing;
    pthread_mutex_t lock;
    pthread_t thread;
};

void loop_lock(struct loop *loop)
{
    pthread_mutex_lock(&loop->lock);
}

void loop_unlock(struct loop *loop)
{
    pthread_mutex_unlock(&loop->lock);
}

static void set_alarm(struct loop *loop, uint64_t deadline_ns)
{
    const struct itimerspec when = {.it_value = clock_span(deadline_ns)};

    loop->alarm_ns = deadline_ns;
    timerfd_settime(loop->alarm.fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static struct loop_timer *timer_at(struct list *node)
{
    return container_of(node, struct loop_timer, node);
}

static void fire_timers(struct loop_source *source, uint32_t events)
{
    struct loop *loop = container_of(source, struct loop, alarm);
    const uint64_t now = clock_ns();

    (void)events;
    while (!list_is_empty(&loop->timers) && timer_at(loop->timers.next)->deadline_ns <= now) {
        struct loop_timer *timer = timer_at(loop->timers.next);
        loop_timer_stop(loop, timer);
        timer->fire(timer);
    }
    set_alarm(loop, list_is_empty(&loop->timers) ? 0 : timer_at(loop->timers.next)->deadline_ns);
}

static void *serve(void *argument)
{
    struct loop *loop = argument;

    for (bool closing = false; !closing;) {
        struct pollfd any = {.fd = loop->epoll, .events = POLLIN};
        struct epoll_event event;

        /* An event is taken only under the lock, so its source cannot have been removed since. */
        poll(&any, 1, -1);
        loop_lock(loop);
        closing = loop->closing;
        if (!closing && epoll_wait(loop->epoll, &event, 1, 0) == 1) {
            struct loop_source *source = event.data.ptr;
            source->ready(source, event.events);
        }
        loop_unlock(loop);
    }
    return NULL;
}

static void destroy(struct loop *loop)
{
    if (loop->alarm.fd >= 0)
        close(loop->alarm.fd);
    if (loop->epoll >= 0)
        close(loop->epoll);
    free(loop);
}

adv_result loop_open(struct loop **opened)
{
    struct loop *loop = must_alloc(sizeof *loop);

    *loop = (struct loop){
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .alarm = {.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), .ready = fire_timers},
        .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    };
    list_init(&loop->timers);
    adv_result result = loop->epoll < 0 || loop->alarm.fd < 0
                            ? error_system("open the service thread's descriptors")
                            : loop_add(loop, &loop->alarm, EPOLLIN);
    if (result == ADV_OK && !thread_start(&loop->thread, serve, loop))
        result = error_system("start the service thread");
    if (result == ADV_OK)
        *opened = loop;
    else
        destroy(loop);
    return result;
}

void loop_close(struct loop *loop)
{
    loop_lock(loop);
    loop->closing = true;
    set_alarm(loop, 1);
    loop_unlock(loop);
    pthread_join(loop->thread, NULL);
    destroy(loop);
}

adv_result loop_add(struct loop *loop, struct loop_source *source, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = source};

    loop_lock(loop);
    const bool added =
        epoll_ctl(loop->epoll, EPOLL_CTL_ADD, source->fd, &event) == 0 ||
        (errno == EEXIST && epoll_ctl(loop->epoll, EPOLL_CTL_MOD, source->fd, &event) == 0);
    loop_unlock(loop);
    return added ? ADV_OK : error_system("watch a descriptor");
}

void loop_remove(struct loop *loop, struct loop_source *source)
{
    loop_lock(loop);
    epoll_ctl(loop->epoll, EPOLL_CTL_DEL, source->fd, NULL);
    loop_unlock(loop);
}

void loop_timer_start(struct loop *loop, struct loop_timer *timer, uint64_t delay_ns)
{
    loop_lock(loop);
    loop_timer_stop(loop, timer);
    timer->deadline_ns = clock_ns() + delay_ns;

    struct list *later = &loop->timers;
    while (later->prev != &loop->timers && timer_at(later->prev)->deadline_ns > timer->deadline_ns)
        later = later->prev;
    list_append(later, &timer->node);
    if (!loop->alarm_ns || timer->deadline_ns < loop->alarm_ns)
        set_alarm(loop, timer->deadline_ns);
    loop_unlock(loop);
}

void loop_timer_stop(struct loop *loop, struct loop_timer *timer)
{
    loop_lock(loop);
    if (timer->deadline_ns)
        list_remove(&timer->node);
    timer->deadline_ns = 0;
    loop_unlock(loop);
}
