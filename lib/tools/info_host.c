/* This host's processors, adapters and limits. */
#include "directory.h"
#include "errors.h"
#include "info.h"
#include "segment.h"
#include "verbs.h"

#include <errno.h>
#include <hwloc.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

static hwloc_topology_t load_topology(void)
{
    hwloc_topology_t topology;

    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    if (hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

static int count_of_type(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    const int count = topology ? hwloc_get_nbobjs_by_type(topology, type) : 0;

    return count > 0 ? count : 1;
}

struct host_size measure_host(void)
{
    hwloc_topology_t topology = load_topology();
    const int cores = count_of_type(topology, HWLOC_OBJ_CORE);
    const struct host_size size = {cores, cores / count_of_type(topology, HWLOC_OBJ_NUMANODE),
                                   cores / count_of_type(topology, HWLOC_OBJ_L3CACHE)};

    if (topology)
        hwloc_topology_destroy(topology);
    return size;
}

static void print_objects(hwloc_topology_t topology, hwloc_obj_type_t type, const char *name)
{
    char cpus[256];

    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(topology, type, object));) {
        hwloc_bitmap_list_snprintf(cpus, sizeof cpus, object->cpuset);
        printf("  %s %u: CPUs %s\n", name, object->logical_index, cpus);
    }
}

void print_topology(void)
{
    const char *switches = getenv("SLURM_TOPOLOGY_ADDR");
    hwloc_topology_t topology = load_topology();
    char host[256] = "";

    gethostname(host, sizeof host - 1);
    printf("Topology\n  host: %s\n", host);
    printf("  switches: %s\n", switches ? switches : "unknown (no SLURM_TOPOLOGY_ADDR)");
    if (!topology) {
        puts("  hwloc cannot read this host's topology");
        return;
    }
    printf("  packages: %d, cores: %d, CPUs: %d\n", count_of_type(topology, HWLOC_OBJ_PACKAGE),
           count_of_type(topology, HWLOC_OBJ_CORE), count_of_type(topology, HWLOC_OBJ_PU));
    print_objects(topology, HWLOC_OBJ_NUMANODE, "NUMA node");
    print_objects(topology, HWLOC_OBJ_L3CACHE, "L3 cache");
    hwloc_topology_destroy(topology);
}

adv_result print_devices(const struct settings *settings)
{
    struct verbs_port *ports = NULL;
    size_t count = 0;
    const adv_result result = verbs_list_ports(settings, &ports, &count);

    puts("Devices");
    for (const struct verbs_port *port = ports; port && port < ports + count; port++)
        printf("  %s %s: %s\n%s%s%s", port->name, port->chosen ? "chosen" : "rejected",
               port->reason, *port->facts ? "      " : "", port->facts, *port->facts ? "\n" : "");
    free(ports);
    if (result != ADV_ERR_DEVICE)
        return result;
    printf("  %s\n  Jobs within this host use shared memory, and need no adapter.\n", error_text());
    return ADV_OK;
}

static void print_resource(const char *what, unsigned resource, const char *unit, rlim_t scale)
{
    struct rlimit limit = {0};

    getrlimit(resource, &limit);
    printf("  %s:", what);
    for (int hard = 0; hard < 2; hard++) {
        const rlim_t value = hard ? limit.rlim_max : limit.rlim_cur;
        fputs(hard ? ", at most " : " ", stdout);
        if (value == RLIM_INFINITY)
            fputs("unlimited", stdout);
        else
            printf("%ju%s", (uintmax_t)(value / scale), unit);
    }
    putchar('\n');
}

/* On itself, which finds a filtered system call. A job also tries it between its ranks. */
static void print_cross_process_copy(void)
{
    char bytes[2] = {0};
    const struct iovec from = {&bytes[0], 1};
    const struct iovec to = {&bytes[1], 1};

    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1)
        puts("  cross-process copy: the system call is allowed");
    else
        printf("  cross-process copy: %s; long messages take two copies\n", strerror(errno));
}

void print_limits(void)
{
    puts("Limits");
    print_resource("locked memory (ulimit -l)", RLIMIT_MEMLOCK, " KiB", KIB);
    print_resource("open files (ulimit -n)", RLIMIT_NOFILE, "", 1);
    print_cross_process_copy();
    printf("  ranks: %d in a job, %d on a host\n", JOB_RANKS_MAX, HOST_RANKS_MAX);
}
