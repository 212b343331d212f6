/* A signature is what all ranks must agree on in a collective: kind, root, operation and size. */
#pragma once

#include "collective.h"

/* Null unless the collective is between two groups. */
static inline const struct sides *sides_of(const struct collective *collective)
{
    return collective->kind == COLLECTIVE_NEIGHBOR ? NULL : collective->sides;
}

/* Where the fields start. The kind counts from 1, so no signature is 0. */
enum { SIGNATURE_BETWEEN = 5, SIGNATURE_OP = 6, SIGNATURE_ROOT = 10, SIGNATURE_BYTES = 32 };

/* A size from here on is kept only as a remainder, by a prime. */
#define SIGNATURE_BYTES_HUGE (UINT64_C(1) << 31)

static inline uint64_t signature_of(const struct collective *collective, size_t bytes)
{
    const enum collective_kind kind = collective->kind;
    uint64_t signature = (uint64_t)kind + 1;

    /* Two groups name the root differently, and only some of their ranks give the rest. */
    if (unlikely(sides_of(collective)))
        return signature | 1U << SIGNATURE_BETWEEN;
    if (kind_has(kind, HAS_OP))
        signature |= (uint64_t)collective->reduction->op.kind << SIGNATURE_OP;
    if (kind_has(kind, HAS_ROOT))
        signature |= (uint64_t)collective->root << SIGNATURE_ROOT;
    if (unlikely(bytes >= SIGNATURE_BYTES_HUGE))
        bytes = SIGNATURE_BYTES_HUGE + bytes % (SIGNATURE_BYTES_HUGE - 1);
    return kind_has(kind, HAS_SIZE) ? signature | (uint64_t)bytes << SIGNATURE_BYTES : signature;
}

/* Stands for a call that is too long ago to be remembered. */
#define SIGNATURE_UNKNOWN UINT64_MAX

/* "reduce (root 0, sum, 8 bytes)" */
enum { SIGNATURE_TEXT_MAX = 96 };
const char *signature_text(uint64_t signature, char text[SIGNATURE_TEXT_MAX]);

/* For a stall report: "for rank 1, in collective 3 of group world: barrier". */
void describe_collective_wait(const adv_group *group, uint64_t number, uint64_t signature, int rank,
                              char *text, size_t capacity);

/* Ends the job. number is 0 if it is not known, and a signature is 0 for a call never made. */
ADV_COLD _Noreturn void report_mismatch(const adv_group *group, uint64_t number, uint64_t mine,
                                        int rank, uint64_t theirs);

/* Ends the job: the calls agree, but a rank sent another length than this one expected. */
ADV_COLD _Noreturn void report_wrong_length(const adv_group *group, uint64_t number,
                                            uint64_t signature, int rank, size_t sent,
                                            size_t expected);
