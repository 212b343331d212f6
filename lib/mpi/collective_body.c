/* Checks the arguments of MPI's collectives, and puts them in the core's terms. */
#include "collective_body.h"
#include "info.h"
#include "op.h"
#include "pending.h"
#include "schedule.h"

#include <stdlib.h>

_Static_assert(MPI_ROOT == ROOT_SELF && MPI_PROC_NULL == ROOT_OTHER, "roots need no translation");

enum { BLOCKS_ON_STACK = 128 };

/* A call in the core's terms, and what those point to. */
struct opened {
    struct comm *comm;
    struct collective collective;
    bool uses_input, uses_output;
    struct sides sides;
    struct reduction reduction;
};

static ADV_COLD int refuse_root(const struct comm *comm, int root)
{
    return refuse(MPI_ERR_ROOT, "the root is %d; use %sa rank from 0 to %d", root,
                  comm_is_inter(comm) ? "MPI_ROOT, MPI_PROC_NULL or " : "", comm->peers.size - 1);
}

/* The root's group takes no part other than through the root. */
static int open_between(struct opened *opened)
{
    const struct comm *comm = opened->comm;
    struct collective *collective = &opened->collective;
    const enum collective_kind kind = collective->kind;
    const bool rooted = kind_has(kind, HAS_ROOT);

    if (kind == COLLECTIVE_SCAN || kind == COLLECTIVE_EXSCAN)
        return refuse(MPI_ERR_COMM, "a scan is not defined on an intercommunicator");
    if (collective->in_place && !(rooted && collective->root < 0))
        return refuse(MPI_ERR_BUFFER, "MPI_IN_PLACE is not defined on an intercommunicator");
    collective->in_place = false;
    opened->sides =
        (struct sides){comm->local_first, comm->group->size, comm->remote_first, comm->peers.size};
    collective->sides = &opened->sides;
    opened->uses_input = kind_reads_input(kind, !rooted);
    opened->uses_output = kind_writes_output(kind, !rooted);
    if (!rooted || (unsigned)collective->root < (unsigned)comm->peers.size)
        return MPI_SUCCESS;
    if (collective->root != MPI_ROOT && collective->root != MPI_PROC_NULL)
        return refuse_root(comm, collective->root);
    const bool scatters = kind_has(kind, FROM_ROOT) && kind != COLLECTIVE_BCAST;

    opened->uses_input = collective->root == MPI_ROOT && scatters;
    opened->uses_output = collective->root == MPI_ROOT && !scatters;
    return MPI_SUCCESS;
}

/* Finds the communicator, and which of its buffers this rank uses. */
ADV_INLINE int open_roles(struct opened *opened, enum collective_kind kind, const void *send,
                          const void *receive, int root, MPI_Comm handle)
{
    const bool rooted = kind_has(kind, HAS_ROOT), scatters = kind_has(kind, FROM_ROOT);
    const bool in_place = !kind_has(kind, NO_INPUT) && (scatters ? receive : send) == MPI_IN_PLACE;
    const int error = comm_get(handle, &opened->comm);

    if (unlikely(error))
        return error;
    const struct comm *comm = opened->comm;
    const bool is_root = !rooted || root == comm->rank;

    opened->collective.kind = kind;
    opened->collective.root = root;
    opened->collective.in_place = in_place;
    opened->collective.input = opened->collective.output = (struct cursor){0};
    opened->collective.inputs = opened->collective.outputs = NULL;
    opened->collective.reduction = NULL;
    opened->collective.sides = NULL;
    if (unlikely(comm_is_inter(comm)))
        return open_between(opened);
    if (rooted && unlikely((unsigned)root >= (unsigned)comm->peers.size))
        return refuse_root(comm, root);
    if (unlikely(in_place && !is_root))
        return refuse(MPI_ERR_BUFFER, "only the root may give MPI_IN_PLACE");
    opened->uses_input = kind_reads_input(kind, is_root) && !(in_place && !scatters);
    opened->uses_output = kind_writes_output(kind, is_root) && !(in_place && scatters);
    return MPI_SUCCESS;
}

