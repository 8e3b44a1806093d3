"""A model as it comes, on a label table's people, among its classes. No answer is an error.

python -m benchmarks.strangers labels.csv [--by gender,ethnicity]
"""

from pathlib import Path

import pandas as pd
import typer

import fer


def main(table: Path, model: str = "builtin", by: str = "") -> None:
    predictor = fer.load(model)
    classes = set(predictor.card.task.classes) & {*pd.read_csv(table)["label"]}
    for calibrated in False, True:
        rows = predictor.predict(table, clip=True, classes=classes, calibrate_subjects=calibrated)
        rows["right"] = 100.0 * (rows["label"] == rows["given_label"])
        kind = "person-calibrated" if calibrated else "plain"
        print(f"\n{kind}: {rows['right'].mean():.1f}% of {len(rows)}")
        for column in filter(None, ["given_label", *by.split(",")]):
            print(rows.groupby(column)["right"].agg(["mean", "size"]).round(1).to_string())


if __name__ == "__main__":
    typer.run(main)
