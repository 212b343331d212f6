/* Groups, and every way to make a communicator or an intercommunicator. */
// ranks: 2 4 5
#include "mpi_world.h"

#include <string.h>

enum { RANKS_MAX = 64 };

/* Ranks of MPI_COMM_WORLD. */
struct roster {
    int size;
    int ranks[RANKS_MAX];
};

static struct world world;
static MPI_Group everyone;

static struct roster roster_of(int first, int step)
{
    struct roster roster = {0};

    for (int rank = first; rank >= 0 && rank < world.size; rank += step)
        roster.ranks[roster.size++] = rank;
    return roster;
}

static struct roster joined(struct roster a, struct roster b)
{
    memcpy(a.ranks + a.size, b.ranks, (size_t)b.size * sizeof(int));
    a.size += b.size;
    return a;
}

static MPI_Group group_of(struct roster roster)
{
    MPI_Group group;

    CHECK_MPI(MPI_Group_incl(everyone, roster.size, roster.ranks, &group));
    return group;
}

static void check_and_free_group(MPI_Group group, struct roster expected)
{
    int size, ranks[RANKS_MAX];

    CHECK_MPI(MPI_Group_size(group, &size));
    CHECK_EQUAL(size, expected.size);
    CHECK_MPI(MPI_Group_translate_ranks(everyone, size, expected.ranks, group, ranks));
    for (int i = 0; i < size; i++)
        CHECK_EQUAL(ranks[i], i);
    CHECK_MPI(MPI_Group_free(&group));
}

/* Every rank hears from each of its peers, under the right number. */
static void check_and_free(MPI_Comm comm, struct roster local, struct roster peers)
{
    MPI_Request requests[RANKS_MAX];
    MPI_Group group;

    CHECK_MPI(MPI_Comm_group(comm, &group));
    check_and_free_group(group, local);
    CHECK_EQUAL(local.ranks[rank_in(comm)], world.rank);
    for (int i = 0; i < peers.size; i++)
        CHECK_MPI(MPI_Isend(&world.rank, 1, MPI_INT, i, 0, comm, &requests[i]));
    for (int i = 0; i < peers.size; i++) {
        MPI_Status status;
        int sender;
        CHECK_MPI(MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &status));
        CHECK_EQUAL(sender, peers.ranks[status.MPI_SOURCE]);
    }
    CHECK_MPI(MPI_Waitall(peers.size, requests, MPI_STATUSES_IGNORE));
    CHECK_MPI(MPI_Barrier(comm));
    CHECK_MPI(MPI_Comm_free(&comm));
    CHECK_EQUAL(comm, MPI_COMM_NULL);
}

static void groups_combine_in_the_standard_order(void)
{
    const struct roster even = roster_of(0, 2), odd = roster_of(1, 2);
    MPI_Group odds = group_of(odd), mixed, group;
    int result;

    CHECK_MPI(MPI_Group_union(odds, everyone, &mixed));
    CHECK_MPI(MPI_Group_compare(mixed, everyone, &result));
    CHECK_EQUAL(result, MPI_SIMILAR);
    CHECK_MPI(MPI_Group_intersection(everyone, odds, &group));
    check_and_free_group(group, odd);
    CHECK_MPI(MPI_Group_difference(mixed, odds, &group));
    check_and_free_group(group, even);
    CHECK_MPI(MPI_Group_excl(everyone, even.size, even.ranks, &group));
    check_and_free_group(group, odd);
    CHECK_MPI(MPI_Group_range_incl(everyone, 1, (int[][3]){{world.size - 1, 0, -1}}, &group));
    check_and_free_group(group, roster_of(world.size - 1, -1));
    CHECK_MPI(MPI_Group_range_excl(everyone, 1, (int[][3]){{0, world.size - 1, 1}}, &group));
    CHECK_EQUAL(group, MPI_GROUP_EMPTY);
    check_and_free_group(mixed, joined(odd, even));
    check_and_free_group(odds, odd);
}

static void a_duplicate_has_its_own_traffic(void)
{
    MPI_Comm copies[2];
    MPI_Request request;
    int result, found, value;

    CHECK_MPI(MPI_Comm_idup(MPI_COMM_WORLD, &copies[0], &request));
    CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &copies[1]));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Comm_compare(copies[0], copies[1], &result));
    CHECK_EQUAL(result, MPI_CONGRUENT);
    CHECK_MPI(MPI_Send(&world.rank, 1, MPI_INT, world.next, 1, copies[0]));
    CHECK_MPI(MPI_Probe(world.previous, 1, copies[0], MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Iprobe(MPI_ANY_SOURCE, 1, copies[1], &found, MPI_STATUS_IGNORE));
    CHECK(!found);
    CHECK_MPI(MPI_Recv(&value, 1, MPI_INT, world.previous, 1, copies[0], MPI_STATUS_IGNORE));
    CHECK_EQUAL(value, world.previous);
    for (int i = 0; i < 2; i++)
        check_and_free(copies[i], roster_of(0, 1), roster_of(0, 1));
}

