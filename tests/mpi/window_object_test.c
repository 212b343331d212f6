/* What a window says about itself, shared and dynamic memory, and the corners of epochs. */
// ranks: 1 3
// crowd: 64
#include "windows.h"

#include <sys/mman.h>

static struct world world;

static void *attribute(MPI_Win win, int key)
{
    void *value;
    int found;

    CHECK_MPI(MPI_Win_get_attr(win, key, &value, &found));
    CHECK(found);
    return value;
}

static void attributes_describe_the_window(enum flavour flavour)
{
    static const int flavors[] = {MPI_WIN_FLAVOR_CREATE,   MPI_WIN_FLAVOR_CREATE,
                                  MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                                  MPI_WIN_FLAVOR_DYNAMIC,  MPI_WIN_FLAVOR_DYNAMIC};
    struct exposed window = expose(flavour, 100);
    const bool dynamic = flavour >= DYNAMIC;

    CHECK(attribute(window.win, MPI_WIN_BASE) == (dynamic ? MPI_BOTTOM : window.memory));
    CHECK_EQUAL(*(MPI_Aint *)attribute(window.win, MPI_WIN_SIZE), dynamic ? 0 : 100);
    CHECK_EQUAL(*(int *)attribute(window.win, MPI_WIN_DISP_UNIT), 1);
    CHECK_EQUAL(*(int *)attribute(window.win, MPI_WIN_CREATE_FLAVOR), flavors[flavour]);
    CHECK_EQUAL(*(int *)attribute(window.win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    withdraw(&window);
}

static int count_deletion(MPI_Win win, int key, void *value, void *extra)
{
    (void)win, (void)key, (void)extra;
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void freeing_deletes_attributes(void)
{
    struct exposed window = expose(ALLOCATED, 8);
    int key, deletions = 0;

    CHECK_MPI(MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, NULL));
    CHECK_MPI(MPI_Win_set_attr(window.win, key, &deletions));
    CHECK_MPI(MPI_Win_set_name(window.win, "named"));
    withdraw(&window);
    CHECK_EQUAL(deletions, 1);
    CHECK_MPI(MPI_Win_free_keyval(&key));
}

static bool has_hint(MPI_Win win, const char *key, const char *expected)
{
    char value[32];
    int found, length = sizeof value;
    MPI_Info info;

    CHECK_MPI(MPI_Win_get_info(win, &info));
    CHECK_MPI(MPI_Info_get_string(info, key, &length, value, &found));
    CHECK_MPI(MPI_Info_free(&info));
    return found && strcmp(value, expected) == 0;
}

static void known_hints_are_kept(void)
{
    MPI_Info info;

    CHECK_MPI(MPI_Info_create(&info));
    CHECK_MPI(MPI_Info_set(info, "accumulate_ordering", "none"));
    CHECK_MPI(MPI_Info_set(info, "unheard_of", "true"));

    struct exposed window = expose_with(CREATED, 8, info);
    CHECK(has_hint(window.win, "accumulate_ordering", "none"));
    CHECK(has_hint(window.win, "no_locks", "false"));
    CHECK(!has_hint(window.win, "unheard_of", "true"));
    CHECK_MPI(MPI_Info_set(info, "no_locks", "true"));
    CHECK_MPI(MPI_Win_set_info(window.win, info));
    CHECK(has_hint(window.win, "no_locks", "true"));
    CHECK_MPI(MPI_Info_free(&info));
    withdraw(&window);
}

/* The window's ranks run backwards, and outlive the communicator. */
static void displacements_use_the_targets_unit(void)
{
    const int rank = world.size - 1 - world.rank, next = (rank + 1) % world.size;
    const int previous = (rank + world.size - 1) % world.size, value = rank + 10;
    int *memory = calloc(2 * (size_t)rank + 3, sizeof *memory);
    MPI_Comm backwards;
    MPI_Win win;

    CHECK(memory);
    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &backwards));
    CHECK_MPI(MPI_Win_create_c(memory, 4 * (2 * rank + 3), 4 * (rank + 1), MPI_INFO_NULL, backwards,
                               &win));
    CHECK_MPI(MPI_Comm_free(&backwards));
    CHECK_MPI(MPI_Win_fence(0, win));
    CHECK_MPI(MPI_Put(&value, 1, MPI_INT, next, 2, 1, MPI_INT, win));
    CHECK_MPI(MPI_Put(&rank, 1, MPI_INT, MPI_PROC_NULL, 99, 1, MPI_INT, win));
    CHECK_MPI(MPI_Get(NULL, 0, MPI_INT, next, 0, 0, MPI_INT, win));
    CHECK_MPI(MPI_Win_fence(0, win));
    CHECK_EQUAL(memory[2 * rank + 2], previous + 10);
    CHECK_MPI(MPI_Win_free(&win));
    free(memory);
}

