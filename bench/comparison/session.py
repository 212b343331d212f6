"""Runs the libraries in turn, round after round, so that all meet the same machine."""

from collections.abc import Iterator
from dataclasses import dataclass
import os
from pathlib import Path
import re
import select
import shutil
import subprocess
import sys
import time

from .cases import Case
from .libraries import Library
from .samples import LIMITS, Sample, Samples, key_of

SILENCE_S = 30

# A peer this many times slower than another will not turn out to be the best, and is not run
# again. At two ranks a change of placement alone can make a large difference.
HOPELESS, HOPELESS_CROWDED = 12, 4


def two_cores() -> list[int]:
    """Two CPUs that this process may use, on different cores if there are such."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise ValueError("the comparison needs two CPUs")

    def core_of(cpu: int) -> str:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.read_text() if siblings.exists() else str(cpu)

    return [cpus[0], next((cpu for cpu in cpus if core_of(cpu) != core_of(cpus[0])), cpus[1])]


def output_of(command: list[str], silence_s: float = SILENCE_S) -> Iterator[str]:
    """A job's lines as they come. If it fails or falls silent, the last one says so."""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as job:
        assert job.stdout
        pending = b""
        try:
            while select.select([job.stdout], [], [], silence_s)[0]:
                chunk = os.read(job.stdout.fileno(), 1 << 16)
                *lines, pending = (pending + (chunk or b"\n")).split(b"\n")
                yield from (line.decode(errors="replace") for line in lines if line.strip())
                if not chunk:
                    if job.wait():
                        yield f"failed with status {job.returncode}"
                    return
            yield f"failed: no output for {silence_s:g} s"
        finally:
            job.terminate()  # A launcher passes this on to its ranks.
            try:
                job.wait(5)
            except subprocess.TimeoutExpired:
                job.kill()


def progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr, flush=True)


def jobs_of(cases: list[Case]) -> list[list[Case]]:
    """Cases that can share a job: the thread level and a second context would affect others."""
    jobs: dict[tuple[int, bool, bool], list[Case]] = {}
    for case in cases:
        job = (case.ranks, ".threaded" in case.name, ".native" in case.name)
        jobs.setdefault(job, []).append(case)
    return list(jobs.values())


def cases_for(library: Library, cases: list[Case]) -> list[Case]:
    own = cases if library.family == "adverb" else [case.for_peers() for case in cases]
    return list({(case.argument, case.ranks): case for case in own}.values())


