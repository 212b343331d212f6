/* Opening and closing the transport, and its table of operations. */
#include "clock.h"
#include "dial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A peer that has left the job looks like a dead link to a probe. And if a rank has died, the
 * launcher or the service tree has more to say. Either comes out within this time. */
#define FAILURE_GRACE_NS (2 * NS_PER_S)

/* Registrations that the transport needs for itself, rings aside. */
enum { OWN_REGIONS = 8 };

static const struct verbs *const_verbs_of(const struct transport *transport)
{
    return (const struct verbs *)transport;
}

static void end_job(struct loop_timer *timer)
{
    const struct verbs *verbs = container_of(timer, struct verbs, failure_timer);

    job_fail(verbs->directory, "%s", verbs->failure);
}

void verbs_fail(struct verbs *verbs, const char *format, ...)
{
    va_list arguments;

    loop_lock(verbs->loop);
    if (!verbs->failure[0]) {
        va_start(arguments, format);
        vsnprintf(verbs->failure, sizeof verbs->failure, format, arguments);
        va_end(arguments);
        verbs->failure_timer.fire = end_job;
        loop_timer_start(verbs->loop, &verbs->failure_timer, FAILURE_GRACE_NS);
    }
    loop_unlock(verbs->loop);
}

static bool pin(struct transport *transport, void *memory, size_t bytes, enum pin_access access,
                struct pin *made)
{
    return registry_pin(&verbs_of(transport)->registry, memory, bytes, access, made);
}

static void unpin(struct transport *transport, const struct pin *made)
{
    registry_unpin(&verbs_of(transport)->registry, made);
}

adv_result verbs_register(struct transport *transport, void *memory, size_t bytes)
{
    return registry_keep(&verbs_of(transport)->registry, memory, bytes);
}

void verbs_deregister(struct transport *transport, void *memory)
{
    registry_release(&verbs_of(transport)->registry, memory);
}

int verbs_thread_count(const struct transport *transport)
{
    return const_verbs_of(transport)->registry.monitor != NULL;
}

bool verbs_has_atomics(const struct transport *transport)
{
    return const_verbs_of(transport)->card.has_atomics;
}

static void count_requests(const struct verbs *verbs, struct counter_list *list)
{
    static const char *const purposes[PURPOSES] = {"send",   "write",   "write_imm", "read",
                                                   "atomic", "control", "flush",     "probe"};
    uint64_t run_frames = 0;
    uint64_t run_bytes = 0;
    uint64_t rail_bytes[RAILS_MAX];

    memcpy(rail_bytes, verbs->counters.rail_bytes, sizeof rail_bytes);
    list_for_each (node, &verbs->adopted) {
        const struct connection *connection = container_of(node, struct connection, adopted_node);
        const uint64_t frames = connection->run_frames + run_length(&connection->run);
        const uint64_t bytes = connection->run.payload_bytes + frames * sizeof(struct frame);

        run_frames += frames;
        run_bytes += bytes;
        rail_bytes[connection->lanes[0].rail->index] += bytes;
    }
    for (unsigned i = 0; i < PURPOSES; i++) {
        const bool is_write = i == PURPOSE_WRITE;
        counter_add(list, verbs->counters.requests[i] + (is_write ? run_frames : 0), "verbs.wr.%s",
                    purposes[i]);
        if (i <= PURPOSE_READ)
            counter_add(list, verbs->counters.bytes[i] + (is_write ? run_bytes : 0),
                        "verbs.wr.%s.bytes", purposes[i]);
    }
    counter_add(list, verbs->counters.unsignalled + run_frames, "verbs.wr.unsignalled");
    for (unsigned i = 0; i < verbs->card.rail_count; i++)
        counter_add(list, rail_bytes[i], "verbs.rail%u.bytes", i);
}

static void count(const struct transport *transport, struct counter_list *list)
{
    static const char *const causes[RETRY_CAUSES] = {"connecting", "send_queue", "completion_queue",
                                                     "staging"};
    const struct verbs *verbs = const_verbs_of(transport);

    count_requests(verbs, list);
    for (unsigned i = 0; i < RETRY_CAUSES; i++)
        counter_add(list, verbs->counters.retries[i], "verbs.retry.%s", causes[i]);
    counter_add(list, verbs->counters.rings_offered, "verbs.rings.offered");
    counter_add(list, verbs->counters.rings_revoked, "verbs.rings.revoked");
    counter_add(list, verbs->counters.ring_overflows, "verbs.rings.overflows");
    counter_add(list, verbs->lanes_by_cm, "verbs.connections.cm");
    counter_add(list, verbs->lanes_by_greeting, "verbs.connections.direct");
    counter_add(list, verbs->redials, "verbs.connections.waits");
    counter_add(list, verbs->strangers, "verbs.connections.refused");
    registry_count(&verbs->registry, list);
}

static void close_transport(struct transport *transport)
{
    struct verbs *verbs = verbs_of(transport);

    loop_lock(verbs->loop);
    loop_timer_stop(verbs->loop, &verbs->probe_timer);
    loop_timer_stop(verbs->loop, &verbs->failure_timer);
    dial_stop_all(verbs);
    cm_close(verbs);
    for (unsigned i = 0; i < verbs->card.rail_count; i++) {
        greeter_close(&verbs->rails[i]);
        rail_stop(&verbs->rails[i]);
    }
    loop_unlock(verbs->loop);

    dial_close_all(verbs);
    registry_destroy(&verbs->registry);
    for (unsigned i = 0; i < verbs->card.rail_count; i++)
        rail_close(&verbs->rails[i]);
    pool_destroy(&verbs->works);
    free(verbs);
}

