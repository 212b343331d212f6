/* Polling, sleeping, and finding out whether all is quiet and the peers are still there. */
#include "clock.h"
#include "connection.h"

#include <stdio.h>

enum { REAP_BATCH = 16, PROBES_PER_ROUND = 8 };

#define PROBE_PERIOD_NS NS_PER_S

/* As long as a request is retried: a port that comes back by then has done no harm. */
#define OUTAGE_MAX_NS (7 * NS_PER_S)

static struct map_key key_of(uint32_t qp_number)
{
    return (struct map_key){.low = qp_number};
}

static void adopt_lane(struct lane *lane)
{
    if (lane->dial.state != DIAL_NOT_YET && !lane->is_adopted) {
        lane->is_wanted = lane->is_adopted = true;
        lane->node.key = key_of(lane->qp->qp_num);
        map_insert(&lane->rail->lanes, &lane->node);
        lane->rail->carries_packets |= lane->index == 0;
    }
    if (lane->dial.state == DIAL_DONE && !lane->is_usable) {
        lane->is_usable = true;
        lane->room = lane->rail->queue_depth;
    }
}

/* With the loop's lock held. */
static void adopt_news(struct verbs *verbs)
{
    list_for_each (node, &verbs->news) {
        struct connection *connection = container_of(node, struct connection, news_node);

        list_leave(node);
        list_join(&verbs->adopted, &connection->adopted_node);
        for (unsigned i = 0; i < connection->lane_count; i++)
            adopt_lane(&connection->lanes[i]);
        verbs->transport.events++;
    }
}

/* A lane is in the news before it can receive, but the engine may not have looked yet. */
static struct lane *find_lane(struct rail *rail, uint32_t qp_number)
{
    struct map_node *node = map_find(&rail->lanes, key_of(qp_number));

    if (unlikely(!node)) {
        loop_lock(rail->verbs->loop);
        adopt_news(rail->verbs);
        loop_unlock(rail->verbs->loop);
        node = map_find(&rail->lanes, key_of(qp_number));
    }
    return container_of(node, struct lane, node);
}

static ADV_COLD void report_failure(struct rail *rail, const struct ibv_wc *completion)
{
    char vendor[32] = "";
    char cause[256];

    if (completion->vendor_err)
        snprintf(vendor, sizeof vendor, " (vendor code %#x)", completion->vendor_err);
    snprintf(cause, sizeof cause, "%s%s%s", ibv_wc_status_str(completion->status), vendor,
             completion->status == IBV_WC_RETRY_EXC_ERR
                 ? "; that rank, its host or the link between the two is down"
                 : "");
    lane_fail(find_lane(rail, completion->qp_num), cause);
}

static void complete(struct rail *rail, const struct ibv_wc *completion)
{
    if (unlikely(completion->status != IBV_WC_SUCCESS)) {
        report_failure(rail, completion);
    } else if (completion->opcode & IBV_WC_RECV) {
        packet_arrived(find_lane(rail, completion->qp_num)->connection, completion);
    } else {
        struct work *work = (struct work *)completion->wr_id;

        rail->verbs->transport.events += work->purpose != PURPOSE_PROBE;
        if (work->transfer)
            transfer_advance(work);
        lane_retire(work);
    }
}

bool rail_reap(struct rail *rail)
{
    struct ibv_wc completions[REAP_BATCH];
    bool any = false;
    int count;

    do {
        count = ibv_poll_cq(rail->completions, REAP_BATCH, completions);
        for (int i = 0; i < count; i++)
            complete(rail, &completions[i]);
        any |= count != 0;
    } while (count == REAP_BATCH);
    if (unlikely(count < 0))
        verbs_fail(rail->verbs, "cannot poll the completion queue of %s", rail->port.report.name);
    return any;
}

static void ask_for_probes(struct loop_timer *timer)
{
    struct verbs *verbs = container_of(timer, struct verbs, probe_timer);

    verbs->probe_is_due = true;
    atomic_store_explicit(&verbs->has_news, true, memory_order_relaxed);
}

void progress_start_probes(struct verbs *verbs)
{
    verbs->probe_timer.fire = ask_for_probes;
    loop_timer_start(verbs->loop, &verbs->probe_timer, PROBE_PERIOD_NS);
}

static bool is_in_short_outage(const struct rail *rail)
{
    const uint64_t since_ns = atomic_load_explicit(&rail->down_since_ns, memory_order_relaxed);

    return since_ns && clock_ns() - since_ns < OUTAGE_MAX_NS;
}

