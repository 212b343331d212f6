/* Graph topologies, which every rank knows whole, and distributed ones, of which it knows
 * its part. */
#include "collective.h"
#include "info.h"
#include "neighbors.h"

#include <stdlib.h>

static int unweighted, weights_empty;
int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;

/* The neighbours of a rank on one side. */
struct adjacency {
    int count;
    const int *ranks, *weights;
};

/* An edge as one of its ends is told of it. */
struct edge_end {
    int other, weight;
    int incoming;
};

static int check_ranks(const int *ranks, MPI_Count count, int size, const char *name)
{
    const int error = check_array(ranks, count, name);

    for (MPI_Count i = 0; !error && i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return refuse(MPI_ERR_RANK, "%s[%lld] is %d, but the ranks are 0 to %d", name, i,
                          ranks[i], size - 1);
    return error;
}

static int edges_before(const int *index, int node)
{
    return node ? index[node - 1] : 0;
}

/* Gives this rank's place in a new graph, or MPI_UNDEFINED. */
static int place_in_graph(const struct comm *comm, int nodes, const int *index, const int *edges,
                          int *rank)
{
    const int error = check_array(index, nodes, "index");

    if (error)
        return error;
    if (nodes > comm->group->size)
        return refuse(MPI_ERR_ARG, "nnodes is %d, but the communicator has %d ranks", nodes,
                      comm->group->size);
    for (int i = 0; i < nodes; i++)
        if (index[i] < edges_before(index, i))
            return refuse(MPI_ERR_ARG,
                          "index[%d] is %d; the entries are running totals, and cannot fall", i,
                          index[i]);
    return UNTIL_ERROR(check_ranks(edges, edges_before(index, nodes), nodes, "edges"),
                       answer(rank, "newrank", comm->rank < nodes ? comm->rank : MPI_UNDEFINED));
}

static struct adjacency adjacency_in(const struct comm_topology *graph, int node)
{
    const int first = edges_before(graph->index, node);

    return (struct adjacency){.count = graph->index[node] - first, .ranks = graph->edges + first};
}

static struct comm_topology *graph_new(int nodes, const int *index, const int *edges, int rank)
{
    const int edge_count = edges_before(index, nodes);
    struct comm_topology *graph = comm_topology_new(MPI_GRAPH, (size_t)nodes + (size_t)edge_count);
    int *next = graph->storage;

    graph->count = nodes;
    graph->index = comm_topology_keep(&next, index, nodes);
    graph->edges = comm_topology_keep(&next, edges, edge_count);
    const struct adjacency own = adjacency_in(graph, rank);
    graph->sources = graph->destinations = own.ranks;
    graph->source_count = graph->destination_count = own.count;
    return graph;
}

static int neighbors_of(MPI_Comm handle, int rank, struct adjacency *neighbors)
{
    struct comm *comm;
    const int error = UNTIL_ERROR(comm_get_topology(handle, MPI_GRAPH, &comm),
                                  check_rank_below(rank, comm->group->size, "rank"));

    if (!error)
        *neighbors = adjacency_in(comm->topology, rank);
    return error;
}

static int check_weights(const int *weights, MPI_Count count, const char *name)
{
    if (weights == MPI_UNWEIGHTED || !count)
        return MPI_SUCCESS;
    if (!weights || weights == MPI_WEIGHTS_EMPTY)
        return refuse(MPI_ERR_ARG,
                      "%s is empty, but there are %lld edges; pass MPI_UNWEIGHTED to go without",
                      name, count);
    for (MPI_Count i = 0; i < count; i++)
        if (weights[i] < 0)
            return refuse(MPI_ERR_ARG, "%s[%lld] is %d; it must not be negative", name, i,
                          weights[i]);
    return MPI_SUCCESS;
}

static struct comm_topology *part_new(struct adjacency in, struct adjacency out, bool weighted)
{
    struct comm_topology *part =
        comm_topology_new(MPI_DIST_GRAPH, 2 * ((size_t)in.count + (size_t)out.count));
    int *next = part->storage;

    part->source_count = in.count;
    part->destination_count = out.count;
    part->sources = comm_topology_keep(&next, in.ranks, in.count);
    part->destinations = comm_topology_keep(&next, out.ranks, out.count);
    if (weighted) {
        part->source_weights = comm_topology_keep(&next, in.weights, in.count);
        part->destination_weights = comm_topology_keep(&next, out.weights, out.count);
    }
    return part;
}

static struct comm_topology *part_from_ends(const struct edge_end *ends, size_t count,
                                            bool weighted)
{
    int *numbers = must_calloc(4 * count, sizeof *numbers);
    int *ranks[2] = {numbers, numbers + count},
        *weights[2] = {numbers + 2 * count, numbers + 3 * count};
    int counts[2] = {0, 0};

    for (size_t i = 0; i < count; i++) {
        const int side = ends[i].incoming;
        ranks[side][counts[side]] = ends[i].other;
        weights[side][counts[side]++] = ends[i].weight;
    }
    struct comm_topology *part =
        part_new((struct adjacency){counts[1], ranks[1], weights[1]},
                 (struct adjacency){counts[0], ranks[0], weights[0]}, weighted);
    free(numbers);
    return part;
}

/* Lays out one block of ends for each rank, all of them empty so far if `empty`. */
static struct edge_end *lay_out(const int *counts, int size, struct cursor *blocks, bool empty,
                                size_t *total)
{
    *total = 0;
    for (int i = 0; i < size; i++)
        *total += (size_t)counts[i];
    struct edge_end *ends = must_calloc(*total, sizeof *ends);
    for (size_t i = 0, used = 0; i < (size_t)size; used += (size_t)counts[i++])
        blocks[i] = cursor_of_bytes(ends + used, empty ? 0 : (size_t)counts[i] * sizeof *ends);
    return ends;
}

static void add_end(struct cursor *block, struct edge_end end)
{
    memcpy(block->base + block->bytes, &end, sizeof end);
    block->bytes += sizeof end;
}

/* Edges as any rank may give them: `degrees` of the targets for each source in turn. */
struct edge_list {
    int source_count;
    const int *sources, *degrees;
    struct adjacency targets;
};

/* Inside the engine. Tells both ends of each edge, and gives what this rank has been told. */
static struct comm_topology *distribute(adv_group *group, const struct edge_list *list)
{
    const size_t size = (size_t)group->size;
    const bool weighted = list->targets.weights != MPI_UNWEIGHTED;
    int *counts = must_calloc(2 * size, sizeof *counts);
    struct cursor *blocks = must_calloc(2 * size, sizeof *blocks);
    size_t total;

    for (int i = 0; i < list->source_count; i++)
        counts[list->sources[i]] += list->degrees[i];
    for (int i = 0; i < list->targets.count; i++)
        counts[list->targets.ranks[i]]++;
    struct edge_end *told = lay_out(counts, group->size, blocks, true, &total);
    for (int i = 0, edge = 0; i < list->source_count; i++)
        for (const int end = edge + list->degrees[i]; edge < end; edge++) {
            const int source = list->sources[i], target = list->targets.ranks[edge];
            const int weight = weighted ? list->targets.weights[edge] : 0;
            add_end(&blocks[source], (struct edge_end){.other = target, .weight = weight});
            add_end(&blocks[target],
                    (struct edge_end){.other = source, .weight = weight, .incoming = true});
        }

    collective_alltoall(group, counts, counts + size, sizeof *counts);
    struct edge_end *heard = lay_out(counts + size, group->size, blocks + size, false, &total);
    collective_run(group, &(struct collective){.kind = COLLECTIVE_ALLTOALLV,
                                               .inputs = blocks,
                                               .outputs = blocks + size});
    struct comm_topology *part = part_from_ends(heard, total, weighted);
    free(heard);
    free(told);
    free(blocks);
    free(counts);
    return part;
}

/* Also counts the targets. */
static int check_edge_list(struct edge_list *list, int size)
{
    const int error = UNTIL_ERROR(check_ranks(list->sources, list->source_count, size, "sources"),
                                  check_array(list->degrees, list->source_count, "degrees"));

    if (error)
        return error;
    for (int i = 0; i < list->source_count; i++)
        if (list->degrees[i] < 0 ||
            __builtin_add_overflow(list->targets.count, list->degrees[i], &list->targets.count))
            return refuse(MPI_ERR_ARG,
                          "degrees[%d] is %d, which is negative or makes too many edges", i,
                          list->degrees[i]);
    return UNTIL_ERROR(check_ranks(list->targets.ranks, list->targets.count, size, "destinations"),
                       check_weights(list->targets.weights, list->targets.count, "weights"));
}

static int answer_weights(int *to, int capacity, const char *name, const int *weights, int count)
{
    if (!weights || to == MPI_UNWEIGHTED || to == MPI_WEIGHTS_EMPTY)
        return MPI_SUCCESS;
    return answer_list(to, capacity, name, weights, count);
}

ENTRY(MPI_Graph_create, MPI_Comm comm, int nnodes, const int index[], const int edges[],
      int reorder, MPI_Comm *comm_graph)
{
    struct comm *parent;
    int rank;
    const int error =
        UNTIL_ERROR(comm_get_intra(comm, &parent), answer(comm_graph, "comm_graph", MPI_COMM_NULL),
                    place_in_graph(parent, nnodes, index, edges, &rank));

    (void)reorder;
    if (!error)
        *comm_graph = comm_with_topology(
            CALL, parent, 0, rank == MPI_UNDEFINED ? NULL : graph_new(nnodes, index, edges, rank));
    return comm_return(comm, CALL, error);
}

ENTRY(MPI_Graph_map, MPI_Comm comm, int nnodes, const int index[], const int edges[], int *newrank)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_intra(comm, &found),
                                   place_in_graph(found, nnodes, index, edges, newrank)));
}

