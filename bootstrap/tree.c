#include "tree.h"
#include "clock.h"
#include "errors.h"
#include "identity.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

_Static_assert(sizeof(struct door_card) <= CARD_MAX, "the card fits");
_Static_assert(JOB_RANKS_MAX <= 1 << 3 * TREE_LEVELS_MAX, "the largest job fits");

/* Connections that have not shown the secret yet; beyond that the oldest is dropped. */
enum { STRANGERS_MAX = 2 * NEIGHBOURS_MAX, STRANGER = -1 };
enum { WIRES_MAX = STRANGERS_MAX + NEIGHBOURS_MAX * DOOR_ADDRESSES_MAX };

#define LATE_AFTER_NS (500 * NS_PER_MS)

struct hello {
    int64_t rank;
    uint64_t signature;
    char host_name[HOST_NAME_BYTES];
};

/* The place value of a rank's lowest non-zero digit, which is how far its subtree reaches. */
static int span(int rank)
{
    return rank ? 1 << __builtin_ctz((unsigned)rank) / 3 * 3 : JOB_RANKS_MAX;
}

int tree_end(const struct tree *tree, int rank)
{
    const int end = rank + span(rank);

    return end < tree->directory->size ? end : tree->directory->size;
}

static void find_neighbours(struct tree *tree)
{
    const int rank = tree->directory->rank;

    tree->ranks[PARENT] = rank ? rank - rank % (span(rank) * TREE_RADIX) : STRANGER;
    tree->count = FIRST_CHILD;
    for (int child = rank + 1; child < tree_end(tree, rank); child += span(child))
        tree->ranks[tree->count++] = child;
    tree->missing = tree_children(tree) | (rank ? neighbour_bit(PARENT) : 0);
}

neighbour_set tree_children(const struct tree *tree)
{
    return neighbour_bit(tree->count) - neighbour_bit(FIRST_CHILD);
}

static int neighbour_of(const struct tree *tree, int64_t rank)
{
    for (int neighbour = 0; rank >= 0 && neighbour < tree->count; neighbour++)
        if (tree->ranks[neighbour] == rank)
            return neighbour;
    return STRANGER;
}

static bool is_missing(const struct tree *tree, int neighbour)
{
    return neighbour != STRANGER && tree->missing & neighbour_bit(neighbour);
}

static struct wire *wire_at(struct list *node)
{
    return container_of(node, struct wire, node);
}

/* A child signs the address that it dialed, so whoever else answers there cannot pass that on. */
static uint64_t sign(const struct tree *tree, int64_t from, int64_t to, struct in6_addr address)
{
    const struct {
        int64_t from, to;
        struct in6_addr address;
    } claim = {from, to, address};

    return secret_sign(tree->directory->secret, &claim, sizeof claim);
}

static void say_hello(const struct tree *tree, struct wire *wire, struct in6_addr address)
{
    const int rank = tree->directory->rank;
    struct hello hello = {.rank = rank, .signature = sign(tree, rank, wire->rank, address)};

    memcpy(hello.host_name, tree->card.host_name, HOST_NAME_BYTES);
    wire_send(wire, FRAME_HELLO, &hello, sizeof hello);
}

static void close_doors(struct tree *tree)
{
    for (int kind = 0; kind < DOOR_KINDS; kind++) {
        struct loop_source *source = &tree->doors[kind].source;
        if (source->fd < 0)
            continue;
        loop_remove(tree->loop, source);
        close(source->fd);
        source->fd = -1;
    }
    loop_timer_stop(tree->loop, &tree->latecomers);
}

/* Drops the attempts that are of no more use, and the doors once nobody else is expected. */
static void settle(struct tree *tree, int neighbour)
{
    tree->missing &= ~neighbour_bit(neighbour);
    list_for_each (node, &tree->wires) {
        struct wire *wire = wire_at(node);
        if (!wire->attached && (!tree->missing || wire->rank == tree->ranks[neighbour]))
            wire_close(wire);
    }
    if (!tree->missing)
        close_doors(tree);
}

