#include "ranks.h"
#include "errors.h"
#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { FILES_PER_RANK = 3, FILES_SPARE = 32 };

/* The rank's ends of its channels; -1 where it inherits ours. */
struct channels {
    int pmi, output[2];
};

static _Noreturn void report_not_started(int pmi, int status)
{
    char hex[2 * ERROR_TEXT_MAX];

    hex_encode(hex, error_text(), strlen(error_text()));
    pmi_send(pmi, "cmd=adverb_ending status=%d text=%s", status, hex);
    _exit(status);
}

static _Noreturn void become_rank(const struct job *job, int number, const struct channels *ends,
                                  pid_t launcher)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
        _exit(1);
    if (number > 0)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (int i = 0; i < 2; i++)
        if (ends->output[i] >= 0)
            dup2(ends->output[i], STDOUT_FILENO + i);

    /* A low number, so that it is within the rank's descriptor limit and suits select(). */
    int pmi = STDERR_FILENO + 1;
    while (pmi != ends->pmi && fcntl(pmi, F_GETFD) == 0)
        pmi++;
    dup2(ends->pmi, pmi);
    fcntl(pmi, F_SETFD, 0);

    set_variable("PMI_FD", pmi);
    set_variable("PMI_RANK", number);
    set_variable("PMI_SIZE", job->size);
    set_variable("MPI_LOCALRANKID", number);
    set_variable("MPI_LOCALNRANKS", job->size);
    unsetenv("OMPI_COMM_WORLD_RANK");

    /* Ctrl-\ reaches the whole process group, and only asks for a stall report. */
    signal(SIGQUIT, SIG_IGN);
    sigprocmask(SIG_SETMASK, &job->inherited_mask, NULL);
    setrlimit(RLIMIT_NOFILE, &job->inherited_files);
    binding_apply(job->binding, number, job->options->report_bindings);
    report_not_started(pmi, program_exec(job->options, number));
}

static adv_result open_channels(struct job *job, struct rank *rank, struct output *output,
                                struct channels *ends)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = rank};
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return error_system("make a socket for a rank");
    rank->pmi = pair[0];
    ends->pmi = pair[1];
    /* A rank that never reads its answers must not block the launcher. */
    fcntl(rank->pmi, F_SETFL, O_NONBLOCK);
    if (epoll_ctl(job->epoll, EPOLL_CTL_ADD, rank->pmi, &event) != 0)
        return error_system("watch a rank");
    return output ? output_add(output, (int)(rank - job->ranks), ends->output) : ADV_OK;
}

static adv_result spawn_rank(struct job *job, int number, struct output *output)
{
    struct channels ends = {-1, {-1, -1}};
    const pid_t launcher = getpid();
    adv_result result = open_channels(job, &job->ranks[number], output, &ends);
    const pid_t pid = result == ADV_OK ? fork() : -1;

    if (pid == 0)
        become_rank(job, number, &ends, launcher);
    if (pid > 0) {
        job->ranks[number].pid = pid;
        job->alive++;
    } else if (result == ADV_OK) {
        result = error_set(ADV_ERR_SYSTEM, "cannot start rank %d: %s; check 'ulimit -u'", number,
                           strerror(errno));
    }
    close(ends.pmi);
    close(ends.output[0]);
    close(ends.output[1]);
    return result;
}

static adv_result raise_file_limit(struct job *job)
{
    const rlim_t needed = FILES_PER_RANK * (rlim_t)job->size + FILES_SPARE;

    getrlimit(RLIMIT_NOFILE, &job->inherited_files);
    const rlim_t most = job->inherited_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    if (needed - FILES_SPARE > most)
        return error_set(ADV_ERR_SYSTEM,
                         "%d ranks on one host need about %ju descriptors, and the limit is %ju; "
                         "raise 'ulimit -n'",
                         job->size, (uintmax_t)needed, (uintmax_t)most);
    return ADV_OK;
}

adv_result spawn_ranks(struct job *job, struct output **output)
{
    const struct options *options = job->options;
    adv_result result = raise_file_limit(job);

    if (result == ADV_OK && (job->size > 1 || options->tag_output))
        *output = output_create(job->size, options->tag_output);
    if (result == ADV_OK)
        job->binding = binding_plan(options);
    for (int number = 0; number < job->size && result == ADV_OK; number++)
        result = spawn_rank(job, number, *output);
    return result == ADV_OK && *output ? output_start(*output) : result;
}
