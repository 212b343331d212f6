#include "neighbors.h"

#include <string.h>

struct comm_topology *comm_topology_new(int kind, size_t ints)
{
    struct comm_topology *topology = must_calloc(1, sizeof *topology + ints * sizeof(int));

    topology->kind = kind;
    topology->references = 1;
    return topology;
}

const int *comm_topology_keep(int **next, const int *numbers, int count)
{
    int *kept = *next;

    if (count)
        memcpy(kept, numbers, (size_t)count * sizeof *kept);
    *next += count;
    return kept;
}

MPI_Comm comm_with_topology(const char *call, const struct comm *parent, int colour,
                            struct comm_topology *topology)
{
    struct comm *comm = NULL;

    engine_enter(process_engine(), call);
    adv_group *group = group_split(parent->group, topology ? colour : -1, 0);
    if (topology) {
        comm = comm_new(group, NULL, 0);
        comm->topology = topology;
    }
    engine_leave(process_engine());
    return comm_publish(comm, parent->object.errhandler);
}

int comm_get_topology(MPI_Comm handle, int kind, struct comm **comm)
{
    const int error = comm_get(handle, comm);

    if (error || ((*comm)->topology && (*comm)->topology->kind == kind))
        return error;
    return refuse(MPI_ERR_TOPOLOGY, "the communicator has no %s topology",
                  kind == MPI_CART    ? "Cartesian"
                  : kind == MPI_GRAPH ? "graph"
                                      : "distributed graph");
}

int answer_list(int *to, int capacity, const char *name, const int *numbers, int count)
{
    const int copied = capacity < count ? capacity : count;
    const int error = check_array(to, copied, name);

    if (!error && copied)
        memcpy(to, numbers, (size_t)copied * sizeof *to);
    return error;
}

ENTRY(MPI_Topo_test, MPI_Comm comm, int *status)
{
    struct comm *found;

    return comm_return(
        comm, CALL,
        UNTIL_ERROR(
            comm_get(comm, &found),
            answer(status, "status", found->topology ? found->topology->kind : MPI_UNDEFINED)));
}
