/*
 * One copy through the kernel, or two through the ring, and with which kind of stores? That depends
 * on the length, the processor, the distance between the cores, whether the sender rewrites its
 * buffer, and whether a message goes the other way too. So the receiver times them all, for each
 * peer and power of two, and now and then tries the losers again.
 */
#include "clock.h"
#include "protocol.h"

enum {
    SHORTEST_LOG2 = 13,
    CLASSES = 12,
    TRIAL_SAMPLES = 7,
    CACHED_MAX = 2 * MIB, /* Up to here, a trial starts with the caches as its rival left them. */
    REST_FIRST = 32,      /* Messages before the first trial. */
    REST_MIN = 128,       /* Between trials; doubles while the winner stays the same. */
    REST_MAX = 2048,
    BYTES_PER_LOOK = 8 * KIB,
    LOOKS_MAX = 64,
};

/* A round times each strategy, beginning with the last winner, and then rests. */
struct contest {
    enum strategy winner, timed;
    unsigned rested, rest, count;
    double samples[TRIAL_SAMPLES]; /* In rising order. */
    double ns_per_byte[STRATEGIES];
};

struct strategies {
    uint64_t finished_ns;
    struct {
        size_t bytes; /* 0 if there is none. */
        uint64_t matched_ns;
        enum strategy strategy;
        bool is_exchange;
    } received;                          /* The timed message whose sample is yet to be taken. */
    struct contest contests[2][CLASSES]; /* One way, and in an exchange. */
};

static struct contest *contest_of(const struct peer *peer, bool is_exchange, size_t bytes)
{
    const unsigned log2 = floor_log2(max_size(bytes, (size_t)1 << SHORTEST_LOG2));

    return &peer->strategies->contests[is_exchange][min_size(log2 - SHORTEST_LOG2, CLASSES - 1)];
}

static bool is_resting(const struct contest *contest)
{
    return contest->rested < max_size(contest->rest, REST_FIRST);
}

enum strategy strategy_next(const struct peer *peer, size_t bytes)
{
    return peer->strategies ? contest_of(peer, true, bytes)->timed : STRATEGY_STREAM;
}

/* A sender that has just announced is about to say so. Looking for that takes a few percent of the
 * time that the copy will. */
static bool sender_is_waiting(const struct message *message)
{
    const struct member *sender = shm_link_of(message->peer->link)->member;

    for (size_t looks = min_size(message->bytes / BYTES_PER_LOOK, LOOKS_MAX);; looks--) {
        const bool is_waiting = atomic_load_explicit(&sender->is_waiting, memory_order_relaxed);
        if (is_waiting || !looks)
            return is_waiting;
        cpu_relax();
    }
}

enum strategy strategy_choose(struct message *message, enum strategy senders)
{
    struct peer *peer = message->peer;

    /* Two copies need both ranks at work. Meanwhile a sender that computes loses nothing. */
    if (peer->engine->crowded || !sender_is_waiting(message))
        return STRATEGY_DIRECT;
    /* In an exchange, a rank that copied directly and streamed too would do nearly all the work. */
    if (peer->announced && peer->link->rank < peer->engine->rank)
        return senders;
    if (unlikely(!peer->strategies))
        peer->strategies = must_calloc(1, sizeof *peer->strategies);

    struct contest *contest = contest_of(peer, peer->announced, message->bytes);
    if (is_resting(contest)) {
        contest->rested++;
        return contest->winner;
    }
    message->matched_ns = clock_ns();
    message->trial = contest->timed;
    message->is_exchange = peer->announced;
    return contest->timed;
}

static void decide(struct contest *contest)
{
    enum strategy winner = contest->winner;

    for (enum strategy rival = 0; rival < STRATEGIES; rival++)
        if (contest->ns_per_byte[rival] < contest->ns_per_byte[winner])
            winner = rival;
    contest->rest = winner == contest->winner
                        ? (unsigned)min_size(max_size(2 * contest->rest, REST_MIN), REST_MAX)
                        : REST_MIN;
    contest->rested = 0;
    contest->winner = contest->timed = winner;
}

static void take_sample(const struct peer *peer)
{
    static const double clear_defeat = 1.25;
    struct strategies *strategies = peer->strategies;
    const size_t bytes = strategies->received.bytes;
    struct contest *contest = contest_of(peer, strategies->received.is_exchange, bytes);
    const uint64_t now = clock_ns();

    /* Time spent behind earlier messages is theirs. */
    const uint64_t start = max_size(strategies->received.matched_ns, strategies->finished_ns);
    strategies->finished_ns = now;
    strategies->received.bytes = 0;
    if (is_resting(contest) || strategies->received.strategy != contest->timed)
        return;

    unsigned at = contest->count++;
    const double sample = (double)(now - start) / (double)bytes;
    for (; at > 0 && contest->samples[at - 1] > sample; at--)
        contest->samples[at] = contest->samples[at - 1];
    contest->samples[at] = sample;

    const bool is_warm = contest->count > 2 || bytes > CACHED_MAX;
    const bool is_beaten =
        contest->timed != contest->winner &&
        contest->samples[0] > clear_defeat * contest->ns_per_byte[contest->winner];
    if (contest->count < TRIAL_SAMPLES && !(is_warm && is_beaten))
        return;

    contest->ns_per_byte[contest->timed] = contest->samples[contest->count / 2];
    contest->count = 0;
    contest->timed = (contest->timed + 1) % STRATEGIES;
    if (contest->timed == contest->winner)
        decide(contest);
}

/* A receive that is quick only because it has left this rank's sending until afterwards has gained
 * nothing. So its time runs on while a stream goes the other way. */
void strategy_learn(const struct message *message)
{
    const struct peer *peer = message->peer;
    struct strategies *strategies = peer->strategies;

    if (message->matched_ns) {
        strategies->received.bytes = message->bytes;
        strategies->received.matched_ns = message->matched_ns;
        strategies->received.strategy = message->trial;
        strategies->received.is_exchange = message->is_exchange;
    }
    if (strategies->received.bytes && list_is_empty(&peer->streams))
        take_sample(peer);
}