/* Rank r has r words, so the first part is empty. */
static void shared_parts_can_be_loaded(bool apart)
{
    MPI_Comm host;
    MPI_Info info;
    MPI_Win win;
    MPI_Aint bytes;
    int unit, *own, *part, *follows = NULL;

    CHECK_MPI(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
    CHECK_MPI(MPI_Info_create(&info));
    CHECK_MPI(MPI_Info_set(info, "alloc_shared_noncontig", apart ? "true" : "false"));

    const int rank = rank_in(host), size = size_of(host);
    CHECK_MPI(MPI_Win_allocate_shared(4 * rank, 4, info, host, &own, &win));
    CHECK_MPI(MPI_Win_lock_all(0, win));
    for (int i = 0; i < rank; i++)
        own[i] = 100 * rank + i;
    CHECK_MPI(MPI_Win_sync(win));
    CHECK_MPI(MPI_Barrier(host));
    CHECK_MPI(MPI_Win_sync(win));
    for (int other = 1; other < size; other++) {
        CHECK_MPI(MPI_Win_shared_query(win, other, &bytes, &unit, &part));
        CHECK(bytes == 4 * other && unit == 4 && part[other - 1] == 101 * other - 1);
        CHECK(apart || !follows || part == follows);
        follows = part + other;
    }
    CHECK_MPI(MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &part));
    CHECK(size == 1 ? bytes == 0 : bytes == 4 && *part == 100);
    CHECK_MPI(MPI_Win_unlock_all(win));
    CHECK_MPI(MPI_Win_free(&win));
    CHECK_MPI(MPI_Info_free(&info));
    CHECK_MPI(MPI_Comm_free(&host));
}

