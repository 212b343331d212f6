/* What communicators, datatypes and windows have in common: a name, attributes, and for two of
 * them an error handler. All of it is called outside the engine, and returns an MPI error class. */
#pragma once

#include "handle.h"

enum object_kind { OBJECT_COMM, OBJECT_DATATYPE, OBJECT_WINDOW };

/* Start with {.kind = ..., .handle = ...} and the rest zero. */
struct object {
    enum object_kind kind;
    int handle;
    MPI_Errhandler errhandler;    /* 0: never set, which acts as MPI_ERRORS_ARE_FATAL. */
    struct attribute *attributes; /* The latest first. */
    char *name;
};

/* The windows, each of which begins with a struct object. */
extern ADV_HIDDEN struct handle_table window_table;

/* For MPI_x_free: runs the attributes' delete functions. If one fails, the object must live on. */
int attributes_delete_all(struct object *object);

/* For MPI_x_dup: runs the copy functions. If one fails, `to` is left without attributes. */
int attributes_copy(const struct object *from, struct object *to);

/* Frees the name, the hold on the error handler, and attributes without calling the user. It may
 * be called inside the engine. */
void object_destroy(struct object *object);

/* The attributes' part of object_destroy(). */
void attributes_discard(struct object *object);

/* Calls the error handler. A null object stands for MPI_COMM_SELF. */
ADV_COLD int object_raise(const struct object *object, const char *call, int error);

/*
 * The entry points for names, keys, attributes and error handlers of all three kinds are written
 * once, in object.c, key.c, attribute.c and errhandler.c. They reach the objects through these.
 */

/* The object of any valid datatype, predefined ones too, with its name; MPI_ERR_TYPE otherwise. */
int datatype_object(MPI_Datatype handle, struct object **object);

/* What MPI_Win_get_attr stores in C for MPI_WIN_BASE, _SIZE, _DISP_UNIT, _CREATE_FLAVOR, _MODEL. */
void *window_attribute(struct object *window, int keyval);

/* Finds an object of any kind. */
int object_get(enum object_kind kind, int handle, struct object **object);

/* Copies the name, cut to MPI_MAX_OBJECT_NAME - 1 characters. */
void object_set_name(struct object *object, const char *name);

/* Frees the keys that the program has left. */
void keys_close(void);

/* MPI_Finalize calls these while the engine still runs, to free what the program has left. */
void windows_finalize(void);
void datatypes_finalize(void);
