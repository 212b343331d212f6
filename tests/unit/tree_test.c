/* The service threads' tree, alone: over an allgather, and between network namespaces. */
// stages: shm
// packages: iproute2
#include "bootstrap.h"
#include "clock.h"
#include "identity.h"
#include "unit.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS_MAX = 20, NO_NAMESPACES = 77 };

/* Shared by the ranks, be they threads or processes. */
struct board {
    pthread_barrier_t barrier;
    int size;
    uint8_t parts[RANKS_MAX][KIB];
    _Atomic int leaving;
};

struct member {
    struct board *board;
    int rank;
    struct loop *loop;
    struct directory *directory;
    struct activity_source activity;
    struct bell bell;
};

static struct board *board_create(int size)
{
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t shared;

    CHECK(board != MAP_FAILED);
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &shared, (unsigned)size);
    board->size = size;
    return board;
}

static void meet(const struct member *member)
{
    pthread_barrier_wait(&member->board->barrier);
}

static int allgather(const void *mine, void *all, size_t bytes, void *user)
{
    const struct member *member = user;

    memcpy(member->board->parts[member->rank], mine, bytes);
    meet(member);
    for (int rank = 0; rank < member->board->size; rank++)
        memcpy((char *)all + (size_t)rank * bytes, member->board->parts[rank], bytes);
    meet(member);
    return 0;
}

static void always_running(struct activity_source *source, struct activity *activity)
{
    (void)source;
    *activity = (struct activity){0};
}

static void fence(struct member *member)
{
    const adv_options options = {
        .allgather = allgather, .user = member, .rank = member->rank, .size = member->board->size};
    static const struct settings settings;

    member->activity.read = always_running;
    CHECK_EQUAL(loop_open(&member->loop), ADV_OK);
    CHECK_EQUAL(bootstrap_open(&options, member->loop, &settings, &member->directory), ADV_OK);
    CHECK_EQUAL(member->directory->ops->fence(member->directory), ADV_OK);
}

static void watch(struct member *member)
{
    CHECK_EQUAL(bootstrap_watch(member->directory, &member->activity), ADV_OK);
}

static void leave(struct member *member)
{
    member->board->leaving++;
    bootstrap_leave(member->directory, &member->bell);
    for (bell_arm(&member->bell); !bootstrap_all_left(member->directory); bell_arm(&member->bell))
        bell_sleep(&member->bell, 10 * NS_PER_MS);
    CHECK_EQUAL(member->board->leaving, member->board->size);
    bootstrap_close(member->directory);
    loop_close(member->loop);
}

static void run_threads(int size, void *(*live)(void *member))
{
    struct member members[RANKS_MAX];
    pthread_t threads[RANKS_MAX];
    struct board *board = board_create(size);

    for (int rank = 0; rank < size; rank++) {
        members[rank] = (struct member){.board = board, .rank = rank};
        assert_int_equal(pthread_create(&threads[rank], NULL, live, &members[rank]), 0);
    }
    for (int rank = 0; rank < size; rank++)
        pthread_join(threads[rank], NULL);
    munmap(board, sizeof *board);
}

/* Rank 8 has children, and is so late that its parent calls it. */
static void *join_and_leave(void *argument)
{
    struct member *member = argument;

    fence(member);
    poll(NULL, 0, member->rank == 8 ? 1200 : member->rank);
    watch(member);
    leave(member);
    return NULL;
}

static void nobody_leaves_before_all_do(void **state)
{
    (void)state;
    run_threads(RANKS_MAX, join_and_leave);
}

static void *join_after_losing_the_secret(void *argument)
{
    struct member *member = argument;

    fence(member);
    member->directory->secret[0] ^= member->rank == 1;
    watch(member);
    leave(member);
    return NULL;
}

