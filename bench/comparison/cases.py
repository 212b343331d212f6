"""What is compared: the fixed matrix, the added cases, and their bare-metal limits."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
import re

K, M = 1 << 10, 1 << 20
EXCHANGES = ("sendrecv", "allreduce", "allgather", "alltoall")
FOOTPRINT_UNITS = {"startup": "ms", "memory": "MB", "instructions": "instructions"}


def size_text(size: int) -> str:
    for unit, letter in ((M, "Mi"), (K, "Ki")):
        if size and size % unit == 0:
            return f"{size // unit}{letter}"
    return str(size)


@dataclass(frozen=True)
class Case:
    name: str  # PATTERN[.VARIANT...], as in matrix/matrix.h, or a footprint
    size: int
    ranks: int
    group: str  # fixed, added or footprint

    @property
    def argument(self) -> str:
        return f"{self.name}/{self.size}"

    @property
    def label(self) -> str:
        return self.name + (f"/{size_text(self.size)}" if self.size else "") + f"@{self.ranks}"

    @property
    def unit(self) -> str:
        return FOOTPRINT_UNITS.get(self.name.split(".")[0], "us")

    def for_peers(self) -> "Case":
        """Peers have no native API: theirs is MPI."""
        return Case(self.name.replace(".native", ""), self.size, self.ranks, self.group)

    def limits(self) -> list[str]:
        """Arguments of probes/limits.c; the fastest is this case's limit."""
        name = self.for_peers().name
        if self.ranks > 2:
            return [f"crowd/{self.ranks}"] if name == "barrier" else []
        if name == "barrier":
            return ["crowd/2", "lines/8"]
        if self.size == 8:
            one_way = {"pingpong": ["line/8"], "bcast": ["line/8"], "stream": ["ring/8"]}
            return ["lines/8"] if name in EXCHANGES else one_way.get(name, [])
        if name == "pingpong.alloc" and self.size >= 64 * K:
            return [f"mapped/{self.size}"]
        if name not in ("pingpong", "pingpong.fresh") or self.size < 4 * K:
            return []
        methods = ["kernel", "cached", "streaming"] + ["returned"] * (self.size <= 128 * K)
        return [f"{name.replace('pingpong', method)}/{self.size}" for method in methods]


def expand(group: str, ranks: int, rows: list[tuple[str, list[int]]]) -> list[Case]:
    return [
        Case(name, size, ranks, group)
        for names, sizes in rows
        for name in names.split()
        for size in sizes
    ]


BIG_FOUR = "allreduce bcast allgather alltoall"
FIXED_COLLECTIVES = [("barrier split", [0]), (BIG_FOUR, [8, 4 * K, M])]
FIXED_MESSAGES = [
    ("pingpong", [8, 256, 4 * K, 64 * K, M, 16 * M]),
    ("pingpong.fresh", [64 * K, M]),
    ("stream", [8, 256, 4 * K, 64 * K, M]),
    ("sendrecv", [8, 4 * K, M]),
    ("strided", [64 * K]),
    ("match", [8]),
]
ADDED = [
    ("pingpong", [56, 1000, 12000, 200000, 3000000]),
    ("pingpong.fresh", [4 * K, 12000, 200000]),
    ("pingpong.alloc", [64 * K, M, 16 * M]),
    ("pingpong.alloc.fresh stream.alloc sendrecv.fresh", [M]),
    ("stream sendrecv", [104, 20000, 300000]),
    ("stream_apart stream_apart.fresh", [1000, 64 * K]),
    (BIG_FOUR, [200, 40000]),
    ("allreduce.fresh bcast.fresh allgather.fresh alltoall.fresh", [4 * K, M]),
    ("reduce gather scatter reduce_scatter scan", [8, 4 * K, M]),
    ("gatherv scatterv allgatherv alltoallv reduce_scatterv exscan", [8, 40000]),
    ("barrier.nonblocking barrier.persistent", [0]),
    ("sendrecv.nonblocking sendrecv.persistent", [8, 40000]),
    ("allreduce.nonblocking allreduce.persistent", [8, M]),
    ("bcast.nonblocking bcast.persistent alltoall.nonblocking alltoall.persistent", [4 * K]),
    ("strided", [K, M]),
    ("rows indexed records", [64 * K]),
    ("put get accumulate put.created get.created accumulate.created", [8, 64 * K]),
    ("fetch_add fetch_add.created put_locked put_fenced", [8]),
    ("pingpong.fortran allreduce.fortran", [8]),
    ("pingpong.threaded stream.threaded allreduce.threaded two_threads.threaded", [8]),
    ("pingpong.native stream.native allreduce.native", [8]),
    ("barrier.native", [0]),
]
ADDED_AT_8 = [("allreduce alltoall", [40000]), ("sendrecv reduce alltoallv", [4 * K])]
ADDED_AT_3 = [("barrier split", [0]), (BIG_FOUR + " sendrecv", [8, 4 * K, 300000])]
ADDED_AT_16 = [("barrier", [0]), (BIG_FOUR, [8, 4 * K]), ("allreduce bcast", [300000])]

ALL = (
    expand("fixed", 2, FIXED_MESSAGES + FIXED_COLLECTIVES)
    + expand("fixed", 8, FIXED_COLLECTIVES)
    + expand("added", 2, ADDED)
    + expand("added", 3, ADDED_AT_3)
    + expand("added", 8, ADDED_AT_8)
    + expand("added", 16, ADDED_AT_16)
    + expand("footprint", 2, [("startup instructions.send instructions.recv", [0])])
    + expand("footprint", 16, [("startup memory", [0])])
)

# Under emulation every library saturates the adapter, so only short messages can be ranked.
SOFT_ROCE = ["pingpong/8@2", "pingpong/4Ki@2", "stream/8@2", "barrier@2", "allreduce/8@2"]

SELECTOR = re.compile(r"([^/@]*)(?:/(\d+) ?(?:([km])i?)?b?)?(?:@([1-9]\d*))?")


def matches(selector: str) -> list[Case]:
    """[NAME][/SIZE][@RANKS]. NAME is a glob, a group or 'crowded'."""
    found = SELECTOR.fullmatch(selector.strip().lower())
    if not found:
        raise ValueError(f"'{selector}' is not of the form NAME[/SIZE][@RANKS]")
    glob = found[1] or "*"
    size = int(found[2]) * {"k": K, "m": M, None: 1}[found[3]] if found[2] else None
    ranks = int(found[4]) if found[4] else None

    def is_named(case: Case) -> bool:
        crowded = case.ranks > 2 and case.group != "footprint"
        return fnmatchcase(case.name, glob) or glob in (case.group, "crowded" if crowded else "")

    listed = [c for c in ALL if is_named(c) and size in (None, c.size) and ranks in (None, c.ranks)]
    if listed:
        return listed
    if size is None or size % 8 or not any(fnmatchcase(c.name, glob.split(".")[0]) for c in ALL):
        raise ValueError(
            f"no case matches '{selector}'; --list shows them, and any other size that is a "
            "multiple of 8 can be named in full, as in allreduce/3000@5"
        )
    return [Case(glob, size, ranks or 2, "added")]


def select(selectors: list[str]) -> list[Case]:
    return list(dict.fromkeys(case for selector in selectors for case in matches(selector)))
