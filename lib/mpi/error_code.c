/* Error classes and codes. The library's own codes are plain classes, so that programs which
 * compare a code with a class work; the cause of a thread's latest error is kept for
 * MPI_Error_string. */
#include "errhandler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Arrays rather than pointers, which the loader would have to relocate. */
static const char class_texts[][40] = {
    [MPI_SUCCESS] = "No error",
    [MPI_ERR_BUFFER] = "Invalid buffer",
    [MPI_ERR_COUNT] = "Invalid count",
    [MPI_ERR_TYPE] = "Invalid datatype",
    [MPI_ERR_TAG] = "Invalid tag",
    [MPI_ERR_COMM] = "Invalid communicator",
    [MPI_ERR_RANK] = "Invalid rank",
    [MPI_ERR_ROOT] = "Invalid root",
    [MPI_ERR_GROUP] = "Invalid group",
    [MPI_ERR_OP] = "Invalid operation",
    [MPI_ERR_TOPOLOGY] = "Invalid topology",
    [MPI_ERR_DIMS] = "Invalid dimensions",
    [MPI_ERR_ARG] = "Invalid argument",
    [MPI_ERR_UNKNOWN] = "Unknown error",
    [MPI_ERR_TRUNCATE] = "Message truncated",
    [MPI_ERR_OTHER] = "Other error",
    [MPI_ERR_INTERN] = "Internal error",
    [MPI_ERR_IN_STATUS] = "The statuses hold the errors",
    [MPI_ERR_PENDING] = "Request still pending",
    [MPI_ERR_REQUEST] = "Invalid request",
    [MPI_ERR_ACCESS] = "Permission denied",
    [MPI_ERR_AMODE] = "Invalid file access mode",
    [MPI_ERR_BAD_FILE] = "Invalid file name",
    [MPI_ERR_CONVERSION] = "Data conversion failed",
    [MPI_ERR_DUP_DATAREP] = "Data representation already defined",
    [MPI_ERR_FILE_EXISTS] = "File exists",
    [MPI_ERR_FILE_IN_USE] = "File in use",
    [MPI_ERR_FILE] = "Invalid file",
    [MPI_ERR_INFO] = "Invalid info object",
    [MPI_ERR_INFO_KEY] = "Invalid info key",
    [MPI_ERR_INFO_VALUE] = "Invalid info value",
    [MPI_ERR_INFO_NOKEY] = "No such info key",
    [MPI_ERR_IO] = "Input or output failed",
    [MPI_ERR_NAME] = "Unknown service name",
    [MPI_ERR_NO_MEM] = "Out of memory",
    [MPI_ERR_NOT_SAME] = "Arguments differ between ranks",
    [MPI_ERR_NO_SPACE] = "No space left",
    [MPI_ERR_NO_SUCH_FILE] = "No such file",
    [MPI_ERR_PORT] = "Invalid port name",
    [MPI_ERR_QUOTA] = "Quota exceeded",
    [MPI_ERR_READ_ONLY] = "File is read-only",
    [MPI_ERR_SERVICE] = "Invalid service name",
    [MPI_ERR_SPAWN] = "Spawning failed",
    [MPI_ERR_UNSUPPORTED_DATAREP] = "Unsupported data representation",
    [MPI_ERR_UNSUPPORTED_OPERATION] = "Unsupported operation",
    [MPI_ERR_WIN] = "Invalid window",
    [MPI_ERR_BASE] = "Invalid base address",
    [MPI_ERR_LOCKTYPE] = "Invalid lock type",
    [MPI_ERR_KEYVAL] = "Invalid attribute key",
    [MPI_ERR_RMA_CONFLICT] = "Conflicting accesses to a window",
    [MPI_ERR_RMA_SYNC] = "Wrong synchronisation of a window",
    [MPI_ERR_SIZE] = "Invalid size",
    [MPI_ERR_DISP] = "Invalid displacement",
    [MPI_ERR_ASSERT] = "Invalid assertion",
    [MPI_ERR_RMA_RANGE] = "Access outside the window",
    [MPI_ERR_RMA_ATTACH] = "Memory cannot be attached",
    [MPI_ERR_RMA_SHARED] = "Memory cannot be shared",
    [MPI_ERR_RMA_FLAVOR] = "Wrong kind of window",
    [MPI_T_ERR_MEMORY] = "Out of memory in the tool interface",
    [MPI_T_ERR_NOT_INITIALIZED] = "Tool interface not initialised",
    [MPI_T_ERR_CANNOT_INIT] = "Tool interface cannot be initialised",
    [MPI_T_ERR_INVALID_INDEX] = "Invalid index",
    [MPI_T_ERR_INVALID_ITEM] = "Invalid item",
    [MPI_T_ERR_INVALID_HANDLE] = "Invalid tool handle",
    [MPI_T_ERR_OUT_OF_HANDLES] = "No more tool handles",
    [MPI_T_ERR_OUT_OF_SESSIONS] = "No more tool sessions",
    [MPI_T_ERR_INVALID_SESSION] = "Invalid tool session",
    [MPI_T_ERR_CVAR_SET_NOT_NOW] = "Variable cannot be set now",
    [MPI_T_ERR_CVAR_SET_NEVER] = "Variable can never be set",
    [MPI_T_ERR_PVAR_NO_STARTSTOP] = "Variable cannot be started or stopped",
    [MPI_T_ERR_PVAR_NO_WRITE] = "Variable cannot be written",
    [MPI_T_ERR_PVAR_NO_ATOMIC] = "Variable cannot be read and reset",
    [MPI_T_ERR_INVALID_NAME] = "No variable or category of that name",
    [MPI_T_ERR_INVALID] = "Invalid use of the tool interface",
    [MPI_ERR_SESSION] = "Invalid session",
    [MPI_ERR_PROC_ABORTED] = "Another process has aborted",
    [MPI_ERR_VALUE_TOO_LARGE] = "Value too large to store",
    [MPI_T_ERR_NOT_SUPPORTED] = "Not supported by the tool interface",
    [MPI_T_ERR_NOT_ACCESSIBLE] = "Not accessible now",
    [MPI_ERR_ERRHANDLER] = "Invalid error handler",
};

