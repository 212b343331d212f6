/* Where the job's ranks sit. */
#include "benchmark.h"
#include "bootstrap.h"

#include <sched.h>

/* The CPUs that this host's ranks may use, together. */
static int count_cpus(adv_group *host)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    adv_allreduce(host, adv_in_place(), adv_array(&cpus, sizeof cpus, ADV_UINT8),
                  adv_op_of(ADV_OP_BIT_OR));
    return CPU_COUNT(&cpus);
}

struct machine survey_machine(const struct bench *bench)
{
    const size_t ranks = (size_t)bench->size;
    struct machine machine = {.places = must_calloc(ranks, sizeof(struct place))};
    struct place *own = &machine.places[bench->rank];
    struct topology topology;
    adv_group *host;

    adv_group_split_host(bench->world, &host);

    int cores = count_cpus(host);
    bootstrap_place(own, adv_size(host) > 2 && adv_size(host) <= cores);
    own->id[LEVEL_HOST] = (uint32_t)bench->rank;
    adv_bcast(host, adv_array(&own->id[LEVEL_HOST], 1, ADV_UINT32), 0);
    adv_group_free(&host);

    adv_bcast(bench->world, adv_array(&cores, 1, ADV_INT), 0);
    adv_allgather(bench->world, adv_in_place(), adv_bytes(machine.places, ranks * sizeof *own));
    topology_build(&topology, bench->size, machine.places, cores);
    machine.shape = topology.shape;
    topology_free(&topology);
    return machine;
}
