! The steps of the Fortran cases. fortran.c hands them the harness's buffers.
module fortran_steps
  use, intrinsic :: iso_c_binding
  implicit none
  include 'mpif.h'
contains

  subroutine pingpong(rank, count, outgoing, incoming) bind(C, name='fortran_pingpong')
    integer(c_int), value :: rank, count
    real(c_double) :: outgoing(count), incoming(count)
    integer :: status(MPI_STATUS_SIZE), error

    if (rank == 1) call MPI_Recv(incoming, count, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, &
                                 status, error)
    call MPI_Send(outgoing, count, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, error)
    if (rank == 0) call MPI_Recv(incoming, count, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, &
                                 status, error)
  end subroutine

  subroutine allreduce(count, outgoing, incoming) bind(C, name='fortran_allreduce')
    integer(c_int), value :: count
    real(c_double) :: outgoing(count), incoming(count)
    integer :: error

    call MPI_Allreduce(outgoing, incoming, count, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, &
                       error)
  end subroutine

end module
