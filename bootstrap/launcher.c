/* Which launcher started this process? Outer launchers' variables leak in, so order matters. */
#include "launcher.h"
#include "errors.h"
#include "pmi_line.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Open MPI's mpirun, inside a Slurm step, passes on a PMI_FD that it has closed. */
static bool has_pmi_descriptor(int *fd)
{
    struct stat status;

    return parse_int(getenv("PMI_FD"), 0, INT_MAX, fd) && !getenv("OMPI_COMM_WORLD_RANK") &&
           fstat(*fd, &status) == 0 && S_ISSOCK(status.st_mode);
}

/* A batch job that was submitted from inside a step inherits that step's variables. Slurm sets
 * SLURM_STEP_NUM_TASKS beside both of these, but renews only the first for a batch script. */
static bool step_is_inherited(void)
{
    const char *job = getenv("SLURM_JOB_ID");
    const char *pmi_job = getenv("PMI_JOBID");
    const char *space = getenv("PMIX_NAMESPACE");
    static const char prefix[] = "slurm.pmix.";

    if (space && strncmp(space, prefix, strlen(prefix)) == 0)
        pmi_job = space + strlen(prefix);
    else if (space)
        return false;
    return job && pmi_job && strtoull(job, NULL, 10) != strtoull(pmi_job, NULL, 10);
}

static int count_in(const char *variable)
{
    int count = 1;

    parse_int(getenv(variable), 1, INT_MAX, &count);
    return count;
}

/* Several tasks must never become separate jobs of one rank. */
static adv_result check_alone(void)
{
    if (count_in("PMI_SIZE") > 1 && getenv("PMI_FD"))
        return error_set(ADV_ERR_LAUNCHER,
                         "this is one of %d ranks, but its connection to the launcher, PMI_FD, is "
                         "closed; a wrapper must keep that descriptor open, and a program that a "
                         "rank starts must not inherit the PMI_ variables",
                         count_in("PMI_SIZE"));
    if (count_in("SLURM_STEP_NUM_TASKS") > 1)
        return error_set(ADV_ERR_LAUNCHER,
                         "srun started %d tasks without PMI, so they cannot find each other; use "
                         "'srun --mpi=pmi2' or 'srun --mpi=pmix'",
                         count_in("SLURM_STEP_NUM_TASKS"));
    return ADV_OK;
}

static adv_result claim_launcher(void)
{
    static atomic_flag claimed = ATOMIC_FLAG_INIT;

    if (atomic_flag_test_and_set_explicit(&claimed, memory_order_relaxed))
        return error_set(ADV_ERR_STATE, "this process has already joined its job; a launcher "
                                        "admits one context per process, once");
    return ADV_OK;
}

/* Under a launcher stdout is a pipe, and a rank that is killed would lose all that it buffered. */
static void buffer_by_line(void)
{
    struct stat status;

    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode)) {
        fflush(stdout);
        setvbuf(stdout, NULL, _IOLBF, 0);
    }
}

adv_result launcher_open(const adv_options *options, struct loop *loop, struct launcher **launcher)
{
    int fd = -1;

    if (options && options->allgather)
        return gather_open(options, launcher);

    const bool by_descriptor = has_pmi_descriptor(&fd);
    const char *port = getenv("OMPI_COMM_WORLD_RANK") ? NULL : getenv("PMI_PORT");
    const bool inherited = step_is_inherited();
    const bool by_pmix = getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK") && !inherited;

    if (!by_descriptor && !port && !by_pmix) {
        const adv_result result = inherited ? ADV_OK : check_alone();
        return result == ADV_OK ? gather_open(NULL, launcher) : result;
    }
    const adv_result result = claim_launcher();
    if (result != ADV_OK)
        return result;
    buffer_by_line();
    if (by_descriptor)
        return pmi_open_descriptor(fd, loop, launcher);
    return port ? pmi_open_port(port, loop, launcher) : pmix_open(launcher);
}
