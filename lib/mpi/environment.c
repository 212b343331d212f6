/* What a program can ask about its surroundings, and memory for it to use. */
#include "clock.h"
#include "directory.h"
#include "info.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { PAGE_ALIGNED_BYTES = 4 * KIB };

/* Memory that was given out from inside a larger block, to align it beyond a page. */
struct shifted {
    struct map_node node;
    void *block;
};

static struct map shifted_blocks; /* By the user's address. Used inside the engine. */

static struct map_key key_of(const void *memory)
{
    return (struct map_key){.low = (uintptr_t)memory};
}

static int read_alignment(const struct info *hints, size_t *alignment)
{
    const char *text = info_value(hints, "mpi_minimum_memory_alignment");
    uint64_t bytes = 1;

    if (text && (!parse_bytes(text, &bytes) || !bytes || (bytes & (bytes - 1))))
        return refuse(MPI_ERR_INFO_VALUE,
                      "mpi_minimum_memory_alignment is '%s', not a power of two", text);
    *alignment = bytes;
    return MPI_SUCCESS;
}

static void *alloc_aligned(struct engine *engine, size_t bytes, size_t alignment)
{
    if (alignment <= PAGE_ALIGNED_BYTES)
        return engine_alloc(engine,
                            max_size(bytes, alignment > CACHE_LINE ? PAGE_ALIGNED_BYTES : 1));

    void *block = engine_alloc(engine, max_size(bytes, 1) + alignment);
    if (!block)
        return NULL;
    void *memory = (void *)round_up((uintptr_t)block, alignment);
    struct shifted *shifted = must_alloc(sizeof *shifted);
    *shifted = (struct shifted){.node.key = key_of(memory), .block = block};
    map_insert(&shifted_blocks, &shifted->node);
    return memory;
}

static int alloc_memory(const char *call, MPI_Aint size, MPI_Info info, void **base)
{
    const struct info *hints;
    size_t alignment;
    const int error = UNTIL_ERROR(check_running(), check_pointer(base, "baseptr"),
                                  info_get(info, &hints), read_alignment(hints, &alignment));

    if (error)
        return error;
    if (size < 0)
        return refuse(MPI_ERR_ARG, "size is %ld; it must not be negative", size);
    engine_enter(process_engine(), call);
    *base = alloc_aligned(process_engine(), (size_t)size, alignment);
    engine_leave(process_engine());
    return *base ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

static int free_memory(const char *call, void *memory)
{
    if (!memory)
        return MPI_SUCCESS;
    engine_enter(process_engine(), call);
    struct map_node *node = map_find(&shifted_blocks, key_of(memory));
    if (node) {
        struct shifted *shifted = container_of(node, struct shifted, node);
        memory = shifted->block;
        map_remove(&shifted_blocks, node);
        free(shifted);
    }
    const adv_result result = engine_free(process_engine(), memory);
    engine_leave(process_engine());
    if (result == ADV_OK)
        return MPI_SUCCESS;
    return refuse(MPI_ERR_BASE, "%p did not come from MPI_Alloc_mem, or has been freed", memory);
}

/* The arguments follow one another in `line`, each ending with a null character. */
static void put_command_line(struct info *info, char *line, size_t length)
{
    const size_t command_length = strlen(line);

    info_put(info, "command", line);
    if (command_length + 1 >= length)
        return;
    for (size_t i = command_length + 1; i + 1 < length; i++)
        if (!line[i])
            line[i] = ' ';
    info_put(info, "argv", line + command_length + 1);
}

static void put_command(struct info *info, int argc, char *const *argv)
{
    char line[PATH_MAX + MPI_MAX_INFO_VAL] = "";
    size_t length = 0;

    if (argc > 0 && argv) {
        for (int i = 0; i < argc && argv[i] && length < sizeof line; i++)
            length += (size_t)answer_text(line + length, sizeof line - length, argv[i]) + 1;
    } else {
        FILE *file = fopen("/proc/self/cmdline", "re");
        if (!file)
            return;
        length = fread(line, 1, sizeof line - 1, file);
        fclose(file);
    }
    put_command_line(info, line, length);
}

struct info *info_of_environment(int argc, char *const *argv)
{
    struct info *info = info_copy(NULL);
    struct utsname host;
    char text[PATH_MAX];

    put_command(info, argc, argv);
    if (uname(&host) == 0) {
        info_put(info, "host", host.nodename);
        info_put(info, "arch", host.machine);
    }
    if (getcwd(text, sizeof text))
        info_put(info, "wdir", text);
    return info;
}

void info_add_job(struct info *info)
{
    static const char levels[][24] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                      "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};
    char size[16];

    snprintf(size, sizeof size, "%d", process_engine()->size);
    info_put(info, "maxprocs", size);
    info_put(info, "thread_level", levels[process.thread_level]);
}

static int answer_string(char *to, size_t capacity, int *length, const char *text)
{
    return UNTIL_ERROR(check_pointer(to, "the string"),
                       answer(length, "resultlen", answer_text(to, capacity, text)));
}

ENTRY(MPI_Alloc_mem, MPI_Aint size, MPI_Info info, void *baseptr)
{
    return self_return(CALL, alloc_memory(CALL, size, info, baseptr));
}

ENTRY(MPI_Free_mem, void *base)
{
    return self_return(CALL, UNTIL_ERROR(check_running(), free_memory(CALL, base)));
}

ENTRY(MPI_Get_version, int *version, int *subversion)
{
    return self_return(CALL, UNTIL_ERROR(answer(version, "version", MPI_VERSION),
                                         answer(subversion, "subversion", MPI_SUBVERSION)));
}

ENTRY(MPI_Get_library_version, char *version, int *resultlen)
{
    static const char text[] = "Adverb " ADVERB_VERSION;

    return self_return(CALL,
                       answer_string(version, MPI_MAX_LIBRARY_VERSION_STRING, resultlen, text));
}

ENTRY(MPI_Get_processor_name, char *name, int *resultlen)
{
    return self_return(
        CALL, UNTIL_ERROR(check_running(), answer_string(name, MPI_MAX_PROCESSOR_NAME, resultlen,
                                                         process_engine()->directory->host_name)));
}

ENTRY_OF(double, MPI_Wtime, void)
{
    return (double)clock_ns() * 1e-9;
}

ENTRY_OF(double, MPI_Wtick, void)
{
    struct timespec tick;

    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec * 1e-9;
}

/* Only a profiling tool's replacement has anything to do. */
ENTRY(MPI_Pcontrol, int level, ...)
{
    (void)level;
    return MPI_SUCCESS;
}