static const struct transport_ops operations = {
    .connect = dial_connect,
    .reserve = packet_reserve,
    .commit = packet_commit,
    .favour = ring_favour,
    .poll = progress_poll,
    .pin = pin,
    .unpin = unpin,
    .transfer = transfer_start,
    .arm = progress_arm,
    .is_idle = progress_is_idle,
    .count = count,
    .close = close_transport,
};

static struct verbs *create(struct directory *directory, struct loop *loop,
                            const struct settings *settings)
{
    struct verbs *verbs = must_calloc(1, sizeof *verbs);

    verbs->transport =
        (struct transport){.ops = &operations, .kind = TRANSPORT_VERBS, .name = "verbs"};
    verbs->directory = directory;
    verbs->loop = loop;
    verbs->settings = settings;
    list_init(&verbs->adopted);
    list_init(&verbs->listening);
    list_init(&verbs->stalled);
    list_init(&verbs->batches);
    list_init(&verbs->finished);
    list_init(&verbs->news);
    pool_init(&verbs->works, sizeof(struct work));
    registry_init(&verbs->registry, loop);
    return verbs;
}

/* Atomics through one adapter are not atomic against another's, and peers differ in which rail
 * they come by. So several rails need adapters that are atomic against the whole system. */
static bool has_atomics(const struct survey *survey)
{
    for (unsigned i = 0; i < survey->chosen; i++) {
        const enum ibv_atomic_cap cap = survey->ports[i].limits.atomic_cap;
        if (cap != IBV_ATOMIC_GLOB && (cap == IBV_ATOMIC_NONE || survey->chosen > 1))
            return false;
    }
    return true;
}

static adv_result plan(struct verbs *verbs, const struct survey *survey)
{
    struct demand demand = {.limit = memlock_raise(),
                            .ranks = (size_t)verbs->directory->size,
                            .rails = survey->chosen,
                            .shares_receives = true};
    size_t regions = SIZE_MAX;

    for (unsigned i = 0; i < survey->chosen; i++) {
        demand.shares_receives &= survey->ports[i].limits.max_srq > 0;
        regions = min_size(regions, (size_t)survey->ports[i].limits.max_mr);
    }
    const adv_result result = budget_plan(&demand, &verbs->budget);
    const size_t own =
        OWN_REGIONS + verbs->budget.pools.rings + (demand.shares_receives ? 0 : demand.ranks);

    verbs->card.packet_max = verbs->budget.pools.packet_max;
    verbs->card.has_atomics = has_atomics(survey);
    verbs->registry.limits.bytes = verbs->budget.pin_bytes;
    verbs->registry.limits.count = regions - min_size(own, regions / 2);
    verbs->registry.remote_access = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
                                    (verbs->card.has_atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0);
    return result;
}

static adv_result add_rail(struct verbs *verbs, struct port *port)
{
    const unsigned index = verbs->card.rail_count++;
    struct rail *rail = &verbs->rails[index];
    const uint64_t connect = verbs->settings->connect;
    adv_result result = rail_open(rail, verbs, index, port);

    if (result == ADV_OK)
        result = greeter_open(rail);
    if (result != ADV_OK)
        return error_set(result, "%s: %s", port->report.name, error_text());
    if (connect != CONNECT_DIRECT && cm_listen(rail) != ADV_OK && connect == CONNECT_CM)
        return error_set(ADV_ERR_SETTING, "ADVERB_CONNECT is cm, but %s cannot use rdma_cm: %s",
                         port->report.name, error_text());
    verbs->card.rails[index] = rail->port.address;
    verbs->registry.domains[verbs->registry.rail_count++] = rail->domain;
    return ADV_OK;
}

static adv_result open_rails(struct verbs *verbs, struct survey *survey)
{
    adv_result result = plan(verbs, survey);

    for (unsigned i = 0; i < survey->chosen && result == ADV_OK; i++)
        result = add_rail(verbs, &survey->ports[i]);
    if (result == ADV_OK)
        return verbs->directory->ops->publish(verbs->directory, CARD_VERBS, &verbs->card,
                                              rail_card_bytes(&verbs->card));
    /* Too little locked memory makes the adapter unusable, which a job on one host can
     * live with. */
    return result == ADV_ERR_MEMORY ? ADV_ERR_DEVICE : result;
}

adv_result verbs_open(struct directory *directory, struct loop *loop,
                      const struct settings *settings, struct transport **transport)
{
    struct survey survey;
    adv_result result = survey_open(&survey, settings->device);

    if (result == ADV_OK) {
        struct verbs *verbs = create(directory, loop, settings);

        result = open_rails(verbs, &survey);
        if (result == ADV_OK)
            *transport = &verbs->transport;
        else
            close_transport(&verbs->transport);
    }
    survey_close(&survey);
    return result;
}

adv_result verbs_start(struct transport *transport, struct bell *bell)
{
    struct verbs *verbs = verbs_of(transport);
    adv_result result = ADV_OK;

    loop_lock(verbs->loop);
    verbs->bell = bell;
    for (unsigned i = 0; i < verbs->card.rail_count && result == ADV_OK; i++)
        result = rail_start(&verbs->rails[i]);
    if (result == ADV_OK)
        result = rail_equip(&verbs->rails[0]);
    for (unsigned i = 0; i < verbs->card.rail_count && result == ADV_OK; i++)
        result = greeter_start(&verbs->rails[i]);
    if (result == ADV_OK)
        result = cm_start(verbs);
    progress_start_probes(verbs);
    loop_unlock(verbs->loop);
    return result;
}
