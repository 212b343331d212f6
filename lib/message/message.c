/* A message as a request, and the words for it in reports. */
#include "protocol.h"

#include <stdio.h>

enum { SCOPE_RANK_SHIFT = 42 };

_Static_assert(JOB_RANKS_MAX <= UINT64_C(1) << (64 - SCOPE_RANK_SHIFT), "a scope holds its maker");

uint64_t scope_fresh(struct engine *engine)
{
    /* The first two are the world's and self's. */
    const uint64_t serial = (++engine->scopes_made + 1) * SCOPE_USES;

    if (unlikely(serial >> SCOPE_RANK_SHIFT))
        job_fail(engine->directory, "a rank can make at most 2^40 groups; reuse them");
    return (uint64_t)engine->rank << SCOPE_RANK_SHIFT | serial;
}

const char *scope_name(uint64_t scope, char name[SCOPE_NAME_MAX])
{
    const uint64_t serial = scope % (UINT64_C(1) << SCOPE_RANK_SHIFT) / SCOPE_USES;

    if (serial < 2)
        snprintf(name, SCOPE_NAME_MAX, "%s", serial ? "self" : "world");
    else
        snprintf(name, SCOPE_NAME_MAX, "%ju.%ju", (uintmax_t)(scope >> SCOPE_RANK_SHIFT),
                 (uintmax_t)serial - 1);
    return name;
}

static void describe_envelope(const char *lead, int rank, struct header header, char *text,
                              size_t capacity)
{
    static const char *const uses[SCOPE_USES] = {NULL, "in a collective", "for a window",
                                                 "to make a group"};
    char who[32] = "any rank";
    char what[32] = "any tag";
    char group[SCOPE_NAME_MAX];

    if (rank != ADV_ANY_SOURCE)
        snprintf(who, sizeof who, "rank %d", rank);
    if (uses[header.scope % SCOPE_USES])
        snprintf(what, sizeof what, "%s", uses[header.scope % SCOPE_USES]);
    else if (label_tag(header.label) != ADV_ANY_TAG)
        snprintf(what, sizeof what, "tag %d", label_tag(header.label));
    snprintf(text, capacity, "%s %s, %s, group %s", lead, who, what,
             scope_name(header.scope, group));
}

void describe_notice(const struct notice *notice, char *text, size_t capacity)
{
    char lead[48];

    snprintf(lead, sizeof lead, "%zu bytes from", notice->bytes);
    describe_envelope(lead, notice->peer->link->rank, notice->header, text, capacity);
}

static void describe(const void *subject, char *text, size_t capacity)
{
    const struct message *message = subject;
    char lead[48] = "for";

    if (message->is_send)
        snprintf(lead, sizeof lead, "to send %zu bytes to", message->data.bytes);
    describe_envelope(lead, message->rank, message->item.header, text, capacity);
}

static void destroy(adv_request *request)
{
    pool_put(&request->engine->messages, request);
}

static void cancel(adv_request *request)
{
    struct message *message = container_of(request, struct message, request);

    if (request->done)
        return;
    if (message->is_send)
        send_cancel(message);
    else
        receive_cancel(message);
}

const struct request_ops message_ops = {.describe = describe, .destroy = destroy, .cancel = cancel};

adv_result request_result(const adv_request *request)
{
    if (likely(request->result == ADV_OK))
        return ADV_OK;
    if (request->result != ADV_ERR_TRUNCATED)
        return error_set(request->result, "the operation failed");
    if (request->ops->describe != describe)
        return error_set(ADV_ERR_TRUNCATED, "a message was longer than the buffer for it");

    const struct message *message = (const struct message *)request;
    return error_set(ADV_ERR_TRUNCATED,
                     "the message from rank %d with tag %d has %zu bytes, but the buffer holds "
                     "%zu; pass a larger one, or probe for the length first",
                     request->status.source, request->status.tag, message->full_bytes,
                     message->data.bytes);
}
