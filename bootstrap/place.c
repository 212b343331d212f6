/* Where this rank sits: its switch from Slurm, and its NUMA node and cache from hwloc. */
#include "bootstrap.h"
#include "hardware.h"
#include "map.h"
#include "pmi_line.h"

#include <stdlib.h>
#include <string.h>

/* SLURM_TOPOLOGY_ADDR is "spine.leaf.node", or just the node. */
static uint32_t switch_id(void)
{
    const char *address = getenv("SLURM_TOPOLOGY_ADDR");
    const char *pattern = getenv("SLURM_TOPOLOGY_ADDR_PATTERN");
    size_t length = 0;

    /* By the pattern, since a node's name may have dots of its own. */
    for (; address && pattern && (pattern = strchr(pattern, '.')); pattern++) {
        length += strcspn(address + length, ".");
        length += address[length] == '.';
    }
    return length ? (uint32_t)hash_bytes(0, address, length) | 1 : 0;
}

/* 0 if no one object of the type holds all of the CPUs. */
static uint32_t id_of(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, hwloc_obj_type_t type)
{
    const struct hwloc_obj *around = hardware_around(machine, type, cpus);

    return around ? 1 + (uint32_t)hwloc_bitmap_first(around->complete_cpuset) : 0;
}

/* Nobody can be bound to an imagined machine, so there a host's ranks take its cores in turn. */
static bool find_cpus(hwloc_topology_t machine, hwloc_cpuset_t cpus)
{
    const int cores = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE);
    int rank;

    if (hwloc_topology_is_thissystem(machine) || cores <= 0 ||
        !parse_int(getenv("MPI_LOCALRANKID"), 0, JOB_RANKS_MAX, &rank))
        return hwloc_get_cpubind(machine, cpus, HWLOC_CPUBIND_THREAD) == 0;
    const struct hwloc_obj *core =
        hwloc_get_obj_by_type(machine, HWLOC_OBJ_CORE, (unsigned)(rank % cores));
    return hwloc_bitmap_copy(cpus, core->cpuset) == 0;
}

static void find_within_host(struct place *place)
{
    hwloc_topology_t machine;

    if (!hardware_load(&machine))
        return;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (cpus && find_cpus(machine, cpus)) {
        place->id[LEVEL_NUMA] = id_of(machine, cpus, HWLOC_OBJ_NUMANODE);
        place->id[LEVEL_CACHE] = id_of(machine, cpus, HWLOC_OBJ_L3CACHE);
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(machine);
}

void bootstrap_place(struct place *place, bool within_host)
{
    *place = (struct place){.id[LEVEL_SWITCH] = switch_id()};
    if (within_host)
        find_within_host(place);
}
