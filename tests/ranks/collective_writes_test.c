/* The counters show that a collective's data crosses the network by RDMA write. */
// ranks: 2 4
// stages: strict rxe mixed
#include "collective_model.h"
#include "job.h"

#include <stdlib.h>

static struct job job;

/* Work requests of the whole job, and the payload that they moved. */
struct traffic {
    int64_t ring_writes, sends, written_bytes, read_bytes;
};

static struct traffic count_traffic(void)
{
    return (struct traffic){(int64_t)job_counter(&job, "verbs.wr.write"),
                            (int64_t)job_counter(&job, "verbs.wr.send"),
                            (int64_t)job_counter(&job, "verbs.write.bytes"),
                            (int64_t)job_counter(&job, "verbs.read.bytes")};
}

static struct traffic traffic_since(struct traffic start)
{
    const struct traffic now = count_traffic();
    struct traffic all = {now.ring_writes - start.ring_writes, now.sends - start.sends,
                          now.written_bytes - start.written_bytes,
                          now.read_bytes - start.read_bytes};

    CHECK_OK(adv_allreduce(job.world, adv_in_place(), adv_array(&all, 4, ADV_INT64), ADV_SUM));
    return all;
}

static struct traffic sum_repeatedly(int times)
{
    const struct traffic start = count_traffic();

    for (int i = 0; i < times; i++)
        trial_run(job.world,
                  &(struct trial){.kind = ADV_ALLREDUCE, .count = 2, .seed = (uint64_t)i});
    return traffic_since(start);
}

/* The first calls ask for the rings. Later, a send only returns credit. */
static void short_data_is_written_into_rings(void)
{
    enum { CALLS = 40 };

    sum_repeatedly(CALLS);
    const struct traffic traffic = sum_repeatedly(CALLS);

    CHECK(traffic.ring_writes >= 2 * CALLS);
    CHECK(traffic.sends < CALLS / 2);
}

static void long_data_is_written_into_the_buffer(void)
{
    enum { BYTES = 512 << 10 };
    const struct traffic start = count_traffic();
    const size_t size = (size_t)job.size;
    void *all;

    CHECK_OK(adv_alloc(job.context, size * BYTES, &all));
    pattern_fill((char *)all + (size_t)job.rank * BYTES, BYTES, (uint64_t)job.rank);
    CHECK_OK(adv_allgather(job.world, adv_in_place(), adv_bytes(all, size * BYTES)));
    for (size_t rank = 0; rank < size; rank++)
        CHECK(pattern_matches((char *)all + rank * BYTES, BYTES, rank));
    const struct traffic traffic = traffic_since(start);

    CHECK(traffic.written_bytes >= job.size * BYTES);
    CHECK_EQUAL(traffic.read_bytes, 0);
    CHECK_OK(adv_free(job.context, all));
}

int main(void)
{
    job = job_join((adv_options){0});
    short_data_is_written_into_rings();
    long_data_is_written_into_the_buffer();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
