/* The figures behind adv_counters() and ADVERB_STATS. A message is counted by the rank that moves
 * it: the receiver if it reads, and otherwise the sender. */
#include "clock.h"
#include "lifetime.h"
#include "protocol.h"

static struct tally eager_tally(const struct engine *engine, enum transport_kind route)
{
    struct tally tally = {0};

    list_for_each (node, &engine->contacted) {
        const struct peer *peer = container_of(node, struct peer, node);
        if (peer->route != route)
            continue;
        tally.messages += peer->eager_sent;
        tally.bytes +=
            (uint64_t)(peer->credited - peer->credit) - peer->eager_sent * CREDIT_PER_MESSAGE;
    }
    return tally;
}

static void add_tally(struct counter_list *list, const char *transport, const char *protocol,
                      struct tally tally)
{
    counter_add(list, tally.messages, "%s.%s.messages", transport, protocol);
    counter_add(list, tally.bytes, "%s.%s.bytes", transport, protocol);
}

void engine_count(struct engine *engine, struct counter_list *list)
{
    static const char *const protocols[PROTOCOLS] = {"read", "write", "stream"};
    uint64_t contacted = 0;

    for (unsigned kind = 0; kind < TRANSPORT_KINDS; kind++) {
        const struct transport *transport = engine->transports[kind];
        if (!transport)
            continue;
        const struct tally eager = eager_tally(engine, kind);
        add_tally(list, transport->name, "eager", eager);
        for (unsigned protocol = 0; protocol < PROTOCOLS; protocol++)
            add_tally(list, transport->name, protocols[protocol], engine->tallies[kind][protocol]);
        counter_add(list, eager.bytes + engine->tallies[kind][PROTOCOL_STREAM].bytes,
                    "%s.copied.bytes", transport->name);
        transport->ops->count(transport, list);
    }
    list_for_each (node, &engine->contacted)
        contacted++;
    counter_add(list, contacted, "peers.contacted");
    counter_add(list, engine->early_bytes_peak, "unexpected.peak_bytes");
    counter_add(list, engine->sleeps, "wait.sleeps");
    counter_add(list, engine->waiting_ns, "time.waiting_ns");
    counter_add(list, clock_ns() - engine->started_ns, "time.total_ns");
}
