/* Patterns whose MPI calls are made from fortran_steps.f90. */
#include "matrix.h"

void fortran_pingpong(int rank, int count, double *outgoing, double *incoming);
void fortran_allreduce(int count, double *outgoing, double *incoming);

static void pingpong(struct trial *t)
{
    fortran_pingpong(t->rank, t->count, t->send, t->receive);
}

static void allreduce(struct trial *t)
{
    fortran_allreduce(t->count, t->send, t->receive);
}

const struct pattern fortran_patterns[] = {
    {"pingpong", pingpong, check_from_peer, .required = FORTRAN, .share = 2, .pair = true},
    {"allreduce", allreduce, check_allreduce, .required = FORTRAN},
    {0},
};
