"""The comparison over soft-RoCE: one boot of one emulated guest runs all libraries in turn."""

import os
from pathlib import Path
import shlex

from .cases import Case
from .libraries import BENCH
from .samples import LIMITS, Sample, key_of
from .session import Session, cases_for, jobs_of, output_of, progress

JOB_LIMIT_S = 180
PACKETS = "/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts"
WRITE_LATENCY = "ib_write_lat -F -x 1 -s 8 -n 2000"


def write_script(session: Session, cases: list[Case], rounds: int) -> Path:
    lines = []
    for _ in range(rounds):
        for library in session.libraries:
            for job in jobs_of(cases_for(library, cases)):
                command = shlex.join(session.matrix_command(library, job))
                lines += [
                    f"echo begin {library.name} {job[0].ranks} $(cat {PACKETS})",
                    f"timeout -k 5 {JOB_LIMIT_S} {command} </dev/null 2>&1",
                    f"echo end $(cat {PACKETS}) " + shlex.join(case.argument for case in job),
                ]
        lines += [
            f"echo begin {LIMITS} 0 0",
            f"timeout 60 taskset -c 0 {WRITE_LATENCY} >/dev/null &",
            "for try in $(seq 30); do sleep 1",  # Until the server listens.
            f"timeout 60 taskset -c 1 {WRITE_LATENCY} 127.0.0.1 && break; done; wait",
        ]
    script = session.directory / "guest.sh"
    script.write_text("\n".join(lines) + "\n")
    return script


def run_in_guest(session: Session, cases: list[Case], rounds: int) -> None:
    """ib_write_lat stands in for the limit of an 8-byte ping-pong."""
    script = write_script(session, cases, rounds)
    limit_s = JOB_LIMIT_S * rounds * (len(session.libraries) + 1)
    guest = [str(BENCH.parent / "tests/tools/rxe-guest"), "--timeout", str(limit_s), "--"]
    library, ranks, packets, over, last = "", 0, 0, set(), ""

    # The guest sees its working directory even where that lies under /tmp.
    os.chdir(session.directory.parent)
    for line in output_of([*guest, "sh", str(script)], 2 * JOB_LIMIT_S):
        words = line.split()
        if words[0] == "begin":
            library, ranks, packets, over = words[1], int(words[2]), int(words[3]), set()
            progress(f"soft-RoCE: {library}")
        elif words[0] == "end":
            for argument in words[2:]:
                if argument not in over or int(words[1]) == packets:
                    reason = "sent no packets" if argument in over else f"ended early: {last}"
                    session.samples.fail(library, key_of(argument, ranks), reason)
        elif library == LIMITS and words[:2] == ["8", "2000"]:
            session.samples.add(LIMITS, key_of("line/8", 0), Sample(float(words[4])))
        else:
            over.add(session.samples.read_line(library, ranks, line))
            last = line
    progress("")
    if not library:
        raise ValueError(f"the guest did not start: {last}")
