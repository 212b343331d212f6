/* What Adverb needs of whatever started the job: one exchange of records, and a way to end it. */
#pragma once

#include "adverb/context.h"
#include "directory.h"
#include "loop.h"

/* A record holds a rank's cards. In hex it fits the 900 characters that every launcher keeps. */
enum { RECORD_MAX = 448 };

struct record {
    size_t count;
    uint8_t bytes[RECORD_MAX];
};

enum { ENDING_TEXT_MAX = 6 * KIB, NO_RANK = -1 };

/* Why a job ends early. */
struct ending {
    int32_t status;
    int32_t lost_rank; /* The rank whose disappearance is the cause, or NO_RANK. */
    char text[ENDING_TEXT_MAX];
};

/* What a launcher may tell a rank unasked. Called with the loop's lock held. */
struct launcher_listener {
    void (*launcher_gone)(struct launcher_listener *listener);
    void (*report_wanted)(struct launcher_listener *listener);
};

struct launcher;

/* The last three may be null. All but `exchange` and `close` are called with the loop's lock. */
struct launcher_ops {
    /* Publishes this rank's record, and returns when all ranks have. */
    adv_result (*exchange)(struct launcher *launcher, const struct record *mine);
    adv_result (*fetch)(struct launcher *launcher, int rank, struct record *record);
    void (*close)(struct launcher *launcher);

    /* From now on, passes the launcher's news to the listener; stops if that is null. */
    adv_result (*listen)(struct launcher *launcher, struct launcher_listener *listener);

    /* Hands over the message, if the launcher `arbitrates`. */
    void (*announce)(struct launcher *launcher, const struct ending *ending);

    /* Asks for every rank to be killed. `all_told`: each knows, and will exit with the status. */
    void (*abort)(struct launcher *launcher, int status, bool all_told);
};

struct launcher {
    const struct launcher_ops *ops;
    int rank, size, app;
    uint64_t job_id;
    int thread_count; /* Started by the launcher's client library. */
    int tripwire;     /* A descriptor whose closing makes it kill the job at once; 0 if none. */
    bool arbitrates;  /* It prints the first ending that it is handed, and drops the others. */
};

/* Chooses among the following by the environment. */
adv_result launcher_open(const adv_options *options, struct loop *loop, struct launcher **launcher);

adv_result pmi_open_descriptor(int fd, struct loop *loop, struct launcher **launcher);
adv_result pmi_open_port(const char *address, struct loop *loop, struct launcher **launcher);
adv_result pmix_open(struct launcher **launcher);

/* Over the caller's allgather, or a job of one rank if options is null. */
adv_result gather_open(const adv_options *options, struct launcher **launcher);
