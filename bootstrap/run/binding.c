#include "binding.h"
#include "errors.h"
#include "hardware.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* What a rank is given one or more of: a core, or a hardware thread if the cores are too few. */
struct unit {
    hwloc_obj_t object;
    int claim; /* A socket, or -1. */
    bool chosen, tried;
};

struct binding {
    hwloc_topology_t machine;
    hwloc_cpuset_t allowed;
    enum bind_choice level;
    struct unit *units; /* In the machine's order. After the choice, the chosen ones come first. */
    int unit_count, chosen_count;
    int ranks, width; /* Units per rank. */
};

/* OMP_NUM_THREADS may be a list, one number for each level of nesting. */
static int units_per_rank(const struct options *options)
{
    const char *threads = getenv("OMP_NUM_THREADS");
    const long count = threads ? strtol(threads, NULL, 10) : 1;

    if (options->cores_per_rank)
        return options->cores_per_rank;
    return count >= 1 && count <= INT_MAX ? (int)count : 1;
}

static void list_units(struct binding *binding, hwloc_obj_type_t type)
{
    const size_t most = (size_t)hwloc_get_nbobjs_by_type(binding->machine, HWLOC_OBJ_PU);

    binding->units = must_realloc(binding->units, most, sizeof *binding->units);
    binding->unit_count = 0;
    for (hwloc_obj_t at = NULL; (at = hwloc_get_next_obj_by_type(binding->machine, type, at));)
        if (hwloc_bitmap_intersects(at->cpuset, binding->allowed))
            binding->units[binding->unit_count++] = (struct unit){.object = at, .claim = -1};
}

/* A claim is the name of an abstract socket: it needs no file, and ends with its job. */
static bool claim(struct unit *unit)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const int length = snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "adverb-cpu-%d",
                                hwloc_bitmap_first(unit->object->cpuset));
    const socklen_t bytes =
        (socklen_t)offsetof(struct sockaddr_un, sun_path) + 1 + (unsigned)length;

    unit->tried = true;
    unit->claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(unit->claim, (struct sockaddr *)&name, bytes) == 0 || errno != EADDRINUSE)
        return true;
    close(unit->claim);
    unit->claim = -1;
    return false;
}

static void choose(struct binding *binding, struct unit *unit)
{
    unit->chosen = true;
    binding->chosen_count++;
}

/* Claims up to `count` more units within the CPUs, and returns whether there were any. */
static bool claim_within(struct binding *binding, hwloc_const_cpuset_t cpus, int count)
{
    const int before = binding->chosen_count;

    for (int i = 0; i < binding->unit_count && binding->chosen_count < before + count; i++) {
        struct unit *unit = &binding->units[i];
        if (!unit->tried && hwloc_bitmap_intersects(unit->object->cpuset, cpus) && claim(unit))
            choose(binding, unit);
    }
    return binding->chosen_count > before;
}

/* Two ranks are kept close. More are dealt out over the NUMA nodes, for their memory bandwidth. */
static void claim_units(struct binding *binding, int wanted)
{
    for (bool found = binding->ranks > 2; found;) {
        found = false;
        for (hwloc_obj_t node = NULL;
             wanted - binding->chosen_count >= binding->width &&
             (node = hwloc_get_next_obj_by_type(binding->machine, HWLOC_OBJ_NUMANODE, node));)
            found |= claim_within(binding, node->cpuset, binding->width);
    }
    claim_within(binding, binding->allowed, wanted - binding->chosen_count);
}

static int compare_units(const void *first, const void *second)
{
    const struct unit *a = first;
    const struct unit *b = second;

    if (a->chosen != b->chosen)
        return a->chosen ? -1 : 1;
    return (int)a->object->logical_index - (int)b->object->logical_index;
}

/* False if the ranks are better left to the kernel's scheduler. */
static bool choose_units(struct binding *binding)
{
    const int64_t needed = (int64_t)binding->ranks * binding->width;

    list_units(binding, HWLOC_OBJ_CORE);
    if (binding->level == BIND_HWTHREAD || binding->unit_count < needed)
        list_units(binding, HWLOC_OBJ_PU);
    const bool crowded = binding->unit_count < needed;
    const int wanted = crowded ? binding->unit_count : (int)needed;

    if (!wanted || (crowded && binding->width > 1 && binding->level == BIND_AUTO))
        return false;
    claim_units(binding, wanted);
    /* A crowded job spreads evenly over every CPU, so it piles onto none in particular. */
    if (binding->chosen_count < wanted && !crowded && binding->level == BIND_AUTO)
        return false;
    for (int i = 0; i < binding->unit_count && binding->chosen_count < wanted; i++)
        if (!binding->units[i].chosen)
            choose(binding, &binding->units[i]);
    qsort(binding->units, (size_t)binding->unit_count, sizeof *binding->units, compare_units);
    return true;
}

