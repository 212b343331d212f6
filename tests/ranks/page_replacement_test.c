/*
 * However a buffer's pages are replaced between transfers, and by whichever thread, the next
 * transfer uses the new ones. Rank 1 may not use userfaultfd; both ranks send and receive.
 */
// ranks: 2
// stages: strict rxe
#include "deny.h"
#include "job.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BYTES = 128 << 10,
    PART = BYTES / 2, /* Whole pages everywhere. */
    READ_WRITE = PROT_READ | PROT_WRITE,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS,
};

static struct job job;
static uint64_t seed;

static char *map(void *at, int flags)
{
    char *memory = mmap(at, BYTES, READ_WRITE, flags, -1, 0);

    CHECK(memory != MAP_FAILED);
    return memory;
}

static void *map_over(void *buffer)
{
    return map(buffer, ANONYMOUS | MAP_FIXED);
}

static void *map_over_part_raw(void *buffer)
{
    const long part = (long)buffer + PART;

    CHECK_EQUAL(syscall(SYS_mmap, part, PART, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0), part);
    return buffer;
}

/* Another thread may take the addresses in between, and then the buffer moves. */
static void *unmap_and_map(void *buffer)
{
    CHECK_EQUAL(munmap(buffer, BYTES), 0);
    return map(buffer, ANONYMOUS);
}

static void *unmap_and_map_raw(void *buffer)
{
    CHECK_EQUAL(syscall(SYS_munmap, buffer, BYTES), 0);
    return (void *)syscall(SYS_mmap, buffer, BYTES, READ_WRITE, ANONYMOUS, -1, 0);
}

static void *move_onto(void *buffer)
{
    return mremap(map(NULL, ANONYMOUS), BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, buffer);
}

static void *move_away(void *buffer)
{
    void *elsewhere = map(NULL, ANONYMOUS);

    CHECK(mremap(buffer, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere) == elsewhere);
    buffer = map(buffer, ANONYMOUS);
    CHECK_EQUAL(munmap(elsewhere, BYTES), 0);
    return buffer;
}

static void *discard(void *buffer)
{
    CHECK_EQUAL(madvise(buffer, BYTES, MADV_DONTNEED), 0);
    return buffer;
}

static void *discard_part_raw(void *buffer)
{
    CHECK_EQUAL(syscall(SYS_madvise, (char *)buffer + PART, PART, MADV_DONTNEED), 0);
    return buffer;
}

/* The kernel reports no event for this. */
static void *attach_over(void *buffer)
{
    const int segment = shmget(IPC_PRIVATE, PART, 0600);

    CHECK(segment >= 0 && shmat(segment, buffer, SHM_REMAP) == buffer);
    CHECK_EQUAL(shmctl(segment, IPC_RMID, NULL), 0);
    return buffer;
}

static void exchange(char *buffer, size_t bytes)
{
    for (int sender = 0; sender < 2; sender++) {
        pattern_fill(buffer, bytes, job.rank == sender ? ++seed : ~++seed);
        CHECK_OK(job.rank == sender
                     ? adv_send(job.world, adv_bytes(buffer, bytes), 1 - sender, 0)
                     : adv_recv(job.world, adv_bytes(buffer, bytes), sender, 0, NULL));
        CHECK(pattern_matches(buffer, bytes, seed));
    }
}

static void replace_between_transfers(void *(*replace)(void *buffer))
{
    void *buffer = map(NULL, ANONYMOUS);
    pthread_t thread;

    exchange(buffer, BYTES);
    buffer = replace(buffer);
    exchange(buffer, BYTES);
    CHECK_EQUAL(pthread_create(&thread, NULL, replace, buffer), 0);
    CHECK_EQUAL(pthread_join(thread, &buffer), 0);
    exchange(buffer, BYTES);
    CHECK_EQUAL(munmap(buffer, BYTES), 0);
}

/* After two silent changes, a transfer from the neighbouring pages has the range watched again. */
static void replace_silently_twice(void)
{
    char *buffer = map(NULL, ANONYMOUS);

    exchange(buffer, PART);
    map_over(attach_over(buffer));
    exchange(buffer + PART, PART);
    exchange(buffer, PART);
    CHECK_EQUAL(munmap(buffer, BYTES), 0);
}

