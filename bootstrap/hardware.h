/* The cheapest hwloc topology that still has cores, caches and NUMA nodes. */
#pragma once

#include <hwloc.h>
#include <stdbool.h>

/* Honours HWLOC_SYNTHETIC and HWLOC_XMLFILE. */
bool hardware_load(hwloc_topology_t *topology);

/* The object of that type which holds all of the CPUs; null if there is none. */
const struct hwloc_obj *hardware_around(hwloc_topology_t topology, hwloc_obj_type_t type,
                                        hwloc_const_cpuset_t cpus);
