/* Patterns through adverb.h, in a context that lives beside the MPI one. */
#include "matrix.h"

#include <adverb.h>

static adv_context *context;
static adv_group *world;

static int allgather(const void *mine, void *all, size_t bytes, void *user)
{
    (void)user;
    return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void open_context(struct trial *t)
{
    const adv_options options = {.allgather = allgather, .rank = t->rank, .size = t->size};

    if (!context)
        adv_init(&options, &context);
    world = adv_world(context);
}

void native_close(void)
{
    if (context)
        adv_finalize(context);
}

static void pingpong(struct trial *t)
{
    if (t->rank == 1)
        adv_recv(world, adv_bytes(t->receive, (size_t)t->bytes), 0, 0, NULL);
    adv_send(world, adv_bytes(t->send, (size_t)t->bytes), t->peer, 0);
    if (t->rank == 0)
        adv_recv(world, adv_bytes(t->receive, (size_t)t->bytes), 1, 0, NULL);
}

static void stream(struct trial *t)
{
    adv_request *requests[WINDOW];

    for (int i = 0; i < WINDOW; i++)
        if (t->rank == 0)
            adv_isend(world, adv_bytes(t->send, (size_t)t->bytes), 1, 0, &requests[i]);
        else
            adv_irecv(world, adv_bytes(t->receive, (size_t)t->bytes), 0, 0, &requests[i]);
    adv_wait_all(requests, WINDOW, NULL);
    if (t->rank == 0)
        adv_recv(world, adv_bytes(NULL, 0), 1, 1, NULL);
    else
        adv_send(world, adv_bytes(NULL, 0), 0, 1);
}

static void barrier(struct trial *t)
{
    (void)t;
    adv_barrier(world);
}

static void allreduce(struct trial *t)
{
    const adv_layout *element = ADV_DOUBLE;

    adv_allreduce(world, adv_array(t->send, (size_t)t->count, element),
                  adv_array(t->receive, (size_t)t->count, element), ADV_SUM);
}

#define NATIVELY .required = NATIVE, .open = open_context

const struct pattern native_patterns[] = {
    {"pingpong", pingpong, check_from_peer, NATIVELY, .share = 2, .pair = true},
    {"stream", stream, check_at_rank_1, NATIVELY, .share = WINDOW, .pair = true},
    {"barrier", barrier, NULL, NATIVELY},
    {"allreduce", allreduce, check_allreduce, NATIVELY},
    {0},
};