static MPI_Aint address_in_next(const void *memory)
{
    MPI_Aint address;

    CHECK_MPI(MPI_Get_address(memory, &address));
    CHECK_MPI(MPI_Sendrecv_replace(&address, 1, MPI_AINT, world.previous, 0, world.next, 0,
                                   MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    return address;
}

static void new_pages_at_an_old_address_get_the_data(void)
{
    enum { BYTES = 16384 };
    static char source[BYTES];
    struct exposed window = expose(DYNAMIC, 8);
    char *memory = NULL;

    CHECK_MPI(MPI_Win_lock_all(0, window.win));
    for (uint64_t round = 0; round < 3; round++) {
        memory = mmap(memory, BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (memory ? MAP_FIXED : 0), -1, 0);
        CHECK(memory != MAP_FAILED);
        CHECK_MPI(MPI_Win_attach(window.win, memory, BYTES));
        pattern_fill(source, BYTES, round);
        CHECK_MPI(MPI_Put(source, BYTES, MPI_BYTE, world.next, address_in_next(memory), BYTES,
                          MPI_BYTE, window.win));
        CHECK_MPI(MPI_Win_flush_all(window.win));
        CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
        CHECK(pattern_matches(memory, BYTES, round));
        CHECK_MPI(MPI_Win_detach(window.win, memory));
    }
    CHECK_MPI(MPI_Win_unlock_all(window.win));
    withdraw(&window);
    CHECK(munmap(memory, BYTES) == 0);
}

static void one_access_may_span_attachments(void)
{
    enum { COUNT = 40 };
    struct exposed window = expose(DYNAMIC, 8);
    int *words[COUNT], values[COUNT];
    MPI_Aint addresses[COUNT];
    MPI_Datatype scattered;

    for (int i = 0; i < COUNT; i++) {
        if (i % 2)
            words[i] = malloc(sizeof(int));
        else
            CHECK_MPI(MPI_Alloc_mem(sizeof(int), MPI_INFO_NULL, &words[i]));
        CHECK(words[i]);
        *words[i] = values[i] = i;
        CHECK_MPI(MPI_Win_attach(window.win, words[i], sizeof(int)));
        addresses[i] = address_in_next(words[i]);
    }
    CHECK_MPI(MPI_Type_create_hindexed_block(COUNT, 1, addresses, MPI_INT, &scattered));
    CHECK_MPI(MPI_Type_commit(&scattered));
    CHECK_MPI(MPI_Win_fence(0, window.win));
    CHECK_MPI(
        MPI_Accumulate(values, COUNT, MPI_INT, world.next, 0, 1, scattered, MPI_SUM, window.win));
    CHECK_MPI(MPI_Accumulate(&values[3], 1, MPI_INT, world.next, addresses[2], 1, MPI_INT, MPI_PROD,
                             window.win));
    CHECK_MPI(MPI_Win_fence(0, window.win));
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(*words[i], i == 2 ? 12 : 2 * i);
        CHECK_MPI(MPI_Win_detach(window.win, words[i]));
        if (i % 2)
            free(words[i]);
        else
            CHECK_MPI(MPI_Free_mem(words[i]));
    }
    CHECK_MPI(MPI_Type_free(&scattered));
    withdraw(&window);
}

static MPI_Group group_of(int rank)
{
    MPI_Group all, one;

    CHECK_MPI(MPI_Comm_group(MPI_COMM_WORLD, &all));
    CHECK_MPI(MPI_Group_incl(all, 1, &rank, &one));
    CHECK_MPI(MPI_Group_free(&all));
    return one;
}

/* Some epochs are empty, some are unchecked, and a test ends each. */
static void posts_pair_with_starts(enum flavour flavour)
{
    struct exposed window = expose(flavour, sizeof(int));
    MPI_Group origin = group_of(world.previous), target = group_of(world.next);

    for (int round = 1; round <= 12; round++) {
        const int assertion = round % 4 ? 0 : MPI_MODE_NOCHECK;
        int done, seen;

        memset(window.memory, 0, sizeof(int));
        CHECK_MPI(MPI_Win_post(origin, assertion, window.win));
        CHECK_MPI(MPI_Win_test(window.win, &done));
        CHECK(!done || (!assertion && world.size > 1));
        if (assertion)
            CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
        CHECK_MPI(MPI_Win_start(target, assertion, window.win));
        if (round % 3)
            CHECK_MPI(MPI_Put(&round, 1, MPI_INT, world.next, 0, 1, MPI_INT, window.win));
        CHECK_MPI(MPI_Win_complete(window.win));
        while (!done)
            CHECK_MPI(MPI_Win_test(window.win, &done));
        memcpy(&seen, window.memory, sizeof seen);
        CHECK_EQUAL(seen, round % 3 ? round : 0);
    }
    CHECK_MPI(MPI_Group_free(&origin));
    CHECK_MPI(MPI_Group_free(&target));
    withdraw(&window);
}

/* More accesses than may be under way at once. */
static void a_flood_of_puts_arrives(void)
{
    const int count = (int)test_effort(300, 10000, 2000000);
    struct exposed window = expose(CREATED, (size_t)count * sizeof(int));
    int *values = calloc((size_t)count, sizeof(int));

    CHECK(values);
    pattern_fill(values, (size_t)count * sizeof(int), 7);
    CHECK_MPI(MPI_Win_fence(0, window.win));
    for (int i = count - 1; i >= 0; i--)
        CHECK_MPI(MPI_Put(&values[i], 1, MPI_INT, world.next, 4 * i, 1, MPI_INT, window.win));
    CHECK_MPI(MPI_Win_fence(0, window.win));
    CHECK(pattern_matches(window.memory, (size_t)count * sizeof(int), 7));
    free(values);
    withdraw(&window);
}

int main(void)
{
    static int left_over;
    MPI_Win never_freed;

    world = world_join(MPI_THREAD_SINGLE);
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++)
        attributes_describe_the_window(flavour);
    freeing_deletes_attributes();
    known_hints_are_kept();
    displacements_use_the_targets_unit();
    shared_parts_can_be_loaded(false);
    shared_parts_can_be_loaded(true);
    new_pages_at_an_old_address_get_the_data();
    one_access_may_span_attachments();
    posts_pair_with_starts(CREATED);
    posts_pair_with_starts(ALLOCATED);
    a_flood_of_puts_arrives();
    CHECK_MPI(MPI_Win_create(&left_over, 4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &never_freed));
    CHECK_MPI(MPI_Finalize());
    return 0;
}
