#include "dial.h"
#include "clock.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_DELAY_NS (20 * NS_PER_MS)
#define DELAY_DOUBLINGS 5U

/* A known obstacle, such as no route, may be a short outage. Silence may be a stopped process. */
#define OBSTRUCTED_MAX_NS (8 * NS_PER_S)
#define SILENCE_NOTICE_NS (20 * NS_PER_S)
#define SILENCE_MAX_NS (600 * NS_PER_S)

static void count(_Atomic uint64_t *counter)
{
    atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

static struct connection *connection_at(struct map_node *node)
{
    return node ? container_of(node, struct connection, node) : NULL;
}

static struct connection *find_connection(const struct verbs *verbs, int rank)
{
    return connection_at(map_find(&verbs->connections, (struct map_key){.low = (uint64_t)rank}));
}

static adv_result make_connection(struct verbs *verbs, int rank, const struct rail_card *card,
                                  struct connection **made)
{
    struct rail_pair pairs[RAILS_MAX];
    const unsigned lanes =
        rail_card_pair(&verbs->card, card, verbs->directory->rank <= rank, pairs);

    if (lanes == 0)
        return error_set(ADV_ERR_DEVICE,
                         "one of this rank and rank %d uses InfiniBand and the other RoCE; set "
                         "ADVERB_DEVICE to ports of one fabric",
                         rank);
    struct connection *connection =
        must_calloc(1, sizeof *connection + lanes * sizeof connection->lanes[0]);
    connection->link = (struct link){
        .transport = &verbs->transport,
        .rank = rank,
        .packet_max = (uint32_t)min_size(verbs->card.packet_max, card->packet_max),
    };
    connection->has_atomics = verbs->card.has_atomics && card->has_atomics;
    connection->lane_count = (uint8_t)lanes;
    connection->node.key.low = (uint64_t)rank;
    list_init(&connection->transfers);
    for (uint8_t i = 0; i < lanes; i++)
        connection->lanes[i] = (struct lane){
            .connection = connection,
            .rail = &verbs->rails[pairs[i].mine],
            .index = i,
            .their_rail = pairs[i].theirs,
            .address = card->rails[pairs[i].theirs],
        };
    map_insert(&verbs->connections, &connection->node);
    *made = connection;
    return ADV_OK;
}

static void post_news(struct lane *lane)
{
    struct verbs *verbs = lane->rail->verbs;

    list_join(&verbs->news, &lane->connection->news_node);
    atomic_store_explicit(&verbs->has_news, true, memory_order_relaxed);
    bell_wake(verbs->bell);
}

static bool is_loopback(const struct lane *lane)
{
    return lane->connection->link.rank == lane->rail->verbs->directory->rank;
}

static bool uses_cm(const struct lane *lane)
{
    return lane->rail->port.address.cm_port && lane->address.cm_port && !is_loopback(lane) &&
           IN6_IS_ADDR_V4MAPPED(&lane->rail->port.address.ip) ==
               IN6_IS_ADDR_V4MAPPED(&lane->address.ip);
}

static void end_dial(struct lane *lane, enum dial_state state)
{
    struct verbs *verbs = lane->rail->verbs;

    loop_timer_stop(verbs->loop, &lane->dial.timer);
    lane->dial.state = state;
    if (lane->index == 0)
        atomic_fetch_sub_explicit(&verbs->dials, 1, memory_order_release);
    post_news(lane);
}

void dial_finish(struct lane *lane)
{
    struct verbs *verbs = lane->rail->verbs;

    if (lane->dial.state != DIAL_UNDER_WAY)
        return;
    count(uses_cm(lane) ? &verbs->lanes_by_cm : &verbs->lanes_by_greeting);
    end_dial(lane, DIAL_DONE);
}

bool dial_join(struct lane *lane, const struct hello *theirs, struct ibv_ah_attr path,
               uint16_t pkey_index, enum ibv_mtu path_mtu)
{
    if (!lane->dial.is_joined)
        lane->dial.is_joined = lane_join(lane, theirs, path, pkey_index, path_mtu) == ADV_OK;
    if (!lane->dial.is_joined)
        lane->dial.obstacle = "the adapter finds no path there";
    return lane->dial.is_joined;
}

static void attempt(struct lane *lane)
{
    const struct port *port = &lane->rail->port;

    if (is_loopback(lane)) {
        const struct hello own = lane_hello(lane);
        if (dial_join(lane, &own, rail_path(lane->rail, &lane->address), port->pkey_index,
                      IBV_MTU_4096))
            dial_finish(lane);
    } else if (uses_cm(lane)) {
        cm_dial(lane);
    } else {
        greeter_dial(lane);
    }
}

/* Varies from rank to rank, so that a crowd that dialled one rank does not come back all
 * at once. */
static uint64_t delay_of(const struct lane *lane)
{
    const int rank = lane->rail->verbs->directory->rank;
    const uint64_t base = FIRST_DELAY_NS << min_size(lane->dial.attempts, DELAY_DOUBLINGS);

    return base + hash_bytes(lane->dial.attempts, &rank, sizeof rank) % base;
}

static const char *obstacle_of(const struct lane *lane)
{
    return atomic_load_explicit(&lane->rail->down_since_ns, memory_order_relaxed)
               ? "that port is down"
               : lane->dial.obstacle;
}

/* A further lane is not needed, so it is dropped without a word. */
static void give_up(struct lane *lane)
{
    if (lane->index > 0) {
        cm_hang_up(lane);
        end_dial(lane, DIAL_GIVEN_UP);
        return;
    }
    verbs_fail(lane->rail->verbs,
               "cannot connect to rank %d (%s) through %s: %s; check the link, and that "
               "ADVERB_DEVICE or the default picks ports of one fabric ('adverb-info')",
               lane->connection->link.rank, rail_address_text(&lane->address).text,
               lane->rail->port.report.name,
               obstacle_of(lane) ? obstacle_of(lane) : "no answer for ten minutes");
}

static void give_notice(const struct lane *lane)
{
    const struct directory *directory = lane->rail->verbs->directory;

    fprintf(stderr,
            "adverb: rank %d on %s: rank %d (%s) does not answer through %s; unless it is stopped, "
            "the fabric does not connect the two. Still trying.\n",
            directory->rank, directory->host_name, lane->connection->link.rank,
            rail_address_text(&lane->address).text, lane->rail->port.report.name);
}

/* Adds up delays rather than reading the clock, which also runs while this rank is stopped. */
static void redial(struct loop_timer *timer)
{
    struct lane *lane = container_of(timer, struct lane, dial.timer);
    struct dial *dial = &lane->dial;
    struct verbs *verbs = lane->rail->verbs;
    const uint64_t delay_ns = delay_of(lane);

    dial->waited_ns += delay_ns;
    dial->obstructed_ns = obstacle_of(lane) ? dial->obstructed_ns + delay_ns : 0;
    if (dial->obstructed_ns > OBSTRUCTED_MAX_NS || dial->waited_ns > SILENCE_MAX_NS) {
        give_up(lane);
        return;
    }
    if (lane->index == 0 && dial->waited_ns >= SILENCE_NOTICE_NS &&
        dial->waited_ns - delay_ns < SILENCE_NOTICE_NS)
        give_notice(lane);
    dial->attempts++;
    count(&verbs->redials);
    loop_timer_start(verbs->loop, timer, delay_of(lane));
    attempt(lane);
}

static adv_result begin_dial(struct lane *lane)
{
    struct verbs *verbs = lane->rail->verbs;
    const adv_result result = lane_open(lane);

    if (result != ADV_OK) {
        lane_close(lane);
        return result;
    }
    lane->dial = (struct dial){.state = DIAL_UNDER_WAY, .timer.fire = redial};
    if (lane->index == 0)
        atomic_fetch_add_explicit(&verbs->dials, 1, memory_order_relaxed);
    loop_timer_start(verbs->loop, &lane->dial.timer, delay_of(lane));
    post_news(lane);
    return ADV_OK;
}

static adv_result call(struct lane *lane)
{
    if (lane->dial.state != DIAL_NOT_YET)
        return ADV_OK;
    const adv_result result = begin_dial(lane);
    if (result == ADV_OK)
        attempt(lane);
    return result;
}

adv_result dial_connect(struct transport *transport, int rank, struct link **link)
{
    struct verbs *verbs = verbs_of(transport);
    struct rail_card card;

    loop_lock(verbs->loop);
    struct connection *connection = find_connection(verbs, rank);
    loop_unlock(verbs->loop);

    /* The launcher may take a while, so the lock is free meanwhile. */
    adv_result result = connection ? ADV_OK : rail_card_fetch(verbs->directory, rank, &card);
    if (result != ADV_OK)
        return result;
    loop_lock(verbs->loop);
    if (!connection && !(connection = find_connection(verbs, rank)))
        result = make_connection(verbs, rank, &card, &connection);
    if (result == ADV_OK) {
        *link = &connection->link;
        result = call(&connection->lanes[0]);
    }
    loop_unlock(verbs->loop);
    return result;
}

void dial_from_engine(struct lane *lane)
{
    lane->is_wanted = true;
    loop_lock(lane->rail->verbs->loop);
    call(lane);
    loop_unlock(lane->rail->verbs->loop);
}

/* Takes the same time wherever the token differs. */
static bool is_of_this_job(const struct directory *directory, const struct hello *hello)
{
    unsigned difference = 0;

    for (size_t i = 0; i < sizeof hello->token; i++)
        difference |= hello->token[i] ^ directory->secret[i];
    return !difference && hello->rank >= 0 && hello->rank < directory->size &&
           hello->rank != directory->rank;
}

/* A first call costs the service thread one look-up: a hello has no room for a card. */
static adv_result admit(struct verbs *verbs, const struct hello *hello, struct lane **lane)
{
    struct connection *connection = find_connection(verbs, hello->rank);
    struct rail_card card;

    if (!connection) {
        adv_result result = rail_card_fetch(verbs->directory, hello->rank, &card);
        if (result == ADV_OK)
            result = make_connection(verbs, hello->rank, &card, &connection);
        if (result != ADV_OK)
            return result;
    }
    if (hello->lane >= connection->lane_count)
        return error_set(ADV_ERR_DEVICE, "it pairs the adapters differently");
    memcpy(connection->host_name, hello->host_name, sizeof hello->host_name);
    *lane = &connection->lanes[hello->lane];
    return (*lane)->dial.state == DIAL_NOT_YET ? begin_dial(*lane) : ADV_OK;
}

struct lane *dial_answer(struct verbs *verbs, const struct hello *hello)
{
    struct lane *lane;

    if (!is_of_this_job(verbs->directory, hello)) {
        count(&verbs->strangers);
        return NULL;
    }
    if (admit(verbs, hello, &lane) == ADV_OK)
        return lane->dial.state == DIAL_GIVEN_UP ? NULL : lane;
    if (hello->lane == 0)
        verbs_fail(verbs, "cannot accept a connection from rank %d: %s", hello->rank, error_text());
    return NULL;
}

void dial_stop_all(struct verbs *verbs)
{
    for (struct map_node *node = NULL; (node = map_next(&verbs->connections, node));) {
        struct connection *connection = connection_at(node);
        for (unsigned i = 0; i < connection->lane_count; i++) {
            loop_timer_stop(verbs->loop, &connection->lanes[i].dial.timer);
            cm_hang_up(&connection->lanes[i]);
        }
    }
}

void dial_close_all(struct verbs *verbs)
{
    for (struct map_node *node = map_next(&verbs->connections, NULL); node;) {
        struct connection *connection = connection_at(node);

        node = map_next(&verbs->connections, node);
        for (unsigned i = 0; i < connection->lane_count; i++) {
            lane_quiesce(&connection->lanes[i]);
            lane_close(&connection->lanes[i]);
        }
        locked_block_close(&connection->in.block);
        free(connection);
    }
    map_destroy(&verbs->connections);
}
