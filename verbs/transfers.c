/* Remote reads, writes and atomics. A long transfer is cut into a piece for each lane. */
#include "dial.h"

/* Below this, a second lane's request and completion cost more than its share saves. */
enum { STRIPE_MIN = 128 * KIB, STRIPE_UNIT = 4 * KIB };

static bool is_atomic(const struct transfer *transfer)
{
    return transfer->kind == TRANSFER_FETCH_ADD || transfer->kind == TRANSFER_COMPARE_SWAP;
}

static size_t length_of(const struct transfer *transfer)
{
    return is_atomic(transfer) ? sizeof(uint64_t) : transfer->bytes;
}

static struct ibv_send_wr request_for(const struct transfer *transfer, const struct lane *lane,
                                      struct ibv_sge *buffer)
{
    static const enum ibv_wr_opcode opcodes[] = {
        [TRANSFER_READ] = IBV_WR_RDMA_READ,
        [TRANSFER_WRITE] = IBV_WR_RDMA_WRITE,
        [TRANSFER_FETCH_ADD] = IBV_WR_ATOMIC_FETCH_AND_ADD,
        [TRANSFER_COMPARE_SWAP] = IBV_WR_ATOMIC_CMP_AND_SWP,
    };
    const uint64_t address = transfer->remote.address + transfer->issued;
    const uint32_t key = remote_key_on(&transfer->remote, lane->their_rail);
    const bool swaps = transfer->kind == TRANSFER_COMPARE_SWAP;
    struct ibv_send_wr request = {
        .sg_list = buffer, .num_sge = 1, .opcode = opcodes[transfer->kind]};

    if (is_atomic(transfer)) {
        request.wr.atomic.remote_addr = address;
        request.wr.atomic.rkey = key;
        request.wr.atomic.compare_add = swaps ? transfer->compare : transfer->operand;
        request.wr.atomic.swap = swaps ? transfer->operand : 0;
    } else {
        request.wr.rdma.remote_addr = address;
        request.wr.rdma.rkey = key;
    }
    return request;
}

/* An adapter may acknowledge a write before the bytes are in memory. A later packet on the same
 * lane cannot pass them, but one on another rail could; a read back closes that gap. */
static void read_back(struct lane *lane, struct transfer *transfer, struct ibv_send_wr write)
{
    const struct locked_block *sink = &lane->rail->sink;
    struct ibv_sge buffer = {(uintptr_t)sink->memory, 1, sink->region->lkey};

    write.wr.rdma.remote_addr += write.sg_list->length - 1;
    write.opcode = IBV_WR_RDMA_READ;
    write.send_flags = 0;
    write.sg_list = &buffer;
    transfer->pending++;
    lane_post(lane, &write, (struct work){.purpose = PURPOSE_FLUSH, .transfer = transfer});
}

static bool post_piece(struct lane *lane, struct transfer *transfer, size_t bytes)
{
    const bool writes = transfer->kind == TRANSFER_WRITE;
    const bool reads_back = writes && lane->index > 0;

    if (!lane_has_room(lane, reads_back ? 2 : 1))
        return false;
    struct ibv_sge buffer = {(uintptr_t)transfer->local + transfer->issued,
                             (uint32_t)min_size(bytes, lane->rail->port.message_max), 0};
    struct ibv_send_wr request = request_for(transfer, lane, &buffer);
    struct work work = {
        .purpose = writes                ? PURPOSE_WRITE
                   : is_atomic(transfer) ? PURPOSE_ATOMIC
                                         : PURPOSE_READ,
        .transfer = transfer,
    };

    if (writes && buffer.length <= lane->inline_max) {
        request.send_flags = IBV_SEND_INLINE;
    } else if (transfer->pin && !is_atomic(transfer)) {
        buffer.lkey = pin_local_key(transfer->pin, lane->rail->index);
    } else {
        work.stage = lane_take_stage(lane);
        if (!work.stage)
            return false;
        if (writes)
            memcpy(work.stage, transfer->local, buffer.length);
        buffer.addr = (uintptr_t)work.stage;
        buffer.lkey = lane->rail->staging.region->lkey;
    }
    transfer->issued += buffer.length;
    transfer->pending++;
    lane_post(lane, &request, work);
    if (reads_back)
        read_back(lane, transfer, request);
    return true;
}

/* Further lanes are dialled at the first long transfer, and help once they are connected. */
static unsigned usable_lanes(struct connection *connection)
{
    unsigned count = 0;

    for (unsigned i = 0; i < connection->lane_count; i++) {
        struct lane *lane = &connection->lanes[i];
        if (!lane->is_wanted)
            dial_from_engine(lane);
        count += lane->is_usable;
    }
    return count;
}

static bool post_stripe(struct connection *connection, struct transfer *transfer)
{
    const size_t lanes = max_size(usable_lanes(connection), 1);
    const size_t share = round_up((transfer->bytes + lanes - 1) / lanes, STRIPE_UNIT);

    for (unsigned tried = 0; tried < connection->lane_count; tried++) {
        struct lane *lane = &connection->lanes[connection->next_lane];

        connection->next_lane = (uint8_t)((connection->next_lane + 1) % connection->lane_count);
        if (lane->is_usable &&
            post_piece(lane, transfer, min_size(share, transfer->bytes - transfer->issued)))
            return true;
    }
    return false;
}

/* Returns whether all of it has been posted. */
static bool post_rest(struct connection *connection, struct transfer *transfer)
{
    const size_t length = length_of(transfer);
    const bool is_striped = connection->lane_count > 1 && length >= STRIPE_MIN;

    while (transfer->issued < length)
        if (!(is_striped ? post_stripe(connection, transfer)
                         : post_piece(&connection->lanes[0], transfer, length - transfer->issued)))
            return false;
    return true;
}

/* Being queued counts as one pending piece, so a transfer is never in two lists. */
static void end_piece(struct transfer *transfer)
{
    if (--transfer->pending == 0)
        list_append(&verbs_of(transfer->link->transport)->finished, &transfer->node);
}

enum transfer_state transfer_start(struct link *link, struct transfer *transfer)
{
    struct connection *connection = connection_of(link);

    if (is_atomic(transfer) && !connection->has_atomics)
        return TRANSFER_REFUSED;
    if (length_of(transfer) == 0)
        return TRANSFER_DONE;
    transfer->link = link;
    transfer->issued = 0;
    transfer->pending = 1;
    if (list_is_empty(&connection->transfers) && post_rest(connection, transfer)) {
        end_piece(transfer);
    } else {
        list_append(&connection->transfers, &transfer->node);
        list_join(&verbs_of(link->transport)->stalled, &connection->stalled_node);
    }
    return TRANSFER_STARTED;
}

void transfer_resume(struct connection *connection)
{
    list_for_each (node, &connection->transfers) {
        struct transfer *transfer = container_of(node, struct transfer, node);

        if (!post_rest(connection, transfer))
            return;
        list_remove(node);
        end_piece(transfer);
    }
}

void transfer_advance(const struct work *work)
{
    struct transfer *transfer = work->transfer;

    if (work->stage && transfer->kind != TRANSFER_WRITE && transfer->local)
        memcpy(transfer->local, work->stage, length_of(transfer));
    end_piece(transfer);
}
