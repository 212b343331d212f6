/* The counters show that a long message between registered buffers is never copied into packets. */
// ranks: 2
#include "job.h"

#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 1 << 20 };

static struct job job;

static uint64_t counter(const char *suffix)
{
    char name[48];

    snprintf(name, sizeof name, "%s.%s", adv_transport(job.world, 1 - job.rank), suffix);
    return job_counter(&job, name);
}

static void check_transfer(char *buffer, uint64_t seed)
{
    const uint64_t read = counter("read.bytes");

    pattern_fill(buffer, BYTES, seed + (uint64_t)job.rank);
    CHECK_OK(job.rank ? adv_recv(job.world, adv_bytes(buffer, BYTES), 0, 0, NULL)
                      : adv_send(job.world, adv_bytes(buffer, BYTES), 1, 0));
    CHECK(pattern_matches(buffer, BYTES, seed));
    CHECK_EQUAL(counter("read.bytes") - read, job.rank ? BYTES : 0);
    CHECK_EQUAL(counter("copied.bytes"), 0);
}

int main(void)
{
    void *allocated;
    char *own = malloc(BYTES);

    job = job_join((adv_options){0});
    CHECK_OK(adv_alloc(job.context, BYTES, &allocated));
    check_transfer(allocated, 10);
    CHECK_OK(adv_free(job.context, allocated));

    /* Within a host, other memory may well be quicker to copy twice. */
    CHECK_OK(adv_register(job.context, own, BYTES));
    if (strcmp(adv_transport(job.world, 1 - job.rank), "verbs") == 0)
        check_transfer(own, 20);
    CHECK_OK(adv_deregister(job.context, own));
    free(own);
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
