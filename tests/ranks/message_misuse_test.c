/* Bad arguments to the context and message calls are refused by name, and lose nothing. */
// ranks: 1
// stages: shm asan
#include "job.h"

static struct job job;
static int value;

static void bad_addresses_and_buffers(void)
{
    const adv_data data = adv_bytes(&value, sizeof value);
    adv_request *request;
    bool found;

    CHECK_REFUSED(adv_send(job.world, data, 1, 0), ADV_ERR_RANK,
                  "rank 0: adv_send: there is no rank 1; the group has ranks 0 to 0");
    CHECK_REFUSED(adv_ssend(job.world, data, ADV_ANY_SOURCE, 0), ADV_ERR_RANK, "adv_ssend");
    CHECK_REFUSED(adv_isend(job.world, data, 0, ADV_ANY_TAG, &request), ADV_ERR_TAG, "adv_isend");
    CHECK_REFUSED(adv_issend(job.world, data, 0, 0, NULL), ADV_ERR_ARGUMENT, "'request' is null");
    CHECK_REFUSED(adv_recv(job.world, data, -1, 0, NULL), ADV_ERR_RANK, "adv_recv");
    CHECK_REFUSED(adv_irecv(job.world, data, 0, -5, &request), ADV_ERR_TAG, "tag -5");
    CHECK_REFUSED(adv_irecv(job.world, data, 0, 0, NULL), ADV_ERR_ARGUMENT, "adv_irecv");
    CHECK_REFUSED(adv_send(NULL, data, 0, 0), ADV_ERR_ARGUMENT, "'group' is null");
    CHECK_REFUSED(adv_send(job.world, adv_bytes(NULL, 4), 0, 0), ADV_ERR_ARGUMENT, "is null");
    CHECK_REFUSED(adv_send(job.world, adv_bytes(&value, (size_t)-1), 0, 0), ADV_ERR_ARGUMENT,
                  "negative");
    CHECK_REFUSED(adv_probe(job.world, 7, 0, NULL), ADV_ERR_RANK, "adv_probe");
    CHECK_REFUSED(adv_iprobe(job.world, 0, 0, NULL, NULL), ADV_ERR_ARGUMENT, "'found' is null");
    CHECK_OK(adv_iprobe(job.world, ADV_ANY_SOURCE, ADV_ANY_TAG, &found, NULL));
    CHECK(!found);
    CHECK(!adv_transport(job.world, 1) && adv_rank(NULL) == -1 && adv_size(NULL) == 0);
}

static void bad_requests(void)
{
    const int sent = 42;
    adv_request *request;

    CHECK_OK(adv_irecv(job.world, adv_bytes(&value, sizeof value), 0, 0, &request));
    CHECK_REFUSED(adv_wait(NULL, NULL), ADV_ERR_ARGUMENT, "adv_wait");
    CHECK_REFUSED(adv_wait_all(NULL, 1, NULL), ADV_ERR_ARGUMENT, "adv_wait_all");
    CHECK_REFUSED(adv_test(&request, NULL, NULL), ADV_ERR_ARGUMENT, "'done' is null");
    CHECK_REFUSED(adv_start(request), ADV_ERR_ARGUMENT, "not persistent");
    CHECK_REFUSED(adv_request_free(&request), ADV_ERR_ARGUMENT, "not persistent");
    CHECK_OK(adv_send(job.world, adv_bytes(&sent, sizeof sent), 0, 0));
    CHECK_OK(adv_wait(&request, NULL));
    CHECK_EQUAL(value, sent);
}

static void bad_memory(void)
{
    void *memory;

    CHECK_REFUSED(adv_alloc(job.context, SIZE_MAX, &memory), ADV_ERR_MEMORY, "this host has");
    CHECK_REFUSED(adv_alloc(job.context, 1, NULL), ADV_ERR_ARGUMENT, "'memory' is null");
    CHECK_REFUSED(adv_alloc(NULL, 1, &memory), ADV_ERR_ARGUMENT, "call adv_init() first");
    CHECK_REFUSED(adv_free(job.context, &value), ADV_ERR_ARGUMENT, "not allocated");
    CHECK_OK(adv_alloc(job.context, 100, &memory));
    CHECK_OK(adv_free(job.context, memory));
    CHECK_REFUSED(adv_free(job.context, memory), ADV_ERR_ARGUMENT, "freed already");
    CHECK_REFUSED(adv_deregister(job.context, &value), ADV_ERR_ARGUMENT, "registered buffer");
    CHECK_OK(adv_register(job.context, &value, sizeof value));
    CHECK_REFUSED(adv_register(job.context, &value, sizeof value), ADV_ERR_STATE, "already");
    CHECK_OK(adv_deregister(job.context, &value));
}

int main(void)
{
    job = job_join((adv_options){.errors_return = true});
    bad_addresses_and_buffers();
    bad_requests();
    bad_memory();
    CHECK_REFUSED(adv_finalize(NULL), ADV_ERR_ARGUMENT, "adv_finalize");
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