/* A class or code that the program has added. A class is its own class. */
struct added {
    int error_class;
    size_t code_count;
    char *text;
};

int last_used_code = MPI_ERR_LASTCODE;

/* These calls are open to any thread at every thread level. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle_table additions = {.first = MPI_ERR_LASTCODE + 1};

static _Thread_local struct {
    int code;
    char cause[MPI_MAX_ERROR_STRING];
} latest;

int error_class_of(adv_result result)
{
    switch (result) {
    case ADV_OK:
        return MPI_SUCCESS;
    case ADV_ERR_ARGUMENT:
        return MPI_ERR_ARG;
    case ADV_ERR_RANK:
        return MPI_ERR_RANK;
    case ADV_ERR_TAG:
        return MPI_ERR_TAG;
    case ADV_ERR_TRUNCATED:
        return MPI_ERR_TRUNCATE;
    case ADV_ERR_RANGE:
        return MPI_ERR_RMA_RANGE;
    case ADV_ERR_MEMORY:
        return MPI_ERR_NO_MEM;
    case ADV_ERR_UNSUPPORTED:
        return MPI_ERR_UNSUPPORTED_OPERATION;
    default:
        return MPI_ERR_OTHER;
    }
}

static bool is_predefined(int code)
{
    return code >= 0 && code < (int)count_of(class_texts);
}

void error_code_remember(const char *call, int code)
{
    latest.code = is_predefined(code) ? code : MPI_SUCCESS;
    snprintf(latest.cause, sizeof latest.cause, "rank %d: %s: %s", process_engine()->rank, call,
             error_text());
}

void error_code_describe(int code, char text[MPI_MAX_ERROR_STRING])
{
    pthread_mutex_lock(&lock);
    const struct added *added = handle_find(&additions, code);
    const char *own = added && added->text ? added->text : "";
    answer_text(text, MPI_MAX_ERROR_STRING, is_predefined(code) ? class_texts[code] : own);
    pthread_mutex_unlock(&lock);
}

static int find_added(int code, struct added **added)
{
    *added = handle_find(&additions, code);
    if (*added)
        return MPI_SUCCESS;
    return refuse(MPI_ERR_ARG, "%d is not an error code or class that the program has added", code);
}

static int class_of(int code, int *error_class)
{
    const struct added *added = handle_find(&additions, code);

    if (!added && !is_predefined(code) && code != MPI_ERR_LASTCODE)
        return refuse(MPI_ERR_ARG, "%d is not an error code", code);
    return answer(error_class, "errorclass", added ? added->error_class : code);
}

static int get_string(int code, char *string, int *length)
{
    int error_class;
    const int error = UNTIL_ERROR(class_of(code, &error_class), check_pointer(string, "string"),
                                  check_pointer(length, "resultlen"));

    if (error)
        return error;
    error_code_describe(code, string);
    *length = (int)strlen(string);
    if (code != MPI_SUCCESS && code == latest.code) {
        *length += answer_text(string + *length, sizeof ": ", ": ");
        *length +=
            answer_text(string + *length, (size_t)(MPI_MAX_ERROR_STRING - *length), latest.cause);
    }
    return MPI_SUCCESS;
}

/* The rest of the bodies run with the lock held. */

