! Uses each way in which an argument passes from Fortran to C: through the module, or with
! -DHEADER through mpif.h.
program fortran_calls
#ifndef HEADER
    use mpi
#endif
    implicit none
#ifdef HEADER
    include 'mpif.h'
#endif
    integer :: rank, ranks, ierror
    external :: add_state, keep_left, query_request, free_request, cancel_request

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    call statuses_and_indices
    call special_buffers
    call strings
    call attributes
    call callbacks
    call topologies
    call allocated_memory
    call MPI_Finalize(ierror)
    if (rank == 0) print '(a)', 'all passed'

contains

    subroutine check(condition, what)
        logical, intent(in) :: condition
        character(len=*), intent(in) :: what

        if (condition .and. ierror == MPI_SUCCESS) return
        print *, 'failed: ', what
        stop 1
    end subroutine

    subroutine statuses_and_indices
        integer :: requests(2), status(MPI_STATUS_SIZE), indices(2), which, count
        integer, volatile :: received

        requests = MPI_REQUEST_NULL
        call MPI_Irecv(received, 1, MPI_INTEGER, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, requests(2), ierror)
        call MPI_Send(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 7, MPI_COMM_WORLD, ierror)
        call MPI_Waitany(2, requests, which, status, ierror)
        call check(which == 2 .and. status(MPI_SOURCE) == received .and. status(MPI_TAG) == 7, 'waitany')
        call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, ierror)
        call check(which == MPI_UNDEFINED, 'waitany without requests')
        call MPI_Irecv(received, 1, MPI_INTEGER, MPI_PROC_NULL, 7, MPI_COMM_WORLD, requests(1), ierror)
        call MPI_Waitsome(2, requests, count, indices, MPI_STATUSES_IGNORE, ierror)
        call check(count == 1 .and. indices(1) == 1, 'waitsome')
        call check(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'ignoring')
        call check(MPI_Wtick() > 0 .and. MPI_Wtick() < 1, 'wtick')
    end subroutine

    subroutine special_buffers
        double precision, volatile :: value
        integer(MPI_ADDRESS_KIND) :: address(1)
        integer :: absolute, extent

        value = 1
        call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
        call check(nint(value) == ranks, 'in place')
        value = rank
        call MPI_Get_address(value, address(1), ierror)
        call MPI_Type_create_hindexed(1, [1], address, MPI_DOUBLE_PRECISION, absolute, ierror)
        call MPI_Type_commit(absolute, ierror)
        call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, ierror)
        call check(nint(value) == 1, 'bottom')
        call MPI_Type_struct(2, [1, 1], [0, 12], [MPI_INTEGER, MPI_UB], absolute, ierror)
        call MPI_Type_extent(absolute, extent, ierror)
        call check(extent == 12, 'addresses as integers')
#ifndef HEADER
        call MPI_Sizeof([(1d0, 2d0)], extent, ierror)
        call check(extent == 16, 'sizeof')
#endif
    end subroutine

    subroutine strings
        character(len=MPI_MAX_OBJECT_NAME) :: name
        integer :: info, length
        logical :: found

        call MPI_Comm_set_name(MPI_COMM_SELF, ' my name  ', ierror)
        name = repeat('x', len(name))
        call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
        call check(name == ' my name' .and. length == 8, 'name')
        call MPI_Info_create(info, ierror)
        call MPI_Info_set(info, ' key ', ' a value ', ierror)
        length = 3
        call MPI_Info_get_string(info, 'key', length, name, found, ierror)
        call check(found .and. name == 'a v' .and. length == 7, 'info')
        call MPI_Info_get(info, 'other', len(name), name, found, ierror)
        call check(.not. found .and. name == 'a v', 'absent key')
        call MPI_Info_free(info, ierror)
    end subroutine

    subroutine attributes
        integer(MPI_ADDRESS_KIND), parameter :: big = 2_MPI_ADDRESS_KIND**40
        integer(MPI_ADDRESS_KIND) :: value
        integer :: key, old_key, copy, small
        logical :: found

        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, ierror)
        call check(found .and. value == huge(0), 'predefined key')
        call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, key, big, ierror)
        call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, old_key, 0, ierror)
        call MPI_Comm_set_attr(MPI_COMM_WORLD, key, big + 1, ierror)
        call MPI_Attr_put(MPI_COMM_WORLD, old_key, -5, ierror)
        call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
        call MPI_Comm_get_attr(copy, key, value, found, ierror)
        call check(found .and. value == 2 * big + 1, 'copy function')
        call MPI_Attr_get(copy, old_key, small, found, ierror)
        call check(found .and. small == -5, 'deprecated attribute')
        call MPI_Comm_free(copy, ierror)
    end subroutine

    subroutine callbacks
        integer :: op, first, request, status(MPI_STATUS_SIZE)
        integer(MPI_ADDRESS_KIND), volatile :: state = 42

        call MPI_Op_create(keep_left, .false., op, ierror)
        call MPI_Allreduce(rank + 5, first, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierror)
        call check(first == 5, 'operation')
        call MPI_Grequest_start(query_request, free_request, cancel_request, state, request, ierror)
        call MPI_Grequest_complete(request, ierror)
        call MPI_Wait(request, status, ierror)
        call check(status(MPI_TAG) == 42 .and. state == 0, 'generalized request')
    end subroutine

    subroutine topologies
        integer :: comm, dims(2), coords(2), inward, outward
        logical :: periods(2), weighted

        call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., comm, ierror)
        call MPI_Cart_get(comm, 2, dims, periods, coords, ierror)
        call check(periods(1) .and. .not. periods(2) .and. coords(1) == rank, 'logical arrays')
        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [rank], MPI_UNWEIGHTED, 1, [rank], &
                                            MPI_UNWEIGHTED, MPI_INFO_NULL, .false., comm, ierror)
        call MPI_Dist_graph_neighbors_count(comm, inward, outward, weighted, ierror)
        call check(inward == 1 .and. .not. weighted, 'unweighted')
    end subroutine

    subroutine allocated_memory
        use iso_c_binding, only: c_ptr, c_f_pointer
        type(c_ptr) :: address
        integer, pointer :: array(:)

        call MPI_Alloc_mem(400_MPI_ADDRESS_KIND, MPI_INFO_NULL, address, ierror)
        call c_f_pointer(address, array, [100])
        array = rank
        call MPI_Bcast(array, 100, MPI_INTEGER, 1, MPI_COMM_WORLD, ierror)
        call check(all(array == 1), 'allocated memory')
        call MPI_Free_mem(array, ierror)
    end subroutine
end program

subroutine add_state(comm, key, state, old, new, keep, ierror)
    integer :: comm, key, ierror
    integer(8) :: state, old, new
    logical :: keep

    new = old + state
    keep = .true.
    ierror = 0
end subroutine

subroutine keep_left(left, right, count, datatype)
    integer :: count, datatype, left(count), right(count)

    right = left
end subroutine

subroutine query_request(state, status, ierror)
    integer(8) :: state
    integer :: status(*), ierror

    status(4) = int(state)
    ierror = 0
end subroutine

subroutine free_request(state, ierror)
    integer(8) :: state
    integer :: ierror

    state = 0
    ierror = 0
end subroutine

subroutine cancel_request(state, complete, ierror)
    integer(8) :: state
    logical :: complete
    integer :: ierror

    ierror = 0
end subroutine
