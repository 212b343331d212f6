/* Info objects: ordered sets of keys with values. They work before MPI_Init too. */
#pragma once

#include "handle.h"

/* Null is an empty one, wherever it is only read or freed. */
struct info;

/* MPI_INFO_NULL gives null. MPI_ERR_INFO if the handle is not valid. */
int info_get(MPI_Info handle, const struct info **info);

/* Null if the key is absent. The text lasts until the key is changed. */
const char *info_value(const struct info *info, const char *key);

/* Whether the key's value is "true", in any letter case. */
bool info_is_true(const struct info *info, const char *key);

struct info *info_copy(const struct info *info); /* Never null. */
void info_put(struct info *info, const char *key, const char *value);
void info_free(struct info *info);

/* A handle for the user, which takes over the object. */
MPI_Info info_publish(struct info *info);

/* A new object that describes the process. Without argv, it has the process's own command line. */
struct info *info_of_environment(int argc, char *const *argv);

/* Adds what is known only after MPI_Init. */
void info_add_job(struct info *info);
