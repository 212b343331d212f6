/* The PMI-1 client: adverb-run, Hydra and "srun --mpi=pmi2". */
#include "errors.h"
#include "identity.h"
#include "launcher.h"
#include "pmi_line.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { ABORT_PATIENCE_MS = 1000 };

struct pmi {
    struct launcher launcher;
    struct loop *loop;
    struct loop_source source;
    struct launcher_listener *listener;
    struct pmi_reader reader;
    struct pmi_line reply;
    bool is_slurm;
    char space[257]; /* The name of the job's key-value space. */
};

static struct pmi *pmi_of(struct launcher *launcher)
{
    return container_of(launcher, struct pmi, launcher);
}

static bool wait_readable(const struct pmi *pmi, int timeout_ms)
{
    struct pollfd readable = {.fd = pmi->source.fd, .events = POLLIN};

    return TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms)) > 0;
}

/* False once nothing more can come. */
static bool fill(struct pmi *pmi)
{
    const ssize_t count = pmi_reader_fill(&pmi->reader, pmi->source.fd);

    return count > 0 || (count < 0 && errno == EAGAIN);
}

/* adverb-run asks for a stall report at any moment, so that line may precede a reply. */
static bool next_reply(struct pmi *pmi)
{
    while (pmi_reader_next(&pmi->reader, &pmi->reply)) {
        if (!pmi_is(&pmi->reply, "adverb_report"))
            return true;
        if (pmi->listener)
            pmi->listener->report_wanted(pmi->listener);
    }
    return false;
}

/* Reads the answer to a request that was `sent`, into pmi->reply. */
static adv_result expect(struct pmi *pmi, bool sent, const char *command)
{
    while (sent && !next_reply(pmi))
        sent = wait_readable(pmi, -1) && fill(pmi);
    if (!sent)
        return error_set(ADV_ERR_LAUNCHER, "lost the launcher while waiting for its PMI '%s'",
                         command);

    const char *code = pmi_text(&pmi->reply, "rc");
    if (!pmi_is(&pmi->reply, command) || (*code && strcmp(code, "0") != 0))
        return error_set(ADV_ERR_LAUNCHER, "expected PMI '%s', but the launcher sent '%.40s' %.80s",
                         command, pmi_text(&pmi->reply, "cmd"),
                         *code ? "with a failure code" : "instead");
    return ADV_OK;
}

static adv_result ask(struct pmi *pmi, const char *request, const char *reply)
{
    return expect(pmi, pmi_send(pmi->source.fd, "cmd=%s", request), reply);
}

static adv_result exchange(struct launcher *launcher, const struct record *mine)
{
    struct pmi *pmi = pmi_of(launcher);
    char value[2 * RECORD_MAX + 1];

    hex_encode(value, mine->bytes, mine->count);
    const bool sent = pmi_send(pmi->source.fd, "cmd=put kvsname=%s key=adverb-%d value=%s",
                               pmi->space, launcher->rank, value);
    const adv_result result = expect(pmi, sent, "put_result");
    return result == ADV_OK ? ask(pmi, "barrier_in", "barrier_out") : result;
}

static adv_result fetch(struct launcher *launcher, int rank, struct record *record)
{
    struct pmi *pmi = pmi_of(launcher);
    const bool sent =
        pmi_send(pmi->source.fd, "cmd=get kvsname=%s key=adverb-%d", pmi->space, rank);
    const adv_result result = expect(pmi, sent, "get_result");

    if (result != ADV_OK)
        return error_set(result, "cannot look up rank %d: %s", rank, error_text());
    if (!hex_decode(pmi_text(&pmi->reply, "value"), record->bytes, RECORD_MAX, &record->count))
        return error_set(ADV_ERR_LAUNCHER, "the launcher garbled the address of rank %d", rank);
    return ADV_OK;
}

static void news_arrived(struct loop_source *source, uint32_t events)
{
    struct pmi *pmi = container_of(source, struct pmi, source);

    (void)events;
    if (!fill(pmi))
        pmi->listener->launcher_gone(pmi->listener);
    while (next_reply(pmi))
        continue;
}

static adv_result pmi_listen(struct launcher *launcher, struct launcher_listener *listener)
{
    struct pmi *pmi = pmi_of(launcher);

    pmi->listener = listener;
    if (listener)
        return loop_add(pmi->loop, &pmi->source, EPOLLIN);
    loop_remove(pmi->loop, &pmi->source);
    return ADV_OK;
}

static void announce(struct launcher *launcher, const struct ending *ending)
{
    char text[2 * ENDING_TEXT_MAX + 1];

    hex_encode(text, ending->text, strlen(ending->text));
    if (!pmi_send(pmi_of(launcher)->source.fd, "cmd=adverb_ending status=%d lost=%d text=%s",
                  ending->status, ending->lost_rank, text))
        dprintf(STDERR_FILENO, "adverb: %s\n", ending->text);
}

static void pmi_abort(struct launcher *launcher, int status, bool all_told)
{
    const struct pmi *pmi = pmi_of(launcher);

    /* Slurm's abort is a SIGKILL, which would replace the status. */
    if (all_told && pmi->is_slurm)
        return;
    /* Hydra would take an exit that overtakes the request for a second failure. */
    if (pmi_send(pmi->source.fd, "cmd=abort exitcode=%d", status) && !launcher->arbitrates)
        wait_readable(pmi, ABORT_PATIENCE_MS);
}

