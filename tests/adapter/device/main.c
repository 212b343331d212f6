/* strict-adapter: runs a command with the library preloaded, and is its hardware until it ends. */
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapter_device.h"

struct server {
    struct fabric fabric;
    int poller, listener, signals;
    pid_t command;
};

static _Noreturn void usage(FILE *stream, int status)
{
    fputs("usage: strict-adapter [--profile NAME] [--counts] COMMAND...\n"
          "Runs a command on a software adapter that holds it to the rules of real ones.\n"
          "TEST_SEED seeds its choices. --counts prints the work that it did. Profiles:\n",
          stream);
    for (const struct profile *profile = profiles; profile->name; profile++)
        fprintf(stream, "  %-11s %s\n", profile->name, profile->help);
    exit(status);
}

static const struct profile *profile_named(const char *name)
{
    for (const struct profile *profile = profiles; profile->name; profile++)
        if (strcmp(profile->name, name) == 0)
            return profile;
    warnx("there is no profile '%s'", name);
    usage(stderr, 125);
}

/* Puts a value first in a list such as LD_PRELOAD. */
static void prepend(const char *variable, const char *value)
{
    const char *rest = getenv(variable);
    char *list;

    require(asprintf(&list, "%s%s%s", value, rest ? ":" : "", rest ? rest : "") > 0 &&
                setenv(variable, list, true) == 0,
            "set the environment");
    free(list);
}

static void set_number(const char *variable, long value)
{
    char text[24];

    snprintf(text, sizeof text, "%ld", value);
    require(setenv(variable, text, true) == 0, "set the environment");
}

static void set_environment(const struct profile *profile)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *library = NULL;

    require(self && asprintf(&library, "%.*s/libstrict-verbs.so", (int)(strrchr(self, '/') - self),
                             self) > 0,
            "find the library");
    prepend("LD_PRELOAD", library);
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    set_number("TEST_ADAPTER_PID", getpid());
    set_number("TEST_ADAPTER_RAILS", profile->rails);
    free(library);
    free(self);
}

static void watch(const struct server *server, int descriptor, void *owner)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = owner};

    require(epoll_ctl(server->poller, EPOLL_CTL_ADD, descriptor, &event) == 0, "watch a socket");
}

static void server_open(struct server *server)
{
    struct sockaddr_un address;
    const socklen_t length = wire_address(&address, getpid());

    list_init(&server->fabric.busy);
    server->poller = epoll_create1(EPOLL_CLOEXEC);
    server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    require(bind(server->listener, (struct sockaddr *)&address, length) == 0 &&
                listen(server->listener, SOMAXCONN) == 0 &&
                pipe2(server->fabric.bus, O_CLOEXEC | O_NONBLOCK) == 0 &&
                fcntl(server->fabric.bus[0], F_SETPIPE_SZ, PIECE_MAX) > 0,
            "start");
    watch(server, server->listener, &server->listener);
}

static void start_command(struct server *server, char *const *command)
{
    sigset_t taken, before;
    struct rlimit files;

    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    sigprocmask(SIG_BLOCK, &taken, &before);
    server->signals = signalfd(-1, &taken, SFD_CLOEXEC);
    watch(server, server->signals, &server->signals);
    server->command = fork();
    require(server->command >= 0, "start the command");
    if (server->command == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(command[0], command);
        err(127, "cannot run %s", command[0]);
    }
    /* Only now, since the command would inherit these. */
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_TIMERSLACK, 1000);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static void admit(struct server *server)
{
    const int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    socklen_t length = sizeof peer;

    require(getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0, "admit a process");
    if (peer.uid == geteuid())
        watch(server, socket, context_create(&server->fabric, socket, peer.pid));
    else
        close(socket);
}

/* True when the command has ended. */
static bool take_signal(const struct server *server, int *status)
{
    struct signalfd_siginfo signal;

    require(read(server->signals, &signal, sizeof signal) == sizeof signal, "read a signal");
    if (signal.ssi_signo != SIGCHLD)
        kill(server->command, (int)signal.ssi_signo);
    return waitpid(server->command, status, WNOHANG) > 0;
}

static int serve(struct server *server)
{
    for (;;) {
        const uint64_t due_ns = fabric_turn(&server->fabric);
        const struct timespec wait = clock_span(due_ns - min_size(due_ns, server->fabric.now_ns));
        struct epoll_event events[64];
        const int count = epoll_pwait2(server->poller, events, count_of(events),
                                       due_ns == UINT64_MAX ? NULL : &wait, NULL);
        int status;

        require(count >= 0 || errno == EINTR, "wait");
        for (int i = 0; i < count; i++) {
            void *owner = events[i].data.ptr;
            if (owner == &server->listener)
                admit(server);
            else if (owner != &server->signals)
                context_serve(owner);
            else if (take_signal(server, &status))
                return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
}

static void print_counts(const struct fabric *fabric)
{
    printf("strict adapter: %ju sends, %ju writes, %ju reads, %ju atomics, %ju datagrams, "
           "%ju registrations\n",
           (uintmax_t)fabric->counts.sends, (uintmax_t)fabric->counts.writes,
           (uintmax_t)fabric->counts.reads, (uintmax_t)fabric->counts.atomics,
           (uintmax_t)fabric->counts.datagrams, (uintmax_t)fabric->counts.registrations);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"profile", required_argument, NULL, 'p'},
                                            {"counts", no_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct server server = {.fabric = {.profile = profiles, .random = test_seed()}};
    bool wants_counts = false;

    for (int option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
        if (option == 'p')
            server.fabric.profile = profile_named(optarg);
        else if (option == 'c')
            wants_counts = true;
        else
            option == 'h' ? usage(stdout, 0) : usage(stderr, 125);
    }
    if (optind == argc)
        usage(stderr, 125);
    set_environment(server.fabric.profile);
    server_open(&server);
    start_command(&server, argv + optind);
    const int status = serve(&server);
    if (wants_counts)
        print_counts(&server.fabric);
    return status ? status : server.fabric.violated;
}
