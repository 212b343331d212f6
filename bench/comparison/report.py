"""From samples to ratios, and their tables."""

from dataclasses import dataclass
from statistics import geometric_mean

from .cases import Case
from .samples import LIMITS, Figure, Samples, key_of

# The hardware forbids more, so a case this near its limit counts as twice as fast.
NEAR_LIMIT, TARGET = 1.15, 2.0


@dataclass(frozen=True)
class Row:
    case: Case
    adverb: Figure | None
    peers: dict[str, Figure]
    limit: Figure | None

    @property
    def best_peer(self) -> str | None:
        return min(self.peers, key=lambda name: self.peers[name].value, default=None)

    @property
    def ratio(self) -> float | None:
        if not self.adverb or not self.best_peer:
            return None
        return self.peers[self.best_peer].value / self.adverb.value

    @property
    def credited(self) -> float | None:
        if self.ratio and self.adverb and self.limit:
            if self.adverb.value <= NEAR_LIMIT * self.limit.value:
                return max(self.ratio, TARGET)
        return self.ratio


def make_rows(cases: list[Case], peers: list[str], samples: Samples) -> list[Row]:
    usual_us = samples.usual_bounce_us()
    rows = []
    for case in cases:
        theirs = key_of(case.for_peers().argument, case.ranks)
        figures = {peer: samples.figure(peer, theirs, usual_us) for peer in peers}
        limits = [samples.figure(LIMITS, key_of(limit, 0), usual_us) for limit in case.limits()]
        adverb = samples.figure("adverb", key_of(case.argument, case.ranks), usual_us)
        present = {peer: figure for peer, figure in figures.items() if figure}
        rows.append(Row(case, adverb, present, min(filter(None, limits), default=None)))
    return rows


def sections(rows: list[Row]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows:
        crowd = "2 ranks" if row.case.ranks == 2 else "crowded"
        title = {"fixed": f"Fixed matrix, {crowd}", "added": f"Added cases, {crowd}"}
        found.setdefault(title.get(row.case.group, "Footprint"), []).append(row)
    return found


def means(rows: list[Row]) -> dict[str, float]:
    ratios = [row.ratio for row in rows if row.ratio]
    if not ratios:
        return {}
    return {
        "cases": len(ratios),
        "geometric_mean": geometric_mean(ratios),
        "with_limit_rule": geometric_mean([row.credited for row in rows if row.credited]),
        "worst": min(ratios),
        "below_1": sum(ratio < 1 for ratio in ratios),
    }


def summary(rows: list[Row]) -> str:
    mean = means(rows)
    if not mean or rows[0].case.group == "footprint":
        return ""
    return (
        f"Geometric mean over {mean['cases']} of {len(rows)} cases: {mean['geometric_mean']:.2f}x, "
        f"or {mean['with_limit_rule']:.2f}x counting those within 15% of their limit as 2x. "
        f"Worst {mean['worst']:.2f}x; {mean['below_1']} below 1x."
    )


def number(figure: Figure | None) -> str:
    if not figure:
        return "-"
    text = f"{figure.value:.0f}" if figure.value >= 100 else f"{figure.value:#.3g}"
    return text.rstrip(".") + ("" if figure.alike else "~")


def cells(row: Row) -> list[str]:
    best = row.best_peer
    return [
        row.case.label + ("" if row.case.unit in ("us", "instructions") else f" ({row.case.unit})"),
        number(row.adverb),
        number(row.peers[best]) if best else "-",
        best or "-",
        number(row.limit),
        (f"{row.ratio:.2f}" if row.ratio else "-") + ("*" if row.credited != row.ratio else ""),
    ]


def table(rows: list[Row]) -> str:
    """Markdown that is also readable as it stands."""
    lines = [["Case", "Adverb", "Best peer", "Which", "Limit", "Ratio"], *map(cells, rows)]
    widths = [max(len(line[i]) for line in lines) for i in range(len(lines[0]))]
    is_text = [True, False, False, True, False, False]
    lines.insert(1, ["-" * (w - 1) + ("-" if text else ":") for w, text in zip(widths, is_text)])

    def pad(line: list[str]) -> list[str]:
        return [c.ljust(w) if text else c.rjust(w) for c, w, text in zip(line, widths, is_text)]

    return "\n".join("| " + " | ".join(pad(line)) + " |" for line in lines)


def failure_lines(samples: Samples) -> list[str]:
    """One for each library and reason. A peer that lacks a call is not worth one."""
    found: dict[tuple[str, str], list[str]] = {}
    for library, by_key in samples.failures.items():
        for key, reason in by_key.items():
            if reason != "unsupported" or library == "adverb":
                found.setdefault((library, reason), []).append(key)
    return [f"- {library}, {' '.join(keys)}: {reason}" for (library, reason), keys in found.items()]


def markdown(rows: list[Row], samples: Samples, about: dict[str, str]) -> str:
    parts = ["\n".join(f"- {name}: {text}" for name, text in about.items())]
    parts.append(
        "Microseconds unless stated; medians. Ratio is the best peer's figure over Adverb's.\n"
        "`*`: within 15% of the limit. `~`: no sample in the usual CPU placement."
    )
    for title, members in sections(rows).items():
        parts += [f"### {title}", table(members), summary(members)]
    if failures := failure_lines(samples):
        parts += ["### Not measured", "\n".join(failures)]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_json(rows: list[Row], samples: Samples, about: dict[str, str]) -> dict[str, object]:
    return {
        "version": 1,
        "about": about,
        "means": {title: means(members) for title, members in sections(rows).items()},
        "cases": [
            {
                "case": row.case.label,
                "group": row.case.group,
                "unit": row.case.unit,
                "adverb": row.adverb.value if row.adverb else None,
                "peers": {name: figure.value for name, figure in row.peers.items()},
                "limit": row.limit.value if row.limit else None,
                "ratio": row.ratio,
                "ratio_with_limit_rule": row.credited,
            }
            for row in rows
        ],
        "failures": samples.failures,
        "samples": samples.taken,
    }
