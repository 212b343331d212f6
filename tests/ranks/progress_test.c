/* A rank whose calls always find their data there still moves its other traffic, and so does one
 * that makes no calls at all. */
// ranks: 3
// stages: shm
// timeout: 20
#include "job.h"

#include <signal.h>
#include <unistd.h>

enum { SLOW, EAGER, WAITING, BYTES = 100000 };

static struct job job;
static adv_group *pair;
static char buffer[2 * BYTES];
static const adv_layout *every_other; /* Only its sender can move such a message. */

static void pass_by_message(bool *is_over)
{
    const adv_data data = adv_bytes(is_over, sizeof *is_over);

    CHECK_OK(job.rank == EAGER ? adv_send(pair, data, SLOW, 0)
                               : adv_recv(pair, data, EAGER, 0, NULL));
}

static void pass_by_broadcast(bool *is_over)
{
    CHECK_OK(adv_bcast(pair, adv_bytes(is_over, sizeof *is_over), EAGER));
}

/* EAGER keeps SLOW supplied until WAITING has a message from SLOW. */
static void a_send_finishes_beside(void (*pass)(bool *is_over))
{
    adv_request *request = NULL;
    bool is_over = false;

    memset(buffer, job.rank == SLOW, sizeof buffer);
    if (job.rank == WAITING) {
        CHECK_OK(adv_recv(job.world, adv_bytes(buffer, BYTES), SLOW, 0, NULL));
        CHECK(!memchr(buffer, 0, BYTES));
        CHECK_OK(adv_send(job.world, adv_bytes(NULL, 0), EAGER, 0));
    } else if (job.rank == EAGER) {
        CHECK_OK(adv_irecv(job.world, adv_bytes(NULL, 0), WAITING, 0, &request));
    }
    for (int step = 0; job.rank != WAITING && !is_over; step++) {
        if (job.rank == SLOW && step == 10)
            CHECK_OK(adv_isend(job.world, adv_array(buffer, 1, every_other), WAITING, 0, &request));
        if (job.rank == SLOW)
            usleep(200);
        else
            CHECK_OK(adv_test(&request, &is_over, NULL));
        pass(&is_over);
    }
    CHECK_OK(adv_wait(&request, NULL));
}

/* SLOW stays outside the library until WAITING tells it by a signal that the message has come. */
static void a_send_finishes_while_its_rank_computes(void)
{
    pid_t pid = getpid();
    adv_request *request;
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    CHECK_OK(adv_bcast(job.world, adv_bytes(&pid, sizeof pid), SLOW));
    memset(buffer, job.rank == SLOW, sizeof buffer);
    if (job.rank == SLOW) {
        CHECK_OK(adv_isend(job.world, adv_array(buffer, 1, every_other), WAITING, 0, &request));
        CHECK_EQUAL(sigwaitinfo(&wanted, NULL), SIGUSR1);
        CHECK_OK(adv_wait(&request, NULL));
    } else if (job.rank == WAITING) {
        usleep(20000);
        CHECK_OK(adv_recv(job.world, adv_bytes(buffer, BYTES), SLOW, 0, NULL));
        CHECK(!memchr(buffer, 0, BYTES));
        CHECK_EQUAL(kill(pid, SIGUSR1), 0);
    }
}

int main(void)
{
    job = job_join((adv_options){0});
    CHECK_OK(adv_group_split(job.world, job.rank == WAITING, job.rank, &pair));
    CHECK_OK(adv_barrier(pair));
    CHECK_OK(adv_layout_strided(BYTES, 1, 2, ADV_UINT8, &every_other));
    a_send_finishes_while_its_rank_computes();
    a_send_finishes_beside(pass_by_message);
    a_send_finishes_beside(pass_by_broadcast);
    CHECK_OK(adv_layout_free(&every_other));
    CHECK_OK(adv_group_free(&pair));
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
