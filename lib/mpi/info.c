#include "info.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct hint {
    char *key, *value;
};

/* Hints are few, so a search goes through them in turn. */
struct info {
    struct hint *hints;
    int count, capacity;
};

/* The info calls are open to any thread at every thread level. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle_table infos = {.first = FIRST_INFO};

static struct hint *find(const struct info *info, const char *key)
{
    for (int i = 0; info && i < info->count; i++)
        if (strcmp(info->hints[i].key, key) == 0)
            return &info->hints[i];
    return NULL;
}

const char *info_value(const struct info *info, const char *key)
{
    const struct hint *hint = find(info, key);

    return hint ? hint->value : NULL;
}

bool info_is_true(const struct info *info, const char *key)
{
    const char *value = info_value(info, key);

    return value && strcasecmp(value, "true") == 0;
}

static void append(struct info *info, const char *key, const char *value)
{
    if (info->count == info->capacity) {
        info->capacity = 2 * info->capacity + 4;
        info->hints = must_realloc(info->hints, (size_t)info->capacity, sizeof *info->hints);
    }
    info->hints[info->count++] =
        (struct hint){copy_text(key, MPI_MAX_INFO_KEY), copy_text(value, MPI_MAX_INFO_VAL)};
}

void info_put(struct info *info, const char *key, const char *value)
{
    struct hint *hint = find(info, key);

    if (!hint) {
        append(info, key, value);
        return;
    }
    char *old = hint->value;
    hint->value = copy_text(value, MPI_MAX_INFO_VAL);
    free(old);
}

struct info *info_copy(const struct info *info)
{
    struct info *copy = must_calloc(1, sizeof *copy);

    for (int i = 0; info && i < info->count; i++)
        append(copy, info->hints[i].key, info->hints[i].value);
    return copy;
}

void info_free(struct info *info)
{
    if (!info)
        return;
    for (int i = 0; i < info->count; i++) {
        free(info->hints[i].key);
        free(info->hints[i].value);
    }
    free(info->hints);
    free(info);
}

/* Made on first use, and once more when MPI_Init has added to what is known. */
static struct info *environment(void)
{
    static struct info *versions[2];
    const bool started = atomic_load_explicit(&process.phase, memory_order_acquire) != PHASE_NEW;

    if (!versions[started]) {
        versions[started] = info_of_environment(0, NULL);
        if (started)
            info_add_job(versions[started]);
    }
    return versions[started];
}

/* This and the other bodies run with the lock held. */
static int look_up(MPI_Info handle, struct info **info)
{
    *info = handle == MPI_INFO_ENV ? environment() : handle_find(&infos, handle);
    if (*info)
        return MPI_SUCCESS;
    if (handle == MPI_INFO_NULL)
        return refuse(MPI_ERR_INFO, "the info object is MPI_INFO_NULL");
    return refuse(MPI_ERR_INFO, "the info object 0x%x is not valid; was it freed, or never set?",
                  (unsigned)handle);
}

int info_get(MPI_Info handle, const struct info **info)
{
    struct info *found = NULL;
    int error = MPI_SUCCESS;

    if (handle != MPI_INFO_NULL) {
        pthread_mutex_lock(&lock);
        error = look_up(handle, &found);
        pthread_mutex_unlock(&lock);
    }
    *info = found;
    return error;
}

MPI_Info info_publish(struct info *info)
{
    pthread_mutex_lock(&lock);
    const MPI_Info handle = handle_add(&infos, info);
    pthread_mutex_unlock(&lock);
    return handle;
}

static int check_key(const char *key)
{
    if (!key || !*key)
        return refuse(MPI_ERR_INFO_KEY, "the key is %s", key ? "empty" : "a null pointer");
    if (strnlen(key, MPI_MAX_INFO_KEY + 1) > MPI_MAX_INFO_KEY)
        return refuse(MPI_ERR_INFO_KEY, "the key is longer than %d characters", MPI_MAX_INFO_KEY);
    return MPI_SUCCESS;
}

static int set(MPI_Info handle, const char *key, const char *value)
{
    struct info *info;
    const int error = UNTIL_ERROR(look_up(handle, &info), check_key(key));

    if (error)
        return error;
    if (!value)
        return refuse(MPI_ERR_INFO_VALUE, "the value is a null pointer");
    if (strnlen(value, MPI_MAX_INFO_VAL + 1) > MPI_MAX_INFO_VAL)
        return refuse(MPI_ERR_INFO_VALUE, "the value is longer than %d characters",
                      MPI_MAX_INFO_VAL);
    info_put(info, key, value);
    return MPI_SUCCESS;
}

