"""What the command says when it is done."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from fer.inference.columns import SYNTHETIC, Row, Status, printable

_FAILURES_SHOWN = 20


@dataclass
class Summary:
    statuses: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)  # inputs that are broken or got no answer
    calibrated_rows: int = 0
    synthetic: bool = False

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        summary = cls()
        for source, own in groupby(rows, lambda row: row["source"]):
            statuses: Counter[str] = Counter()
            for row in own:
                statuses[row["status"]] += 1
                summary.calibrated_rows += row["person_calibrated"]
            summary.statuses += statuses
            summary.synthetic = row["synthetic_model"]
            if row["problem"] or not statuses[Status.OK]:  # a problem ends its source's rows
                cause = row["problem"] or ", ".join(statuses).replace("_", " ")
                summary.failures.append(printable(f"{source}: {cause}"))
        return summary

    def lines(self) -> list[str]:
        lines = self.failures[:_FAILURES_SHOWN]
        if unshown := len(self.failures) - len(lines):
            lines.append(f"and {unshown} more such inputs; the table has their causes")
        if self.synthetic:
            lines.append(f"note: {SYNTHETIC}")
        if self.calibrated_rows:
            lines.append(
                f"note: person calibration was applied to {self.calibrated_rows} of the rows"
            )
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        return [*lines, f"rows: {counts}"]
