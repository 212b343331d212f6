/* What a rank publishes about its adapters, and how two ranks pair theirs up. */
#pragma once

#include "directory.h"

#include <infiniband/verbs.h>
#include <netinet/in.h>

/* A rail is one port of one adapter. A remote key has room for this many. */
enum { RAILS_MAX = 4 };

struct rail_address {
    uint8_t gid[16];
    struct in6_addr ip; /* IPv4 is mapped. */
    uint32_t greeter_qp : 24;
    uint32_t mtu : 3; /* enum ibv_mtu */
    uint32_t is_infiniband : 1;
    uint32_t needs_route_header : 1;
    uint16_t lid;
    uint16_t network;  /* A hash of the subnet. */
    uint16_t cm_port;  /* In network order; 0 if rdma_cm does not listen. */
    uint8_t reads_max; /* Reads and atomics under way, in either direction. */
};

struct rail_card {
    uint32_t packet_max;
    uint8_t rail_count;
    bool has_atomics;
    struct rail_address rails[RAILS_MAX]; /* Nearest first. */
};
_Static_assert(sizeof(struct rail_card) <= CARD_MAX, "the card must fit the directory");

struct rail_pair {
    uint8_t mine, theirs;
};

size_t rail_card_bytes(const struct rail_card *card);

adv_result rail_card_fetch(struct directory *directory, int rank, struct rail_card *card);

/* Returns how many pairs can talk. Both ranks find the same pairs in the same order, provided
 * that `leads` is true on just one of them. */
unsigned rail_card_pair(const struct rail_card *mine, const struct rail_card *theirs, bool leads,
                        struct rail_pair pairs[RAILS_MAX]);

/* "10.0.0.7" or "LID 12" */
struct address_text {
    char text[INET6_ADDRSTRLEN];
};
struct address_text rail_address_text(const struct rail_address *address);
