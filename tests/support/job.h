/* What the native multi-rank tests share. */
#pragma once

#include "adverb.h"
#include "check.h"

#include <string.h>

#define CHECK_OK(call) CHECK_EQUAL(call, ADV_OK)

/* The call fails with the code, and the message holds the words. */
#define CHECK_REFUSED(call, code, words) \
    (CHECK_EQUAL(call, code), CHECK(strstr(adv_error_message(), words)))

struct job {
    adv_context *context;
    adv_group *world;
    int rank, size;
};

static inline struct job job_join(adv_options options)
{
    struct job job;

    CHECK_OK(adv_init(&options, &job.context));
    job.world = adv_world(job.context);
    job.rank = adv_rank(job.world);
    job.size = adv_size(job.world);
    return job;
}

/* 0 for a counter of a transport that is not in use. */
static inline uint64_t job_counter(const struct job *job, const char *name)
{
    enum { CAPACITY = 128 };
    adv_counter counters[CAPACITY];
    const size_t count = adv_counters(job->context, counters, CAPACITY);

    CHECK(count <= CAPACITY);
    for (size_t i = 0; i < count; i++)
        if (strcmp(counters[i].name, name) == 0)
            return counters[i].value;
    return 0;
}

/* Two ranks wait for each other, using a tag that no test does. */
static inline void job_meet(const struct job *job, int other)
{
    enum { TAG = 0x7ffffff0 };

    CHECK_OK(adv_send(job->world, adv_bytes(NULL, 0), other, TAG));
    CHECK_OK(adv_recv(job->world, adv_bytes(NULL, 0), other, TAG, NULL));
}
