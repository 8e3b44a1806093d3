"""What the command says when it is done."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Self

from fer.inference.columns import SYNTHETIC, Row, Status, cause_of, printable

_FAILURES_SHOWN = 20
_STRETCHES_SHOWN = 30
_GAP_S = 0.001
_HEADER = "source", "face", "time", "expression", "probability"


@dataclass
class _Stretch:
    """One face's rows, for as long as they have the same answer."""

    first: Row
    answer: str
    start_s: float
    end_s: float = 0
    shares: list[float] = field(default_factory=list)

    def cells(self) -> tuple[str, ...]:
        face = self.first["face"]
        return (
            printable(self.first["source"]),
            "" if face is None else str(face),
            f"{self.start_s:.1f}-{self.end_s:.1f} s" if self.end_s else "",
            printable(self.answer),
            f"{sum(self.shares) / len(self.shares):.0%}" if self.shares else "",
        )


@dataclass
class Outcome:
    statuses: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)  # inputs that are broken or got no answer
    unclear: Counter[str] = field(default_factory=Counter)  # rows, by cause
    calibrated_rows: int = 0
    synthetic: bool = False
    stretches: list[_Stretch] = field(default_factory=list)  # the first ones
    stretch_count: int = 0

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        outcome = cls()
        for _, own in groupby(rows, itemgetter("input")):
            statuses, causes, latest = Counter[str](), Counter[str](), dict[int, _Stretch]()
            for row in own:
                statuses[row["status"]] += 1
                causes[cause_of(row["status"], row["problem"])] += 1
                if row["status"] == Status.UNCLEAR:
                    outcome.unclear[row["problem"]] += 1
                outcome.calibrated_rows += row["person_calibrated"]
                outcome._extend(latest, row)
            outcome.statuses += statuses
            outcome.synthetic = row["synthetic_model"]
            if row["status"] == Status.UNREADABLE:  # it ends its source's rows
                outcome.failures.append(printable(f"{row['source']}: {row['problem']}"))
            elif not statuses[Status.OK]:
                outcome.failures.append(printable(f"{row['source']}: {', '.join(causes)}"))
        return outcome

    def _extend(self, latest: dict[int, _Stretch], row: Row) -> None:
        answer = row["label"] or f"({cause_of(row['status'], row['problem'])})"
        start_s, end_s = row.get("time_s", row["start_s"]) or 0, row["end_s"] or 0
        end_s = start_s + (row["seen_s"] or 0) if "time_s" in row else end_s
        stretch = latest.get(row["face"])
        if not stretch or stretch.answer != answer or stretch.end_s + _GAP_S < start_s:
            if stretch and start_s < stretch.end_s <= end_s:  # windows overlap
                start_s = stretch.end_s = (start_s + stretch.end_s) / 2
            stretch = latest[row["face"]] = _Stretch(row, answer, start_s)
            self.stretch_count += 1
            self.stretches += [stretch] * (self.stretch_count <= _STRETCHES_SHOWN)
        stretch.end_s = end_s
        stretch.shares += [row[f"p_{answer}"]] if row["label"] else []

    def table(self) -> list[str]:
        rows = [_HEADER, *(stretch.cells() for stretch in self.stretches)]
        columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        lines = ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
        unshown = self.stretch_count - len(self.stretches)
        return lines + [f"and {unshown} more; --out FILE writes every row"] * (unshown > 0)

    def lines(self) -> list[str]:
        lines = self.failures[:_FAILURES_SHOWN]
        if unshown := len(self.failures) - len(lines):
            lines.append(f"and {unshown} more such inputs; the table has their causes")
        lines += [f"{count} unclear: {cause}" for cause, count in self.unclear.most_common()]
        if self.synthetic:
            lines.append(f"note: {SYNTHETIC}")
        if self.calibrated_rows:
            lines.append(
                f"note: person calibration was applied to {self.calibrated_rows} of the rows"
            )
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        return [*lines, f"rows: {counts}"]
