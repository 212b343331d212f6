/*
 * The ordered packet channel. A packet to a busy peer is written into that peer's ring; any other
 * is sent to its receive queue. The receiver may notice the two in either order, and sorts them out
 * by the sequence number in their stamps.
 */
#include "connection.h"

/* Beyond this, adding up a payload costs more than taking a completion. */
enum { SEALED_MAX = KIB };

/* A peer that has sent this many packets to the receive queue is a candidate for a ring. */
enum { BUSY_PACKETS = 16 };

ADV_INLINE uint32_t take_stamp(struct connection *connection, unsigned kind)
{
    const uint32_t stamp = connection->stamp;

    connection->stamp = stamp_next(stamp);
    return stamp + kind;
}

void packet_end_run(struct connection *connection)
{
    struct run *run = &connection->run;
    const uint32_t frames = run_length(run);

    connection->out.room -= frames;
    connection->out.position += frames * RING_UNIT;
    connection->run_frames += frames;
    run->start = run->request.wr.rdma.remote_addr;
    run->limit = 0;
}

static void start_run(struct connection *connection)
{
    const struct ring_out *ring = &connection->out;
    const struct lane *lane = &connection->lanes[0];
    const uint32_t offset = ring->position & ring->mask;
    struct run *run = &connection->run;

    if (ring->room < lane->batch_left || offset + lane->batch_left * RING_UNIT > ring->mask ||
        lane->inline_max < sizeof(struct frame))
        return;
    run->limit = min_size(lane->inline_max, RING_UNIT) - sizeof(struct frame) + 1;
    run->start = ring->address + offset - RING_UNIT;
    run->buffer.addr = (uintptr_t)connection->inline_frame;
    run->request.sg_list = &run->buffer;
    run->request.num_sge = 1;
    run->request.opcode = IBV_WR_RDMA_WRITE;
    run->request.send_flags = IBV_SEND_INLINE;
    run->request.wr.rdma.remote_addr = run->start;
    run->request.wr.rdma.rkey = ring->key;
}

char *packet_reserve(struct link *link, size_t bytes)
{
    struct connection *connection = connection_of(link);
    struct lane *lane = &connection->lanes[0];

    if (!lane_has_room(lane, 1))
        return NULL;
    connection->building =
        (struct frame *)(sizeof(struct frame) + bytes <= lane->inline_max ? connection->inline_frame
                                                                          : lane_take_stage(lane));
    return connection->building ? (char *)connection->building->payload : NULL;
}

static bool is_staged(const struct connection *connection)
{
    return (const char *)connection->building != connection->inline_frame;
}

static void post_frame(struct connection *connection, struct ibv_send_wr *request,
                       enum purpose purpose, size_t bytes)
{
    struct lane *lane = &connection->lanes[0];
    char *stage = is_staged(connection) ? (char *)connection->building : NULL;
    struct ibv_sge buffer = {(uintptr_t)connection->building,
                             (uint32_t)(sizeof(struct frame) + bytes),
                             lane->rail->staging.region->lkey};

    request->sg_list = &buffer;
    request->num_sge = 1;
    request->send_flags = stage ? 0 : IBV_SEND_INLINE;
    lane_post(lane, request, (struct work){.purpose = purpose, .stage = stage});
    request->sg_list = NULL;
}

/* Long packets would soon fill a ring, so only a favoured link writes them there. */
static enum purpose choose_way(struct connection *connection, size_t bytes)
{
    if (!connection->out.mask || (bytes > SEALED_MAX && !connection->is_favoured))
        return PURPOSE_SEND;
    if (frame_units(bytes) <= connection->out.room)
        return bytes <= SEALED_MAX ? PURPOSE_WRITE : PURPOSE_WRITE_IMMEDIATE;
    verbs_of(connection->link.transport)->counters.ring_overflows++;
    return PURPOSE_SEND;
}