static int remove_key(MPI_Info handle, const char *key)
{
    struct info *info;
    const int error = UNTIL_ERROR(look_up(handle, &info), check_key(key));

    if (error)
        return error;
    struct hint *hint = find(info, key);
    if (!hint)
        return refuse(MPI_ERR_INFO_NOKEY, "the info object has no key '%s'", key);
    free(hint->key);
    free(hint->value);
    info->count--;
    memmove(hint, hint + 1, (size_t)(info->hints + info->count - hint) * sizeof *hint);
    return MPI_SUCCESS;
}

/* If the key is there, copies what fits of its value, and stores its length plus `extra`. */
static int get(MPI_Info handle, const char *key, MPI_Count capacity, char *value, int *length,
               int extra, int *flag)
{
    struct info *info;
    const int error =
        UNTIL_ERROR(look_up(handle, &info), check_key(key), check_array(value, capacity, "value"),
                    check_pointer(flag, "flag"));

    if (error)
        return error;
    const char *text = info_value(info, key);
    *flag = text != NULL;
    if (text && capacity)
        answer_text(value, (size_t)capacity, text);
    if (text && length)
        *length = (int)strlen(text) + extra;
    return MPI_SUCCESS;
}

static int get_key(MPI_Info handle, int n, char *key)
{
    struct info *info;
    const int error = UNTIL_ERROR(look_up(handle, &info), check_pointer(key, "key"));

    if (error)
        return error;
    if (n < 0 || n >= info->count)
        return refuse(MPI_ERR_ARG, "n is %d, but the info object has %d keys", n, info->count);
    answer_text(key, MPI_MAX_INFO_KEY + 1, info->hints[n].key);
    return MPI_SUCCESS;
}

static int destroy(MPI_Info *handle)
{
    struct info *info;
    const int error = UNTIL_ERROR(check_pointer(handle, "info"), look_up(*handle, &info));

    if (error)
        return error;
    if (*handle == MPI_INFO_ENV)
        return refuse(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    handle_remove(&infos, *handle);
    info_free(info);
    *handle = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

static int unlock_and_return(const char *call, int error)
{
    pthread_mutex_unlock(&lock);
    return self_return(call, error);
}

ENTRY(MPI_Info_create, MPI_Info *info)
{
    return self_return(CALL, UNTIL_ERROR(check_pointer(info, "info"),
                                         answer(info, "info", info_publish(info_copy(NULL)))));
}

ENTRY(MPI_Info_create_env, int argc, char *argv[], MPI_Info *info)
{
    return self_return(
        CALL, UNTIL_ERROR(check_pointer(info, "info"),
                          answer(info, "info", info_publish(info_of_environment(argc, argv)))));
}

ENTRY(MPI_Info_dup, MPI_Info info, MPI_Info *newinfo)
{
    struct info *original;

    pthread_mutex_lock(&lock);
    const int error = UNTIL_ERROR(look_up(info, &original), check_pointer(newinfo, "newinfo"));
    if (!error)
        *newinfo = handle_add(&infos, info_copy(original));
    return unlock_and_return(CALL, error);
}

ENTRY(MPI_Info_free, MPI_Info *info)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, destroy(info));
}

ENTRY(MPI_Info_set, MPI_Info info, const char *key, const char *value)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, set(info, key, value));
}

ENTRY(MPI_Info_delete, MPI_Info info, const char *key)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, remove_key(info, key));
}

ENTRY(MPI_Info_get_string, MPI_Info info, const char *key, int *buflen, char *value, int *flag)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, UNTIL_ERROR(check_pointer(buflen, "buflen"),
                                               get(info, key, *buflen, value, buflen, 1, flag)));
}

ENTRY(MPI_Info_get, MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    const MPI_Count capacity = valuelen < 0 ? valuelen : (MPI_Count)valuelen + 1;

    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, get(info, key, capacity, value, NULL, 0, flag));
}

ENTRY(MPI_Info_get_valuelen, MPI_Info info, const char *key, int *valuelen, int *flag)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, UNTIL_ERROR(check_pointer(valuelen, "valuelen"),
                                               get(info, key, 0, NULL, valuelen, 0, flag)));
}

ENTRY(MPI_Info_get_nkeys, MPI_Info info, int *nkeys)
{
    struct info *found;

    pthread_mutex_lock(&lock);
    return unlock_and_return(
        CALL, UNTIL_ERROR(look_up(info, &found), answer(nkeys, "nkeys", found->count)));
}

ENTRY(MPI_Info_get_nthkey, MPI_Info info, int n, char *key)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, get_key(info, n, key));
}