static void destroy(struct pmi *pmi)
{
    pmi_reader_destroy(&pmi->reader);
    free(pmi);
}

/* The descriptor stays open, so that PMI_FD never comes to name one of the application's. */
static void pmi_close(struct launcher *launcher)
{
    ask(pmi_of(launcher), "finalize", "finalize_ack");
    destroy(pmi_of(launcher));
}

static adv_result set_rank(struct pmi *pmi, const char *rank, const char *size)
{
    struct launcher *launcher = &pmi->launcher;

    if (!parse_int(size, 1, JOB_RANKS_MAX, &launcher->size) ||
        !parse_int(rank, 0, launcher->size - 1, &launcher->rank))
        return error_set(ADV_ERR_LAUNCHER,
                         "the launcher gives rank '%.20s' of '%.20s'; a job has 1 to %d ranks",
                         rank ? rank : "", size ? size : "", JOB_RANKS_MAX);
    return ADV_OK;
}

static adv_result greet(struct pmi *pmi)
{
    adv_result result = ask(pmi, "init pmi_version=1 pmi_subversion=1", "response_to_init");

    if (result != ADV_OK)
        return result;
    pmi->launcher.arbitrates = *pmi_text(&pmi->reply, "adverb");

    result = ask(pmi, "get_my_kvsname", "my_kvsname");
    if (result != ADV_OK)
        return result;
    snprintf(pmi->space, sizeof pmi->space, "%s", pmi_text(&pmi->reply, "kvsname"));
    pmi->launcher.job_id = job_id_of(pmi->space);

    /* Only Slurm does not number the programs. */
    result = ask(pmi, "get_appnum", "appnum");
    if (result == ADV_OK)
        pmi->is_slurm = !parse_int(pmi_text(&pmi->reply, "appnum"), 0, INT_MAX, &pmi->launcher.app);
    if (!pmi->launcher.arbitrates && !pmi->is_slurm)
        pmi->launcher.tripwire = pmi->source.fd;
    /* To the launcher that adverb-run has handed over to, all ranks run one program. */
    if (!pmi->launcher.arbitrates)
        parse_int(getenv("PMI_APPNUM"), 0, INT_MAX, &pmi->launcher.app);
    return result;
}

static struct pmi *create(int fd, struct loop *loop)
{
    static const struct launcher_ops ops = {exchange,   fetch,    pmi_close,
                                            pmi_listen, announce, pmi_abort};
    struct pmi *pmi = must_alloc(sizeof *pmi);

    *pmi = (struct pmi){.launcher.ops = &ops, .loop = loop, .source = {fd, news_arrived}};
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return pmi;
}

static adv_result finish_opening(struct pmi *pmi, adv_result result, struct launcher **launcher)
{
    if (result == ADV_OK)
        result = greet(pmi);
    if (result == ADV_OK)
        *launcher = &pmi->launcher;
    else
        destroy(pmi);
    return result;
}

adv_result pmi_open_descriptor(int fd, struct loop *loop, struct launcher **launcher)
{
    struct pmi *pmi = create(fd, loop);

    return finish_opening(pmi, set_rank(pmi, getenv("PMI_RANK"), getenv("PMI_SIZE")), launcher);
}

/* address is "host:port". */
static int dial(const char *address)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    const char *colon = strrchr(address, ':');
    char host[NI_MAXHOST];
    int fd = -1;

    if (!colon)
        return -1;
    snprintf(host, sizeof host, "%.*s", (int)(colon - address), address);
    if (getaddrinfo(host, colon + 1, &wanted, &found) != 0)
        return -1;
    for (const struct addrinfo *at = found; at && fd < 0; at = at->ai_next) {
        fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && connect(fd, at->ai_addr, at->ai_addrlen) != 0) {
            close(fd);
            fd = -1;
        }
    }
    freeaddrinfo(found);
    return fd;
}

/* Hydra answers with four lines: an acknowledgement, then the size, the rank and a debug flag. */
static adv_result learn_rank(struct pmi *pmi)
{
    char size[16] = "";
    int id = 0;

    parse_int(getenv("PMI_ID"), 0, INT_MAX, &id);
    adv_result result =
        expect(pmi, pmi_send(pmi->source.fd, "cmd=initack pmiid=%d", id), "initack");
    if (result == ADV_OK)
        result = expect(pmi, true, "set");
    if (result == ADV_OK) {
        snprintf(size, sizeof size, "%s", pmi_text(&pmi->reply, "size"));
        result = expect(pmi, true, "set");
    }
    if (result == ADV_OK)
        result = set_rank(pmi, pmi_text(&pmi->reply, "rank"), size);
    return result == ADV_OK ? expect(pmi, true, "set") : result;
}

adv_result pmi_open_port(const char *address, struct loop *loop, struct launcher **launcher)
{
    const int fd = dial(address);

    if (fd < 0)
        return error_set(ADV_ERR_LAUNCHER, "cannot reach the launcher at PMI_PORT=%.200s", address);
    struct pmi *pmi = create(fd, loop);
    return finish_opening(pmi, learn_rank(pmi), launcher);
}
