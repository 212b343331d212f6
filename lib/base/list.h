/* Circular intrusive lists. A head and a member have the same type. */
#pragma once

#include "compiler.h"

struct list {
    struct list *next, *prev;
};

/* The body may remove or free the current node. */
#define list_for_each(node, head)                                                     \
    for (struct list *node = (head)->next, *node##_next = node->next; node != (head); \
         node = node##_next, node##_next = node->next)

static inline void list_init(struct list *head)
{
    head->next = head->prev = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *node)
{
    struct list *last = head->prev;

    node->prev = last;
    node->next = head;
    last->next = node;
    head->prev = node;
}

static inline void list_remove(const struct list *node)
{
    struct list *next = node->next;
    struct list *prev = node->prev;

    prev->next = next;
    next->prev = prev;
}