static void aim_at_ring(struct ring_out *ring, struct ibv_send_wr *request, enum purpose way,
                        size_t bytes)
{
    const uint32_t offset = ring->position & ring->mask;

    request->opcode = way == PURPOSE_WRITE ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_WRITE_WITH_IMM;
    request->imm_data = htobe32(offset);
    request->wr.rdma.remote_addr = ring->address + offset;
    request->wr.rdma.rkey = ring->key;
    ring->room -= frame_units(bytes);
    ring->position += frame_units(bytes) * RING_UNIT;
}

void packet_commit(struct link *link, unsigned kind, struct header header, size_t bytes)
{
    struct connection *connection = connection_of(link);
    struct lane *lane = &connection->lanes[0];
    struct frame *frame = connection->building;
    struct ibv_send_wr request = {.opcode = IBV_WR_SEND};

    packet_end_run(connection);
    const enum purpose way = choose_way(connection, bytes);
    const uint32_t stamp = take_stamp(connection, kind);

    if (way == PURPOSE_WRITE)
        frame_seal(frame, stamp, header, (const char *)frame->payload, bytes);
    else
        frame_label(frame, stamp, header, bytes);
    if (way != PURPOSE_SEND)
        aim_at_ring(&connection->out, &request, way, bytes);
    post_frame(connection, &request, way, bytes);
    if (way == PURPOSE_WRITE && !is_staged(connection) && !lane->batch_left)
        lane_open_batch(lane);
    if (lane->batch_left && connection->out.mask)
        start_run(connection);
}

static ADV_NOINLINE bool send_singly(struct link *link, unsigned kind, struct header header,
                                     const void *payload, size_t bytes)
{
    char *to = packet_reserve(link, bytes);

    if (!to)
        return false;
    if (bytes)
        memcpy(to, payload, bytes);
    packet_commit(link, kind, header, bytes);
    return true;
}

bool verbs_can_send_short(struct link *link, size_t bytes)
{
    const struct connection *connection = connection_of(link);

    return bytes < connection->run.limit && connection->lanes[0].batch_left > 1;
}

/* One inline, unsignalled write. */
void verbs_send_short(struct link *link, unsigned kind, struct header header, const void *payload,
                      size_t bytes)
{
    struct connection *connection = connection_of(link);
    struct lane *lane = &connection->lanes[0];
    struct run *run = &connection->run;

    lane->batch_left--;
    run->payload_bytes += bytes;
    run->buffer.length = (uint32_t)(sizeof(struct frame) + bytes);
    run->request.wr.rdma.remote_addr += RING_UNIT;
    frame_seal((struct frame *)connection->inline_frame, take_stamp(connection, kind), header,
               payload, bytes);

    const int failure = ibv_post_send(lane->qp, &run->request, &run->refused);
    if (unlikely(failure))
        lane_post_failed(lane, failure);
}

bool verbs_send(struct link *link, unsigned kind, struct header header, const void *payload,
                size_t bytes)
{
    if (unlikely(!verbs_can_send_short(link, bytes)))
        return send_singly(link, kind, header, payload, bytes);
    verbs_send_short(link, kind, header, payload, bytes);
    return true;
}

bool packet_send_control(struct connection *connection, enum control control, struct header header)
{
    struct ibv_send_wr request = {.opcode = IBV_WR_SEND};

    if (!packet_reserve(&connection->link, 0))
        return false;
    frame_label(connection->building, take_stamp(connection, control), header, FRAME_CONTROL);
    post_frame(connection, &request, PURPOSE_CONTROL, 0);
    return true;
}

void packet_arrived(struct connection *connection, const struct ibv_wc *completion)
{
    struct receipt *receipt = (struct receipt *)completion->wr_id;
    char *frame = completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM
                      ? connection->in.memory + be32toh(completion->imm_data)
                      : (char *)receipt->buffer.addr;

    receipt->frame = (struct frame *)frame;
    receipt->next = NULL;
    if (connection->receipts)
        connection->last_receipt->next = receipt;
    else
        connection->receipts = receipt;
    connection->last_receipt = receipt;
    list_join(&verbs_of(connection->link.transport)->listening, &connection->listening_node);
}

