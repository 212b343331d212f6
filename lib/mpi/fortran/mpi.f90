! The module `mpi`. It has only declarations, so the library needs no Fortran run time.
module mpi
    implicit none
    include 'constants.inc'
    include 'variables.inc'
    include 'interfaces.inc'

    interface MPI_Sizeof
        subroutine MPI_Sizeof_character(x, size, ierror)
            character(len=1) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_logical(x, size, ierror)
            logical(4) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_int8(x, size, ierror)
            integer(1) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_int16(x, size, ierror)
            integer(2) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_int32(x, size, ierror)
            integer(4) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_int64(x, size, ierror)
            integer(8) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_real32(x, size, ierror)
            real(4) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_real64(x, size, ierror)
            real(8) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_real128(x, size, ierror)
            real(16) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_complex32(x, size, ierror)
            complex(4) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_complex64(x, size, ierror)
            complex(8) :: x(..)
            integer :: size, ierror
        end subroutine
        subroutine MPI_Sizeof_complex128(x, size, ierror)
            complex(16) :: x(..)
            integer :: size, ierror
        end subroutine
    end interface
end module