@dataclass
class Session:
    libraries: list[Library]
    directory: Path  # Holds `limits`, and each library's programs under its name.
    cpus: list[int]
    milliseconds: float
    samples: Samples

    def matrix_command(self, library: Library, cases: list[Case]) -> list[str]:
        program = [str(self.directory / library.name / "matrix"), str(self.milliseconds)]
        return library.launch(cases[0].ranks, program + [c.argument for c in cases], self.cpus)

    def run_job(self, library: Library, cases: list[Case]) -> None:
        """A crash or hang costs only the case that it happens in."""
        while cases:
            ranks, noise, wrong = cases[0].ranks, [], False
            for line in output_of(self.matrix_command(library, cases)):
                over = self.samples.read_line(library.name, ranks, line)
                cases = [case for case in cases if case.argument != over]
                wrong |= line.startswith("wrong ")
                if not over and not line.startswith("sample "):
                    noise.append(line)
            if cases and not wrong:
                reason = "; ".join(noise[:1] + noise[1:][-1:]) or "ended early"
                self.samples.fail(library.name, key_of(cases.pop(0).argument, ranks), reason)

    def run_limits(self, cases: list[Case]) -> None:
        # One run each, since a container may forbid cross-process copy.
        for argument in dict.fromkeys(limit for case in cases for limit in case.limits()):
            for line in output_of([str(self.directory / LIMITS), str(self.milliseconds), argument]):
                self.samples.read_line(LIMITS, 0, line)

    def is_wanted(self, library: Library, case: Case, usual_us: float, top_up: bool) -> bool:
        key = key_of(case.argument, case.ranks)
        own = self.samples.figure(library.name, key, usual_us)
        if not own:
            return not self.samples.has_failed(library.name, key)
        peers = (self.samples.figure(p.name, key, usual_us) for p in self.libraries[1:])
        best = min((figure.value for figure in peers if figure), default=own.value)
        factor = HOPELESS if case.ranks == 2 else HOPELESS_CROWDED
        hopeless = library.family != "adverb" and own.value > factor * best
        return not hopeless and not (top_up and own.alike)

    def run_round(self, title: str, cases: list[Case], top_up: bool = False) -> None:
        """A top-up repeats only what has no sample yet in the usual placement."""
        usual_us = self.samples.usual_bounce_us()
        for library in self.libraries:
            wanted = [
                case
                for case in cases_for(library, cases)
                if self.is_wanted(library, case, usual_us, top_up)
            ]
            for job in jobs_of(wanted):
                progress(f"{title}: {library.name}, {len(job)} cases at {job[0].ranks} ranks")
                self.run_job(library, job)

        def lacks_limit(case: Case) -> bool:
            found = (self.samples.figure(LIMITS, key_of(a, 0), usual_us) for a in case.limits())
            return any(figure and not figure.alike for figure in found)

        self.run_limits([case for case in cases if not top_up or lacks_limit(case)])

    def run_footprint(self, library: Library, case: Case, *program: str) -> list[str] | None:
        lines = list(output_of(library.launch(case.ranks, list(program))))
        if lines and lines[-1].startswith("failed"):
            self.samples.fail(library.name, key_of(case.argument, case.ranks), "; ".join(lines[-3:]))
            return None
        return lines

    def count_instructions(self, library: Library, case: Case) -> None:
        """One run gives both the send's and the receive's."""
        counts = self.directory / library.name / "callgrind"
        shutil.rmtree(counts, ignore_errors=True)
        counts.mkdir()
        valgrind = ["valgrind", "-q", "--tool=callgrind", "--collect-atstart=no"]
        valgrind += ["--toggle-collect=counted_*"]
        valgrind += [f"--callgrind-out-file={str(counts).replace('%', '%%')}/%p"]
        program = str(self.directory / library.name / "footprint")
        for line in self.run_footprint(library, case, *valgrind, program, "instructions") or []:
            if found := re.fullmatch(r"counted (send|recv) (\d+) (\d+)", line):
                total = re.search(r"^totals: (\d+)", (counts / found[2]).read_text(), re.MULTILINE)
                if total:
                    each = int(total[1]) / int(found[3]) - 1  # The wrapper's jump.
                    key = key_of(f"instructions.{found[1]}/0", 2)
                    self.samples.add(library.name, key, Sample(each))

    def measure_footprint(self, library: Library, case: Case) -> None:
        program = str(self.directory / library.name / "footprint")
        key = key_of(case.argument, case.ranks)
        start = time.perf_counter()
        if case.name == "startup":
            if self.run_footprint(library, case, program) is not None:
                self.samples.add(library.name, key, Sample(1000 * (time.perf_counter() - start)))
        elif key in self.samples.taken.get(library.name, {}):
            return  # Sizes and counts do not vary.
        elif case.name == "memory":
            for line in self.run_footprint(library, case, program, "memory") or []:
                self.samples.read_line(library.name, case.ranks, line)
        elif shutil.which("valgrind"):
            self.count_instructions(library, case)
        else:
            self.samples.fail(library.name, key, "unsupported: valgrind is not installed")

    def run(self, cases: list[Case], rounds: int) -> None:
        timed = [case for case in cases if case.group != "footprint"]
        for number in range(1, rounds + 1):
            self.run_round(f"round {number} of {rounds}", timed)
            for case in (case for case in cases if case.group == "footprint"):
                for library in self.libraries:
                    if self.is_wanted(library, case, 0, top_up=False):
                        progress(f"round {number} of {rounds}: {library.name}, {case.label}")
                        self.measure_footprint(library, case)
        for _ in range(2):
            self.run_round("matching placements", timed, top_up=True)
        progress("")
