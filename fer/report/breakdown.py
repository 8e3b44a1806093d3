"""Tables that take one entry's predictions apart: by class, by person and by metadata."""

import pandas as pd

from fer.evaluation.intervals import estimates, has_people
from fer.report.entry import Entry
from fer.report.links import faces_url
from fer.report.table import Link, Number, Row, Table, percent
from fer.report.verdict import interval_note

MOST_SLICES = 12


def class_table(entry: Entry) -> Table:
    table = entry.predictions
    rows: list[Row] = []
    for name, own in table.groupby("label"):
        row: Row = {"Class": Link(name, faces_url(entry, "all", truth=name))}
        row["Samples"] = Number(own["sample"].nunique())
        row["Recall %"] = percent(estimates(own)["accuracy"])
        given = table["label"][table["predicted"] == name]
        rows.append(row | {"Precision %": percent((given == name).mean()) if len(given) else ""})
    return Table(f"{entry.stem}.by-class", "By class", entry.context, rows, interval_note(table))


def person_table(entry: Entry) -> Table:
    table = entry.predictions.assign(right=lambda t: t["label"] == t["predicted"])
    people = table.groupby("subject").agg(samples=("sample", "nunique"), right=("right", "mean"))
    rows: list[Row] = [
        {
            "Person": Link(person, faces_url(entry, "all", person=person)),
            "Samples": Number(samples),
            "Accuracy %": percent(right),
        }
        for person, samples, right in people.sort_values("right", kind="stable").itertuples()
    ]
    note = f"All {len(rows):,}, the hardest first."
    return Table(f"{entry.stem}.by-person", "By person", entry.context, rows, note)


def slice_table(entry: Entry) -> Table:
    table = entry.predictions
    rows: list[Row] = []
    for column in table.filter(regex="^meta_"):
        for value, own in table.groupby(slices(table[column]), observed=True):
            row: Row = {"Column": column.removeprefix("meta_"), "Value": value}
            if has_people(table):
                row["People"] = Number(own["subject"].nunique())
            row["Samples"] = Number(own["sample"].nunique())
            rows.append(row | {"UAR %": percent(estimates(own)["uar"])})
    note = f"UAR is over the classes that a slice holds. {interval_note(table)}"
    return Table(f"{entry.stem}.by-metadata", "By metadata", entry.context, rows, note)


def slices(values: pd.Series) -> pd.Series:
    """Many numbers are cut into quarters; of many words, the rarest are pooled."""
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    if values.nunique() <= MOST_SLICES:
        names, order = values, sorted(values.dropna().unique())
    elif numbers.count() == values.count():
        quarters = numbers.groupby(pd.qcut(numbers.rank(method="min"), 4, duplicates="drop"))
        ends = quarters.transform("min"), quarters.transform("max")
        names = (ends[0].map("{:g}".format) + " to " + ends[1].map("{:g}".format)).where(
            numbers.notna()
        )
        order = list(names[numbers.dropna().sort_values().index].unique())
    else:
        order = list(values.value_counts().index[: MOST_SLICES - 1])
        names = values.where(values.isin(order) | values.isna(), "(all others)")
    categories = list(dict.fromkeys([*order, "(all others)", "(not given)"]))
    return names.fillna("(not given)").astype(pd.CategoricalDtype(categories))