ENTRY(MPI_Graphdims_get, MPI_Comm comm, int *nnodes, int *nedges)
{
    struct comm *found;
    const int error = comm_get_topology(comm, MPI_GRAPH, &found);

    if (error)
        return comm_raise(comm, CALL, error);
    const struct comm_topology *graph = found->topology;
    return comm_return(
        comm, CALL,
        UNTIL_ERROR(answer(nnodes, "nnodes", graph->count),
                    answer(nedges, "nedges", edges_before(graph->index, graph->count))));
}

ENTRY(MPI_Graph_get, MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[])
{
    struct comm *found;
    int error = comm_get_topology(comm, MPI_GRAPH, &found);

    if (!error) {
        const struct comm_topology *graph = found->topology;
        error = UNTIL_ERROR(answer_list(index, maxindex, "index", graph->index, graph->count),
                            answer_list(edges, maxedges, "edges", graph->edges,
                                        edges_before(graph->index, graph->count)));
    }
    return comm_return(comm, CALL, error);
}

ENTRY(MPI_Graph_neighbors_count, MPI_Comm comm, int rank, int *nneighbors)
{
    struct adjacency found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(neighbors_of(comm, rank, &found),
                                   answer(nneighbors, "nneighbors", found.count)));
}

ENTRY(MPI_Graph_neighbors, MPI_Comm comm, int rank, int maxneighbors, int neighbors[])
{
    struct adjacency found;

    return comm_return(
        comm, CALL,
        UNTIL_ERROR(neighbors_of(comm, rank, &found),
                    answer_list(neighbors, maxneighbors, "neighbors", found.ranks, found.count)));
}

