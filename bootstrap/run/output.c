#include "output.h"
#include "clock.h"
#include "errors.h"
#include "loop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 64 * KIB, WHOLE_LINE_MAX = 16 * MIB };

#define PROMPT_NS (100 * NS_PER_MS)    /* A terminal shows an unfinished line after this long. */
#define STRAGGLER_NS (500 * NS_PER_MS) /* For processes that a rank left behind with its pipes. */

struct text {
    char *bytes;
    size_t count, capacity;
};

/* Our own stdout or stderr. */
struct sink {
    int fd;
    bool is_terminal;
    int failure;
    const struct stream **open_line; /* Whose unfinished line came last; shared if one file. */
};

/* One rank's stdout or stderr. */
struct stream {
    struct loop_source source;
    struct loop_timer prompt;
    struct output *output;
    struct sink *sink;
    int rank;
    struct text held; /* The start of a line. */
};

struct output {
    struct loop *loop;
    bool tagged;
    struct sink sinks[2];
    const struct stream *open_lines[2];
    struct text batch;
    size_t count;
    struct stream streams[];
};

static void append(struct text *text, const char *bytes, size_t count)
{
    if (!count)
        return;
    if (text->count + count > text->capacity) {
        text->capacity = max_size(text->count + count, 2 * text->capacity);
        text->bytes = must_realloc(text->bytes, text->capacity, 1);
    }
    memcpy(text->bytes + text->count, bytes, count);
    text->count += count;
}

static void write_all(struct sink *sink, const char *bytes, size_t count)
{
    while (count && !sink->failure) {
        const ssize_t written = write(sink->fd, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink->failure = errno;
        }
    }
}

/* Passes on the first `count` bytes that the stream holds. */
static void emit(struct stream *stream, size_t count)
{
    struct output *output = stream->output;
    const struct stream **open_line = stream->sink->open_line;
    const char *end = stream->held.bytes + count;
    char tag[16];
    const size_t tag_length = (size_t)snprintf(tag, sizeof tag, "[%d] ", stream->rank);

    output->batch.count = 0;
    if (*open_line && (*open_line)->rank != stream->rank) {
        append(&output->batch, "\n", 1);
        *open_line = NULL;
    }
    for (const char *line = stream->held.bytes; line < end;) {
        const char *newline = output->tagged ? memchr(line, '\n', (size_t)(end - line)) : NULL;
        const char *next = newline ? newline + 1 : end;
        if (output->tagged && !*open_line)
            append(&output->batch, tag, tag_length);
        append(&output->batch, line, (size_t)(next - line));
        *open_line = next[-1] == '\n' ? NULL : stream;
        line = next;
    }
    write_all(stream->sink, output->batch.bytes, output->batch.count);
    stream->held.count -= count;
    memmove(stream->held.bytes, end, stream->held.count);
}

static void emit_all(struct stream *stream)
{
    if (stream->held.count)
        emit(stream, stream->held.count);
}

static void show_prompt(struct loop_timer *timer)
{
    emit_all(container_of(timer, struct stream, prompt));
}

static void close_stream(struct stream *stream)
{
    struct loop *loop = stream->output->loop;

    emit_all(stream);
    if (loop) {
        loop_remove(loop, &stream->source);
        loop_timer_stop(loop, &stream->prompt);
    }
    close(stream->source.fd);
    stream->source.fd = -1;
}

/* Returns whether there was anything. */
static bool read_stream(struct stream *stream)
{
    char chunk[CHUNK];
    const ssize_t count = read(stream->source.fd, chunk, sizeof chunk);

    /* When our reader has gone, the ranks meet a broken pipe, as if they wrote to it directly. */
    if (count == 0 || (count < 0 && errno != EAGAIN) || stream->sink->failure == EPIPE)
        close_stream(stream);
    if (count <= 0 || stream->source.fd < 0)
        return false;

    const char *newline = memrchr(chunk, '\n', (size_t)count);
    append(&stream->held, chunk, (size_t)count);
    if (newline)
        emit(stream, stream->held.count - (size_t)(chunk + count - newline - 1));
    else if (stream->held.count >= WHOLE_LINE_MAX)
        emit_all(stream);
    return true;
}

