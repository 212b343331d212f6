/*
 * Reductions. Operands are pieces of a packed stream (see cursor.h), at any alignment, so callers
 * need not know the layout: a pair of double and int takes 12 bytes here.
 */
#pragma once

#include "cursor.h"

struct reduction;

struct adv_op {
    adv_op_kind kind;
    bool commutative;

    /* For ADV_OP_USER. call knows the real type of function and has it compute
     * right = left OP right, on count elements in the reduction's layout. */
    void (*call)(const struct reduction *reduction, const void *left, void *right, size_t count);
    void (*function)(void);
    void *argument;
};

extern const adv_op predefined_ops[ADV_OP_USER];

static inline const adv_op *op_of(adv_op_kind kind)
{
    return &predefined_ops[kind];
}

/* "sum", "maximum", ..., and "double", "int32", ...: for messages. */
const char *op_name(adv_op_kind kind);
const char *element_name(adv_element element);

/* out = left OP right. out may be left or right itself; otherwise it overlaps neither. */
typedef void reduce_kernel(char *out, const char *left, const char *right, size_t bytes);

/* The fastest kernel for this processor, or null if the operation is not defined on the element. */
reduce_kernel *reduce_kernel_for(adv_op_kind kind, adv_element element);

/*
 * An operation resolved for a layout. A plain value: copy it freely. To keep one beyond the call
 * that opened it, retain its layout.
 */
struct reduction {
    reduce_kernel *kernel;    /* Null for a user's operation. */
    size_t unit;              /* Cut a stream only at multiples of this; never 0, maybe huge. */
    const adv_layout *layout; /* Never null. */
    adv_op op;                /* A copy, so the user may free theirs. */
    int handle;               /* For op.call: the layout's MPI datatype. */
};

/* A null layout is plain bytes. ADV_ERR_ARGUMENT if op is null or not defined on the layout. */
adv_result reduction_open(struct reduction *reduction, const adv_op *op, const adv_layout *layout);

/* reduce(), for a user's operation. */
void reduce_by_user(const struct reduction *reduction, char *out, const char *left,
                    const char *right, size_t bytes);

/* As a reduce_kernel; bytes is a multiple of the unit. Any thread. */
static inline void reduce(const struct reduction *reduction, char *out, const char *left,
                          const char *right, size_t bytes)
{
    if (likely(reduction->kernel))
        reduction->kernel(out, left, right, bytes);
    else
        reduce_by_user(reduction, out, left, right, bytes);
}

enum operand_side { OPERAND_LEFT, OPERAND_RIGHT };

/*
 * Combines a packed operand into stream bytes [offset, offset + bytes) of a buffer, in place.
 * An accumulate has its operand on the right: buffer = buffer OP operand.
 */
void reduce_into(const struct reduction *reduction, const struct cursor *buffer, size_t offset,
                 const char *operand, enum operand_side side, size_t bytes);