ENTRY(MPI_Dist_graph_create_adjacent, MPI_Comm comm, int indegree, const int sources[],
      const int *sourceweights, int outdegree, const int destinations[], const int *destweights,
      MPI_Info info, int reorder, MPI_Comm *comm_dist_graph)
{
    const struct adjacency in = {indegree, sources, sourceweights},
                           out = {outdegree, destinations, destweights};
    const bool weighted = sourceweights != MPI_UNWEIGHTED && destweights != MPI_UNWEIGHTED;
    const struct info *hints;
    struct comm *parent;
    const int error =
        UNTIL_ERROR(comm_get_intra(comm, &parent), info_get(info, &hints),
                    check_pointer(comm_dist_graph, "comm_dist_graph"),
                    check_ranks(sources, indegree, parent->group->size, "sources"),
                    check_ranks(destinations, outdegree, parent->group->size, "destinations"),
                    check_weights(sourceweights, indegree, "sourceweights"),
                    check_weights(destweights, outdegree, "destweights"));

    (void)reorder;
    if (!error)
        *comm_dist_graph = comm_with_topology(CALL, parent, 0, part_new(in, out, weighted));
    return comm_return(comm, CALL, error);
}

ENTRY(MPI_Dist_graph_create, MPI_Comm comm, int n, const int sources[], const int degrees[],
      const int destinations[], const int *weights, MPI_Info info, int reorder,
      MPI_Comm *comm_dist_graph)
{
    struct edge_list list = {n, sources, degrees, {.ranks = destinations, .weights = weights}};
    const struct info *hints;
    struct comm *parent;
    const int error = UNTIL_ERROR(comm_get_intra(comm, &parent), info_get(info, &hints),
                                  check_pointer(comm_dist_graph, "comm_dist_graph"),
                                  check_edge_list(&list, parent->group->size));

    (void)reorder;
    if (error)
        return comm_raise(comm, CALL, error);
    engine_enter(process_engine(), CALL);
    struct comm_topology *part = distribute(parent->group, &list);
    engine_leave(process_engine());
    *comm_dist_graph = comm_with_topology(CALL, parent, 0, part);
    return MPI_SUCCESS;
}

ENTRY(MPI_Dist_graph_neighbors_count, MPI_Comm comm, int *indegree, int *outdegree, int *weighted)
{
    struct comm *found;
    const int error =
        UNTIL_ERROR(comm_get_topology(comm, MPI_DIST_GRAPH, &found),
                    answer(indegree, "indegree", found->topology->source_count),
                    answer(outdegree, "outdegree", found->topology->destination_count),
                    answer(weighted, "weighted", found->topology->source_weights != NULL));

    return comm_return(comm, CALL, error);
}

ENTRY(MPI_Dist_graph_neighbors, MPI_Comm comm, int maxindegree, int sources[], int *sourceweights,
      int maxoutdegree, int destinations[], int *destweights)
{
    struct comm *found;
    int error = comm_get_topology(comm, MPI_DIST_GRAPH, &found);

    if (!error) {
        const struct comm_topology *part = found->topology;
        error = UNTIL_ERROR(
            answer_list(sources, maxindegree, "sources", part->sources, part->source_count),
            answer_list(destinations, maxoutdegree, "destinations", part->destinations,
                        part->destination_count),
            answer_weights(sourceweights, maxindegree, "sourceweights", part->source_weights,
                           part->source_count),
            answer_weights(destweights, maxoutdegree, "destweights", part->destination_weights,
                           part->destination_count));
    }
    return comm_return(comm, CALL, error);
}
