/* Where this rank sits: its switch from Slurm, and its NUMA node and cache from hwloc. */
#include "bootstrap.h"
#include "map.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <sched.h>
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
    for (hwloc_obj_t at = NULL; (at = hwloc_get_next_obj_by_type(machine, type, at));)
        if (hwloc_bitmap_isincluded(cpus, at->cpuset))
            return 1 + (uint32_t)hwloc_bitmap_first(at->complete_cpuset);
    return 0;
}

static void find_within_host(struct place *place)
{
    hwloc_topology_t machine;
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || hwloc_topology_init(&machine) != 0)
        return;
    /* The x86 backend would visit every CPU, by binding this thread to each. */
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_all_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(machine, HWLOC_OBJ_L3CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);

    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (cpus && hwloc_topology_load(machine) == 0) {
        hwloc_cpuset_from_glibc_sched_affinity(machine, cpus, &allowed, sizeof allowed);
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
