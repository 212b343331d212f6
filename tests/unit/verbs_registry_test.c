/* The registration cache, with the real kernel and an adapter that only keeps books. */
// stages: shm asan rxe
#include "errors.h"
#include "registry.h"
#include "unit.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, BYTES = 16 * PAGE, READ_WRITE = PROT_READ | PROT_WRITE };

static struct loop *loop;
static struct registry registry;
static atomic_int live_regions;

/* A region's key is the first word that its pages held, so a stale one gives itself away. */
struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *domain, void *memory, size_t bytes, uint64_t iova,
                                unsigned access)
{
    struct ibv_mr *region = must_alloc(sizeof *region);

    (void)iova;
    *region = (struct ibv_mr){
        .pd = domain, .addr = memory, .length = bytes, .lkey = access, .rkey = *(uint32_t *)memory};
    live_regions++;
    return region;
}

int ibv_dereg_mr(struct ibv_mr *region)
{
    free(region);
    live_regions--;
    return 0;
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
    return IBV_FORK_UNNEEDED;
}

static int open_registry(void **state)
{
    (void)state;
    registry = (struct registry){0};
    assert_int_equal(loop_open(&loop), ADV_OK);
    registry_init(&registry, loop);
    registry.rail_count = 1;
    registry.limits = (struct registry_limits){.bytes = 4 * (size_t)BYTES, .count = 100};
    return 0;
}

static int close_registry(void **state)
{
    (void)state;
    registry_destroy(&registry);
    loop_close(loop);
    assert_int_equal(live_regions, 0);
    return 0;
}

static char *map(void *at, size_t bytes, int flags, uint32_t mark)
{
    char *memory = mmap(at, bytes, READ_WRITE, flags | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;
    *(uint32_t *)memory = mark;
    return memory;
}

/* The mark of the pages that a transfer would use now. */
static uint32_t use(char *memory, size_t bytes)
{
    struct pin pin;

    assert_true(registry_pin(&registry, memory, bytes, PIN_READ, &pin));
    registry_unpin(&registry, &pin);
    return remote_key_on(&pin.key, 0);
}

static char *cached_memory(size_t bytes)
{
    char *memory = map(NULL, bytes, MAP_PRIVATE, 1);

    use(memory, BYTES);
    if (!registry.monitor)
        skip();
    return memory;
}

static void reuse_costs_no_registration(void **state)
{
    char *memory = cached_memory(BYTES);

    (void)state;
    use(memory, BYTES);
    use(memory + PAGE + 8, 100);
    assert_int_equal(registry.counters.registrations, 1);
    assert_int_equal(registry.counters.hits, 2);
    munmap(memory, BYTES);
}

static void a_buffer_may_span_several_mappings(void **state)
{
    char *memory = cached_memory(3 * (size_t)BYTES);

    (void)state;
    assert_int_equal(madvise(memory + BYTES, BYTES, MADV_DONTDUMP), 0);
    use(memory, 3 * (size_t)BYTES);
    use(memory + PAGE, 2 * (size_t)BYTES);
    assert_int_equal(registry.counters.hits, 1);
    munmap(memory, 3 * (size_t)BYTES);
}

static void shared_memory_is_not_cached(void **state)
{
    char *memory = map(NULL, BYTES, MAP_SHARED, 1);

    (void)state;
    use(memory, BYTES);
    use(memory, BYTES);
    assert_int_equal(live_regions, 0);
    assert_int_equal(registry.counters.registrations, 2);
    munmap(memory, BYTES);
}

static void kept_memory_is_found_until_released(void **state)
{
    char *memory = map(NULL, BYTES, MAP_SHARED, 1);
    struct pin pin;

    (void)state;
    assert_int_equal(registry_keep(&registry, memory, BYTES), ADV_OK);
    assert_true(registry_pin(&registry, memory + 8, 8, PIN_WRITE, &pin));
    assert_int_equal(registry.counters.registrations, 1);
    registry_release(&registry, memory);
    assert_int_equal(live_regions, 1);
    registry_unpin(&registry, &pin);
    assert_int_equal(live_regions, 0);
    munmap(memory, BYTES);
}

static void the_budget_evicts_what_is_idle_and_refuses_the_rest(void **state)
{
    char *memory = cached_memory(8 * (size_t)BYTES);
    struct pin held;
    struct pin pin;

    (void)state;
    assert_true(registry_pin(&registry, memory + BYTES, 4 * (size_t)BYTES, PIN_WRITE, &held));
    assert_int_equal(registry.counters.evictions, 1);
    assert_false(registry_pin(&registry, memory, PAGE, PIN_READ, &pin));
    assert_int_equal(registry_keep(&registry, memory, PAGE), ADV_ERR_MEMORY);
    registry_unpin(&registry, &held);
    assert_int_equal(use(memory, PAGE), 1);
    munmap(memory, 8 * (size_t)BYTES);
}

static void unmapped_pages_are_let_go_without_a_further_call(void **state)
{
    (void)state;
    munmap(cached_memory(BYTES), BYTES);
    for (int i = 0; i < 10000 && live_regions; i++)
        usleep(1000);
    assert_int_equal(live_regions, 0);
}

static void a_watched_mapping_can_still_grow(void **state)
{
    char *memory = mremap(cached_memory(2 * (size_t)BYTES), 2 * (size_t)BYTES, 64 * (size_t)BYTES,
                          MREMAP_MAYMOVE);

    (void)state;
    assert_ptr_not_equal(memory, MAP_FAILED);
    munmap(memory, 64 * (size_t)BYTES);
}

static void *unmap(void *memory)
{
    munmap(memory, BYTES);
    return NULL;
}

/* The range is mapped again while the other thread's munmap() has not even returned. */
static void a_racing_replacement_is_never_missed(void **state)
{
    char *memory = cached_memory(BYTES);

    (void)state;
    for (uint32_t mark = 2; mark < test_effort(100, 1500, 125000); mark++) {
        pthread_t thread;
        char *again = NULL;

        assert_int_equal(pthread_create(&thread, NULL, unmap, memory), 0);
        for (int i = 0; i < 100000 && !again; i++) {
            again = map(memory, BYTES, MAP_PRIVATE | MAP_FIXED_NOREPLACE, mark);
            if (!again && i % 64 == 63)
                sched_yield();
        }
        if (again)
            assert_int_equal(use(again, BYTES), mark);
        pthread_join(thread, NULL);
        memory = again ? again : map(NULL, BYTES, MAP_PRIVATE, mark);
        assert_int_equal(use(memory, BYTES), mark);
    }
    munmap(memory, BYTES);
}

static void munmap_does_not_wait_for_a_monitor_that_a_child_keeps_open(void **state)
{
    char *memory = cached_memory(BYTES);
    int ends[2];
    char byte;

    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(close(ends[1]) + (int)read(ends[0], &byte, 1));
    close_registry(state);
    assert_int_equal(munmap(memory, BYTES), 0);
    close(ends[0]);
    close(ends[1]);
    assert_int_equal(waitpid(child, NULL, 0), child);
    open_registry(state);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_registry, close_registry)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(reuse_costs_no_registration),
        CASE(a_buffer_may_span_several_mappings),
        CASE(shared_memory_is_not_cached),
        CASE(kept_memory_is_found_until_released),
        CASE(the_budget_evicts_what_is_idle_and_refuses_the_rest),
        CASE(unmapped_pages_are_let_go_without_a_further_call),
        CASE(a_watched_mapping_can_still_grow),
        CASE(a_racing_replacement_is_never_missed),
        CASE(munmap_does_not_wait_for_a_monitor_that_a_child_keeps_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