static bool load_machine(hwloc_topology_t *machine)
{
    /* The plugins find only devices, and take longer to load than a job takes to start. */
    const bool is_ours = !getenv("HWLOC_PLUGINS_PATH") && setenv("HWLOC_PLUGINS_PATH", "", 1) == 0;
    const bool loaded = hardware_load(machine);

    if (is_ours)
        unsetenv("HWLOC_PLUGINS_PATH");
    return loaded;
}

struct binding *binding_plan(const struct options *options)
{
    hwloc_topology_t machine;

    if (options->bind == BIND_NONE ||
        (options->bind == BIND_AUTO && options->size == 1 && !options->cores_per_rank) ||
        !load_machine(&machine))
        return NULL;

    struct binding *binding = must_alloc(sizeof *binding);
    *binding = (struct binding){.machine = machine,
                                .allowed = hwloc_bitmap_alloc(),
                                .level = options->bind,
                                .ranks = options->size,
                                .width = units_per_rank(options)};
    if (binding->allowed &&
        hwloc_get_cpubind(machine, binding->allowed, HWLOC_CPUBIND_THREAD) == 0 &&
        choose_units(binding))
        return binding;
    binding_destroy(binding);
    return NULL;
}

void binding_destroy(struct binding *binding)
{
    if (!binding)
        return;
    for (int i = 0; i < binding->unit_count; i++)
        if (binding->units[i].claim >= 0)
            close(binding->units[i].claim);
    free(binding->units);
    hwloc_bitmap_free(binding->allowed);
    hwloc_topology_destroy(binding->machine);
    free(binding);
}

/* The unit's CPUs, or those of the cache, NUMA node or package that it lies in. */
static hwloc_const_cpuset_t widen(const struct binding *binding, hwloc_const_cpuset_t unit)
{
    static const hwloc_obj_type_t types[] = {[BIND_L3CACHE] = HWLOC_OBJ_L3CACHE,
                                             [BIND_NUMA] = HWLOC_OBJ_NUMANODE,
                                             [BIND_PACKAGE] = HWLOC_OBJ_PACKAGE};

    if (binding->level < BIND_L3CACHE)
        return unit;
    const struct hwloc_obj *around = hardware_around(binding->machine, types[binding->level], unit);
    return around ? around->cpuset : binding->allowed;
}

static void find_cpus(const struct binding *binding, int rank, hwloc_cpuset_t cpus)
{
    const int first = (int)((int64_t)rank * binding->chosen_count / binding->ranks);

    for (int i = 0; i < binding->width && i < binding->chosen_count; i++) {
        const struct unit *unit = &binding->units[(first + i) % binding->chosen_count];
        hwloc_bitmap_or(cpus, cpus, widen(binding, unit->object->cpuset));
    }
    hwloc_bitmap_and(cpus, cpus, binding->allowed);
}

void binding_apply(const struct binding *binding, int rank, bool report)
{
    hwloc_cpuset_t cpus = binding ? hwloc_bitmap_alloc() : NULL;
    char list[256] = "";

    if (cpus) {
        find_cpus(binding, rank, cpus);
        if (hwloc_set_cpubind(binding->machine, cpus, HWLOC_CPUBIND_THREAD) == 0)
            hwloc_bitmap_list_snprintf(list, sizeof list, cpus);
        hwloc_bitmap_free(cpus);
    }
    if (report && *list)
        dprintf(STDERR_FILENO, "adverb: rank %d is bound to CPUs %s\n", rank, list);
    else if (report)
        dprintf(STDERR_FILENO, "adverb: rank %d is not bound\n", rank);
}

void binding_report_inherited(int rank)
{
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_topology_t machine;
    char list[256] = "";
    char host[72] = "";

    if (cpus && load_machine(&machine)) {
        hwloc_get_cpubind(machine, cpus, HWLOC_CPUBIND_THREAD);
        hwloc_bitmap_list_snprintf(list, sizeof list, cpus);
        hwloc_topology_destroy(machine);
    }
    hwloc_bitmap_free(cpus);
    gethostname(host, sizeof host - 1);
    dprintf(STDERR_FILENO, "adverb: rank %d on %s runs on CPUs %s\n", rank, host, list);
}