/* A buffer of several equal blocks. The cursor starts empty. */
ADV_INLINE int open_plain(struct cursor *cursor, const struct plain_buffer *buffer, int blocks)
{
    MPI_Count count = buffer->count;

    if (likely(count >= 0) && unlikely(__builtin_mul_overflow(count, blocks, &count)))
        return refuse(MPI_ERR_COUNT, "%d blocks of %lld elements are too many", blocks,
                      buffer->count);
    if (unlikely(!datatype_is_plain_buffer(buffer->base, count, buffer->type)))
        return datatype_open_any(cursor, buffer->base, count, buffer->type);
    /* Field by field: copying a cursor that has just been built would wait for all
     * earlier stores. */
    cursor->base = address_at(buffer->base, 0);
    cursor->bytes = (size_t)count * datatype_plain_size(buffer->type);
    return MPI_SUCCESS;
}

ADV_INLINE int open_reduction(struct opened *opened, MPI_Op op, MPI_Datatype type)
{
    if (!opened->uses_input && !opened->uses_output)
        return MPI_SUCCESS;
    opened->collective.reduction = &opened->reduction;
    return op_open(&opened->reduction, op, type);
}

static ADV_COLD int error_of_collective(const struct collective *collective, adv_result result)
{
    if (result != ADV_ERR_ARGUMENT)
        return error_from(result);
    return collective_buffers_alias(collective) ? MPI_ERR_BUFFER : MPI_ERR_COUNT;
}

static int make_request(adv_group *group, const struct opened *opened, const struct form *form)
{
    const bool persistent = form->kind == FORM_PERSISTENT;
    const struct info *hints = NULL;
    adv_request *request = NULL;
    int error = check_pointer(form->request, "request");

    if (!error && persistent)
        error = info_get(form->info, &hints);
    if (error)
        return error;
    engine_enter(process_engine(), form->call);
    const adv_result result = collective_request(group, &opened->collective, persistent, &request);

    engine_leave(process_engine());
    if (result)
        return error_of_collective(&opened->collective, result);
    *form->request = request_publish(opened->comm, request);
    return MPI_SUCCESS;
}

ADV_INLINE int perform(const struct opened *opened, const struct form *form)
{
    adv_group *group = unlikely(opened->comm->both) ? opened->comm->both : opened->comm->group;

    if (form->kind != FORM_BLOCKING)
        return make_request(group, opened, form);
    engine_enter(process_engine(), form->call);
    const adv_result result = collective_run(group, &opened->collective);

    engine_leave(process_engine());
    return likely(!result) ? MPI_SUCCESS : error_of_collective(&opened->collective, result);
}

int barrier_body(const struct form *form)
{
    struct opened opened;
    const int error = open_roles(&opened, COLLECTIVE_BARRIER, NULL, NULL, 0, form->comm);

    return comm_return(form->comm, form->call, error ? error : perform(&opened, form));
}

ADV_INLINE int open_plain_buffers(struct opened *opened, enum collective_kind kind,
                                  const struct plain_buffer *send,
                                  const struct plain_buffer *receive)
{
    struct collective *collective = &opened->collective;
    const struct comm *comm = opened->comm;
    int input_blocks = kind_has(kind, INPUT_FOR_ALL) ? comm->peers.size : 1;
    int output_blocks = kind_has(kind, OUTPUT_FOR_ALL) ? comm->peers.size : 1;
    int error = MPI_SUCCESS;

    if (kind == COLLECTIVE_REDUCE_SCATTER)
        *(collective->in_place ? &output_blocks : &input_blocks) = comm->group->size;
    /* Rank 0 gets no result, and may give no buffer for it. */
    if (kind == COLLECTIVE_EXSCAN && comm->rank == 0 && !collective->in_place)
        opened->uses_output = false;
    if (opened->uses_input)
        error = open_plain(&collective->input, send, input_blocks);
    if (likely(!error) && opened->uses_output)
        error = open_plain(&collective->output, receive, output_blocks);
    return error;
}

