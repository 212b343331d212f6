"""The libraries on this machine: how to build a program against each, and how to start it."""

from dataclasses import dataclass, field, replace
import os
from pathlib import Path
import re
import shutil
import subprocess

BENCH = Path(__file__).resolve().parent.parent
CONDA_PACKAGES = {"openmpi": ["openmpi", "ucx"], "mpich": ["mpich"], "mvapich": ["mvapich"]}
OPEN_MPI_UCX = "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any".split()
UCX_ON_SOFT_ROCE = {
    "UCX_TLS": "rc_verbs,ud_verbs",
    "UCX_NET_DEVICES": "rxe0:1",
    "UCX_IB_GID_INDEX": "0",
}

# conda-forge's wrappers name compilers that it does not install with them.
COMPILERS = {"MPICH_CC": "cc", "OMPI_CC": "cc", "MPICH_FC": "gfortran", "OMPI_FC": "gfortran"}


@dataclass(frozen=True)
class Library:
    name: str
    family: str  # adverb, openmpi or mpich
    cc: Path
    fc: Path
    launcher: Path
    flags: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)

    def launch(self, ranks: int, program: list[str], cpus: list[int] | None = None) -> list[str]:
        """Two ranks get one of `cpus` each. More share them, as the library sees fit."""
        command = ["env", *(f"{k}={v}" for k, v in self.environment.items()), str(self.launcher)]
        command += self.flags
        if self.family == "openmpi":
            command += ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]

            # It counts the machine's cores rather than those that it may use.
            command += ["--mca", "mpi_yield_when_idle", str(int(ranks > 2))]
        if ranks != 2 or not cpus:
            return [*command, "-n", str(ranks), *program]
        first, second = (["-n", "1", "taskset", "-c", str(cpu), *program] for cpu in cpus)
        return [*command, *first, ":", *second]

    def version(self) -> str:
        mpich = self.launcher.with_name("mpichversion")
        tool = mpich if self.family == "mpich" and mpich.exists() else self.launcher
        text = subprocess.run([tool, "--version"], capture_output=True, text=True, check=False)
        found = re.search(r"\d+(\.\d+)+", text.stdout)
        return found[0] if found else "unknown"

    def over_soft_roce(self) -> "Library":
        if self.family == "adverb":
            return replace(self, environment={"ADVERB_TRANSPORT": "verbs"})
        if self.family == "openmpi":
            flags = [*OPEN_MPI_UCX, "--mca", "btl", "self"]
            return replace(self, flags=flags, environment=UCX_ON_SOFT_ROCE)
        no_local = {"MPIR_CVAR_NOLOCAL": "1", "MPIR_CVAR_CH4_NETMOD": "ucx"}
        return replace(self, environment=UCX_ON_SOFT_ROCE | no_local)


def in_directory(name: str, family: str, directory: Path, suffix: str = "") -> Library:
    launcher = "adverb-run" if family == "adverb" else "mpiexec"
    tools = (directory / f"{tool}{suffix}" for tool in ("mpicc", "mpifort", launcher))
    return Library(name, family, *tools)


def find_peers(conda: Path | None) -> list[Library]:
    peers = []
    if conda:
        open_mpi = in_directory("openmpi", "openmpi", conda / "openmpi/bin")
        peers += [open_mpi, replace(open_mpi, name="openmpi-ucx", flags=OPEN_MPI_UCX)]
        peers += [in_directory(name, "mpich", conda / name / "bin") for name in ("mpich", "mvapich")]
    for family in ("openmpi", "mpich"):
        peers.append(in_directory(f"debian-{family}", family, Path("/usr/bin"), f".{family}"))
    return [peer for peer in peers if peer.cc.exists() and peer.launcher.exists()]


def install_conda_peers(conda: Path) -> None:
    if not shutil.which("micromamba"):
        raise ValueError("--install needs micromamba, which is not on the PATH")
    for name, packages in CONDA_PACKAGES.items():
        if not (conda / name / "bin/mpicc").exists():
            create = ["micromamba", "create", "-q", "-y", "-p", str(conda / name)]
            subprocess.run([*create, "-c", "conda-forge", *packages], check=True)


def compile_program(command: list[str | Path], directory: Path) -> None:
    done = subprocess.run(
        command, cwd=directory, env=COMPILERS | os.environ, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise ValueError(f"{command[0]} failed:\n{done.stderr[-2000:]}")


def is_current(program: Path, *others: Path) -> bool:
    sources = [*BENCH.glob("matrix/*"), *BENCH.glob("probes/*"), *others]
    return program.exists() and all(s.stat().st_mtime < program.stat().st_mtime for s in sources)


def build_limits(directory: Path) -> Path:
    if not is_current(directory / "limits"):
        flags = ["-O2", "-march=native", "-D_GNU_SOURCE"]
        compile_program(["cc", *flags, BENCH / "probes/limits.c", "-o", "limits"], directory)
    return directory / "limits"


def build_programs(library: Library, directory: Path) -> None:
    """Leaves `matrix` and `footprint` in the directory, built with the same flags for all."""
    directory.mkdir(parents=True, exist_ok=True)
    if is_current(directory / "matrix", library.cc):
        return
    flags = ["-O2", "-pthread"]
    if library.cc.parent != Path("/usr/bin"):  # Not every wrapper records where its library is.
        flags += ["-Xlinker", "-rpath", "-Xlinker", str(library.cc.parent.parent / "lib")]
    parts = ["main", "messages", "collectives", "windows"]
    defines, extra = [], []
    has_fortran = bool(library.fc.exists() and shutil.which("gfortran"))
    if library.family == "adverb":
        parts.append("native")
        defines.append("-DWITH_NATIVE")
        extra.append("-ladverb")
    if has_fortran:
        parts.append("fortran")
        defines.append("-DWITH_FORTRAN")
        extra.insert(0, "fortran_steps.o")
        steps = BENCH / "matrix/fortran_steps.f90"
        compile_program([library.fc, "-O2", "-c", steps], directory)
    sources = [BENCH / f"matrix/{part}.c" for part in parts]
    compile_program([library.cc, *flags, *defines, "-c", *sources], directory)
    compile_program([library.cc, *flags, BENCH / "probes/footprint.c", "-o", "footprint"], directory)
    objects = [f"{part}.o" for part in parts]
    linker = library.fc if has_fortran else library.cc
    compile_program([linker, *flags, *objects, *extra, "-o", "matrix"], directory)
