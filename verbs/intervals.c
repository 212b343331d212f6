#include "intervals.h"
#include "map.h"

/* Members are ordered by start, and ties by where the members themselves lie. */
static bool precedes(const struct interval *a, const struct interval *b)
{
    return a->extent.start != b->extent.start ? a->extent.start < b->extent.start
                                              : (uintptr_t)a < (uintptr_t)b;
}

static uint64_t priority(const struct interval *member)
{
    const uintptr_t address = (uintptr_t)member;

    return hash_bytes(0, &address, sizeof address);
}

static struct interval *updated(struct interval *node)
{
    node->reach = node->extent.end;
    if (node->left)
        node->reach = max_size(node->reach, node->left->reach);
    if (node->right)
        node->reach = max_size(node->reach, node->right->reach);
    return node;
}

/* Parts a tree into what precedes the pivot and what follows it. The pivot itself is dropped. */
static void split(struct interval *tree, const struct interval *pivot, struct interval **before,
                  struct interval **after)
{
    if (!tree) {
        *before = *after = NULL;
    } else if (tree == pivot) {
        *before = tree->left;
        *after = tree->right;
    } else if (precedes(tree, pivot)) {
        split(tree->right, pivot, &tree->right, after);
        *before = updated(tree);
    } else {
        split(tree->left, pivot, before, &tree->left);
        *after = updated(tree);
    }
}

static struct interval *join(struct interval *before, struct interval *after)
{
    if (!before || !after)
        return before ? before : after;
    if (priority(before) > priority(after)) {
        before->right = join(before->right, after);
        return updated(before);
    }
    after->left = join(before, after->left);
    return updated(after);
}

void intervals_insert(struct intervals *set, struct interval *member)
{
    struct interval *before;
    struct interval *after;

    split(set->root, member, &before, &after);
    member->left = member->right = NULL;
    set->root = join(join(before, updated(member)), after);
}

void intervals_remove(struct intervals *set, const struct interval *member)
{
    struct interval *before;
    struct interval *after;

    split(set->root, member, &before, &after);
    set->root = join(before, after);
}

struct interval *intervals_covering(const struct intervals *set, struct extent extent)
{
    struct interval *node = set->root;

    /* If the left side reaches far enough but starts too late, so does everything after it. */
    while (node && (node->extent.start > extent.start || node->extent.end < extent.end))
        node = node->extent.start > extent.start || (node->left && node->left->reach >= extent.end)
                   ? node->left
                   : node->right;
    return node;
}

/* To overlap is to start by the last byte and to end after the first. */
struct interval *intervals_overlapping(const struct intervals *set, struct extent extent)
{
    return intervals_covering(set, (struct extent){extent.end - 1, extent.start + 1});
}

struct interval *intervals_starting_at(const struct intervals *set, uintptr_t start)
{
    struct interval *node = set->root;

    while (node && node->extent.start != start)
        node = start < node->extent.start ? node->left : node->right;
    return node;
}