static bool attach(struct tree *tree, struct wire *wire, const struct frame *frame)
{
    struct hello hello;

    frame_read(frame, &hello, sizeof hello);
    const int neighbour = neighbour_of(tree, hello.rank);
    const struct in6_addr address = wire->dialed ? in6addr_any : door_address(wire->source.fd);

    if (frame->kind != FRAME_HELLO || !is_missing(tree, neighbour) ||
        wire->dialed != (neighbour == PARENT) ||
        hello.signature != sign(tree, hello.rank, tree->directory->rank, address))
        return false;
    wire->rank = tree->ranks[neighbour];
    wire->attached = true;
    wire->is_tcp = !IN6_IS_ADDR_UNSPECIFIED(&address);
    tree->attached[neighbour] = wire;
    memcpy(tree->host_names[neighbour], hello.host_name, HOST_NAME_BYTES - 1);
    if (!wire->dialed)
        say_hello(tree, wire, in6addr_any);
    settle(tree, neighbour);
    tree->ops->attached(tree, neighbour);
    return true;
}

static size_t count_wires(struct tree *tree, int rank, struct wire **oldest)
{
    size_t count = 0;

    list_for_each (node, &tree->wires)
        if (wire_at(node)->rank == rank && !count++)
            *oldest = wire_at(node);
    return count;
}

static void lose(struct tree *tree, int neighbour, int cause)
{
    tree->attached[neighbour] = NULL;
    settle(tree, neighbour);
    tree->ops->lost(tree, neighbour, cause);
}

/* A neighbour is lost with its attached wire, or with the last attempt to reach it. */
static void drop(struct tree *tree, struct wire *wire)
{
    const int rank = wire->rank;
    const int cause = wire->failure;
    struct wire *other = NULL;

    if (wire->attached && !tree->kept_for_lost.count) {
        tree->kept_for_lost = wire->kept;
        wire->kept.count = 0;
    }
    wire_close(wire);
    if (rank != STRANGER && !count_wires(tree, rank, &other))
        lose(tree, neighbour_of(tree, rank), cause);
}

static bool deliver(struct tree *tree, struct wire *wire)
{
    struct frame frame;

    while (wire_receive(wire, &frame)) {
        if (wire->attached)
            tree->ops->received(tree, neighbour_of(tree, wire->rank), &frame);
        else if (!attach(tree, wire, &frame))
            return false;
    }
    return true;
}

static void wire_ready(struct loop_source *source, uint32_t events)
{
    struct wire *wire = container_of(source, struct wire, source);
    struct tree *tree = wire->owner;
    const bool alive = wire_pump(wire);

    (void)events;
    if (!deliver(tree, wire) || !alive)
        drop(tree, wire);
}

static struct wire *add_wire(struct tree *tree, int fd, int rank)
{
    struct wire *wire = wire_open(tree->loop, fd, wire_ready);

    if (!wire)
        job_fail(tree->directory, "%s", error_text());
    wire->owner = tree;
    wire->rank = rank;
    wire->dialed = rank != STRANGER;
    list_append(&tree->wires, &wire->node);
    return wire;
}

static void door_ready(struct loop_source *source, uint32_t events)
{
    struct tree *tree = container_of(source, struct door, source)->tree;
    const int fd = door_accept(source->fd);
    struct wire *oldest = NULL;

    (void)events;
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
        error_format_errno("accept a connection from another rank");
        close_doors(tree);
        job_fail(tree->directory, "%s", error_text());
    }
    if (fd < 0)
        return;
    if (count_wires(tree, STRANGER, &oldest) >= STRANGERS_MAX)
        wire_close(oldest);
    add_wire(tree, fd, STRANGER);
}

static adv_result read_card(struct tree *tree, int rank, struct door_card *card)
{
    uint8_t bytes[CARD_MAX];
    size_t count = 0;
    const adv_result result =
        tree->directory->ops->lookup(tree->directory, rank, CARD_WATCH, bytes, &count);

    *card = (struct door_card){0};
    if (result == ADV_OK)
        memcpy(card, bytes, min_size(count, sizeof *card));
    card->host_name[sizeof card->host_name - 1] = '\0';
    return result;
}

/* Only a child says hello. A parent's call stays silent, and shows that the child still lives. */
static adv_result dial(struct tree *tree, int neighbour)
{
    struct door_card card;
    int fds[DOOR_ADDRESSES_MAX];
    struct in6_addr addresses[DOOR_ADDRESSES_MAX];
    const adv_result result = read_card(tree, tree->ranks[neighbour], &card);

    if (result != ADV_OK)
        return result;
    memcpy(tree->host_names[neighbour], card.host_name, HOST_NAME_BYTES);
    const size_t count = door_dial(&tree->card, &card, fds, addresses);
    if (!count && (errno == EMFILE || errno == ENFILE))
        return error_system("connect to another rank");
    if (!count)
        lose(tree, neighbour, errno);
    for (size_t i = 0; i < count; i++) {
        struct wire *wire = add_wire(tree, fds[i], tree->ranks[neighbour]);
        if (neighbour == PARENT)
            say_hello(tree, wire, addresses[i]);
    }
    return ADV_OK;
}

