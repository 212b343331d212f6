/* usage: footprint [memory|instructions]   The least MPI program, and what it costs. */
#include "../matrix/board.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { BURST = 8, BURSTS = 100 };

static double proportional_kib(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];
    double kib = 0;

    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Pss:", 4) == 0)
            kib = strtod(line + 4, NULL);
    if (file)
        fclose(file);
    return kib;
}

static void report_memory(int rank, int size)
{
    const double own = proportional_kib();
    double all;

    MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        print_sample("memory/0", all / size * 1024 / 1e6, 0, 0);
}

/* Callgrind counts only inside these, each of which compiles to one jump. */
int counted_send(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm);
int counted_recv(void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
                 MPI_Status *status);

int counted_send(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm)
{
    return MPI_Send(data, count, type, rank, tag, comm);
}

int counted_recv(void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
                 MPI_Status *status)
{
    return MPI_Recv(data, count, type, rank, tag, comm, status);
}

static void meet(struct board *board, int rank)
{
    for (const uint64_t turn = board_arrive(board, rank); line_turn(&board->arrived[!rank]) < turn;)
        sched_yield();
}

/* Every receive finds its message there, and the answer returns whatever credit is owed. */
static void send_bursts(struct board *board, int rank, int counted)
{
    __typeof__(MPI_Send) *volatile send = counted ? counted_send : MPI_Send;
    __typeof__(MPI_Recv) *volatile recv = counted ? counted_recv : MPI_Recv;

    for (int burst = 0; burst < BURSTS; burst++) {
        for (int64_t i = 0; rank == 0 && i < BURST; i++)
            send(&i, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        meet(board, rank);
        for (int64_t i = 0, got = -1; rank == 1 && i < BURST; i++) {
            recv(&got, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (got != i)
                MPI_Abort(MPI_COMM_WORLD, 1);
        }
        MPI_Sendrecv(NULL, 0, MPI_BYTE, !rank, 1, NULL, 0, MPI_BYTE, !rank, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        meet(board, rank);
    }
}

static void count_instructions(int rank, int size)
{
    struct board *board = board_open(rank, size);

    if (!board)
        return;
    send_bursts(board, rank, 0);
    send_bursts(board, rank, 1);
    printf("counted %s %ld %d\n", rank ? "recv" : "send", (long)getpid(), BURST * BURSTS);
}

int main(int argc, char **argv)
{
    int rank;
    int size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && strcmp(argv[1], "memory") == 0)
        report_memory(rank, size);
    if (argc > 1 && strcmp(argv[1], "instructions") == 0)
        count_instructions(rank, size);
    MPI_Finalize();
    return 0;
}