/* Runs a job in a process of its own, and returns its status and what it printed. */
static int capture(void (*job)(void), char *text, size_t capacity)
{
    int ends[2];
    int status;

    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        alarm(60);
        job();
        _exit(0);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    text[fread(text, 1, capacity - 1, output)] = '\0';
    fclose(output);
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void job_with_a_wrong_secret(void)
{
    run_threads(2, join_after_losing_the_secret);
}

static void a_rank_without_the_secret_cannot_attach(void **state)
{
    char text[KIB];

    (void)state;
    assert_int_equal(capture(job_with_a_wrong_secret, text, sizeof text), 1);
    assert_non_null(strstr(text, "adverb: rank 0 on"));
}

static void shell(const char *command)
{
    CHECK_EQUAL(system(command), 0);
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void become_root_of_a_network(void)
{
    char user[32];
    char group[32];

    snprintf(user, sizeof user, "0 %u 1", getuid());
    snprintf(group, sizeof group, "0 %u 1", getgid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        _exit(NO_NAMESPACES);
    write_text("/proc/self/setgroups", "deny");
    write_text("/proc/self/uid_map", user);
    write_text("/proc/self/gid_map", group);
    setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin", 1);
}

/* Ranks 0 and 1 get a network each, joined by a cable, and run `near` and `far` to set it up. */
static struct member join_over_cable(const char *near, const char *far)
{
    struct member member = {.board = board_create(2)};
    char command[128];

    become_root_of_a_network();
    snprintf(command, sizeof command, "ip link add far type veth peer name near netns %d",
             getpid());
    member.rank = fork() == 0;
    if (member.rank == 1) {
        alarm(60);
        CHECK(unshare(CLONE_NEWNET) == 0);
        shell(command);
    }
    meet(&member);
    shell(member.rank ? far : near);
    meet(&member);
    return member;
}

static const char near_v4[] = "ip address add 192.0.2.1/24 dev near && ip link set near up";
static const char far_v4[] = "ip address add 192.0.2.2/24 dev far && ip link set far up";

static void live_through(struct member member, const char *event)
{
    int status;

    fence(&member);
    watch(&member);
    if (member.rank == 1)
        shell(event);
    leave(&member);
    CHECK(member.rank == 1 || (wait(&status) > 0 && status == 0));
}

static void job_with_an_outage(void)
{
    live_through(join_over_cable(near_v4, far_v4),
                 "sleep 0.3; ip link set far down; sleep 3; ip link set far up");
}

static void job_over_ipv6(void)
{
    live_through(join_over_cable("ip address add fd00::1/64 dev near nodad && ip link set near up",
                                 "ip address add fd00::2/64 dev far nodad && ip link set far up"),
                 "true");
}

static void job_with_a_dead_link(void)
{
    live_through(join_over_cable(near_v4, far_v4), "sleep 0.3; ip link set far down");
}

static void expect_ending(void (*job)(void), int status, const char *words)
{
    char text[KIB];
    const int actual = capture(job, text, sizeof text);

    if (actual == NO_NAMESPACES)
        skip();
    if (actual != status || (status ? !strstr(text, words) : *text != '\0'))
        fail_msg("status %d: %s", actual, text);
}

static void a_short_outage_is_survived(void **state)
{
    (void)state;
    expect_ending(job_with_an_outage, 0, "");
}

static void hosts_meet_over_ipv6(void **state)
{
    (void)state;
    expect_ending(job_over_ipv6, 0, "");
}

static void a_dead_link_ends_a_rank_that_only_waits(void **state)
{
    (void)state;
    expect_ending(job_with_a_dead_link, 1, "cannot reach rank 1 on");
}

/* SipHash-2-4's usual test vector. */
static void signatures_are_siphash(void **state)
{
    uint8_t counting[SECRET_BYTES];

    (void)state;
    for (size_t i = 0; i < sizeof counting; i++)
        counting[i] = (uint8_t)i;
    assert_true(secret_sign(counting, counting, 15) == 0xa129ca6149be45e5);
}

static void places_follow_the_machine_and_the_switch(void **state)
{
    struct place places[8];

    (void)state;
    setenv("HWLOC_SYNTHETIC", "package:2 numa:1 l3:2 core:2 pu:2", 1);
    setenv("SLURM_TOPOLOGY_ADDR_PATTERN", "switch.switch.node", 1);
    for (int rank = 0; rank < 8; rank++) {
        setenv("MPI_LOCALRANKID", (char[]){(char)('0' + rank), '\0'}, 1);
        setenv("SLURM_TOPOLOGY_ADDR",
               rank < 6 ? rank % 2 ? "top.a.n1.org" : "top.a.n0" : "top.b.n2", 1);
        bootstrap_place(&places[rank], true);
    }
    for (int a = 0; a < 8; a++)
        for (int b = 0; b < 8; b++) {
            const uint32_t *first = places[a].id;
            const uint32_t *second = places[b].id;
            assert_int_equal(first[LEVEL_SWITCH] == second[LEVEL_SWITCH], a / 6 == b / 6);
            assert_int_equal(first[LEVEL_NUMA] == second[LEVEL_NUMA], a / 4 == b / 4);
            assert_int_equal(first[LEVEL_CACHE] == second[LEVEL_CACHE], a / 2 == b / 2);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nobody_leaves_before_all_do),
        cmocka_unit_test(a_rank_without_the_secret_cannot_attach),
        cmocka_unit_test(a_short_outage_is_survived),
        cmocka_unit_test(hosts_meet_over_ipv6),
        cmocka_unit_test(a_dead_link_ends_a_rank_that_only_waits),
        cmocka_unit_test(signatures_are_siphash),
        cmocka_unit_test(places_follow_the_machine_and_the_switch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