ADV_INLINE int plain_kind(enum collective_kind kind, const struct plain_buffer *send,
                          const struct plain_buffer *receive, MPI_Op op, int root,
                          const struct form *form)
{
    struct opened opened;
    int error = open_roles(&opened, kind, send->base, receive->base, root, form->comm);

    if (likely(!error))
        error = open_plain_buffers(&opened, kind, send, receive);
    if (likely(!error) && kind_has(kind, HAS_OP))
        error = open_reduction(&opened, op, send->type);
    return comm_return(form->comm, form->call, error ? error : perform(&opened, form));
}

/* The commonest kinds are compiled on their own, which halves a short call's instructions. */
int plain_body(enum collective_kind kind, const struct plain_buffer *send,
               const struct plain_buffer *receive, MPI_Op op, int root, const struct form *form)
{
    switch (kind) {
    case COLLECTIVE_BCAST:
        return plain_kind(COLLECTIVE_BCAST, send, receive, op, root, form);
    case COLLECTIVE_ALLGATHER:
        return plain_kind(COLLECTIVE_ALLGATHER, send, receive, op, root, form);
    case COLLECTIVE_ALLTOALL:
        return plain_kind(COLLECTIVE_ALLTOALL, send, receive, op, root, form);
    case COLLECTIVE_ALLREDUCE:
        return plain_kind(COLLECTIVE_ALLREDUCE, send, receive, op, root, form);
    default:
        return plain_kind(kind, send, receive, op, root, form);
    }
}

/* An empty block needs no valid type. */
static int open_typed_blocks(struct cursor *blocks, int count, const struct any_buffer *buffer)
{
    int error = check_array(buffer->types, count, "the array of datatypes");

    for (int i = 0; i < count && !error; i++) {
        const MPI_Count elements = number_at(&buffer->counts, (size_t)i);
        const char *base =
            address_at(buffer->plain.base, number_at(&buffer->displacements, (size_t)i));

        blocks[i] = (struct cursor){0};
        if (elements)
            error = datatype_open(&blocks[i], base, elements, buffer->types[i]);
    }
    return error;
}