ADV_INLINE struct frame *ring_head(const struct ring_in *ring)
{
    return (struct frame *)(ring->memory + (ring->position & ring->mask));
}

/* The sender learns of the room from the next frame that goes its way, whatever that is. */
ADV_INLINE void free_slot(struct connection *connection, struct frame *frame)
{
    const uint32_t units = frame_units(frame->bytes);

    if (likely(units == 1))
        memset(frame, 0, RING_UNIT);
    else
        memset(frame, 0, (size_t)units * RING_UNIT);
    connection->in.position += units * RING_UNIT;
    connection->stamp += units << STAMP_CREDIT_SHIFT;
    if (unlikely(stamp_credit(connection->stamp) >= connection->in.credit_threshold))
        ring_add_chore(connection, CONTROL_CREDIT);
}

static void recycle_receipt(struct connection *connection)
{
    struct receipt *receipt = connection->receipts;

    connection->receipts = receipt->next;
    if (unlikely(inbox_recycle(receipt) != ADV_OK))
        lane_fail(&connection->lanes[0], error_text());
}

ADV_INLINE void pass_frame(struct connection *connection, const struct frame *frame)
{
    connection->due = stamp_next(connection->due);
    connection->out.room += stamp_credit(frame->stamp);
}

/* Control frames take effect in sequence, and are never shown. */
static ADV_NOINLINE struct frame *next_receipt(struct connection *connection)
{
    while (connection->receipts &&
           stamp_is_due(connection->receipts->frame->stamp, connection->due)) {
        struct frame *frame = connection->receipts->frame;
        if (frame->bytes != FRAME_CONTROL)
            return frame;
        const enum control control = frame->stamp & STAMP_KIND_MASK;
        const struct header header = frame->header;

        pass_frame(connection, frame);
        recycle_receipt(connection);
        ring_obey(connection, control, header);
    }
    return NULL;
}

bool verbs_peek(struct link *link, struct packet *packet)
{
    struct connection *connection = connection_of(link);
    struct frame *frame = unlikely(connection->receipts) ? next_receipt(connection) : NULL;

    if (!frame) {
        if (!connection->in.memory)
            return false;
        frame = ring_head(&connection->in);
        if (!frame_is_whole(frame) || !stamp_is_due(frame->stamp, connection->due))
            return false;
    }
    connection->shown = frame;
    *packet = (struct packet){
        .link = link,
        .kind = frame->stamp & STAMP_KIND_MASK,
        .header = frame->header,
        .payload = (const char *)frame->payload,
        .bytes = frame->bytes,
    };
    return true;
}

bool verbs_await(struct link *link, struct packet *packet, unsigned looks)
{
    enum { LOOKS_PER_REAP = 64 };
    struct connection *connection = connection_of(link);

    if (connection->in.memory && !connection->receipts) {
        const volatile struct frame *head = ring_head(&connection->in);

        for (unsigned i = 0; i < looks && !head->check_high; i++)
            if (i % LOOKS_PER_REAP == 0 && rail_reap(connection->lanes[0].rail))
                break;
    }
    return verbs_peek(link, packet);
}

static ADV_NOINLINE void release_receipt(struct connection *connection)
{
    const bool is_in_ring = (uintptr_t)connection->shown != connection->receipts->buffer.addr;

    recycle_receipt(connection);
    if (is_in_ring)
        free_slot(connection, connection->shown);
    else if (!connection->in.memory && ++connection->ringless_packets % BUSY_PACKETS == 0)
        ring_consider(connection);
}

void verbs_release(struct link *link)
{
    struct connection *connection = connection_of(link);
    struct frame *frame = connection->shown;

    pass_frame(connection, frame);
    if (unlikely(connection->receipts && connection->receipts->frame == frame))
        release_receipt(connection);
    else
        free_slot(connection, frame);
}
