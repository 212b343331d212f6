/* The collectives of adverb/collective.h. All kinds and forms share one body. */
#include "collective.h"
#include "context.h"

#include <stdlib.h>

_Static_assert((int)ADV_ALLTOALLV == COLLECTIVE_ALLTOALLV && (int)ADV_EXSCAN == COLLECTIVE_EXSCAN,
               "the public kinds are the internal ones");

/* A call's arguments in the core's terms, and what those point to. */
struct opened {
    struct collective collective;
    struct reduction reduction;
    struct cursor *inputs, *outputs;
};

static bool is_in_place(adv_data data)
{
    return !data.base && data.count == adv_in_place().count;
}

ADV_INLINE adv_result open_buffer(struct cursor *cursor, adv_data data)
{
    if (unlikely(is_in_place(data)))
        return error_set(ADV_ERR_ARGUMENT, "adv_in_place() stands only for the argument 'mine'");
    return api_open_data(cursor, data);
}

static adv_result open_each(struct cursor **blocks, const adv_data *each, int count)
{
    adv_result result = api_check_pointer(each, "each");

    *blocks = must_alloc((size_t)count * sizeof **blocks);
    for (int i = 0; i < count && !result; i++)
        result = open_buffer(&(*blocks)[i], each[i]);
    return result;
}

static adv_result open_counts(struct cursor **blocks, const size_t *counts, int count,
                              const adv_layout *layout)
{
    adv_result result = api_check_pointer(counts, "counts");

    *blocks = must_alloc((size_t)count * sizeof **blocks);
    for (int i = 0; i < count && !result; i++)
        result = api_open_data(&(*blocks)[i], adv_array(counts, counts[i], layout));
    return result;
}

ADV_INLINE adv_result open_reduction(const adv_group *group, const adv_collective *given,
                                     struct opened *opened)
{
    const adv_layout *layout =
        opened->collective.in_place ? given->recv.layout : given->send.layout;
    const adv_result result = reduction_open(&opened->reduction, given->op, layout);

    opened->collective.reduction = &opened->reduction;
    if (result || given->kind != ADV_REDUCE_SCATTERV)
        return result;
    return open_counts(&opened->outputs, given->counts, group->size, layout);
}

ADV_INLINE bool asks_in_place(const adv_collective *given)
{
    const enum collective_kind kind = (enum collective_kind)given->kind;

    if (kind == COLLECTIVE_ALLTOALLV)
        return !given->send_each;
    return !kind_has(kind, NO_INPUT) &&
           is_in_place(kind_has(kind, FROM_ROOT) ? given->recv : given->send);
}

ADV_INLINE adv_result open_buffers(const adv_group *group, const adv_collective *given,
                                   struct opened *opened)
{
    struct collective *collective = &opened->collective;
    const enum collective_kind kind = collective->kind;
    const bool is_root = !kind_has(kind, HAS_ROOT) || given->root == group->rank;
    const bool in_place = collective->in_place, scatters = kind_has(kind, FROM_ROOT);
    adv_result result = ADV_OK;

    if (in_place && !is_root)
        return error_set(ADV_ERR_ARGUMENT, "only the root may be in place");
    if (kind_reads_input(kind, is_root) && !(in_place && !scatters))
        result = kind_has(kind, INPUT_BY_BLOCK)
                     ? open_each(&opened->inputs, given->send_each, group->size)
                     : open_buffer(&collective->input, given->send);
    if (!result && kind_writes_output(kind, is_root) && !(in_place && scatters))
        result = kind_has(kind, OUTPUT_BY_BLOCK)
                     ? open_each(&opened->outputs, given->recv_each, group->size)
                     : open_buffer(&collective->output, given->recv);
    return result;
}

ADV_INLINE adv_result open_collective(const adv_group *group, const adv_collective *given,
                                      struct opened *opened)
{
    const enum collective_kind kind = (enum collective_kind)given->kind;
    adv_result result = ADV_OK;

    if ((unsigned)given->kind > ADV_EXSCAN)
        return error_set(ADV_ERR_ARGUMENT, "%d is not a kind of collective", (int)given->kind);
    opened->collective = (struct collective){.kind = kind, .in_place = asks_in_place(given)};
    if (kind_has(kind, HAS_ROOT)) {
        opened->collective.root = given->root;
        result = api_check_rank(group, given->root);
    }
    if (!result)
        result = open_buffers(group, given, opened);
    if (!result && kind_has(kind, HAS_OP))
        result = open_reduction(group, given, opened);
    opened->collective.inputs = opened->inputs;
    opened->collective.outputs = opened->outputs;
    return result;
}