static void a_split_orders_by_key_and_leaves_out_the_undefined(void)
{
    const struct roster backwards = roster_of(world.size - 1, -2);
    const bool takes_part = (world.size - 1 - world.rank) % 2 == 0;
    MPI_Comm comm;

    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 7 : MPI_UNDEFINED, -world.rank, &comm));
    if (takes_part)
        check_and_free(comm, backwards, backwards);
    else
        CHECK_EQUAL(comm, MPI_COMM_NULL);
}

static void a_split_by_host_gathers_ranks_with_one_name(void)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "", names[RANKS_MAX][MPI_MAX_PROCESSOR_NAME];
    struct roster here = {0};
    MPI_Comm comm;
    int length;

    CHECK_MPI(MPI_Get_processor_name(own, &length));
    CHECK_MPI(
        MPI_Allgather(own, sizeof own, MPI_CHAR, names, sizeof own, MPI_CHAR, MPI_COMM_WORLD));
    for (int rank = 1; rank < world.size; rank++)
        if (strcmp(names[rank], own) == 0)
            here.ranks[here.size++] = rank;
    CHECK_MPI(MPI_Comm_split_type(MPI_COMM_WORLD, world.rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED,
                                  0, MPI_INFO_NULL, &comm));
    if (world.rank)
        check_and_free(comm, here, here);
    else
        CHECK_EQUAL(comm, MPI_COMM_NULL);
}

static void disjoint_groups_become_communicators(void)
{
    const struct roster alike = roster_of(world.rank % 2, 2);
    MPI_Group group = group_of(alike);
    MPI_Comm comms[3];

    CHECK_MPI(MPI_Comm_create(MPI_COMM_WORLD, group, &comms[0]));
    CHECK_MPI(MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &comms[1]));
    CHECK_MPI(
        MPI_Comm_create_from_group(group, "alike", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comms[2]));
    for (int i = 0; i < 3; i++)
        check_and_free(comms[i], alike, alike);
    CHECK_MPI(MPI_Group_free(&group));
}

static void an_intercommunicator_joins_two_groups(void)
{
    const int side = world.rank % 2;
    const struct roster local = roster_of(side, 2), remote = roster_of(!side, 2);
    MPI_Group own = group_of(local), other = group_of(remote), group;
    MPI_Comm half, inter, made[5], merged;
    MPI_Request request;

    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half));
    CHECK_MPI(MPI_Intercomm_create(half, local.size - 1, MPI_COMM_WORLD,
                                   remote.ranks[remote.size - 1], 3, &inter));
    CHECK_MPI(MPI_Comm_free(&half));
    CHECK_MPI(MPI_Comm_remote_group(inter, &group));
    check_and_free_group(group, remote);
    CHECK_MPI(MPI_Comm_dup(inter, &made[0]));
    CHECK_MPI(MPI_Comm_idup(inter, &made[1], &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Comm_split(inter, 0, 0, &made[2]));
    CHECK_MPI(MPI_Comm_create(inter, own, &made[3]));
    CHECK_MPI(MPI_Intercomm_create_from_groups(own, 0, other, 0, "sides", MPI_INFO_NULL,
                                               MPI_ERRORS_RETURN, &made[4]));
    for (int i = 0; i < 5; i++)
        check_and_free(made[i], local, remote);

    CHECK_MPI(MPI_Comm_split(inter, side, 0, &half));
    CHECK_EQUAL(half, MPI_COMM_NULL);
    CHECK_MPI(MPI_Intercomm_merge(inter, !side, &merged));
    const struct roster odd_first = joined(roster_of(1, 2), roster_of(0, 2));
    check_and_free(merged, odd_first, odd_first);
    check_and_free(inter, local, remote);
    CHECK_MPI(MPI_Group_free(&own));
    CHECK_MPI(MPI_Group_free(&other));
}

int main(void)
{
    world = world_join(MPI_THREAD_SINGLE);
    CHECK(world.size <= RANKS_MAX);
    CHECK_MPI(MPI_Comm_group(MPI_COMM_WORLD, &everyone));
    groups_combine_in_the_standard_order();
    a_duplicate_has_its_own_traffic();
    a_split_orders_by_key_and_leaves_out_the_undefined();
    a_split_by_host_gathers_ranks_with_one_name();
    disjoint_groups_become_communicators();
    an_intercommunicator_joins_two_groups();
    return MPI_Finalize();
}
