#include "hardware.h"

bool hardware_load(hwloc_topology_t *topology)
{
    static const hwloc_obj_type_t wanted[] = {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_CORE};

    if (hwloc_topology_init(topology) != 0)
        return false;
    hwloc_topology_set_all_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    for (size_t i = 0; i < sizeof wanted / sizeof wanted[0]; i++)
        hwloc_topology_set_type_filter(*topology, wanted[i], HWLOC_TYPE_FILTER_KEEP_ALL);
    /* A NUMA node that is part of a package hangs off a group. */
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    /* That back end moves the thread to every CPU in turn, and adds nothing to what Linux tells. */
    hwloc_topology_set_components(*topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    /* Ranks in control groups of their own must see the same machine. */
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(*topology) == 0)
        return true;
    hwloc_topology_destroy(*topology);
    return false;
}

const struct hwloc_obj *hardware_around(hwloc_topology_t topology, hwloc_obj_type_t type,
                                        hwloc_const_cpuset_t cpus)
{
    for (hwloc_obj_t at = NULL; (at = hwloc_get_next_obj_by_type(topology, type, at));)
        if (hwloc_bitmap_isincluded(cpus, at->cpuset))
            return at;
    return NULL;
}
