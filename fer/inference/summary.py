"""What the command says when it is done."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from fer.inference.columns import SYNTHETIC, Row, Status, cause_of, printable

_FAILURES_SHOWN = 20


@dataclass
class Summary:
    statuses: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)  # inputs that are broken or got no answer
    unclear: Counter[str] = field(default_factory=Counter)  # rows, by cause
    calibrated_rows: int = 0
    synthetic: bool = False

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        summary = cls()
        for source, own in groupby(rows, lambda row: row["source"]):
            statuses, causes = Counter[str](), Counter[str]()
            for row in own:
                statuses[row["status"]] += 1
                causes[cause_of(row["status"], row["problem"])] += 1
                if row["status"] == Status.UNCLEAR:
                    summary.unclear[row["problem"]] += 1
                summary.calibrated_rows += row["person_calibrated"]
            summary.statuses += statuses
            summary.synthetic = row["synthetic_model"]
            if row["status"] == Status.UNREADABLE:  # it ends its source's rows
                summary.failures.append(printable(f"{source}: {row['problem']}"))
            elif not statuses[Status.OK]:
                summary.failures.append(printable(f"{source}: {', '.join(causes)}"))
        return summary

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
