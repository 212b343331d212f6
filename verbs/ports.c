/* Asks every adapter what its ports can do. */
#include "ports.h"
#include "errors.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A port's width and speed are each one bit of a mask. */
static unsigned megabits_of(const struct ibv_port_attr *state)
{
    static const unsigned widths[] = {1, 4, 8, 12, 2};
    static const unsigned speeds[] = {2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
    const unsigned width = floor_log2(state->active_width | 1U);

    return (width < count_of(widths) ? widths[width] : 1) *
           speeds[floor_log2(state->active_speed | 1U)];
}

/* The file is a hexadecimal mask with commas. A device without one is near to everything. */
static bool is_near(const struct ibv_device *device)
{
    char path[sizeof device->ibdev_path + 32];
    char mask[CPU_SETSIZE];
    cpu_set_t allowed;

    snprintf(path, sizeof path, "%s/device/local_cpus", device->ibdev_path);
    FILE *file = fopen(path, "re");
    if (!file)
        return true;
    const size_t length = fread(mask, 1, sizeof mask, file);
    fclose(file);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return true;

    size_t cpu = 0;
    for (size_t i = length; i-- > 0;) {
        if (!isxdigit((unsigned char)mask[i]))
            continue;
        const unsigned long digit = strtoul((const char[]){mask[i], '\0'}, NULL, 16);
        for (unsigned bit = 0; bit < 4; bit++, cpu++)
            if (digit >> bit & 1 && CPU_ISSET(cpu, &allowed))
                return true;
    }
    return false;
}

static void describe(struct port *port)
{
    const struct rail_address *address = &port->address;

    snprintf(port->report.facts, sizeof port->report.facts,
             "%s, %g Gb/s, MTU %u, %s, %s index %u, %s, %s, %s",
             address->is_infiniband ? "InfiniBand" : "RoCE", port->megabits / 1000.0,
             128U << address->mtu, rail_address_text(address).text,
             address->is_infiniband ? "P_Key" : "GID",
             address->is_infiniband ? port->pkey_index : port->gid_index,
             IN6_IS_ADDR_UNSPECIFIED(&address->ip) ? "no IP address" : "has an IP address",
             port->limits.max_srq > 0 ? "shared receive queue" : "no shared receive queue",
             port->limits.atomic_cap != IBV_ATOMIC_NONE ? "atomics" : "no atomics");
}

static void examine(struct port *port)
{
    char *reason = port->report.reason;
    const size_t capacity = sizeof port->report.reason;
    struct ibv_port_attr state = {0};

    if (port->device->transport_type != IBV_TRANSPORT_IB) {
        snprintf(reason, capacity, "it speaks neither InfiniBand nor RoCE; iWARP is not supported");
        return;
    }
    port->context = ibv_open_device(port->device);
    if (!port->context || ibv_query_device(port->context, &port->limits) != 0 ||
        ibv_query_port(port->context, port->number, &state) != 0) {
        snprintf(reason, capacity, "it cannot be opened (%s); check access to /dev/infiniband",
                 strerror(errno));
        return;
    }
    if (state.state != IBV_PORT_ACTIVE) {
        snprintf(reason, capacity, "its state is %s; check %s", ibv_port_state_str(state.state),
                 state.state == IBV_PORT_DOWN ? "the cable and the interface"
                                              : "that a subnet manager is running");
        return;
    }
    const int reads = port->limits.max_qp_rd_atom < port->limits.max_qp_init_rd_atom
                          ? port->limits.max_qp_rd_atom
                          : port->limits.max_qp_init_rd_atom;
    port->address.reads_max = (uint8_t)min_size((size_t)reads, 16);
    port->address.mtu = state.active_mtu & 7U;
    port->message_max = state.max_msg_sz;
    port->megabits = megabits_of(&state);
    port->is_near = is_near(port->device);
    port_find_address(port, &state);
    if (!reason[0])
        describe(port);
}

static void add_device(struct survey *survey, struct ibv_device *device)
{
    for (uint8_t number = 1, last = 1; number <= last && number != 0; number++) {
        survey->ports = must_realloc(survey->ports, survey->count + 1, sizeof *survey->ports);
        struct port *port = &survey->ports[survey->count++];

        *port = (struct port){.device = device, .number = number};
        snprintf(port->report.name, sizeof port->report.name, "%s:%u", ibv_get_device_name(device),
                 number);
        examine(port);
        last = port->limits.phys_port_cnt;
    }
}

adv_result survey_open(struct survey *survey, const char *wanted)
{
    *survey = (struct survey){.devices = ibv_get_device_list(NULL)};
    for (struct ibv_device **device = survey->devices; device && *device; device++)
        add_device(survey, *device);
    return survey_choose(survey, wanted);
}

void survey_close(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        if (survey->ports[i].context)
            ibv_close_device(survey->ports[i].context);
    free(survey->ports);
    if (survey->devices)
        ibv_free_device_list(survey->devices);
}

adv_result verbs_list_ports(const struct settings *settings, struct verbs_port **ports,
                            size_t *count)
{
    struct survey survey;
    const adv_result result = survey_open(&survey, settings->device);

    *count = survey.count;
    *ports = must_calloc(survey.count, sizeof **ports);
    for (size_t i = 0; i < survey.count; i++)
        (*ports)[i] = survey.ports[i].report;
    survey_close(&survey);
    return result;
}
