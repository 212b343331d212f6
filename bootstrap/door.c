#include "door.h"
#include "errors.h"
#include "identity.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The kernel answers keep-alive probes, so a stopped rank stays alive and a dead host does not. */
enum { PROBE_AFTER_S = 1, PROBE_EVERY_S = 1, SILENCE_MAX_MS = 8000 };
enum { SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC, BACKLOG = 1024 };

union address {
    struct sockaddr any;
    struct sockaddr_un local;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

/* Accepted sockets inherit these from their listener. */
static int open_socket(int family)
{
    const int fd = socket(family, SOCK_STREAM | SOCKET_FLAGS, 0);

    if (fd < 0 || family == AF_UNIX)
        return fd;
    if (family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_S);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, SILENCE_MAX_MS);
    return fd;
}

static int close_failed(int fd)
{
    const int cause = errno;

    if (fd >= 0)
        close(fd);
    errno = cause;
    return -1;
}

/* Lets the kernel choose the name or port. */
static int listen_anywhere(sa_family_t family, socklen_t length, union address *chosen)
{
    const int fd = open_socket(family);
    socklen_t room = sizeof *chosen;

    memset(chosen, 0, sizeof *chosen);
    chosen->any.sa_family = family;
    if (fd >= 0 && bind(fd, &chosen->any, length) == 0 && listen(fd, BACKLOG) == 0 &&
        getsockname(fd, &chosen->any, &room) == 0)
        return fd;
    return close_failed(fd);
}

static struct in6_addr as_v6(const struct sockaddr *address)
{
    struct in6_addr v6 = IN6ADDR_ANY_INIT;
    const uint8_t *bytes = (const uint8_t *)address;

    if (address->sa_family == AF_INET6)
        memcpy(&v6, bytes + offsetof(struct sockaddr_in6, sin6_addr), sizeof v6);
    if (address->sa_family == AF_INET) {
        v6.s6_addr16[5] = UINT16_MAX;
        memcpy(&v6.s6_addr32[3], bytes + offsetof(struct sockaddr_in, sin_addr), 4);
    }
    return v6;
}

static size_t address_count(const struct door_card *card)
{
    size_t count = 0;

    while (count < DOOR_ADDRESSES_MAX && !IN6_IS_ADDR_UNSPECIFIED(&card->addresses[count]))
        count++;
    return count;
}

static void add_addresses(struct door_card *card, const struct ifaddrs *interface, int family)
{
    for (size_t count = address_count(card); interface && count < DOOR_ADDRESSES_MAX;
         interface = interface->ifa_next) {
        if (!interface->ifa_addr || interface->ifa_addr->sa_family != family ||
            (interface->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        const struct in6_addr address = as_v6(interface->ifa_addr);
        if (!IN6_IS_ADDR_LINKLOCAL(&address))
            card->addresses[count++] = address;
    }
}

static int open_tcp(struct door_card *card)
{
    struct ifaddrs *interfaces = NULL;
    union address chosen;

    if (getifaddrs(&interfaces) != 0)
        return -1;
    add_addresses(card, interfaces, AF_INET);
    const size_t v4_count = address_count(card);
    add_addresses(card, interfaces, AF_INET6);
    freeifaddrs(interfaces);
    if (!address_count(card))
        return -1;

    const int fd = address_count(card) > v4_count
                       ? listen_anywhere(AF_INET6, sizeof chosen.v6, &chosen)
                       : listen_anywhere(AF_INET, sizeof chosen.v4, &chosen);
    card->port = fd < 0 ? 0 : chosen.v4.sin_port; /* Both families keep it in the same place. */
    return fd;
}

adv_result door_open(int fds[DOOR_KINDS], const char *host_name, struct door_card *card)
{
    union address chosen;

    *card = (struct door_card){.network_id = network_id()};
    memcpy(card->host_name, host_name, strnlen(host_name, sizeof card->host_name - 1));
    fds[DOOR_UNIX] = listen_anywhere(AF_UNIX, sizeof(sa_family_t), &chosen);
    if (fds[DOOR_UNIX] < 0)
        return error_system("open a socket for the job's other ranks");
    memcpy(card->unix_name, chosen.local.sun_path, sizeof card->unix_name);
    fds[DOOR_TCP] = open_tcp(card);
    return ADV_OK;
}

size_t door_card_bytes(const struct door_card *card)
{
    return offsetof(struct door_card, addresses) + address_count(card) * sizeof card->addresses[0];
}

static int start_connecting(const union address *address, size_t length)
{
    const int fd = open_socket(address->any.sa_family);

    if (fd >= 0 && (connect(fd, &address->any, (socklen_t)length) == 0 || errno == EINPROGRESS))
        return fd;
    return close_failed(fd);
}

static int dial_unix(const struct door_card *card)
{
    union address address = {.local.sun_family = AF_UNIX};

    memcpy(address.local.sun_path, card->unix_name, sizeof card->unix_name);
    return start_connecting(&address, sizeof(sa_family_t) + sizeof card->unix_name);
}

static int dial_tcp(const struct in6_addr *host, in_port_t port)
{
    const union address v4 = {
        .v4 = {.sin_family = AF_INET, .sin_port = port, .sin_addr = {host->s6_addr32[3]}}};
    const union address v6 = {
        .v6 = {.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = *host}};

    return IN6_IS_ADDR_V4MAPPED(host) ? start_connecting(&v4, sizeof v4.v4)
                                      : start_connecting(&v6, sizeof v6.v6);
}

static bool has_address(const struct door_card *card, const struct in6_addr *address)
{
    for (size_t i = 0; i < DOOR_ADDRESSES_MAX; i++)
        if (IN6_ARE_ADDR_EQUAL(&card->addresses[i], address))
            return true;
    return false;
}

size_t door_dial(const struct door_card *mine, const struct door_card *theirs,
                 int fds[DOOR_ADDRESSES_MAX], struct in6_addr dialed[DOOR_ADDRESSES_MAX])
{
    size_t count = 0;

    if (mine->network_id == theirs->network_id) {
        dialed[0] = in6addr_any;
        fds[0] = dial_unix(theirs);
        return fds[0] >= 0;
    }
    errno = ENETUNREACH;
    for (size_t i = 0; theirs->port && i < address_count(theirs); i++) {
        /* A container bridge has the same address on every host. */
        if (has_address(mine, &theirs->addresses[i]))
            continue;
        dialed[count] = theirs->addresses[i];
        fds[count] = dial_tcp(&dialed[count], theirs->port);
        count += fds[count] >= 0;
    }
    return count;
}

int door_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCKET_FLAGS);
}

struct in6_addr door_address(int fd)
{
    union address address = {0};
    socklen_t room = sizeof address;

    getsockname(fd, &address.any, &room);
    return as_v6(&address.any);
}
