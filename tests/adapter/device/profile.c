/* The adapters that the device can pose as. */
#include "adapter_device.h"

#define ROOMY                                                                                 \
    .inline_max = INLINE_MAX, .message_max = 1 << 30, .work_max = 1 << 15, .cq_max = 1 << 22, \
    .element_max = SGE_MAX, .reads_max = 16, .region_max = REGIONS_MAX

const struct profile profiles[] = {
    {"roce", "RoCE with everything", .rails = 1, ROOMY},
    {"small", "RoCE with small limits, and MTUs that differ between hosts", .rails = 1,
     .mixes_mtus = true, .inline_max = 48, .message_max = 128 * KIB, .work_max = 128,
     .cq_max = 4096, .element_max = 3, .reads_max = 1, .region_max = 256},
    {"plain", "RoCE without SRQ or atomics", .rails = 1, .lacks_srq = true, .lacks_atomics = true,
     .inline_max = 101, .message_max = 1 << 30, .work_max = 4063, .cq_max = 1 << 20,
     .element_max = 13, .reads_max = 8, .region_max = REGIONS_MAX},
    {"infiniband", "InfiniBand with partitions", .rails = 1, .infiniband = true, ROOMY},
    {"virtual", "InfiniBand that requires global route headers and drops datagrams", .rails = 1,
     .infiniband = true, .needs_grh = true, .drops_datagrams = true, ROOMY},
    {"rails", "RoCE with two adapters a host, on separate networks", .rails = 2, ROOMY},
    {.name = NULL},
};

static void add_gid(struct description *description, uint32_t index, enum ibv_gid_type type,
                    uint64_t prefix, uint64_t interface)
{
    description->gids[index] =
        (struct ibv_gid_entry){.gid.global = {htobe64(prefix), htobe64(interface)},
                               .gid_index = index,
                               .port_num = 1,
                               .gid_type = type};
}

/* No index means the same on every host. IPv4 addresses are in the loopback range. */
static void describe_addresses(const struct profile *profile, unsigned host, unsigned rail,
                               struct description *description)
{
    const uint64_t link_local = UINT64_C(0xfe80) << 48;
    const uint64_t number = (rail + 1) << 16 | (host + 1);
    const uint64_t ipv4 = UINT64_C(0xffff7f000000) | number;

    description->device.node_guid = description->device.sys_image_guid = htobe64(number);
    if (profile->infiniband) {
        add_gid(description, 0, IBV_GID_TYPE_IB, link_local, number);
        description->port.link_layer = IBV_LINK_LAYER_INFINIBAND;
        description->port.lid = (uint16_t)(host + 1);
        description->port.sm_lid = 1;
        description->port.pkey_tbl_len = PKEY_COUNT;
        description->pkeys[0] = 0x7fff;
        description->pkeys[1 + host % 2] = PKEY_FULL_MEMBER | 0x12;
    } else {
        description->routable_gid = 3 + host % (GID_COUNT - 3);
        add_gid(description, 0, IBV_GID_TYPE_ROCE_V1, link_local, number);
        add_gid(description, 1, IBV_GID_TYPE_ROCE_V2, link_local, number);
        add_gid(description, description->routable_gid - 1, IBV_GID_TYPE_ROCE_V1, 0, ipv4);
        add_gid(description, description->routable_gid, IBV_GID_TYPE_ROCE_V2, 0, ipv4);
        description->port.link_layer = IBV_LINK_LAYER_ETHERNET;
        description->port.pkey_tbl_len = 1;
        description->pkeys[0] = 0xffff;
    }
}

void profile_describe(const struct profile *profile, unsigned host, unsigned rail,
                      struct description *description)
{
    const int has_srq = !profile->lacks_srq;

    *description = (struct description){
        .inline_max = profile->inline_max,
        .device = {.fw_ver = "strict",
                   .max_mr_size = UINT64_MAX,
                   .page_size_cap = 4096,
                   .max_qp = 1 << 16,
                   .max_qp_wr = profile->work_max,
                   .device_cap_flags = IBV_DEVICE_RC_RNR_NAK_GEN,
                   .max_sge = profile->element_max,
                   .max_sge_rd = 1,
                   .max_cq = 1 << 16,
                   .max_cqe = profile->cq_max,
                   .max_mr = profile->region_max,
                   .max_pd = 1 << 16,
                   .max_qp_rd_atom = profile->reads_max,
                   .max_res_rd_atom = profile->reads_max << 16,
                   .max_qp_init_rd_atom = profile->reads_max,
                   .atomic_cap = profile->lacks_atomics ? IBV_ATOMIC_NONE : IBV_ATOMIC_HCA,
                   .max_ah = 1 << 20,
                   .max_srq = has_srq << 10,
                   .max_srq_wr = has_srq * profile->work_max,
                   .max_srq_sge = has_srq * profile->element_max,
                   .max_pkeys = PKEY_COUNT,
                   .phys_port_cnt = 1},
        .port = {.state = IBV_PORT_ACTIVE,
                 .max_mtu = IBV_MTU_4096,
                 .active_mtu = profile->mixes_mtus ? IBV_MTU_4096 - host % 3 : IBV_MTU_4096,
                 .gid_tbl_len = GID_COUNT,
                 .max_msg_sz = profile->message_max,
                 .active_width = 2,  /* Four lanes */
                 .active_speed = 32, /* of 25 Gb/s. */
                 .phys_state = 5,    /* Link up. */
                 .flags = profile->needs_grh || !profile->infiniband ? IBV_QPF_GRH_REQUIRED : 0},
    };
    describe_addresses(profile, host, rail, description);
}