/* A null request makes it blocking. */
static adv_result perform(adv_group *group, const adv_collective *given, bool persistent,
                          adv_request **request, const char *call)
{
    struct opened opened;

    if (unlikely(!group))
        return api_null_argument(call, "group");
    opened.inputs = opened.outputs = NULL;
    adv_result result = open_collective(group, given, &opened);

    if (likely(!result)) {
        engine_enter(group->engine, call);
        result = request ? collective_request(group, &opened.collective, persistent, request)
                         : collective_run(group, &opened.collective);
        engine_leave(group->engine);
    }
    if (opened.inputs || opened.outputs) {
        free(opened.inputs);
        free(opened.outputs);
    }
    return api_return(group->engine, call, result);
}

static adv_result make_request(adv_group *group, const adv_collective *collective, bool persistent,
                               adv_request **request, const char *call)
{
    if (collective && request)
        return perform(group, collective, persistent, request, call);
    return api_failed(group ? group->engine : NULL, call,
                      api_check_pointer(NULL, request ? "collective" : "request"));
}

adv_result adv_collective_start(adv_group *group, const adv_collective *collective,
                                adv_request **request)
{
    return make_request(group, collective, false, request, __func__);
}

adv_result adv_collective_prepare(adv_group *group, const adv_collective *collective,
                                  adv_request **request)
{
    return make_request(group, collective, true, request, __func__);
}

/* The blocking call, given the fields of its adv_collective. */
#define BLOCKING(group, ...) perform(group, &(adv_collective){__VA_ARGS__}, false, NULL, __func__)

adv_result adv_barrier(adv_group *group)
{
    return BLOCKING(group, .kind = ADV_BARRIER);
}

adv_result adv_bcast(adv_group *group, adv_data data, int root)
{
    return BLOCKING(group, ADV_BCAST, .recv = data, .root = root);
}

adv_result adv_gather(adv_group *group, adv_data mine, adv_data all, int root)
{
    return BLOCKING(group, ADV_GATHER, mine, all, .root = root);
}

adv_result adv_gatherv(adv_group *group, adv_data mine, const adv_data *each, int root)
{
    return BLOCKING(group, ADV_GATHERV, mine, .recv_each = each, .root = root);
}

adv_result adv_scatter(adv_group *group, adv_data all, adv_data mine, int root)
{
    return BLOCKING(group, ADV_SCATTER, all, mine, .root = root);
}

adv_result adv_scatterv(adv_group *group, const adv_data *each, adv_data mine, int root)
{
    return BLOCKING(group, ADV_SCATTERV, .send_each = each, .recv = mine, .root = root);
}

adv_result adv_allgather(adv_group *group, adv_data mine, adv_data all)
{
    return BLOCKING(group, ADV_ALLGATHER, mine, .recv = all);
}

adv_result adv_allgatherv(adv_group *group, adv_data mine, const adv_data *each)
{
    return BLOCKING(group, ADV_ALLGATHERV, mine, .recv_each = each);
}

adv_result adv_alltoall(adv_group *group, adv_data mine, adv_data all)
{
    return BLOCKING(group, ADV_ALLTOALL, mine, .recv = all);
}

adv_result adv_alltoallv(adv_group *group, const adv_data *send_each, const adv_data *recv_each)
{
    return BLOCKING(group, ADV_ALLTOALLV, .send_each = send_each, .recv_each = recv_each);
}

adv_result adv_reduce(adv_group *group, adv_data mine, adv_data result, const adv_op *op, int root)
{
    return BLOCKING(group, ADV_REDUCE, mine, result, .op = op, .root = root);
}

adv_result adv_allreduce(adv_group *group, adv_data mine, adv_data result, const adv_op *op)
{
    return BLOCKING(group, ADV_ALLREDUCE, mine, result, .op = op);
}

adv_result adv_scan(adv_group *group, adv_data mine, adv_data result, const adv_op *op)
{
    return BLOCKING(group, ADV_SCAN, mine, result, .op = op);
}

adv_result adv_exscan(adv_group *group, adv_data mine, adv_data result, const adv_op *op)
{
    return BLOCKING(group, ADV_EXSCAN, mine, result, .op = op);
}

adv_result adv_reduce_scatter(adv_group *group, adv_data mine, adv_data result, const adv_op *op)
{
    return BLOCKING(group, ADV_REDUCE_SCATTER, mine, result, .op = op);
}

adv_result adv_reduce_scatterv(adv_group *group, adv_data mine, adv_data result,
                               const size_t *counts, const adv_op *op)
{
    return BLOCKING(group, ADV_REDUCE_SCATTERV, mine, result, .counts = counts, .op = op);
}
