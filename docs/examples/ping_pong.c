/* Ping-pong on a registered buffer, which the adapter reads and writes without a copy.
 *
 *   adverb-run -n 2 ./ping_pong
 */
#include <adverb.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST = 1 << 18, ROUNDS = 10, TAG = 0 };

static unsigned char buffer[LARGEST];

/* Returns whether every byte came back. */
static bool ping(adv_group *world, size_t bytes)
{
    double seconds = 0;
    bool right = true;

    for (int round = 1; round <= ROUNDS; round++) {
        memset(buffer, round, bytes);
        const double start = adv_time();
        adv_send(world, adv_bytes(buffer, bytes), 1, TAG);
        buffer[0] = buffer[bytes - 1] = 0; /* The buffer is ours again. */
        adv_recv(world, adv_bytes(buffer, bytes), 1, TAG, NULL);
        seconds += adv_time() - start;
        for (size_t i = 0; i < bytes; i++)
            right = right && buffer[i] == round;
    }
    printf("%7zu bytes over %s: %.2f us one way\n", bytes, adv_transport(world, 1),
           seconds / ROUNDS / 2 * 1e6);
    return right;
}

static void pong(adv_group *world, size_t bytes)
{
    for (int round = 1; round <= ROUNDS; round++) {
        adv_recv(world, adv_bytes(buffer, bytes), 0, TAG, NULL);
        adv_send(world, adv_bytes(buffer, bytes), 0, TAG);
    }
}

int main(void)
{
    adv_context *context;
    adv_init(NULL, &context);
    adv_group *world = adv_world(context);
    bool right = true;

    adv_register(context, buffer, sizeof buffer);
    for (size_t bytes = 8; bytes <= LARGEST; bytes *= 8) {
        if (adv_rank(world) == 0)
            right = ping(world, bytes) && right;
        else if (adv_rank(world) == 1)
            pong(world, bytes);
    }
    adv_deregister(context, buffer);

    adv_finalize(context);
    return right ? 0 : 1;
}