static int add(const int *error_class, int *code)
{
    struct added *added = must_calloc(1, sizeof *added);

    *code = handle_add(&additions, added);
    added->error_class = error_class ? *error_class : *code;
    if (!error_class && *code > last_used_code)
        last_used_code = *code;
    return MPI_SUCCESS;
}

static int add_code(int error_class, int *code)
{
    struct added *parent = handle_find(&additions, error_class);

    if (parent ? parent->error_class != error_class : !is_predefined(error_class))
        return refuse(MPI_ERR_ARG, "%d is not an error class", error_class);
    if (parent)
        parent->code_count++;
    return add(&error_class, code);
}

/* A null text removes the old one. */
static int set_text(int code, const char *text)
{
    struct added *added;
    const int error = find_added(code, &added);

    if (error)
        return error;
    if (text && strnlen(text, MPI_MAX_ERROR_STRING + 1) > MPI_MAX_ERROR_STRING)
        return refuse(MPI_ERR_ARG, "the string is longer than MPI_MAX_ERROR_STRING");
    if (!text && !added->text)
        return refuse(MPI_ERR_ARG, "error %d has no string", code);
    free(added->text);
    added->text = text ? copy_text(text, MPI_MAX_ERROR_STRING) : NULL;
    return MPI_SUCCESS;
}

static int remove_added(int code, bool is_class)
{
    struct added *added;
    const int error = find_added(code, &added);

    if (error)
        return error;
    if (is_class != (added->error_class == code))
        return refuse(MPI_ERR_ARG, "%d is not an error %s", code, is_class ? "class" : "code");
    if (added->text || added->code_count)
        return refuse(MPI_ERR_ARG, "error %d still has %s, which must be removed first", code,
                      added->text ? "a string" : "codes");
    struct added *parent = handle_find(&additions, added->error_class);
    if (parent && !is_class)
        parent->code_count--;
    handle_remove(&additions, code);
    free(added);
    return MPI_SUCCESS;
}

static int unlock_and_return(const char *call, int error)
{
    pthread_mutex_unlock(&lock);
    return self_return(call, error);
}

ENTRY(MPI_Error_class, int errorcode, int *errorclass)
{
    return self_return(CALL, class_of(errorcode, errorclass));
}

ENTRY(MPI_Error_string, int errorcode, char *string, int *resultlen)
{
    return self_return(CALL, get_string(errorcode, string, resultlen));
}

ENTRY(MPI_Add_error_class, int *errorclass)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(
        CALL, UNTIL_ERROR(check_pointer(errorclass, "errorclass"), add(NULL, errorclass)));
}

ENTRY(MPI_Add_error_code, int errorclass, int *errorcode)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(
        CALL, UNTIL_ERROR(check_pointer(errorcode, "errorcode"), add_code(errorclass, errorcode)));
}

ENTRY(MPI_Add_error_string, int errorcode, const char *string)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(
        CALL, UNTIL_ERROR(check_pointer(string, "string"), set_text(errorcode, string)));
}

ENTRY(MPI_Remove_error_class, int errorclass)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, remove_added(errorclass, true));
}

ENTRY(MPI_Remove_error_code, int errorcode)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, remove_added(errorcode, false));
}

ENTRY(MPI_Remove_error_string, int errorcode)
{
    pthread_mutex_lock(&lock);
    return unlock_and_return(CALL, set_text(errorcode, NULL));
}
