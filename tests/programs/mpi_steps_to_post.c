/*
 * Single-steps an 8-byte MPI_Send to a busy peer, and prints the median number of instructions
 * from its first one up to the call of the adapter's driver. Needs x86-64 and two ranks.
 */
#include "check.h"

#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#if defined(__x86_64__) && defined(DLFO_EH_SEGMENT_TYPE)

enum { WARM_UP = 100, SAMPLES = 33, TRAP_FLAG = 0x100 };

static struct dl_find_object library;
static volatile sig_atomic_t steps;

static void count_step(int signal, siginfo_t *info, void *state)
{
    greg_t *registers = ((ucontext_t *)state)->uc_mcontext.gregs;
    const uintptr_t next = (uintptr_t)registers[REG_RIP];

    (void)signal;
    (void)info;
    if (next >= (uintptr_t)library.dlfo_map_start && next < (uintptr_t)library.dlfo_map_end) {
        steps++;
    } else if (steps) {
        registers[REG_EFL] &= ~TRAP_FLAG;
    }
}

static void start_stepping(int signal, siginfo_t *info, void *state)
{
    (void)signal;
    (void)info;
    steps = 0;
    ((ucontext_t *)state)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};

    CHECK_EQUAL(sigaction(signal, &action, NULL), 0);
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    int counts[SAMPLES];
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK_EQUAL(_dl_find_object(dlsym(RTLD_DEFAULT, "MPI_Send"), &library), 0);
    handle(SIGTRAP, count_step);
    handle(SIGUSR1, start_stepping);
    for (int i = -WARM_UP; i < SAMPLES; i++) {
        double value = rank ? 0 : i;

        if (rank == 1)
            MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else if (i >= 0)
            raise(SIGUSR1);
        MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        counts[i < 0 ? 0 : i] = steps;
        if (rank == 0)
            MPI_Recv(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(value == i);
    }
    qsort(counts, SAMPLES, sizeof *counts, compare);
    if (rank == 0)
        printf("%d instructions\n", counts[SAMPLES / 2]);
    MPI_Finalize();
    return 0;
}

#else

int main(void)
{
    puts("instructions are counted only on x86-64, with glibc 2.35 or later");
    return 77;
}

#endif