static void stream_ready(struct loop_source *source, uint32_t events)
{
    struct stream *stream = container_of(source, struct stream, source);

    (void)events;
    if (read_stream(stream) && stream->held.count && stream->sink->is_terminal &&
        !stream->prompt.deadline_ns)
        loop_timer_start(stream->output->loop, &stream->prompt, PROMPT_NS);
    if (stream->source.fd >= 0 && !stream->held.count)
        loop_timer_stop(stream->output->loop, &stream->prompt);
}

static bool are_one_file(int a, int b)
{
    struct stat first;
    struct stat second;

    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

struct output *output_create(int ranks, bool tagged)
{
    struct output *output =
        must_calloc(1, sizeof *output + 2 * (size_t)ranks * sizeof output->streams[0]);
    const bool merged = are_one_file(STDOUT_FILENO, STDERR_FILENO);

    output->tagged = tagged;
    for (int i = 0; i < 2; i++)
        output->sinks[i] = (struct sink){.fd = STDOUT_FILENO + i,
                                         .is_terminal = isatty(STDOUT_FILENO + i),
                                         .open_line = &output->open_lines[merged ? 0 : i]};
    return output;
}

adv_result output_add(struct output *output, int rank, int ends[2])
{
    for (int i = 0; i < 2; i++) {
        int fds[2];
        if (pipe2(fds, O_CLOEXEC) != 0)
            return error_system("make a pipe for a rank's output");
        fcntl(fds[0], F_SETFL, O_NONBLOCK);
        ends[i] = fds[1];
        output->streams[output->count++] = (struct stream){
            .source = {fds[0], stream_ready},
            .prompt.fire = show_prompt,
            .output = output,
            .sink = &output->sinks[i],
            .rank = rank,
        };
    }
    return ADV_OK;
}

adv_result output_start(struct output *output)
{
    adv_result result = loop_open(&output->loop);

    for (size_t i = 0; i < output->count && result == ADV_OK; i++)
        result = loop_add(output->loop, &output->streams[i].source, EPOLLIN);
    return result;
}

static void drain(struct stream *stream, uint64_t deadline_ns)
{
    struct pollfd readable = {.fd = stream->source.fd, .events = POLLIN};

    /* What the rank itself wrote is in the pipe, however late it is by now. */
    for (int left = fcntl(readable.fd, F_GETPIPE_SZ); left > 0 && read_stream(stream);)
        left -= CHUNK;
    for (uint64_t now; stream->source.fd >= 0 && (now = clock_ns()) < deadline_ns;)
        if (poll(&readable, 1, (int)((deadline_ns - now) / NS_PER_MS) + 1) > 0)
            read_stream(stream);
    if (stream->source.fd >= 0)
        close_stream(stream);
}

bool output_close(struct output *output, bool more_follows)
{
    if (!output)
        return true;
    if (output->loop)
        loop_close(output->loop);
    output->loop = NULL;
    signal(SIGPIPE, SIG_IGN);

    const uint64_t deadline_ns = clock_ns() + STRAGGLER_NS;
    for (size_t i = 0; i < output->count; i++) {
        if (output->streams[i].source.fd >= 0)
            drain(&output->streams[i], deadline_ns);
        free(output->streams[i].held.bytes);
    }
    if (more_follows && *output->sinks[1].open_line)
        write_all(&output->sinks[1], "\n", 1);

    const int failure = output->sinks[0].failure == EPIPE ? 0 : output->sinks[0].failure;
    if (failure)
        fprintf(stderr, "adverb: cannot write the job's output: %s\n", strerror(failure));
    free(output->batch.bytes);
    free(output);
    return !failure;
}
