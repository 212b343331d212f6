/* Bucket sort: each rank owns a range of keys, and one alltoallv takes every key to its owner.
 *
 *   adverb-run -n 4 ./bucket_sort
 */
#include <adverb.h>
#include <stdlib.h>

enum { KEYS = 1000, RANKS_MAX = 64, STEP = 7919 /* a prime */ };

static int mine[KEYS], bucket[KEYS];

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Cuts an array into one buffer for each rank. */
static void cut(int *keys, const int *counts, int ranks, adv_data *each)
{
    for (int rank = 0; rank < ranks; keys += counts[rank++])
        each[rank] = adv_array(keys, (size_t)counts[rank], ADV_INT);
}

int main(void)
{
    adv_context *context;
    adv_init(NULL, &context);
    adv_group *world = adv_world(context);
    const int rank = adv_rank(world), size = adv_size(world);
    if (size > RANKS_MAX)
        adv_abort(context, 1);

    /* The keys are a shuffle of 0 to size * KEYS - 1, so each bucket gets KEYS of them. */
    int send_counts[RANKS_MAX] = {0}, recv_counts[RANKS_MAX];
    for (int i = 0; i < KEYS; i++) {
        mine[i] = (rank * KEYS + i) * STEP % (size * KEYS);
        send_counts[mine[i] / KEYS]++;
    }
    qsort(mine, KEYS, sizeof *mine, compare);

    adv_data send_each[RANKS_MAX], recv_each[RANKS_MAX];
    adv_alltoall(world, adv_array(send_counts, (size_t)size, ADV_INT),
                 adv_array(recv_counts, (size_t)size, ADV_INT));
    cut(mine, send_counts, size, send_each);
    cut(bucket, recv_counts, size, recv_each);
    adv_alltoallv(world, send_each, recv_each);
    qsort(bucket, KEYS, sizeof *bucket, compare);

    bool right = true;
    for (int i = 0; i < KEYS; i++)
        right = right && bucket[i] == rank * KEYS + i;
    adv_printf(world, "The keys are %s\n", right ? "in order" : "wrong");

    adv_finalize(context);
    return right ? 0 : 1;
}
