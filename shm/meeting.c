/*
 * How a host's ranks find each other without knowing the job's placement. They meet at an abstract
 * Unix socket named after the job, which vanishes with its process. Whoever binds it first leads.
 * All have dialled by the end of the job's fence, so the leader's accept queue is the roster.
 */
#include "clock.h"
#include "errors.h"
#include "segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct greeting {
    uint8_t secret[SECRET_BYTES];
    struct identity identity;
    cpu_set_t cpus;
};

/* One byte with one descriptor attached. */
struct parcel_of_file {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void nap(void)
{
    const struct timespec span = clock_span(100 * NS_PER_US);

    nanosleep(&span, NULL);
}

static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static adv_result dialled(const struct segment *segment)
{
    if (!is_same_user(segment->socket))
        return error_set(ADV_ERR_SYSTEM, "another user's process holds this job's meeting socket; "
                                         "start the job again");
    return fcntl(segment->socket, F_SETFL, 0) == 0 ? ADV_OK : error_system("set up a socket");
}

adv_result segment_meet(struct segment *segment, const struct directory *directory)
{
    enum { ATTEMPTS = 100000 }; /* Ten seconds or more. */
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const struct sockaddr *address = (const struct sockaddr *)&name;

    *segment = (struct segment){.file = -1, .socket = -1, .leads = true};
    if (directory->size == 1)
        return ADV_OK;
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "adverb-shm-%jx-%jx",
             (uintmax_t)directory->job_id, (uintmax_t)directory->host_id);
    segment->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (segment->socket < 0)
        return error_system("open a Unix socket");

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        segment->leads = bind(segment->socket, address, sizeof name) == 0;
        if (segment->leads)
            return listen(segment->socket, HOST_RANKS_MAX - 2) == 0
                       ? ADV_OK
                       : error_system("listen on a Unix socket");
        if (connect(segment->socket, address, sizeof name) == 0)
            return dialled(segment);
        if (errno == EAGAIN)
            return error_set(ADV_ERR_SYSTEM,
                             "too many ranks on this host: the limit is %d, or the sysctl "
                             "net.core.somaxconn if that is lower",
                             HOST_RANKS_MAX);
        if (errno != ECONNREFUSED) /* The leader is between bind and listen. */
            break;
        nap();
    }
    return error_system("reach this host's other ranks over a Unix socket");
}

static struct greeting greet(struct segment *segment, const struct directory *directory)
{
    struct greeting greeting;

    memset(&greeting, 0, sizeof greeting);
    memcpy(greeting.secret, directory->secret, SECRET_BYTES);
    if (sched_getaffinity(0, sizeof greeting.cpus, &greeting.cpus) != 0)
        memset(&greeting.cpus, 0xff, sizeof greeting.cpus); /* More CPUs than the set holds. */
    segment->cookie = (clock_ns() << 22 | (uint64_t)directory->rank) ^ directory->job_id;
    greeting.identity.rank = directory->rank;
    greeting.identity.cpu = CPU_COUNT(&greeting.cpus) == 1 ? sched_getcpu() : -1;
    greeting.identity.pid = getpid();
    greeting.identity.cookie = segment->cookie;
    greeting.identity.cookie_address = (uintptr_t)&segment->cookie;
    return greeting;
}

static void parcel_init(struct parcel_of_file *parcel)
{
    memset(parcel, 0, sizeof *parcel);
    parcel->data = (struct iovec){.iov_base = &parcel->byte, .iov_len = 1};
    parcel->message.msg_iov = &parcel->data;
    parcel->message.msg_iovlen = 1;
    parcel->message.msg_control = parcel->control;
    parcel->message.msg_controllen = sizeof parcel->control;
}

static bool send_file(int socket, int file)
{
    struct parcel_of_file parcel;

    parcel_init(&parcel);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&parcel.message);
    rights->cmsg_len = CMSG_LEN(sizeof file);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &file, sizeof file);
    while (sendmsg(socket, &parcel.message, MSG_NOSIGNAL) < 0) {
        /* Descriptors that are on their way count against the descriptor limit. */
        if (errno != ETOOMANYREFS && errno != EINTR)
            return false;
        nap();
    }
    return true;
}

/* The service threads know which rank has died, and end the job if they are given a moment. */
static adv_result rank_vanished(void)
{
    const struct timespec span = clock_span(2 * NS_PER_S);

    nanosleep(&span, NULL);
    return error_set(ADV_ERR_LAUNCHER, "another rank on this host has failed during init, or "
                                       "belongs to another job");
}

static adv_result follow(struct segment *segment, const struct greeting *greeting)
{
    struct parcel_of_file parcel;

    parcel_init(&parcel);
    if (TEMP_FAILURE_RETRY(send(segment->socket, greeting, sizeof *greeting, MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recvmsg(segment->socket, &parcel.message, MSG_CMSG_CLOEXEC)) <= 0)
        return rank_vanished();
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&parcel.message);
    if (!rights) {
        errno = EMFILE;
        return error_system("receive the shared memory's descriptor");
    }
    memcpy(&segment->file, CMSG_DATA(rights), sizeof segment->file);
    return ADV_OK;
}

enum admission { ADMITTED, STRANGER, VANISHED };

/* Hands the file to a caller that proves to be a rank of this job. */
static enum admission admit(const struct segment *segment, int caller, const uint8_t *secret,
                            struct greeting *greeting)
{
    if (!is_same_user(caller))
        return STRANGER;
    const ssize_t count = TEMP_FAILURE_RETRY(recv(caller, greeting, sizeof *greeting, 0));
    if (count <= 0)
        return VANISHED;
    if (count != sizeof *greeting || memcmp(greeting->secret, secret, SECRET_BYTES) != 0)
        return STRANGER;
    return send_file(caller, segment->file) ? ADMITTED : VANISHED;
}

static adv_result lead(struct segment *segment, const struct greeting *own)
{
    struct identity *ranks = must_alloc(HOST_RANKS_MAX * sizeof *ranks);
    cpu_set_t cpus = own->cpus;
    int count = 0;
    adv_result result = segment_create(segment);

    ranks[count++] = own->identity;
    while (result == ADV_OK && segment->socket >= 0 && count < HOST_RANKS_MAX) {
        struct greeting greeting;
        const int caller = accept4(segment->socket, NULL, NULL, SOCK_CLOEXEC);
        if (caller < 0) {
            result = errno == EAGAIN ? ADV_OK : error_system("accept this host's other ranks");
            break;
        }
        const enum admission admission = admit(segment, caller, own->secret, &greeting);
        if (admission == VANISHED)
            result = rank_vanished();
        if (admission == ADMITTED) {
            ranks[count++] = greeting.identity;
            CPU_OR(&cpus, &cpus, &greeting.cpus);
        }
        close(caller);
    }
    if (result == ADV_OK)
        result = segment_publish(segment, ranks, count, CPU_COUNT(&cpus));
    free(ranks);
    return result;
}

adv_result segment_join(struct segment *segment, const struct directory *directory)
{
    const struct greeting greeting = greet(segment, directory);
    const adv_result result =
        segment->leads ? lead(segment, &greeting) : follow(segment, &greeting);

    if (result != ADV_OK)
        return result;
    if (segment->socket >= 0)
        close(segment->socket);
    segment->socket = -1;
    return segment_attach(segment, directory->rank);
}
