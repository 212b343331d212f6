/* Reduction operations. */
#include "op.h"
#include "datatype_record.h"

#include <limits.h>
#include <stdlib.h>

_Static_assert(MPI_NO_OP - MPI_MAX == ADV_OP_KEEP && MPI_MINLOC - MPI_MAX == ADV_OP_MIN_LOC,
               "the predefined handles are in the order of adv_op_kind");

static struct handle_table op_table = {.first = FIRST_OP};

static int op_get(MPI_Op handle, const adv_op **op)
{
    const unsigned kind = (unsigned)handle - MPI_MAX;

    *op = likely(kind < ADV_OP_USER) ? op_of((adv_op_kind)kind) : handle_find(&op_table, handle);
    if (likely(*op))
        return MPI_SUCCESS;
    explain_bad_handle("operation", handle, MPI_OP_NULL);
    return MPI_ERR_OP;
}

static int resolve(struct reduction *reduction, const adv_op *op, MPI_Datatype handle)
{
    struct datatype *type;
    const int error = datatype_get_committed(handle, &type);

    if (error)
        return error;
    if (op->kind == ADV_OP_USER)
        atomic_store_explicit(&type->lent, true, memory_order_relaxed);
    if (unlikely((op->kind != ADV_OP_USER && !(type->operations >> op->kind & 1)) ||
                 reduction_open(reduction, op, type->layout)))
        return refuse(MPI_ERR_OP, "the operation '%s' is not defined on %s", op_name(op->kind),
                      predefined_datatype_name(type));
    reduction->handle = handle;
    return MPI_SUCCESS;
}

static ADV_NOINLINE int open_any(struct reduction *reduction, MPI_Op handle, MPI_Datatype type)
{
    const adv_op *op;
    const int error = op_get(handle, &op);

    if (unlikely(handle == MPI_REPLACE || handle == MPI_NO_OP))
        return refuse(MPI_ERR_OP, "MPI_REPLACE and MPI_NO_OP are for one-sided calls only");
    return error ? error : resolve(reduction, op, type);
}

/* Every small reduction waits for this, so the common case makes no call. */
__attribute__((flatten)) int op_open(struct reduction *reduction, MPI_Op handle, MPI_Datatype type)
{
    const adv_op_kind kind = (adv_op_kind)((unsigned)handle - MPI_MAX);

    if (likely(kind < ADV_OP_REPLACE && datatype_is_plain(type))) {
        const struct datatype *plain = plain_datatype(type);
        reduce_kernel *kernel = reduce_kernel_for(kind, plain->layout->element);

        if (likely(kernel && plain->operations >> kind & 1)) {
            *reduction =
                (struct reduction){kernel, plain->layout->size, plain->layout, *op_of(kind), type};
            return MPI_SUCCESS;
        }
    }
    return open_any(reduction, handle, type);
}

int op_open_accumulate(struct reduction *reduction, MPI_Op handle, MPI_Datatype type)
{
    const adv_op *op;
    const int error = op_get(handle, &op);

    if (unlikely(!error && op->kind == ADV_OP_USER))
        return refuse(MPI_ERR_OP, "one-sided calls take only predefined operations");
    return error ? error : resolve(reduction, op, type);
}

/* The user's function gets copies of the length and the handle: it may change them. */
static void call_with_int(const struct reduction *reduction, const void *left, void *right,
                          size_t count)
{
    for (size_t done = 0; done < count; done += INT_MAX) {
        const ptrdiff_t offset = (ptrdiff_t)done * reduction->layout->extent;
        int length = (int)min_size(count - done, INT_MAX);
        MPI_Datatype type = reduction->handle;

        ((MPI_User_function *)reduction->op.function)(address_at(left, offset),
                                                      address_at(right, offset), &length, &type);
    }
}

