/*
 * Matching in constant time, at no cost to messages that come in the order they are asked for.
 *
 * Posted receives and early arrivals each wait in a plain queue. A search walks it from the front,
 * and moves whatever it passes over into a hash index. So nothing is passed over twice, and all
 * that is indexed is older than all that is queued.
 */
#pragma once

#include "map.h"
#include "pool.h"
#include "transport.h"

/* A message's header holds its scope, and a label of source << 32 | tag. */
static inline uint64_t label_of(int source, int tag)
{
    return (uint64_t)(uint32_t)source << 32 | (uint32_t)tag;
}

static inline int label_source(uint64_t label)
{
    return (int)(uint32_t)(label >> 32);
}

static inline int label_tag(uint64_t label)
{
    return (int)(uint32_t)label;
}

/* Does a receive's header, which may hold wildcards, admit a message's? */
ADV_INLINE bool header_admits(struct header pattern, struct header header)
{
    if (pattern.scope != header.scope)
        return false;
    return likely(pattern.label == header.label) ||
           ((label_source(pattern.label) == ADV_ANY_SOURCE ||
             label_source(pattern.label) == label_source(header.label)) &&
            (label_tag(pattern.label) == ADV_ANY_TAG ||
             label_tag(pattern.label) == label_tag(header.label)));
}

/* A pattern's shape says which wildcards it has. */
enum { SHAPE_ANY_TAG = 1, SHAPE_ANY_SOURCE = 2, SHAPES = 4 };

/* One place in an index. Entries with equal keys form a ring, and the oldest is in the table. */
struct match_entry {
    struct map_node node;
    struct list ring;
    struct match_item *item;
    uint64_t age;
    bool is_oldest;
};

/* What a posted receive or an arrival embeds. */
struct match_item {
    struct list queued;
    struct header header;
    struct match_entry *entries; /* Null while queued. A receive has one, an arrival SHAPES. */
};

struct match_side {
    struct list queue;
    struct map index;
    struct pool entries;
};

struct matcher {
    size_t count; /* On both sides. */
    struct match_side posted, early;
    size_t posted_shapes[SHAPES]; /* Indexed receives. */
    uint64_t age;
};

void matcher_init(struct matcher *matcher);
void matcher_destroy(struct matcher *matcher);

static inline void match_add(struct matcher *matcher, struct match_side *side,
                             struct match_item *item)
{
    item->entries = NULL;
    list_append(&side->queue, &item->queued);
    matcher->count++;
}

static inline bool match_side_is_empty(const struct match_side *side)
{
    return list_is_empty(&side->queue) && !side->index.count;
}

void match_remove_posted(struct matcher *matcher, struct match_item *item);
void match_remove_early(struct matcher *matcher, struct match_item *item);

struct match_item *match_search_posted(struct matcher *matcher, struct header header);

/* Removes and returns the oldest receive that admits a message, or null. */
ADV_INLINE struct match_item *match_take_posted(struct matcher *matcher, struct header header)
{
    struct list *first = matcher->posted.queue.next;
    struct match_item *item = container_of(first, struct match_item, queued);

    if (unlikely(matcher->posted.index.count || first == &matcher->posted.queue ||
                 !header_admits(item->header, header)))
        return match_search_posted(matcher, header);
    list_remove(first);
    matcher->count--;
    return item;
}

/* The oldest arrival that a pattern admits, or null. It stays where it is. */
struct match_item *match_find_early(struct matcher *matcher, struct header pattern);