/* `step` is how many elements apart the blocks are, if they have no displacements. */
static int open_blocks(struct cursor *blocks, int count, const struct any_buffer *buffer,
                       MPI_Count step)
{
    const bool varies = buffer->counts.name;
    const adv_layout *layout = NULL;
    int error = MPI_SUCCESS;

    if (buffer->plain.base == MPI_IN_PLACE)
        return refuse(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
    if (varies)
        error = check_array(buffer->counts.values, count, "the array of counts");
    if (varies && !error)
        error = check_array(buffer->displacements.values, count, "the array of displacements");
    if (error || buffer->has_types)
        return error ? error : open_typed_blocks(blocks, count, buffer);
    error = datatype_layout(buffer->plain.type, &layout);
    for (int i = 0; i < count && !error; i++) {
        const uint64_t start = varies ? (uint64_t)number_at(&buffer->displacements, (size_t)i)
                                      : (uint64_t)i * (uint64_t)step;

        error = datatype_open(&blocks[i], buffer->plain.base,
                              varies ? number_at(&buffer->counts, (size_t)i) : buffer->plain.count,
                              buffer->plain.type);
        blocks[i].base = address_at(blocks[i].base, (ptrdiff_t)(start * (uint64_t)layout->extent));
    }
    return error;
}

/* Room for cursors, which for most calls costs no allocation. */
struct block_room {
    struct cursor *blocks;
    struct cursor on_stack[BLOCKS_ON_STACK];
};

static void room_open(struct block_room *room, size_t count)
{
    room->blocks =
        count <= BLOCKS_ON_STACK ? room->on_stack : must_calloc(count, sizeof *room->blocks);
}

/* Performs the call unless it has failed already, and frees the room. */
static int conclude(const struct opened *opened, int error, struct block_room *room,
                    const struct form *form)
{
    if (!error)
        error = perform(opened, form);
    if (room->blocks != room->on_stack)
        free(room->blocks);
    return comm_return(form->comm, form->call, error);
}

int varying_body(enum collective_kind kind, const struct any_buffer *send,
                 const struct any_buffer *receive, int root, const struct form *form)
{
    struct opened opened;
    struct collective *collective = &opened.collective;
    struct block_room room;
    int error = open_roles(&opened, kind, send->plain.base, receive->plain.base, root, form->comm);

    if (error)
        return comm_return(form->comm, form->call, error);
    const int count = opened.comm->peers.size;
    const int inputs = opened.uses_input && kind_has(kind, INPUT_BY_BLOCK) ? count : 0;
    const int outputs = opened.uses_output && kind_has(kind, OUTPUT_BY_BLOCK) ? count : 0;

    room_open(&room, (size_t)inputs + (size_t)outputs);
    collective->inputs = inputs ? room.blocks : NULL;
    collective->outputs = outputs ? room.blocks + inputs : NULL;
    if (opened.uses_input)
        error = inputs ? open_blocks(room.blocks, inputs, send, 0)
                       : open_plain(&collective->input, &send->plain, 1);
    if (!error && opened.uses_output)
        error = outputs ? open_blocks(room.blocks + inputs, outputs, receive, 0)
                        : open_plain(&collective->output, &receive->plain, 1);
    return conclude(&opened, error, &room, form);
}

/* Gives each rank's length, and the sum of the counts. */
static int open_shares(struct cursor *shares, int ranks, struct numbers counts,
                       size_t element_bytes, MPI_Count *total)
{
    int error = check_array(counts.values, ranks, "recvcounts");

    for (int i = 0; i < ranks && !error; i++) {
        const MPI_Count count = number_at(&counts, (size_t)i);

        error = check_count(count, "an element of recvcounts");
        if (!error && __builtin_add_overflow(*total, count, total))
            error = refuse(MPI_ERR_COUNT, "the sum of recvcounts is too large");
        shares[i] = cursor_of_bytes(NULL, (size_t)count * element_bytes);
    }
    return error;
}

int reduce_scatter_body(const void *send, void *receive, struct numbers counts, MPI_Datatype type,
                        MPI_Op op, const struct form *form)
{
    struct opened opened;
    struct collective *collective = &opened.collective;
    struct block_room room;
    MPI_Count total = 0;
    int error = open_roles(&opened, COLLECTIVE_REDUCE_SCATTERV, send, receive, 0, form->comm);

    if (!error)
        error = open_reduction(&opened, op, type);
    if (error)
        return comm_return(form->comm, form->call, error);
    const adv_group *group = opened.comm->group;

    room_open(&room, (size_t)group->size);
    collective->outputs = room.blocks;
    error = open_shares(room.blocks, group->size, counts, opened.reduction.layout->size, &total);
    if (!error && opened.uses_input)
        error = datatype_open(&collective->input, send, total, type);
    if (!error)
        error = datatype_open(
            &collective->output, receive,
            collective->in_place ? total : number_at(&counts, (size_t)group->rank), type);
    return conclude(&opened, error, &room, form);
}

int neighbor_body(const struct any_buffer *send, bool same_to_all, const struct any_buffer *receive,
                  const struct form *form)
{
    struct opened opened;
    struct block_room room;
    int error = comm_get(form->comm, &opened.comm);

    if (!error && !opened.comm->topology)
        error = refuse(MPI_ERR_TOPOLOGY, "the communicator has no topology, and so no neighbours");
    if (error)
        return comm_return(form->comm, form->call, error);
    const struct comm_topology *topology = opened.comm->topology;
    const int inputs = topology->destination_count, outputs = topology->source_count;
    const struct neighborhood neighbors = {topology->sources, topology->destinations, outputs,
                                           inputs, topology->kind == MPI_CART};

    room_open(&room, (size_t)inputs + (size_t)outputs);
    opened.collective = (struct collective){.kind = COLLECTIVE_NEIGHBOR,
                                            .inputs = room.blocks,
                                            .outputs = room.blocks + inputs,
                                            .neighbors = &neighbors};
    error = open_blocks(room.blocks, inputs, send, same_to_all ? 0 : send->plain.count);
    if (!error)
        error = open_blocks(room.blocks + inputs, outputs, receive, receive->plain.count);
    return conclude(&opened, error, &room, form);
}