/* Only a sender finds out that a link is dead, so a rank writes nothing to silent peers in turn. */
static void probe_silent_peers(struct verbs *verbs)
{
    const struct list *last = verbs->adopted.prev;

    for (unsigned i = 0; i < PROBES_PER_ROUND && last != &verbs->adopted; i++) {
        struct list *node = verbs->adopted.next;
        struct connection *connection = container_of(node, struct connection, adopted_node);
        struct lane *lane = &connection->lanes[0];
        const uint32_t held = lane->batch_left ? lane->rail->batch : 0;

        if (connection->due == connection->probed_due &&
            lane->room + held == lane->rail->queue_depth && !is_in_short_outage(lane->rail) &&
            lane_has_room(lane, 1))
            lane_flush(lane, lane->batch_left < held ? PURPOSE_FLUSH : PURPOSE_PROBE);
        connection->probed_due = connection->due;
        list_remove(node);
        list_append(&verbs->adopted, node);
        if (node == last)
            break;
    }
}

static ADV_COLD void take_news(struct verbs *verbs)
{
    loop_lock(verbs->loop);
    const bool probes = verbs->probe_is_due;
    verbs->probe_is_due = false;
    atomic_store_explicit(&verbs->has_news, false, memory_order_relaxed);
    adopt_news(verbs);
    loop_unlock(verbs->loop);
    if (probes) {
        probe_silent_peers(verbs);
        progress_start_probes(verbs);
    }
}

static ADV_NOINLINE void resume_stalled(struct verbs *verbs)
{
    list_for_each (node, &verbs->stalled) {
        struct connection *connection = container_of(node, struct connection, stalled_node);

        ring_do_chores(connection);
        transfer_resume(connection);
        if (!connection->chores && list_is_empty(&connection->transfers))
            list_leave(node);
    }
}

static ADV_NOINLINE void finish_transfers(struct verbs *verbs)
{
    while (!list_is_empty(&verbs->finished)) {
        struct transfer *transfer = container_of(verbs->finished.next, struct transfer, node);

        list_remove(&transfer->node);
        verbs->transport.events++;
        transfer->done(transfer);
    }
}

/* Whoever has a packet goes to the back, so that all take turns. */
static bool show_packet(struct verbs *verbs, struct packet *packet)
{
    for (struct list *node = verbs->listening.next; node != &verbs->listening;) {
        struct connection *connection = container_of(node, struct connection, listening_node);

        if (verbs_peek(&connection->link, packet)) {
            list_remove(node);
            list_append(&verbs->listening, node);
            return true;
        }
        node = node->next;
        if (!connection->in.memory && !connection->receipts)
            list_leave(&connection->listening_node);
    }
    return false;
}

bool progress_poll(struct transport *transport, struct packet *packet)
{
    struct verbs *verbs = verbs_of(transport);

    /* The loop's lock, not this flag, orders the news itself. */
    if (unlikely(atomic_load_explicit(&verbs->has_news, memory_order_relaxed)))
        take_news(verbs);
    for (unsigned i = 0; i < verbs->card.rail_count; i++)
        if (verbs->rails[i].carries_packets || verbs->rails[i].working)
            rail_reap(&verbs->rails[i]);
    if (unlikely(!list_is_empty(&verbs->stalled)))
        resume_stalled(verbs);
    if (!list_is_empty(&verbs->finished))
        finish_transfers(verbs);
    return show_packet(verbs, packet);
}

uint64_t progress_arm(struct transport *transport)
{
    struct verbs *verbs = verbs_of(transport);

    for (unsigned i = 0; i < verbs->card.rail_count; i++)
        if (ibv_req_notify_cq(verbs->rails[i].completions, 0) != 0)
            return NS_PER_MS;
    /* A plain write, to a ring or to pinned memory, wakes nobody. */
    return verbs->ring_count || verbs->registry.pins ? NS_PER_MS : PROBE_PERIOD_NS;
}

bool progress_is_idle(struct transport *transport)
{
    struct verbs *verbs = verbs_of(transport);

    list_for_each (node, &verbs->batches) {
        struct lane *lane = container_of(node, struct lane, batch_node);
        if (lane->batch_left < lane->rail->batch)
            lane_flush(lane, PURPOSE_FLUSH);
    }
    return !verbs->working && list_is_empty(&verbs->stalled) && list_is_empty(&verbs->finished) &&
           atomic_load_explicit(&verbs->dials, memory_order_acquire) == 0;
}