/* A child that died between the fence and its call would otherwise be awaited for ever. */
static void call_latecomers(struct loop_timer *timer)
{
    struct tree *tree = container_of(timer, struct tree, latecomers);

    for (int child = FIRST_CHILD; child < tree->count; child++)
        if (is_missing(tree, child) && dial(tree, child) != ADV_OK)
            job_fail(tree->directory, "%s", error_text());
}

adv_result tree_open(struct tree *tree, const struct tree_ops *ops, struct directory *directory,
                     struct loop *loop)
{
    int fds[DOOR_KINDS] = {-1, -1};

    *tree = (struct tree){
        .ops = ops, .directory = directory, .loop = loop, .latecomers.fire = call_latecomers};
    list_init(&tree->wires);
    find_neighbours(tree);

    const adv_result result =
        tree->missing ? door_open(fds, directory->host_name, &tree->card) : ADV_OK;
    for (int kind = 0; kind < DOOR_KINDS; kind++)
        tree->doors[kind] = (struct door){{fds[kind], door_ready}, tree};
    if (result != ADV_OK)
        return result;
    return directory->ops->publish(directory, CARD_WATCH, &tree->card,
                                   door_card_bytes(&tree->card));
}

adv_result tree_join(struct tree *tree)
{
    adv_result result = ADV_OK;

    for (int kind = 0; kind < DOOR_KINDS && result == ADV_OK; kind++)
        if (tree->doors[kind].source.fd >= 0)
            result = loop_add(tree->loop, &tree->doors[kind].source, EPOLLIN);
    if (tree_children(tree))
        loop_timer_start(tree->loop, &tree->latecomers, LATE_AFTER_NS);
    return result == ADV_OK && is_missing(tree, PARENT) ? dial(tree, PARENT) : result;
}

void tree_close(struct tree *tree)
{
    loan_close(&tree->kept_for_lost);
    close_doors(tree);
    list_for_each (node, &tree->wires)
        wire_close(wire_at(node));
    memset(tree->attached, 0, sizeof tree->attached);
}

void tree_disown(struct tree *tree)
{
    for (int neighbour = 0; neighbour < tree->count; neighbour++)
        if (tree->attached[neighbour]) {
            close(tree->attached[neighbour]->source.fd);
            loan_close(&tree->attached[neighbour]->kept);
        }
}

neighbour_set tree_send(struct tree *tree, neighbour_set to, enum frame_kind kind,
                        const void *bytes, size_t count)
{
    neighbour_set reached = 0;

    for (int neighbour = 0; neighbour < tree->count; neighbour++) {
        if (!(to & neighbour_bit(neighbour)) || !tree->attached[neighbour])
            continue;
        wire_send(tree->attached[neighbour], kind, bytes, count);
        reached |= neighbour_bit(neighbour);
    }
    return reached;
}

void tree_serve(struct tree *tree, int timeout_ms)
{
    struct pollfd fds[DOOR_KINDS + WIRES_MAX];
    struct loop_source *sources[DOOR_KINDS + WIRES_MAX];
    nfds_t count = 0;

    list_for_each (node, &tree->wires) {
        struct wire *wire = wire_at(node);
        /* Frames may be left over from a callback that never returned. */
        if (wire->attached)
            deliver(tree, wire);
        sources[count] = &wire->source;
        fds[count++] = (struct pollfd){.fd = wire->source.fd, .events = (short)wire->events};
    }
    for (int kind = 0; kind < DOOR_KINDS; kind++) {
        sources[count] = &tree->doors[kind].source;
        fds[count++] = (struct pollfd){.fd = tree->doors[kind].source.fd, .events = POLLIN};
    }
    if (poll(fds, count, timeout_ms) <= 0)
        return;
    for (nfds_t i = 0; i < count; i++)
        if (fds[i].revents) {
            sources[i]->ready(sources[i], (uint32_t)fds[i].revents);
            return; /* That may have closed any of the others. */
        }
}
