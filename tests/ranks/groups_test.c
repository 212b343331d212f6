/* Making and freeing groups. */
// ranks: 1 4 7
// stages: shm asan rxe mixed
#include "collective_model.h"
#include "job.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct job job;

/* The group consists of these ranks of the world, and works. */
static void check_members(adv_group *group, const int *expected, int size)
{
    int *found = calloc((size_t)size + 1, sizeof *found);

    CHECK(found);
    CHECK_EQUAL(adv_size(group), size);
    CHECK_OK(adv_allgather(group, adv_array(&job.rank, 1, ADV_INT),
                           adv_array(found, (size_t)size, ADV_INT)));
    CHECK(memcmp(found, expected, (size_t)size * sizeof *found) == 0);
    CHECK_EQUAL(found[adv_rank(group)], job.rank);
    free(found);
}

static void split_orders_by_key_and_then_by_rank(void)
{
    int *expected = calloc((size_t)job.size, sizeof *expected), size = 0;
    adv_group *group, *copy;

    CHECK(expected);
    for (int key = -2; key <= 0; key++) {
        for (int rank = job.rank % 2; rank < job.size; rank += 2) {
            if (-(rank / 2 % 3) == key)
                expected[size++] = rank;
        }
    }
    CHECK_OK(adv_group_split(job.world, job.rank % 2, -(job.rank / 2 % 3), &group));
    CHECK_OK(adv_group_duplicate(group, &copy));
    check_members(group, expected, size);
    CHECK_OK(adv_group_free(&group));
    CHECK(!group);
    check_members(copy, expected, size);
    CHECK_OK(adv_group_free(&copy));
    free(expected);
}

static void those_left_out_get_null(void)
{
    const int ranks[] = {job.size - 1, 0, 1}, count = job.size < 3 ? 1 : 3;
    adv_group *group;

    CHECK_OK(adv_group_split(job.world, job.rank ? -1 : 5, 0, &group));
    CHECK_EQUAL(adv_size(group), job.rank == 0);
    CHECK_OK(adv_group_free(&group));

    CHECK_OK(adv_group_subset(job.world, ranks, count, &group));
    CHECK_EQUAL(group != NULL, job.rank < 2 || job.rank == job.size - 1);
    if (group)
        check_members(group, ranks, count);
    CHECK_OK(adv_group_free(&group));
}

static void a_host_group_is_the_ranks_with_one_host_name(void)
{
    char name[64] = "", (*names)[sizeof name] = calloc((size_t)job.size, sizeof name);
    int *expected = calloc((size_t)job.size, sizeof *expected), size = 0;
    adv_group *group;

    CHECK(names && expected && gethostname(name, sizeof name - 1) == 0);
    CHECK_OK(adv_allgather(job.world, adv_bytes(name, sizeof name),
                           adv_bytes(names, (size_t)job.size * sizeof name)));
    for (int rank = 0; rank < job.size; rank++) {
        if (strcmp(names[rank], name) == 0)
            expected[size++] = rank;
    }
    CHECK_OK(adv_group_split_host(job.world, &group));
    check_members(group, expected, size);
    CHECK_OK(adv_group_free(&group));
    free(names);
    free(expected);
}

static void groups_keep_their_messages_apart(void)
{
    const int next = (job.rank + 1) % job.size;
    const int in_world = 1, in_copy = 2;
    adv_group *copy;
    int value = 0;

    CHECK_OK(adv_group_duplicate(job.world, &copy));
    CHECK_OK(adv_send(job.world, adv_array(&in_world, 1, ADV_INT), next, 0));
    CHECK_OK(adv_send(copy, adv_array(&in_copy, 1, ADV_INT), next, 0));
    CHECK_OK(adv_recv(copy, adv_array(&value, 1, ADV_INT), ADV_ANY_SOURCE, ADV_ANY_TAG, NULL));
    CHECK_EQUAL(value, in_copy);
    CHECK_OK(adv_recv(job.world, adv_array(&value, 1, ADV_INT), ADV_ANY_SOURCE, 0, NULL));
    CHECK_EQUAL(value, in_world);
    CHECK_OK(adv_group_free(&copy));
}

/* More of them are used than there are shared slots or outboxes for. */
static void very_many_are_alive_at_once(void)
{
    const size_t count = test_effort(100, 10000, 100000);
    const size_t used = test_effort(10, 4200 / (size_t)job.size, 20000);
    adv_group **groups = calloc(count, sizeof(adv_group *));

    CHECK(groups);
    for (size_t i = 0; i < count; i++)
        CHECK_OK(adv_group_duplicate(job.world, &groups[i]));
    for (size_t i = 0; i < used + 8; i++)
        trial_run(groups[i % used], &(struct trial){.kind = ADV_BCAST, .count = 20, .seed = i});
    for (size_t i = 0; i < count; i++)
        CHECK_OK(adv_group_free(&groups[i]));
    free(groups);
}

static void cycle(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        adv_group *group;

        CHECK_OK(adv_group_split(job.world, 0, (int)(i % 2) * -job.rank, &group));
        if (i % 4 == 0)
            trial_run(group, &(struct trial){.kind = ADV_ALLREDUCE, .count = 9, .seed = i});
        CHECK_OK(adv_group_free(&group));
    }
}

static size_t shared_memory_touched(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    size_t bytes = 0;

    CHECK(status);
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "RssShmem:", strlen("RssShmem:")) == 0)
            bytes = strtoul(line + strlen("RssShmem:"), NULL, 10) << 10;
    }
    fclose(status);
    return bytes;
}

static void cycles_leave_memory_flat(void)
{
    cycle(test_effort(10, 200, 20000));
    const size_t heap = mallinfo2().uordblks, shared = shared_memory_touched();

    cycle(test_effort(20, 2000, 1000000));
    CHECK(mallinfo2().uordblks < heap + (32 << 10));
    /* The rings between ranks fill up bit by bit; a leak of boards would be several times this. */
    CHECK(shared_memory_touched() < shared + (1 << 20));
}

int main(void)
{
    job = job_join((adv_options){0});
    split_orders_by_key_and_then_by_rank();
    those_left_out_get_null();
    a_host_group_is_the_ranks_with_one_host_name();
    groups_keep_their_messages_apart();
    cycles_leave_memory_flat();
    very_many_are_alive_at_once();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