static void call_with_count(const struct reduction *reduction, const void *left, void *right,
                            size_t count)
{
    MPI_Count length = (MPI_Count)count;
    MPI_Datatype type = reduction->handle;

    ((MPI_User_function_c *)reduction->op.function)(address_at(left, 0), right, &length, &type);
}

static int create(adv_op model, MPI_Op *handle)
{
    int error = check_running();

    if (error || (error = check_pointer(handle, "op")))
        return error;
    if (!model.function)
        return refuse(MPI_ERR_ARG, "user_fn is a null pointer");

    adv_op *op = must_alloc(sizeof *op);
    *op = model;
    *handle = handle_add(&op_table, op);
    return MPI_SUCCESS;
}

ENTRY(MPI_Op_create, MPI_User_function *user_fn, int commute, MPI_Op *op)
{
    const adv_op model = {ADV_OP_USER, commute, call_with_int, (void (*)(void))user_fn, NULL};

    return self_return(CALL, create(model, op));
}

ENTRY(MPI_Op_create_c, MPI_User_function_c *user_fn, int commute, MPI_Op *op)
{
    const adv_op model = {ADV_OP_USER, commute, call_with_count, (void (*)(void))user_fn, NULL};

    return self_return(CALL, create(model, op));
}

static int free_op(MPI_Op *handle)
{
    const adv_op *op;
    int error = check_running();

    if (error || (error = check_pointer(handle, "op")) || (error = op_get(*handle, &op)))
        return error;
    if (op->kind != ADV_OP_USER)
        return refuse(MPI_ERR_OP, "a predefined operation cannot be freed");

    adv_op *own = handle_find(&op_table, *handle);
    handle_remove(&op_table, *handle);
    free(own);
    *handle = MPI_OP_NULL;
    return MPI_SUCCESS;
}

ENTRY(MPI_Op_free, MPI_Op *op)
{
    return self_return(CALL, free_op(op));
}

static int is_commutative(MPI_Op handle, int *commute)
{
    const adv_op *op;
    int error = check_running();

    if (error || (error = op_get(handle, &op)))
        return error;
    return answer(commute, "commute", op->commutative);
}

ENTRY(MPI_Op_commutative, MPI_Op op, int *commute)
{
    return self_return(CALL, is_commutative(op, commute));
}

/* A predefined operation on data with gaps. */
static void reduce_in_parts(const struct reduction *reduction, const struct cursor *left,
                            const struct cursor *right)
{
    char packed[8 * KIB];
    const size_t batch = sizeof packed - sizeof packed % reduction->unit;

    for (size_t done = 0; done < left->bytes; done += batch) {
        const size_t bytes = min_size(batch, left->bytes - done);

        cursor_pack(left, done, packed, bytes);
        reduce_into(reduction, right, done, packed, OPERAND_LEFT, bytes);
    }
}

static int reduce_local(const void *in, void *inout, MPI_Count count, MPI_Datatype type, MPI_Op op)
{
    struct reduction reduction;
    struct cursor left, right;
    int error = check_running();

    if (error || (error = op_open(&reduction, op, type)) ||
        (error = datatype_open(&left, in, count, type)) ||
        (error = datatype_open(&right, inout, count, type)) || !left.bytes)
        return error;
    if (in == inout)
        return refuse(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same buffer");

    if (!reduction.kernel)
        reduction.op.call(&reduction, in, inout, (size_t)count);
    else if (!left.layout)
        reduction.kernel(right.base, left.base, right.base, left.bytes);
    else
        reduce_in_parts(&reduction, &left, &right);
    return MPI_SUCCESS;
}

void ops_finalize(void)
{
    handle_clear(&op_table, free);
}

ENTRY(MPI_Reduce_local, const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype,
      MPI_Op op)
{
    return self_return(CALL, reduce_local(inbuf, inoutbuf, count, datatype, op));
}

ENTRY(MPI_Reduce_local_c, const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype,
      MPI_Op op)
{
    return self_return(CALL, reduce_local(inbuf, inoutbuf, count, datatype, op));
}
