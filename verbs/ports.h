/* Finding this host's RDMA ports, and choosing among them. */
#pragma once

#include "rail_card.h"
#include "verbs.h"

struct port {
    struct ibv_device *device;
    struct ibv_context *context; /* The port's own; null if it could not be opened. */
    struct ibv_device_attr limits;
    struct rail_address address;
    uint32_t message_max;
    unsigned megabits; /* Per second. */
    uint16_t pkey_index;
    uint8_t number, gid_index;
    bool is_near;             /* To a CPU that this process may run on. */
    struct verbs_port report; /* A reason here before the choice means that it is unusable. */
};

struct survey {
    struct ibv_device **devices;
    struct port *ports; /* The chosen ones come first, the best of them first. */
    size_t count;
    unsigned chosen;
};

/* `wanted` is ADVERB_DEVICE. The survey is filled, and must be closed, even if none is chosen. */
adv_result survey_open(struct survey *survey, const char *wanted);

/* Closes the contexts that are still in its ports. */
void survey_close(struct survey *survey);

/* The choice itself, which touches no adapter. */
adv_result survey_choose(struct survey *survey, const char *wanted);

/* Fills the port's GID, P_Key and address, or else the reason why it has none. */
void port_find_address(struct port *port, const struct ibv_port_attr *state);

/* How good a RoCE GID is; 0 for one that cannot be used. */
unsigned gid_merit(const struct ibv_gid_entry *entry);
