/* The life of a datatype: how it is recorded, found, committed and freed. */
#include "datatype_record.h"
#include "op.h"

#include <stdlib.h>

/* No object lies in the first page, so a null buffer cannot be MPI_BOTTOM for data there. */
enum { NULL_PAGE_BYTES = 4096 };

static struct handle_table datatype_table = {.first = FIRST_DATATYPE};

/* Freed datatypes whose handle a pending reduction may yet pass to the user. Under process_lock. */
static struct {
    struct datatype *first;
    size_t count, sweep_at;
} lingering;

ADV_INLINE int find(MPI_Datatype handle, struct datatype **type)
{
    struct datatype *found = handle_find(&datatype_table, handle);

    if (!found)
        found = predefined_datatype(handle);
    if (likely(found &&
               (found->permanent || atomic_load_explicit(&found->handles, memory_order_relaxed) ||
                atomic_load_explicit(&found->lent, memory_order_relaxed)))) {
        *type = found;
        return MPI_SUCCESS;
    }
    explain_bad_handle("datatype", handle, MPI_DATATYPE_NULL);
    return MPI_ERR_TYPE;
}

int datatype_get(MPI_Datatype handle, struct datatype **type)
{
    const int error = check_running();

    return error ? error : find(handle, type);
}

int datatype_get_committed(MPI_Datatype handle, struct datatype **type)
{
    const int error = find(handle, type);

    if (error || likely(atomic_load_explicit(&(*type)->committed, memory_order_relaxed)))
        return error;
    return refuse(MPI_ERR_TYPE, "the datatype has not been committed; call MPI_Type_commit first");
}

int datatype_layout(MPI_Datatype handle, const adv_layout **layout)
{
    struct datatype *type;
    const int error = datatype_get_committed(handle, &type);

    if (!error)
        *layout = type->layout;
    return error;
}

