/* A port's addresses: its GID, partition, IP address and subnet. */
#include "map.h"
#include "ports.h"

#include <ifaddrs.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <string.h>

enum { PKEY_FULL_MEMBER = 0x8000, IPOIB_ADDRESS_BYTES = 20, GUID_BYTES = 8, MAPPED_AT = 12 };

static struct in6_addr gid_as_ip(const union ibv_gid *gid)
{
    struct in6_addr ip;

    memcpy(&ip, gid->raw, sizeof ip);
    return ip;
}

/* Version 2 can be routed. An address that the site gave beats one that the host made up. */
unsigned gid_merit(const struct ibv_gid_entry *entry)
{
    const struct in6_addr ip = gid_as_ip(&entry->gid);
    const bool is_v4 = IN6_IS_ADDR_V4MAPPED(&ip);
    const bool self_assigned =
        is_v4 ? ip.s6_addr[12] == 169 && ip.s6_addr[13] == 254 : IN6_IS_ADDR_LINKLOCAL(&ip);

    if (IN6_IS_ADDR_UNSPECIFIED(&ip))
        return 0;
    return 1U + (self_assigned ? 0 : 4) + (entry->gid_type == IBV_GID_TYPE_ROCE_V2 ? 2 : 0) + is_v4;
}

/* An interface's address or mask, with IPv4 mapped; all zero for other families. */
static struct in6_addr ip_of(const struct sockaddr *address)
{
    struct in6_addr ip = IN6ADDR_ANY_INIT;

    if (address && address->sa_family == AF_INET6)
        ip = ((const struct sockaddr_in6 *)(const void *)address)->sin6_addr;
    if (address && address->sa_family == AF_INET) {
        ip.s6_addr[10] = ip.s6_addr[11] = 0xff;
        memcpy(&ip.s6_addr[MAPPED_AT],
               &((const struct sockaddr_in *)(const void *)address)->sin_addr, 4);
    }
    return ip;
}

static uint16_t subnet_of(struct in6_addr ip, const struct ifaddrs *interfaces)
{
    struct in6_addr mask = IN6ADDR_ANY_INIT;

    memset(&mask, 0xff, IN6_IS_ADDR_V4MAPPED(&ip) ? MAPPED_AT + 3 : 8);
    for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
        const struct in6_addr candidate = ip_of(at->ifa_addr);
        if (IN6_ARE_ADDR_EQUAL(&candidate, &ip))
            mask = ip_of(at->ifa_netmask);
    }
    for (size_t i = 0; i < sizeof ip; i++)
        ip.s6_addr[i] &= mask.s6_addr[i];
    return (uint16_t)hash_bytes(0, &ip, sizeof ip);
}

/* An IPoIB interface's hardware address ends with its port's GUID. */
static bool is_ipoib_of(const struct ifaddrs *interface, const uint8_t *gid)
{
    const struct sockaddr_ll *hardware = (const void *)interface->ifa_addr;

    if (!hardware || hardware->sll_family != AF_PACKET ||
        hardware->sll_hatype != ARPHRD_INFINIBAND || hardware->sll_halen != IPOIB_ADDRESS_BYTES)
        return false;
    const char *address = (const char *)hardware + offsetof(struct sockaddr_ll, sll_addr);
    return memcmp(address + IPOIB_ADDRESS_BYTES - GUID_BYTES, gid + GUID_BYTES, GUID_BYTES) == 0;
}

static struct in6_addr ipoib_address(const uint8_t *gid, const struct ifaddrs *interfaces)
{
    for (const struct ifaddrs *link = interfaces; link; link = link->ifa_next) {
        if (!is_ipoib_of(link, gid))
            continue;
        for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
            const struct in6_addr ip = ip_of(at->ifa_addr);
            if (strcmp(at->ifa_name, link->ifa_name) == 0 && !IN6_IS_ADDR_UNSPECIFIED(&ip) &&
                !IN6_IS_ADDR_LINKLOCAL(&ip))
                return ip;
        }
    }
    return in6addr_any;
}

static const char *find_roce(struct port *port, const struct ibv_port_attr *state,
                             const struct ifaddrs *interfaces)
{
    struct ibv_gid_entry best = {0};

    for (int i = 0; i < state->gid_tbl_len && i <= UINT8_MAX; i++) {
        struct ibv_gid_entry entry;
        if (ibv_query_gid_ex(port->context, port->number, (uint32_t)i, &entry, 0) == 0 &&
            gid_merit(&entry) > gid_merit(&best)) {
            best = entry;
            port->gid_index = (uint8_t)i;
        }
    }
    if (gid_merit(&best) == 0)
        return "it has no GID; give its network interface an IP address";

    const struct in6_addr ip = gid_as_ip(&best.gid);
    memcpy(port->address.gid, best.gid.raw, sizeof best.gid.raw);
    port->address.needs_route_header = true;
    port->address.network = subnet_of(ip, interfaces);
    if (!IN6_IS_ADDR_LINKLOCAL(&ip))
        port->address.ip = ip;
    return "";
}

/* Two limited members of a partition cannot talk to each other. */
static bool find_partition(struct port *port, const struct ibv_port_attr *state)
{
    for (uint16_t i = 0; i < state->pkey_tbl_len; i++) {
        __be16 key;
        if (ibv_query_pkey(port->context, port->number, i, &key) == 0 &&
            be16toh(key) > PKEY_FULL_MEMBER) {
            port->pkey_index = i;
            return true;
        }
    }
    return false;
}

static const char *find_infiniband(struct port *port, const struct ibv_port_attr *state,
                                   const struct ifaddrs *interfaces)
{
    struct ibv_gid_entry entry;

    if (state->lid == 0 || ibv_query_gid_ex(port->context, port->number, 0, &entry, 0) != 0)
        return "it has no LID or GID; check that a subnet manager is running";
    if (!find_partition(port, state))
        return "it is a full member of no partition";
    memcpy(port->address.gid, entry.gid.raw, sizeof entry.gid.raw);
    port->address.is_infiniband = true;
    port->address.needs_route_header = (state->flags & IBV_QPF_GRH_REQUIRED) != 0;
    port->address.lid = state->lid;
    port->address.network = (uint16_t)hash_bytes(0, entry.gid.raw, GUID_BYTES);
    port->address.ip = ipoib_address(entry.gid.raw, interfaces);
    return "";
}

void port_find_address(struct port *port, const struct ibv_port_attr *state)
{
    struct ifaddrs *interfaces = NULL;

    if (getifaddrs(&interfaces) != 0)
        interfaces = NULL;
    snprintf(port->report.reason, sizeof port->report.reason, "%s",
             state->link_layer == IBV_LINK_LAYER_ETHERNET
                 ? find_roce(port, state, interfaces)
                 : find_infiniband(port, state, interfaces));
    if (interfaces)
        freeifaddrs(interfaces);
}
