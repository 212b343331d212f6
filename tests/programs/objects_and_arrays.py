"""Uses mpi4py as programs do, with Python objects and with NumPy buffers, and checks each answer."""
import threading

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
right, left = (rank + 1) % size, (rank - 1) % size


def objects():
    request = world.isend({"from": rank, "text": "x" * 100000}, right, tag=1)
    assert world.recv(source=left, tag=1) == {"from": left, "text": "x" * 100000}
    request.wait()
    assert world.bcast([1, "two"] if rank == 0 else None) == [1, "two"]
    assert world.allgather(str(rank)) == [str(r) for r in range(size)]
    assert world.allreduce([rank]) == list(range(size))
    assert world.alltoall([(rank, r) for r in range(size)]) == [(r, rank) for r in range(size)]


def arrays():
    ramp = np.arange(100000, dtype="d")
    result = np.empty_like(ramp)
    world.Sendrecv(ramp + rank, right, recvbuf=result, source=left)
    assert np.array_equal(result, ramp + left)
    world.Iallreduce(ramp * rank, result).Wait()
    assert np.array_equal(result, ramp * sum(range(size)))

    every_third = MPI.DOUBLE.Create_vector(1000, 1, 3).Commit()
    world.Sendrecv([ramp + rank, 1, every_third], right, recvbuf=result[:1000], source=left)
    assert np.array_equal(result[:1000], ramp[:3000:3] + left)
    every_third.Free()


def window():
    memory = np.zeros(4, dtype="i")
    win = MPI.Win.Create(memory, memory.itemsize, comm=world)
    win.Fence()
    win.Put(np.full(4, rank + 1, dtype="i"), right)
    win.Fence()
    assert (memory == left + 1).all()
    win.Free()


def threads():
    ring = world.Create_cart([size], periods=[True])
    source, destination = ring.Shift(0, 1)
    sender = threading.Thread(target=ring.ssend, args=(rank, destination))
    sender.start()
    assert ring.recv(source=source) == left
    sender.join()
    ring.Free()


def errors():
    try:
        world.send(None, size)
    except MPI.Exception as error:
        assert error.Get_error_class() == MPI.ERR_RANK and f"rank {size}" in str(error)
    else:
        raise AssertionError("a send to a rank beyond the last succeeded")


for case in objects, arrays, window, threads, errors:
    case()
if rank == 0:
    print("passed on", MPI.Get_library_version())
