/* The states of a QP, and the addresses that lead to another one. */
#include <stdlib.h>

#include "adapter_library.h"

struct transition {
    enum ibv_qp_type type;
    enum ibv_qp_state from, to;
    int required, optional;
};

static const struct transition transitions[] = {
    {IBV_QPT_RC, IBV_QPS_RESET, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
     0},
    {IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_RTR,
     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
         IBV_QP_MIN_RNR_TIMER,
     IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX},
    {IBV_QPT_RC, IBV_QPS_RTR, IBV_QPS_RTS,
     IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC,
     IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER},
    {IBV_QPT_RC, IBV_QPS_RTS, IBV_QPS_RTS, 0, IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER},
    {IBV_QPT_UD, IBV_QPS_RESET, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, 0},
    {IBV_QPT_UD, IBV_QPS_INIT, IBV_QPS_RTR, 0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_SQ_PSN, IBV_QP_QKEY},
};

static bool is_allowed(const struct ibv_qp *qp, enum ibv_qp_state to, int mask)
{
    if (to == IBV_QPS_ERR)
        return mask == 0;
    for (size_t i = 0; i < count_of(transitions); i++) {
        const struct transition *row = &transitions[i];
        if (row->type == qp->qp_type && row->from == qp->state && row->to == to)
            return (mask & ~row->optional) == row->required;
    }
    return false;
}

static void check_path(const struct context *context, const struct ibv_ah_attr *path)
{
    const struct description *description = &context->description;
    const bool is_roce = description->port.link_layer == IBV_LINK_LAYER_ETHERNET;

    if (path->port_num != 1 || path->sl > 15)
        violation("a path has port %u and service level %u", path->port_num, path->sl);
    if (!path->is_global && (is_roce || description->port.flags & IBV_QPF_GRH_REQUIRED))
        violation("a path lacks the global route header that this port requires");
    if (!is_roce && path->dlid == 0)
        violation("an InfiniBand path lacks a LID");
    if (path->is_global && path->grh.sgid_index != description->routable_gid)
        violation("a path starts at GID %u, which is not routable", path->grh.sgid_index);
    if (is_roce && path->grh.hop_limit < 2)
        violation("a hop limit of %u does not cross a router", path->grh.hop_limit);
}

static void check_attributes(const struct context *context, const struct ibv_qp_attr *wanted,
                             int mask)
{
    const struct description *description = &context->description;
    const struct ibv_device_attr *device = &description->device;

    if (mask & IBV_QP_AV)
        check_path(context, &wanted->ah_attr);
    if (mask & IBV_QP_PORT && wanted->port_num != 1)
        violation("there is no port %u", wanted->port_num);
    if (mask & IBV_QP_PKEY_INDEX && (wanted->pkey_index >= description->port.pkey_tbl_len ||
                                     !(description->pkeys[wanted->pkey_index] & PKEY_FULL_MEMBER)))
        violation("P_Key index %u is not that of a full member", wanted->pkey_index);
    if (mask & IBV_QP_PATH_MTU &&
        (wanted->path_mtu < IBV_MTU_256 || wanted->path_mtu > description->port.active_mtu))
        violation("the path MTU does not fit this port");
    if ((mask & IBV_QP_MAX_QP_RD_ATOMIC && wanted->max_rd_atomic > device->max_qp_init_rd_atom) ||
        (mask & IBV_QP_MAX_DEST_RD_ATOMIC && wanted->max_dest_rd_atomic > device->max_qp_rd_atom))
        violation("asked for more outstanding reads than the device has");
    if (mask & IBV_QP_RETRY_CNT && (wanted->retry_cnt > 6 || wanted->timeout == 0))
        violation("retry_cnt %u with timeout %u may never give up", wanted->retry_cnt,
                  wanted->timeout);
}

#define FIELD(bit, name)                                                              \
    {                                                                                 \
        bit, offsetof(struct ibv_qp_attr, name), sizeof((struct ibv_qp_attr){0}.name) \
    }

static void merge(struct ibv_qp_attr *into, const struct ibv_qp_attr *from, int mask)
{
    static const struct {
        int bit;
        size_t offset, bytes;
    } fields[] = {
        FIELD(IBV_QP_STATE, qp_state),
        FIELD(IBV_QP_ACCESS_FLAGS, qp_access_flags),
        FIELD(IBV_QP_PKEY_INDEX, pkey_index),
        FIELD(IBV_QP_PORT, port_num),
        FIELD(IBV_QP_QKEY, qkey),
        FIELD(IBV_QP_AV, ah_attr),
        FIELD(IBV_QP_PATH_MTU, path_mtu),
        FIELD(IBV_QP_TIMEOUT, timeout),
        FIELD(IBV_QP_RETRY_CNT, retry_cnt),
        FIELD(IBV_QP_RNR_RETRY, rnr_retry),
        FIELD(IBV_QP_RQ_PSN, rq_psn),
        FIELD(IBV_QP_SQ_PSN, sq_psn),
        FIELD(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic),
        FIELD(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
        FIELD(IBV_QP_MIN_RNR_TIMER, min_rnr_timer),
        FIELD(IBV_QP_DEST_QPN, dest_qp_num),
    };

    for (size_t i = 0; i < count_of(fields); i++)
        if (mask & fields[i].bit)
            memcpy((char *)into + fields[i].offset, (const char *)from + fields[i].offset,
                   fields[i].bytes);
}

static struct ibv_qp_attr attributes_of(struct ibv_qp *qp)
{
    const struct command command = {.operation = QUERY_QP, .id = qp->qp_num};

    if (!qp_of(qp)->object.queue)
        violation("used a QP that was destroyed");
    return call(context_of(qp->context), command, NULL).attributes;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *wanted, int mask)
{
    struct context *context = context_of(qp->context);
    const enum ibv_qp_state to = mask & IBV_QP_STATE ? wanted->qp_state : qp->state;
    struct command command = {
        .operation = MODIFY_QP, .id = qp->qp_num, .attributes = attributes_of(qp)};

    if (!is_allowed(qp, to, mask & ~IBV_QP_STATE))
        violation("a QP cannot go from state %d to %d with attributes %#x", qp->state, to, mask);
    check_attributes(context, wanted, mask);
    merge(&command.attributes, wanted, mask);
    call(context, command, NULL);
    qp->state = to;
    return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask,
                 struct ibv_qp_init_attr *shape)
{
    (void)mask;
    *attributes = attributes_of(qp);
    *shape = qp_of(qp)->shape;
    attributes->cap = shape->cap;
    return 0;
}

int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint32_t flags)
{
    (void)qp, (void)opcode, (void)flags;
    return 0;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *path)
{
    check_path(context_of(pd->context), path);
    struct ah *ah = allocate(sizeof *ah);
    *ah = (struct ah){{.context = pd->context, .pd = pd}, *path};
    pd_of(pd)->users++;
    return &ah->verbs;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
    pd_of(ah->pd)->users--;
    free(container_of(ah, struct ah, verbs));
    return 0;
}
