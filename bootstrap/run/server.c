#include "server.h"
#include "errors.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct pair {
    char key[PMI_KEY_MAX + 1];
    char value[];
};

/* A key is a pair's first member, so either can be compared. */
static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void serve_init(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    (void)job;
    (void)line;
    rank->stage = RANK_JOINED;
    pmi_send(rank->pmi, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0 adverb=1");
}

static void serve_maxes(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    (void)job;
    (void)line;
    pmi_send(rank->pmi, "cmd=maxes kvsname_max=256 keylen_max=%d vallen_max=%d", PMI_KEY_MAX,
             PMI_VALUE_MAX);
}

static void serve_name(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    (void)line;
    pmi_send(rank->pmi, "cmd=my_kvsname kvsname=%s", job->name);
}

static void serve_appnum(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    const struct program *program = options_program_of(job->options, (int)(rank - job->ranks));

    (void)line;
    pmi_send(rank->pmi, "cmd=appnum appnum=%d", (int)(program - job->options->programs));
}

static void serve_universe(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    (void)line;
    pmi_send(rank->pmi, "cmd=universe_size size=%d", job->size);
}

static bool store(struct job *job, const char *key, const char *value)
{
    if (!*key || strlen(key) > PMI_KEY_MAX || strlen(value) > PMI_VALUE_MAX)
        return false;
    struct pair *pair = must_alloc(sizeof *pair + strlen(value) + 1);
    memcpy(pair->key, key, strlen(key) + 1);
    memcpy(pair->value, value, strlen(value) + 1);

    struct pair **stored = tsearch(pair, &job->pairs, compare_keys);
    if (!stored)
        free(pair);
    if (stored && *stored != pair) {
        free(*stored);
        *stored = pair;
    }
    return stored;
}

static void serve_put(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    pmi_send(rank->pmi, "cmd=put_result rc=%d",
             store(job, pmi_text(line, "key"), pmi_text(line, "value")) ? 0 : -1);
}

static void serve_get(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    const char *key = pmi_text(line, "key");
    struct pair *const *found = tfind(key, &job->pairs, compare_keys);

    if (found)
        pmi_send(rank->pmi, "cmd=get_result rc=0 value=%s", (*found)->value);
    else if (strcmp(key, "PMI_process_mapping") == 0)
        pmi_send(rank->pmi, "cmd=get_result rc=0 value=(vector,(0,1,%d))", job->size);
    else
        pmi_send(rank->pmi, "cmd=get_result rc=-1 msg=no_such_key");
}

static void serve_barrier(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    (void)line;
    job->in_barrier += !rank->in_barrier;
    rank->in_barrier = true;
    if (job->in_barrier < job->size)
        return;
    job->in_barrier = 0;
    job->fenced = true;
    for (int i = 0; i < job->size; i++) {
        job->ranks[i].in_barrier = false;
        pmi_send(job->ranks[i].pmi, "cmd=barrier_out");
    }
}

static void serve_finalize(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    (void)job;
    (void)line;
    rank->stage = RANK_FINALIZED;
    pmi_send(rank->pmi, "cmd=finalize_ack");
}

static void serve_abort(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    int status = 1;

    parse_int(pmi_text(line, "exitcode"), INT_MIN, INT_MAX, &status);
    job_aborted(job, rank, status);
}

/* Adverb's own addition: the message with which a rank ends the job. */
static void serve_ending(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    struct ending ending = {.status = 1, .lost_rank = NO_RANK};
    size_t length = 0;

    (void)rank;
    parse_int(pmi_text(line, "status"), INT_MIN, INT_MAX, &ending.status);
    parse_int(pmi_text(line, "lost"), 0, job->size - 1, &ending.lost_rank);
    hex_decode(pmi_text(line, "text"), ending.text, sizeof ending.text - 1, &length);
    job_announced(job, &ending);
}

static void serve_line(struct job *job, struct rank *rank, const struct pmi_line *line)
{
    static const struct {
        const char *command;
        void (*serve)(struct job *job, struct rank *rank, const struct pmi_line *line);
    } requests[] = {
        {"init", serve_init},
        {"get_maxes", serve_maxes},
        {"get_my_kvsname", serve_name},
        {"get_appnum", serve_appnum},
        {"get_universe_size", serve_universe},
        {"put", serve_put},
        {"get", serve_get},
        {"barrier_in", serve_barrier},
        {"finalize", serve_finalize},
        {"abort", serve_abort},
        {"adverb_ending", serve_ending},
    };

    for (size_t i = 0; i < count_of(requests); i++)
        if (pmi_is(line, requests[i].command)) {
            requests[i].serve(job, rank, line);
            return;
        }
    job_blame(job, rank, 1, "sent a PMI request that adverb-run does not serve: '%.40s'",
              pmi_text(line, "cmd"));
}

void server_serve(struct job *job, struct rank *rank)
{
    struct pmi_line line;
    ssize_t count;

    if (rank->pmi < 0)
        return;
    while ((count = pmi_reader_fill(&rank->reader, rank->pmi)) > 0)
        while (pmi_reader_next(&rank->reader, &line))
            serve_line(job, rank, &line);
    if (count < 0 && errno == EAGAIN)
        return;
    if (count < 0 && errno == EMSGSIZE)
        job_blame(job, rank, 1, "wrote something other than PMI requests to PMI_FD");
    job_hang_up(job, rank);
}

bool server_ask_report(struct job *job)
{
    const struct rank *root = &job->ranks[0];

    return job->fenced && root->stage == RANK_JOINED && pmi_send(root->pmi, "cmd=adverb_report");
}

void server_destroy(struct job *job)
{
    tdestroy(job->pairs, free);
    for (int i = 0; i < job->size; i++) {
        job_hang_up(job, &job->ranks[i]);
        pmi_reader_destroy(&job->ranks[i].reader);
    }
}