ADV_INLINE int open_data(struct cursor *cursor, adv_data *data, const void *buffer, MPI_Count count,
                         MPI_Datatype type)
{
    const adv_layout *layout;
    int error = check_count(count, "the count");

    /* MPICH lets an empty buffer go without a datatype, and programs rely on it. */
    if (unlikely(!count && type == MPI_DATATYPE_NULL))
        type = MPI_BYTE;
    if (error || (error = datatype_layout(type, &layout)))
        return error;
    *data = adv_array(buffer, (size_t)count, layout);
    if (unlikely(!cursor_open(cursor, *data) || cursor->bytes > PTRDIFF_MAX))
        return refuse(MPI_ERR_COUNT, "%lld elements of this datatype do not fit in memory", count);
    if (unlikely(buffer == MPI_IN_PLACE && cursor->bytes))
        return refuse(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
    if (unlikely(!buffer && cursor->bytes && layout->true_lower < NULL_PAGE_BYTES))
        return refuse(MPI_ERR_BUFFER, "the buffer is a null pointer, but the count is %lld", count);
    return MPI_SUCCESS;
}

int datatype_data(adv_data *data, const void *buffer, MPI_Count count, MPI_Datatype type)
{
    struct cursor cursor;

    return open_data(&cursor, data, buffer, count, type);
}

int datatype_open_any(struct cursor *cursor, const void *buffer, MPI_Count count, MPI_Datatype type)
{
    adv_data data;

    *cursor = cursor_of_bytes(NULL, 0);
    return open_data(cursor, &data, buffer, count, type);
}

static void destroy(void *object)
{
    struct datatype *type = object;

    object_destroy(&type->object);
    layout_release(type->layout);
    for (int kind = 0; kind < NUMBER_KINDS; kind++)
        free(type->numbers[kind]);
    free(type->terms);
    free(type);
}

static void retain(struct datatype *type)
{
    if (!type->permanent)
        atomic_fetch_add_explicit(&type->references, 1, memory_order_relaxed);
}

/* Drops a reference, and adds the datatype to a list if that was the last. */
static void release(struct datatype *type, struct datatype **unused)
{
    /* Orders every holder's reads before the last holder's free. */
    if (type->permanent ||
        atomic_fetch_sub_explicit(&type->references, 1, memory_order_acq_rel) > 1)
        return;
    type->next = *unused;
    *unused = type;
}

/* A reduction holds the layout of its datatype for as long as it may call the user. */
static bool may_be_reducing(const struct datatype *type)
{
    return atomic_load_explicit(&type->lent, memory_order_relaxed) &&
           layout_is_shared(type->layout);
}

/* Puts a datatype aside. Whenever their number has doubled, gives those no longer needed. */
static struct datatype *linger(struct datatype *type)
{
    struct datatype *swept = NULL;

    process_lock();
    type->next = lingering.first;
    lingering.first = type;
    if (++lingering.count > lingering.sweep_at) {
        for (struct datatype **link = &lingering.first; (type = *link);) {
            if (may_be_reducing(type)) {
                link = &type->next;
                continue;
            }
            *link = type->next;
            type->next = swept;
            swept = type;
            lingering.count--;
        }
        lingering.sweep_at = 2 * lingering.count;
    }
    process_unlock();
    return swept;
}

/* Frees a list of datatypes and those that only they held. Not recursive: chains may be long. */
static void free_unused(struct datatype *unused)
{
    while (unused) {
        struct datatype *type = unused;

        unused = type->next;
        if (may_be_reducing(type)) {
            for (struct datatype *swept = linger(type); (type = swept);) {
                swept = type->next;
                type->next = unused;
                unused = type;
            }
            continue;
        }
        for (size_t i = 0; i < type->term_count; i++)
            release(type->terms[i].type, &unused);
        handle_remove(&datatype_table, type->object.handle);
        destroy(type);
    }
}

MPI_Datatype datatype_share(struct datatype *type)
{
    retain(type);
    if (!type->permanent)
        atomic_fetch_add_explicit(&type->handles, 1, memory_order_relaxed);
    return type->object.handle;
}

static int check_recipe(const struct recipe *recipe, const MPI_Datatype *handle)
{
    int error = check_running();

    for (const struct numbers *each = recipe->arguments; !error && each->name; each++)
        error = each->length < 0 ? check_count(each->length, "the count")
                                 : check_array(each->values, each->length, each->name);
    if (!error)
        error = check_array(recipe->types, recipe->type_count, "types");
    return error ? error : check_pointer(handle, "newtype");
}

/* Room for something whose size the program chose. Clears *enough if there is none. */
static void *room_for(size_t count, size_t bytes, bool *enough)
{
    void *memory = count ? reallocarray(NULL, count, bytes) : NULL;

    *enough = *enough && (memory || !count);
    return memory;
}

/* Copies the arguments, each kind into one array. */
static int record(struct datatype *type, const struct recipe *recipe)
{
    size_t used[NUMBER_KINDS] = {0};
    bool enough = true;

    for (const struct numbers *each = recipe->arguments; each->name; each++)
        type->number_counts[each->kind] += (size_t)each->length;
    for (enum number_kind kind = 0; kind < NUMBER_KINDS; kind++)
        type->numbers[kind] = room_for(type->number_counts[kind], number_bytes(kind), &enough);
    type->term_count = (size_t)recipe->type_count;
    type->terms = room_for(type->term_count, sizeof *type->terms, &enough);
    if (!enough)
        return refuse(MPI_ERR_NO_MEM, "no memory to record the datatype's arguments");

    for (const struct numbers *each = recipe->arguments; each->name; each++) {
        const size_t bytes = (size_t)each->length * number_bytes(each->kind);

        if (bytes && type->numbers[each->kind])
            memcpy((char *)type->numbers[each->kind] + used[each->kind], each->values, bytes);
        used[each->kind] += bytes;
    }
    for (size_t i = 0; i < type->term_count; i++)
        if (find(recipe->types[i], &type->terms[i].type))
            return MPI_ERR_TYPE;
    return MPI_SUCCESS;
}

/* Takes hold of the parts, and works out the type signature. */
static void adopt_terms(struct datatype *type, const struct recipe *recipe)
{
    for (size_t i = 0; i < type->term_count; i++) {
        struct term *term = &type->terms[i];
        struct datatype *part = term->type;

        retain(part);
        type->depth = max_size(type->depth, part->depth + 1);
        if (!part->layout->size)
            term->count = 0;
        else if (recipe->combiner == MPI_COMBINER_STRUCT)
            term->count = (size_t)number_at(&recipe->arguments[1], i);
        else
            term->count = type->layout->size / part->layout->size;
        type->basic_count += term->count * part->basic_count;
        type->external_size += term->count * part->external_size;
        if (term->count)
            type->operations &= part->operations;
    }
}

int datatype_create(const struct recipe *recipe, layout_maker *make, MPI_Datatype *handle)
{
    int error = check_recipe(recipe, handle);

    if (error)
        return error;
    struct datatype *type = must_alloc(sizeof *type);
    *type = (struct datatype){.object.kind = OBJECT_DATATYPE,
                              .operations = UINT16_MAX,
                              .combiner = recipe->combiner,
                              .handles = 1,
                              .references = 1};
    if ((error = record(type, recipe)) || (error = make(recipe, type->terms, &type->layout))) {
        destroy(type);
        return error;
    }
    adopt_terms(type, recipe);
    *handle = type->object.handle = handle_add(&datatype_table, type);
    return MPI_SUCCESS;
}

static int get_at(const MPI_Datatype *handle, struct datatype **type)
{
    const int error = check_pointer(handle, "datatype");

    return error ? error : datatype_get(*handle, type);
}

ENTRY(MPI_Type_commit, MPI_Datatype *datatype)
{
    struct datatype *type;
    const int error = get_at(datatype, &type);

    if (!error)
        atomic_store_explicit(&type->committed, true, memory_order_relaxed);
    return self_return(CALL, error);
}

static int free_handle(MPI_Datatype *handle)
{
    struct datatype *type, *unused = NULL;
    int error = get_at(handle, &type);

    if (error)
        return error;
    if (type->permanent)
        return refuse(MPI_ERR_TYPE, "a predefined datatype cannot be freed");
    const size_t handles = atomic_load_explicit(&type->handles, memory_order_relaxed);
    if (!handles)
        return refuse(MPI_ERR_TYPE, "the datatype has been freed already");
    if (handles == 1 && (error = attributes_delete_all(&type->object)))
        return error;
    atomic_fetch_sub_explicit(&type->handles, 1, memory_order_relaxed);
    release(type, &unused);
    free_unused(unused);
    *handle = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

ENTRY(MPI_Type_free, MPI_Datatype *datatype)
{
    return self_return(CALL, free_handle(datatype));
}

/* A layout of its own, so that each datatype can tell whether a reduction holds it. */
static int make_same(const struct recipe *recipe, const struct term *parts,
                     const adv_layout **layout)
{
    (void)recipe;
    return error_from(layout_strided(1, 1, 0, parts->type->layout, layout));
}

static int duplicate(MPI_Datatype handle, MPI_Datatype *result)
{
    const struct recipe recipe = {MPI_COMBINER_DUP, .types = &handle, .type_count = 1};
    int error = datatype_create(&recipe, make_same, result);

    if (error)
        return error;
    struct datatype *type = handle_find(&datatype_table, *result);
    const struct datatype *old = type->terms->type;
    atomic_init(&type->committed, atomic_load_explicit(&old->committed, memory_order_relaxed));
    if ((error = attributes_copy(&old->object, &type->object)))
        free_handle(result);
    return error;
}

ENTRY(MPI_Type_dup, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return self_return(CALL, duplicate(oldtype, newtype));
}

int datatype_object(MPI_Datatype handle, struct object **object)
{
    struct datatype *type;
    const int error = datatype_get(handle, &type);

    if (error)
        return error;
    if (type->combiner == MPI_COMBINER_NAMED)
        predefined_datatypes_name();
    *object = &type->object;
    return MPI_SUCCESS;
}

void datatypes_finalize(void)
{
    handle_clear(&datatype_table, destroy);
    predefined_datatypes_finalize();
    selected_datatypes_finalize();
}
