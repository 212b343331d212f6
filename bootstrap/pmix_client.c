/* The PMIx client: "srun --mpi=pmix" and Open MPI's mpirun. libpmix is loaded only under those, and
 * its standard binary interface is declared here, so that building needs none of it. */
#include "errors.h"
#include "identity.h"
#include "launcher.h"
#include "thread.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { TYPE_BOOL = 1, TYPE_UINT32 = 14, TYPE_BYTES = 27, SCOPE_GLOBAL = 3, LOST_CONNECTION = -61 };
#define EVERY_RANK (UINT32_MAX - 1)

struct pmix_process {
    char space[256];
    uint32_t rank;
};

struct pmix_value {
    uint16_t type;
    union {
        bool flag;
        uint32_t number;
        struct {
            const uint8_t *bytes;
            size_t count;
        };
        uint64_t widest[3];
    };
};

struct pmix_info {
    char key[512];
    uint32_t flags;
    struct pmix_value value;
};

typedef void pmix_event_fn(size_t registration, int status);

struct pmix {
    struct launcher launcher;
    struct pmix_process self;
    struct launcher_listener *listener;

    int (*init)(struct pmix_process *, struct pmix_info *, size_t);
    int (*finalize)(const struct pmix_info *, size_t);
    int (*abort)(int status, const char *message, struct pmix_process *, size_t);
    int (*put)(uint8_t scope, const char *key, const struct pmix_value *);
    int (*commit)(void);
    int (*fence)(const struct pmix_process *, size_t, const struct pmix_info *, size_t);
    int (*get)(const struct pmix_process *, const char *key, const struct pmix_info *, size_t,
               struct pmix_value **);
    int (*on_event)(const int *codes, size_t, struct pmix_info *, size_t, pmix_event_fn *,
                    void (*registered)(int, size_t, void *), void *);
    const char *(*error_string)(int status);
};

/* libpmix has one client per process, and its event handlers get no argument of ours. */
static struct pmix pmix;

static const char record_key[] = "adverb.record";

static adv_result check(int status, const char *action)
{
    return status ? error_set(ADV_ERR_LAUNCHER, "PMIx cannot %s: %s", action,
                              pmix.error_string(status))
                  : ADV_OK;
}

static adv_result exchange(struct launcher *launcher, const struct record *mine)
{
    /* Without this, srun's fence waits only for the local host. */
    static const struct pmix_info collect = {"pmix.collect", 0, {.type = TYPE_BOOL, .flag = true}};
    const struct pmix_value value = {
        .type = TYPE_BYTES, .bytes = mine->bytes, .count = mine->count};
    int status = pmix.put(SCOPE_GLOBAL, record_key, &value);

    (void)launcher;
    if (!status)
        status = pmix.commit();
    if (!status)
        status = pmix.fence(NULL, 0, &collect, 1);
    return check(status, "exchange the ranks' addresses; has one of them failed?");
}

static int get(uint32_t rank, const char *key, struct pmix_value **value)
{
    struct pmix_process owner = pmix.self;

    owner.rank = rank;
    return pmix.get(&owner, key, NULL, 0, value);
}

static adv_result fetch(struct launcher *launcher, int rank, struct record *record)
{
    struct pmix_value *value;
    const int status = get((uint32_t)rank, record_key, &value);

    (void)launcher;
    if (status)
        return error_set(ADV_ERR_LAUNCHER, "PMIx has no address of rank %d (%s); has it failed?",
                         rank, pmix.error_string(status));
    record->count = min_size(value->count, RECORD_MAX);
    memcpy(record->bytes, value->bytes, record->count);
    free((void *)(uintptr_t)value->bytes);
    free(value);
    return ADV_OK;
}

static int get_number(uint32_t rank, const char *key, int *number)
{
    struct pmix_value *value;
    const int status = get(rank, key, &value);

    if (status)
        return status;
    *number = (int)min_size(value->number, JOB_RANKS_MAX + 1);
    free(value);
    return 0;
}

/* On libpmix's thread, which a holder of the loop's lock may be waiting for. It does not return. */
static void connection_lost(size_t registration, int status)
{
    (void)registration, (void)status;
    pmix.listener->launcher_gone(pmix.listener);
}

static void registered(int status, size_t registration, void *unused)
{
    (void)status, (void)registration, (void)unused;
}

static adv_result pmix_listen(struct launcher *launcher, struct launcher_listener *listener)
{
    static const int code = LOST_CONNECTION;

    (void)launcher;
    if (listener) {
        pmix.listener = listener;
        pmix.on_event(&code, 1, NULL, 0, connection_lost, registered, NULL);
    }
    return ADV_OK;
}

static void pmix_abort(struct launcher *launcher, int status, bool all_told)
{
    (void)launcher, (void)all_told;
    pmix.abort(status, "", NULL, 0);
}

static void pmix_close(struct launcher *launcher)
{
    (void)launcher;
    pmix.finalize(NULL, 0);
}

static adv_result load(void)
{
    static const struct {
        const char *name;
        size_t offset;
    } calls[] = {
        {"PMIx_Init", offsetof(struct pmix, init)},
        {"PMIx_Finalize", offsetof(struct pmix, finalize)},
        {"PMIx_Abort", offsetof(struct pmix, abort)},
        {"PMIx_Put", offsetof(struct pmix, put)},
        {"PMIx_Commit", offsetof(struct pmix, commit)},
        {"PMIx_Fence", offsetof(struct pmix, fence)},
        {"PMIx_Get", offsetof(struct pmix, get)},
        {"PMIx_Register_event_handler", offsetof(struct pmix, on_event)},
        {"PMIx_Error_string", offsetof(struct pmix, error_string)},
    };
    void *library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_LOCAL);

    for (size_t i = 0; i < count_of(calls); i++) {
        void *call = library ? dlsym(library, calls[i].name) : NULL;
        if (!call)
            return error_set(ADV_ERR_LAUNCHER,
                             "the launcher speaks PMIx, but %s; put libpmix.so.2 on "
                             "LD_LIBRARY_PATH, or use 'srun --mpi=pmi2'",
                             dlerror());
        memcpy((char *)&pmix + calls[i].offset, &call, sizeof call);
    }
    return ADV_OK;
}

/* libpmix starts threads, which must not take the application's signals. */
static int connect_to_server(void)
{
    const int threads = process_thread_count();
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int status = pmix.init(&pmix.self, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pmix.launcher.thread_count = process_thread_count() - threads;
    return status;
}

adv_result pmix_open(struct launcher **launcher)
{
    static const struct launcher_ops ops = {.exchange = exchange,
                                            .fetch = fetch,
                                            .close = pmix_close,
                                            .listen = pmix_listen,
                                            .abort = pmix_abort};
    adv_result result = load();

    if (result == ADV_OK)
        result = check(connect_to_server(), "reach the launcher");
    if (result == ADV_OK)
        result = check(get_number(EVERY_RANK, "pmix.job.size", &pmix.launcher.size),
                       "tell the job's size");
    if (result != ADV_OK)
        return result;
    if (pmix.launcher.size > JOB_RANKS_MAX)
        return error_set(ADV_ERR_LAUNCHER, "a job has at most %d ranks", JOB_RANKS_MAX);
    get_number(pmix.self.rank, "pmix.appnum", &pmix.launcher.app);
    pmix.launcher.ops = &ops;
    pmix.launcher.rank = (int)pmix.self.rank;
    pmix.launcher.job_id = job_id_of(pmix.self.space);
    *launcher = &pmix.launcher;
    return ADV_OK;
}
