#include "signature.h"

#include <inttypes.h>
#include <stdio.h>

_Static_assert(COLLECTIVE_KINDS < 1 << SIGNATURE_BETWEEN, "a signature holds any kind");
_Static_assert(ADV_OP_USER < 1 << (SIGNATURE_ROOT - SIGNATURE_OP), "and any operation");
_Static_assert(JOB_RANKS_MAX <= 1 << (SIGNATURE_BYTES - SIGNATURE_ROOT), "and any root");

static unsigned field(uint64_t signature, unsigned start, unsigned end)
{
    return (unsigned)(signature >> start) & ((1U << (end - start)) - 1);
}

const char *signature_text(uint64_t signature, char text[SIGNATURE_TEXT_MAX])
{
    const enum collective_kind kind = field(signature, 0, SIGNATURE_BETWEEN) - 1;
    const uint64_t bytes = signature >> SIGNATURE_BYTES;
    char root[24] = "", op[32] = "", size[24] = "2 GiB or more";

    if (!signature || signature == SIGNATURE_UNKNOWN)
        return signature ? "something else" : "nothing";
    if (field(signature, SIGNATURE_BETWEEN, SIGNATURE_OP) || !kind_has(kind, HAS_ROOT | HAS_SIZE))
        return collective_name(kind);
    if (kind_has(kind, HAS_ROOT))
        snprintf(root, sizeof root, "root %u%s", field(signature, SIGNATURE_ROOT, SIGNATURE_BYTES),
                 kind_has(kind, HAS_SIZE) ? ", " : "");
    if (kind_has(kind, HAS_OP))
        snprintf(op, sizeof op, "%s, ", op_name(field(signature, SIGNATURE_OP, SIGNATURE_ROOT)));
    if (bytes < SIGNATURE_BYTES_HUGE)
        snprintf(size, sizeof size, "%" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
    snprintf(text, SIGNATURE_TEXT_MAX, "%s (%s%s%s)", collective_name(kind), root, op,
             kind_has(kind, HAS_SIZE) ? size : "");
    return text;
}

void describe_collective_wait(const adv_group *group, uint64_t number, uint64_t signature, int rank,
                              char *text, size_t capacity)
{
    char name[SCOPE_NAME_MAX], call[SIGNATURE_TEXT_MAX];

    snprintf(text, capacity, "for rank %d, in collective %" PRIu64 " of group %s: %s", rank, number,
             scope_name(group->scope, name), signature_text(signature, call));
}

void report_mismatch(const adv_group *group, uint64_t number, uint64_t mine, int rank,
                     uint64_t theirs)
{
    char name[SCOPE_NAME_MAX], which[40] = "an earlier collective";
    char my_call[SIGNATURE_TEXT_MAX], their_call[SIGNATURE_TEXT_MAX];

    if (number)
        snprintf(which, sizeof which, "collective %" PRIu64, number);
    job_fail(group->engine->directory,
             "ranks disagree in %s of group %s: rank %d called %s, but rank %d called %s; all "
             "ranks must make the same calls in the same order, with the same root, operation and "
             "size",
             which, scope_name(group->scope, name), group->rank, signature_text(mine, my_call),
             rank, signature_text(theirs, their_call));
}

void report_wrong_length(const adv_group *group, uint64_t number, uint64_t signature, int rank,
                         size_t sent, size_t expected)
{
    char name[SCOPE_NAME_MAX], call[SIGNATURE_TEXT_MAX];

    job_fail(group->engine->directory,
             "ranks disagree in collective %" PRIu64 " of group %s, %s: rank %d sent %zu bytes, "
             "but rank %d expected %zu; the counts and types of sender and receiver must match",
             number, scope_name(group->scope, name), signature_text(signature, call), rank, sent,
             group->rank, expected);
}
