"""Sets all runs' results side by side: two pages, tables, figures and a summary in the terminal."""

from fer.report.exports import write_text
from fer.report.pages import Origin, write_faces, write_report
from fer.report.terminal import screen_width, summary
from fer.runtime import layout
from fer.studies.results import describe_commit, load_standings
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params) -> None:
    datasets = load_standings(params)
    origin = Origin(describe_commit(), layout.PARAMS.read_text("utf-8"))
    write_report(datasets, origin, layout.REPORTS)
    write_faces(datasets, layout.REPORTS)
    write_text(layout.REPORTS / "summary.txt", summary(datasets) + "\n")
    print(f"\n{summary(datasets, screen_width())}")


if __name__ == "__main__":
    run_stage(main)
