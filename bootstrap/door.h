/* Where a rank's service thread can be reached while the tree is being built. */
#pragma once

#include "directory.h"

#include <netinet/in.h>
#include <sys/un.h>

enum { DOOR_UNIX, DOOR_TCP, DOOR_KINDS };
enum { DOOR_ADDRESSES_MAX = 7, HOST_NAME_BYTES = 64 };

/* A rank's CARD_WATCH. Only the addresses in use are published. */
struct door_card {
    uint64_t network_id;
    char unix_name[6]; /* Abstract, and chosen by the kernel, so nobody can take it first. */
    in_port_t port;    /* 0: no TCP. */
    char host_name[HOST_NAME_BYTES];
    struct in6_addr addresses[DOOR_ADDRESSES_MAX]; /* IPv4 is mapped. Ends at the first zero. */
};

/* Opens the listening sockets; fds[DOOR_TCP] is -1 on a host without a network. */
adv_result door_open(int fds[DOOR_KINDS], const char *host_name, struct door_card *card);
size_t door_card_bytes(const struct door_card *card);

/* Starts to connect by each way that may lead there, and returns how many; errno if none. */
size_t door_dial(const struct door_card *mine, const struct door_card *theirs,
                 int fds[DOOR_ADDRESSES_MAX], struct in6_addr dialed[DOOR_ADDRESSES_MAX]);

int door_accept(int listener);

/* The address by which an accepted connection came in; zero for a Unix socket. */
struct in6_addr door_address(int fd);
