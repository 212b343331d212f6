#include "handover.h"
#include "directory.h"
#include "errors.h"
#include "pmi_line.h"
#include "program.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int number_in(const char *variable, int fallback)
{
    parse_int(getenv(variable), 0, INT_MAX, &fallback);
    return fallback;
}

/* A batch script or salloc's shell, whose step number is none or huge, but not a task of srun. */
static bool in_allocation(void)
{
    return getenv("SLURM_JOB_ID") && number_in("SLURM_STEP_ID", -1) < 0;
}

bool handover_is_needed(const struct hosts *hosts)
{
    if (hosts->names.count)
        return !hosts_are_local(hosts);
    /* salloc's shell may run on a login node, which has no node name. */
    return in_allocation() &&
           (number_in("SLURM_JOB_NUM_NODES", 1) > 1 || !getenv("SLURMD_NODENAME"));
}

int handover_slots(const struct options *options, const struct hosts *hosts)
{
    int64_t host_count = (int64_t)hosts->names.count;
    int64_t slots = hosts->total_slots;

    if (!host_count) {
        host_count = in_allocation() ? number_in("SLURM_JOB_NUM_NODES", 1) : 1;
        slots = in_allocation() ? number_in("SLURM_NTASKS", (int)host_count) : 1;
    }
    if (options->ranks_per_host)
        slots = host_count * options->ranks_per_host;
    return slots < 1 ? 1 : slots > JOB_RANKS_MAX ? JOB_RANKS_MAX + 1 : (int)slots;
}

static int slots_of(const struct options *options, const struct hosts *hosts, size_t host)
{
    return options->ranks_per_host ? options->ranks_per_host : hosts->slots[host];
}

static void add_list(struct words *command, const char *prefix, struct words *list)
{
    char *joined = words_join(list, ',');

    words_add(command, "%s%s", prefix, joined);
    free(joined);
    words_destroy(list);
}

/* srun takes the placement as one host per rank. */
static void add_slurm_hosts(struct words *command, const struct options *options,
                            const struct hosts *hosts)
{
    struct words list = {0};
    size_t host = 0;

    for (int left = options->size; left > 0; host = (host + 1) % hosts->names.count)
        for (int slot = 0; slot < slots_of(options, hosts, host) && left > 0; slot++, left--)
            words_add(&list, "%s", hosts->names.items[host]);
    words_add(command, "--distribution=arbitrary");
    add_list(command, "--nodelist=", &list);
}

static void describe_to_srun(struct words *command, const struct options *options,
                             const struct hosts *hosts)
{
    static const char *const levels[] = {
        [BIND_NONE] = "none",     [BIND_HWTHREAD] = "threads", [BIND_CORE] = "cores",
        [BIND_L3CACHE] = "ldoms", [BIND_NUMA] = "ldoms",       [BIND_PACKAGE] = "sockets"};
    const int cores =
        options->cores_per_rank ? options->cores_per_rank : number_in("SLURM_CPUS_PER_TASK", 0);
    const int nodes = number_in("SLURM_JOB_NUM_NODES", 1);
    const int per_host = options->ranks_per_host ? options->ranks_per_host : 1;
    const int filled = (options->size + per_host - 1) / per_host;

    words_add(command, "srun");
    words_add(command, "--mpi=pmi2");
    words_add(command, "--kill-on-bad-exit");
    words_add(command, "--input=0");
    words_add(command, "--export=ALL");
    words_add(command, "--ntasks=%d", options->size);
    if (options->oversubscribe)
        words_add(command, "--overcommit");
    if (hosts->names.count)
        add_slurm_hosts(command, options, hosts);
    else if (filled < nodes)
        words_add(command, "--nodes=%d", filled);
    if (options->ranks_per_host && !hosts->names.count)
        words_add(command, "--ntasks-per-node=%d", per_host);
    if (cores)
        words_add(command, "--cpus-per-task=%d", cores);
    if (options->bind != BIND_AUTO)
        words_add(command, "--cpu-bind=%s", levels[options->bind]);
    if (options->tag_output)
        words_add(command, "--label");
}

static void describe_to_hydra(struct words *command, const struct options *options,
                              const struct hosts *hosts)
{
    static const char *const levels[] = {
        [BIND_NONE] = "none",       [BIND_HWTHREAD] = "hwthread", [BIND_CORE] = "core",
        [BIND_L3CACHE] = "l3cache", [BIND_NUMA] = "numa",         [BIND_PACKAGE] = "socket"};
    struct words list = {0};

    words_add(command, "mpiexec.hydra");
    for (size_t host = 0; host < hosts->names.count; host++)
        words_add(&list, "%s:%d", hosts->names.items[host], slots_of(options, hosts, host));
    words_add(command, "-hosts");
    add_list(command, "", &list);
    if (options->bind != BIND_AUTO || options->cores_per_rank)
        words_add(command, "-bind-to");
    if (options->cores_per_rank && (options->bind == BIND_AUTO || options->bind == BIND_CORE))
        words_add(command, "core:%d", options->cores_per_rank);
    else if (options->bind != BIND_AUTO)
        words_add(command, "%s", levels[options->bind]);
    if (options->tag_output)
        words_add(command, "-prepend-rank");
    words_add(command, "-n");
    words_add(command, "%d", options->size);
}

adv_result handover(const struct options *options, const struct hosts *hosts,
                    char *const *arguments)
{
    struct words command = {0};
    char self[PATH_MAX];
    const adv_result result = own_path(self);

    if (result != ADV_OK)
        return result;
    if (in_allocation())
        describe_to_srun(&command, options, hosts);
    else
        describe_to_hydra(&command, options, hosts);
    words_add(&command, "%s", self);
    words_add(&command, AS_RANK_FLAG);
    /* Hydra would take a colon for its own. */
    for (; *arguments; arguments++)
        words_add(&command, "%s", strcmp(*arguments, ":") ? *arguments : NEXT_PROGRAM_WORD);

    execvp(command.items[0], command.items);
    error_format("cannot run %s, which starts the ranks on other hosts: %s%s", command.items[0],
                 strerror(errno), in_allocation() ? "" : "; install MPICH's Hydra, or use Slurm");
    words_destroy(&command);
    return ADV_ERR_LAUNCHER;
}
