/* A message longer than any 32-bit count, and than one cross-process copy. */
// ranks: 2
// stages: shm
#include "job.h"

#include <stdlib.h>
#include <sys/mman.h>

int main(void)
{
    const size_t bytes = ((size_t)1 << 31) + 4096;
    const struct job job = job_join((adv_options){0});
    char *buffer = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    adv_status status;

    CHECK(buffer != MAP_FAILED);
    madvise(buffer, bytes, MADV_HUGEPAGE);
    if (job.rank == 0) {
        pattern_fill(buffer, bytes, 1);
        CHECK_OK(adv_send(job.world, adv_bytes(buffer, bytes), 1, 0));
    } else {
        CHECK_OK(adv_recv(job.world, adv_bytes(buffer, bytes), 0, 0, &status));
        CHECK_EQUAL(status.length, bytes);
        CHECK(pattern_matches(buffer, bytes, 1));
    }
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
