! A dot product in Fortran: each rank takes every size-th element.
!
!   mpifort -o dot_product dot_product.f90
!   adverb-run -n 4 ./dot_product
program dot
  use mpi
  implicit none
  integer, parameter :: n = 1000
  integer :: rank, ranks, i, ierror
  double precision, allocatable :: x(:)
  double precision :: mine, total

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)

  x = [(dble(i), i = rank + 1, n, ranks)]
  mine = dot_product(x, x)
  deallocate(x)
  call MPI_Allreduce(mine, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)

  if (rank == 0) print '(a, i0)', 'The squares add up to ', nint(total)
  call MPI_Finalize(ierror)
  if (nint(total) /= n * (n + 1) / 2 * (2 * n + 1) / 3) error stop 'wrong sum'
end program dot
