/*
 * Who gets a ring. A rank has only a few, which bounds both its memory and the cost of a poll. It
 * offers one to a peer that is busy or asks, and when none is left it revokes one that lies idle.
 */
#include "clock.h"
#include "connection.h"

#define RING_IDLE_NS (50 * NS_PER_MS)

_Static_assert(RING_BYTES_MAX / RING_UNIT <= STAMP_CREDIT_MAX, "a stamp can return a whole ring");

static struct header offer_of(const struct ring_in *ring)
{
    return (struct header){.scope = (uintptr_t)ring->memory,
                           .label = (uint64_t)ring->mask << 32 | ring->block.region->rkey};
}

static struct ring_out ring_offered(struct header offer)
{
    const uint32_t mask = (uint32_t)(offer.label >> 32);

    return (struct ring_out){.address = offer.scope,
                             .key = (uint32_t)offer.label,
                             .mask = mask,
                             .room = (mask + 1) / RING_UNIT};
}

/* Is a chore still worth a frame? Any frame since may have carried the credit. */
static bool is_needed(const struct connection *connection, enum control control)
{
    if (control == CONTROL_CREDIT)
        return stamp_credit(connection->stamp) != 0;
    return control != CONTROL_ASK || !connection->out.mask;
}

void ring_do_chores(struct connection *connection)
{
    while (connection->chores) {
        const enum control control = (enum control)__builtin_ctz(connection->chores);
        const struct header header =
            control == CONTROL_OFFER ? offer_of(&connection->in) : (struct header){0};

        if (is_needed(connection, control) && !packet_send_control(connection, control, header))
            return;
        connection->chores &= connection->chores - 1;
    }
}

void ring_add_chore(struct connection *connection, enum control control)
{
    connection->chores |= 1U << control;
    ring_do_chores(connection);
    if (connection->chores)
        list_join(&verbs_of(connection->link.transport)->stalled, &connection->stalled_node);
}

static void revoke_idle_ring(struct verbs *verbs)
{
    const uint64_t now = clock_ns();

    list_for_each (node, &verbs->listening) {
        struct connection *holder = container_of(node, struct connection, listening_node);
        struct ring_in *ring = &holder->in;

        if (!ring->memory || ring->is_revoked)
            continue;
        if (ring->position != ring->seen_position) {
            ring->seen_position = ring->position;
            ring->seen_ns = now;
        } else if (now - ring->seen_ns > RING_IDLE_NS) {
            ring->is_revoked = true;
            verbs->counters.rings_revoked++;
            ring_add_chore(holder, CONTROL_REVOKE);
            return;
        }
    }
}

/* A peer that gets no ring now comes up again if it stays busy. */
void ring_consider(struct connection *connection)
{
    struct verbs *verbs = verbs_of(connection->link.transport);
    const struct pool_sizes *pools = &verbs->budget.pools;
    struct locked_block block;

    if (connection->in.memory)
        return;
    if (verbs->ring_count == pools->rings) {
        revoke_idle_ring(verbs);
        return;
    }
    if (locked_block_open(&block, connection->lanes[0].rail->domain, budget_ring_bytes(pools),
                          IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE) != ADV_OK)
        return;
    connection->in = (struct ring_in){
        .memory = block.memory,
        .mask = pools->ring_bytes - 1,
        .credit_threshold = pools->ring_bytes / RING_UNIT / 4,
        .seen_ns = clock_ns(),
        .block = block,
    };
    verbs->ring_count++;
    verbs->counters.rings_offered++;
    list_join(&verbs->listening, &connection->listening_node);
    ring_add_chore(connection, CONTROL_OFFER);
}

/* Everything that the peer wrote came before its answer in sequence, and has been consumed. */
static void take_ring_back(struct connection *connection)
{
    locked_block_close(&connection->in.block);
    connection->in = (struct ring_in){0};
    connection->stamp &= ~(uint32_t)STAMP_REST_MASK;
    verbs_of(connection->link.transport)->ring_count--;
}

void ring_obey(struct connection *connection, enum control control, struct header header)
{
    connection->link.transport->events++;
    switch (control) {
    case CONTROL_OFFER:
        connection->out = ring_offered(header);
        break;
    case CONTROL_REVOKE:
        packet_end_run(connection);
        connection->out = (struct ring_out){0};
        ring_add_chore(connection, CONTROL_RETURN);
        break;
    case CONTROL_RETURN:
        take_ring_back(connection);
        break;
    case CONTROL_ASK:
        ring_consider(connection);
        break;
    case CONTROL_CREDIT:
        break;
    }
}

void ring_favour(struct link *link)
{
    struct connection *connection = connection_of(link);

    if (connection->is_favoured)
        return;
    connection->is_favoured = true;
    ring_add_chore(connection, CONTROL_ASK);
}
