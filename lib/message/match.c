#include "match.h"

static struct match_item *first_queued(const struct match_side *side)
{
    return list_is_empty(&side->queue) ? NULL
                                       : container_of(side->queue.next, struct match_item, queued);
}

static unsigned shape_of(struct header pattern)
{
    return (label_tag(pattern.label) == ADV_ANY_TAG ? SHAPE_ANY_TAG : 0U) |
           (label_source(pattern.label) == ADV_ANY_SOURCE ? SHAPE_ANY_SOURCE : 0U);
}

/* The one pattern of a shape that admits a header. */
static struct map_key key_of(struct header header, unsigned shape)
{
    const int source = shape & SHAPE_ANY_SOURCE ? ADV_ANY_SOURCE : label_source(header.label);
    const int tag = shape & SHAPE_ANY_TAG ? ADV_ANY_TAG : label_tag(header.label);

    return (struct map_key){header.scope, label_of(source, tag)};
}

static struct match_entry *oldest(const struct match_side *side, struct map_key key)
{
    struct map_node *node = map_find(&side->index, key);

    return node ? container_of(node, struct match_entry, node) : NULL;
}

static void index_add(struct match_side *side, struct match_entry *entry, struct match_item *item,
                      struct map_key key)
{
    struct match_entry *first = oldest(side, key);

    entry->node.key = key;
    entry->item = item;
    entry->is_oldest = !first;
    list_init(&entry->ring);
    if (first)
        list_append(&first->ring, &entry->ring);
    else
        map_insert(&side->index, &entry->node);
}

static void index_remove(struct match_side *side, struct match_entry *entry)
{
    struct match_entry *next = container_of(entry->ring.next, struct match_entry, ring);

    list_remove(&entry->ring);
    if (!entry->is_oldest)
        return;
    map_remove(&side->index, &entry->node);
    if (next != entry) {
        next->is_oldest = true;
        map_insert(&side->index, &next->node);
    }
}

static void index_posted(struct matcher *matcher, struct match_item *item)
{
    list_remove(&item->queued);
    item->entries = pool_get(&matcher->posted.entries);
    item->entries->age = matcher->age++;
    matcher->posted_shapes[shape_of(item->header)]++;
    index_add(&matcher->posted, item->entries, item, key_of(item->header, 0));
}

static void index_early(struct matcher *matcher, struct match_item *item)
{
    list_remove(&item->queued);
    item->entries = pool_get(&matcher->early.entries);
    for (unsigned shape = 0; shape < SHAPES; shape++)
        index_add(&matcher->early, &item->entries[shape], item, key_of(item->header, shape));
}

static void remove_item(struct matcher *matcher, struct match_side *side, struct match_item *item,
                        unsigned entry_count)
{
    matcher->count--;
    if (!item->entries) {
        list_remove(&item->queued);
        return;
    }
    for (unsigned i = 0; i < entry_count; i++)
        index_remove(side, &item->entries[i]);
    pool_put(&side->entries, item->entries);
}

void match_remove_posted(struct matcher *matcher, struct match_item *item)
{
    if (item->entries)
        matcher->posted_shapes[shape_of(item->header)]--;
    remove_item(matcher, &matcher->posted, item, 1);
}

void match_remove_early(struct matcher *matcher, struct match_item *item)
{
    remove_item(matcher, &matcher->early, item, SHAPES);
}

ADV_NOINLINE struct match_item *match_search_posted(struct matcher *matcher, struct header header)
{
    const struct match_entry *best = NULL;

    for (unsigned shape = 0; shape < SHAPES; shape++) {
        const struct match_entry *entry =
            matcher->posted_shapes[shape] ? oldest(&matcher->posted, key_of(header, shape)) : NULL;
        if (entry && (!best || entry->age < best->age))
            best = entry;
    }

    struct match_item *item = best ? best->item : NULL;
    if (!item)
        while ((item = first_queued(&matcher->posted)) && !header_admits(item->header, header))
            index_posted(matcher, item);
    if (item)
        match_remove_posted(matcher, item);
    return item;
}

struct match_item *match_find_early(struct matcher *matcher, struct header pattern)
{
    const struct match_entry *entry =
        matcher->early.index.count ? oldest(&matcher->early, key_of(pattern, 0)) : NULL;
    struct match_item *item;

    if (entry)
        return entry->item;
    while ((item = first_queued(&matcher->early)) && !header_admits(pattern, item->header))
        index_early(matcher, item);
    return item;
}

void matcher_init(struct matcher *matcher)
{
    *matcher = (struct matcher){0};
    list_init(&matcher->posted.queue);
    list_init(&matcher->early.queue);
    pool_init(&matcher->posted.entries, sizeof(struct match_entry));
    pool_init(&matcher->early.entries, SHAPES * sizeof(struct match_entry));
}

void matcher_destroy(struct matcher *matcher)
{
    map_destroy(&matcher->posted.index);
    map_destroy(&matcher->early.index);
    pool_destroy(&matcher->posted.entries);
    pool_destroy(&matcher->early.entries);
}
