#include "segment.h"
#include "channel.h"
#include "clock.h"
#include "errors.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* A rank's data rings share a budget, so a host's memory grows about linearly with its ranks. */
enum { DATA_BUDGET = 4 * MIB, DATA_MIN = 32 * KIB, DATA_MAX = 512 * KIB };
static const uint64_t heap_max = UINT64_C(1) << 44;

void *segment_map(const struct segment *segment, uint64_t offset, size_t bytes)
{
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, segment->file, (off_t)offset);

    if (memory != MAP_FAILED)
        return memory;
    error_format_errno("map shared memory");
    return NULL;
}

adv_result segment_reserve(const struct segment *segment, uint64_t offset, size_t bytes)
{
    /* In steps, since a signal undoes the whole of a call, and timers can come faster than that. */
    for (size_t done = 0; done < bytes;) {
        const size_t step = min_size(bytes - done, MIB);
        if (fallocate(segment->file, 0, (off_t)(offset + done), (off_t)step) == 0)
            done += step;
        else if (errno != EINTR)
            return error_set(ADV_ERR_MEMORY,
                             "cannot reserve %zu bytes of shared memory: %s; check the job's "
                             "memory limit",
                             bytes, strerror(errno));
    }
    return ADV_OK;
}

static uint64_t file_size_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

/* The kernel would answer with SIGXFSZ. */
static adv_result check_file_size(uint64_t needed)
{
    if (needed <= file_size_limit())
        return ADV_OK;
    return error_set(ADV_ERR_MEMORY,
                     "shared memory needs a file of %ju KiB, but files are capped at %ju KiB; "
                     "raise 'ulimit -f'",
                     (uintmax_t)(needed / KIB), (uintmax_t)(file_size_limit() / KIB));
}

static size_t roster_bytes(int count)
{
    return sizeof(struct roster) + (size_t)count * sizeof(struct member);
}

/* Maps room for the longest roster; only the part that is in use gets touched. */
static adv_result map_roster(struct segment *segment)
{
    segment->roster_bytes = roster_bytes(HOST_RANKS_MAX);
    segment->roster = segment_map(segment, 0, segment->roster_bytes);
    return segment->roster ? ADV_OK : ADV_ERR_MEMORY;
}

adv_result segment_create(struct segment *segment)
{
    segment->file = memfd_create("adverb", MFD_CLOEXEC);
    if (segment->file < 0)
        return error_system("create shared memory");

    adv_result result = check_file_size(roster_bytes(0));
    if (result == ADV_OK)
        result = segment_reserve(segment, 0, roster_bytes(0));
    if (result == ADV_OK)
        result = map_roster(segment);
    if (result == ADV_OK)
        bell_arm(&segment->roster->unfinished);
    return result;
}

static int by_rank(const void *left, const void *right)
{
    const struct identity *a = left;
    const struct identity *b = right;

    return a->rank - b->rank;
}

static bool two_share_a_cpu(const struct identity *ranks, int count)
{
    cpu_set_t taken;

    CPU_ZERO(&taken);
    for (int i = 0; i < count; i++) {
        if (ranks[i].cpu < 0)
            continue;
        if (CPU_ISSET((size_t)ranks[i].cpu, &taken))
            return true;
        CPU_SET((size_t)ranks[i].cpu, &taken);
    }
    return false;
}

static adv_result lay_out(const struct segment *segment, size_t count)
{
    struct roster *roster = segment->roster;
    const size_t share = (size_t)1 << floor_log2(DATA_BUDGET / count);

    roster->data_bytes = (uint32_t)min_size(max_size(share, DATA_MIN), DATA_MAX);
    roster->channels_offset = round_up(roster_bytes((int)count), PAGE_MAX);
    roster->channel_bytes = round_up(channel_bytes_for(roster->data_bytes), PAGE_MAX);
    roster->heaps_offset =
        roster->channels_offset + count * (count + 1) / 2 * roster->channel_bytes;

    const adv_result result = check_file_size(roster->heaps_offset);
    if (result != ADV_OK)
        return result;
    const uint64_t room = (file_size_limit() - roster->heaps_offset) / count;
    roster->heap_bytes = min_size(room - room % PAGE_MAX, heap_max);
    if (ftruncate(segment->file, (off_t)(roster->heaps_offset + count * roster->heap_bytes)) != 0)
        return error_system("size shared memory");
    return segment_reserve(segment, 0, roster_bytes((int)count));
}

adv_result segment_publish(struct segment *segment, struct identity *ranks, int count, int cpus)
{
    struct roster *roster = segment->roster;
    const adv_result result = lay_out(segment, (size_t)count);

    if (result != ADV_OK)
        return result;
    qsort(ranks, (size_t)count, sizeof *ranks, by_rank);
    for (int i = 0; i < count; i++)
        roster->members[i].identity = ranks[i];
    roster->count = count;
    roster->crowded = count > cpus || two_share_a_cpu(ranks, count);
    bell_wake(&roster->unfinished);
    return ADV_OK;
}

adv_result segment_attach(struct segment *segment, int rank)
{
    if (!segment->roster && map_roster(segment) != ADV_OK)
        return ADV_ERR_MEMORY;
    /* If the leader fails instead, the service threads end the job. */
    while (!bell_sleep(&segment->roster->unfinished, NS_PER_S))
        continue;
    segment->me = segment_find(segment, rank);
    return ADV_OK;
}

int segment_find(const struct segment *segment, int rank)
{
    const struct member *members = segment->roster->members;
    int low = 0;

    for (int high = segment->roster->count - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (members[middle].identity.rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return members[low].identity.rank == rank ? low : -1;
}

void segment_close(struct segment *segment)
{
    if (segment->roster)
        munmap(segment->roster, segment->roster_bytes);
    if (segment->file >= 0)
        close(segment->file);
    if (segment->socket >= 0)
        close(segment->socket);
}