static void punch_a_hole(void)
{
    const int file = memfd_create("test", 0);

    CHECK(file >= 0 && ftruncate(file, BYTES) == 0);
    char *buffer = mmap(NULL, BYTES, READ_WRITE, MAP_SHARED, file, 0);
    CHECK(buffer != MAP_FAILED);
    exchange(buffer, BYTES);
    CHECK_EQUAL(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, BYTES), 0);
    exchange(buffer, BYTES);
    CHECK(munmap(buffer, BYTES) == 0 && close(file) == 0);
}

static void shrink_the_break(void)
{
    char *buffer = sbrk(BYTES);

    CHECK((intptr_t)buffer != -1);
    exchange(buffer, BYTES);
    if (sbrk(0) == buffer + BYTES) /* Unless malloc() has moved it since. */
        CHECK(brk(buffer) == 0 && sbrk(BYTES) == buffer);
    exchange(buffer, BYTES);
}

static void free_and_allocate(void)
{
    for (int i = 0; i < 3; i++) {
        char *buffer = malloc(2 * (size_t)BYTES);
        exchange(buffer, BYTES);
        free(buffer);
    }
}

/* Pages that have never been written are all one page of zeros, until the first store. */
static void write_after_sending_untouched_pages(void)
{
    char *buffer = map(NULL, ANONYMOUS);

    CHECK_OK(job.rank ? adv_recv(job.world, adv_bytes(buffer, BYTES), 0, 0, NULL)
                      : adv_send(job.world, adv_bytes(buffer, BYTES), 1, 0));
    exchange(buffer, BYTES);
    CHECK_EQUAL(munmap(buffer, BYTES), 0);
}

static void send_read_only_pages(void)
{
    char *out = map(NULL, ANONYMOUS);
    char *in = map(NULL, ANONYMOUS);
    adv_request *request;

    pattern_fill(out, BYTES, ++seed);
    CHECK_EQUAL(mprotect(out, BYTES, PROT_READ), 0);
    CHECK_OK(adv_isend(job.world, adv_bytes(out, BYTES), 1 - job.rank, 0, &request));
    CHECK_OK(adv_recv(job.world, adv_bytes(in, BYTES), 1 - job.rank, 0, NULL));
    CHECK_OK(adv_wait(&request, NULL));
    CHECK(pattern_matches(in, BYTES, seed));
    CHECK(munmap(out, BYTES) == 0 && munmap(in, BYTES) == 0);
}

/* The child lives until the parent has stored to the pages and used them again. */
static void fork_with_transfers_in_flight(void)
{
    char *out = map(NULL, ANONYMOUS);
    char *in = map(NULL, ANONYMOUS);
    const uint64_t before = ++seed;
    adv_request *requests[2];
    int ends[2];
    int status;

    pattern_fill(out, BYTES, before);
    CHECK_EQUAL(pipe(ends), 0);
    CHECK_OK(adv_irecv(job.world, adv_bytes(in, BYTES), 1 - job.rank, 0, &requests[0]));
    CHECK_OK(adv_isend(job.world, adv_bytes(out, BYTES), 1 - job.rank, 0, &requests[1]));
    const pid_t child = fork();
    if (child == 0)
        _exit(read(ends[0], in, 1) != 1 || !pattern_matches(out, BYTES, before) ||
              munmap(out, BYTES) != 0);
    CHECK_EQUAL(system("exit 0"), 0);
    CHECK_OK(adv_wait_all(requests, 2, NULL));
    CHECK(pattern_matches(in, BYTES, before));
    exchange(out, BYTES);
    exchange(in, BYTES);
    CHECK(write(ends[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    static void *(*const means[])(void *) = {
        map_over,  map_over_part_raw, unmap_and_map,    unmap_and_map_raw, move_onto,
        move_away, discard,           discard_part_raw, attach_over,
    };

    job = job_join((adv_options){0});
    if (job.rank == 1)
        deny_call(SYS_userfaultfd);
    for (size_t round = 0; round < test_effort(1, 2, 50); round++) {
        for (size_t i = 0; i < sizeof means / sizeof *means; i++)
            replace_between_transfers(means[i]);
        replace_silently_twice();
        punch_a_hole();
        shrink_the_break();
        free_and_allocate();
        write_after_sending_untouched_pages();
        send_read_only_pages();
    }
    fork_with_transfers_in_flight();

    CHECK_EQUAL(job_counter(&job, "verbs.stream.bytes"), 0);
    if (job.rank == 1)
        CHECK_EQUAL(job_counter(&job, "verbs.cache.hits"), 0);
    else if (job_counter(&job, "verbs.cache.hits"))
        CHECK(job_counter(&job, "verbs.cache.invalidations") >= sizeof means / sizeof *means);
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
