"""Commands that use a trained model. They need no workspace."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from fer.cli.lists import Columns, pairs

SOME_INPUTS_FAILED = 3

Model = Annotated[
    str, Argument(metavar="MODEL", help="builtin, or a folder such as models/demo/hybrid.")
]


def predict(
    model: Annotated[
        str, Argument(metavar="MODEL", help="builtin, a model folder, or an exported .onnx file.")
    ],
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Videos, pictures, or folders or tables of them."),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The table: .csv, .parquet or .json.")
    ] = None,
    summary: Annotated[
        Path | None, Option(metavar="FILE", help="A table with a row per input and person.")
    ] = None,
    clip: Annotated[
        bool, Option("--clip", help="One answer per file, about its main face.")
    ] = False,
    window: Annotated[
        float | None,
        Option(metavar="SECONDS", help="A window's length. [default: the median training clip's]"),
    ] = None,
    step: Annotated[
        float | None, Option(metavar="SECONDS", help="Between windows. [default: half a window]")
    ] = None,
    per_frame: Annotated[bool, Option("--per-frame", help="A row per face and frame.")] = False,
    smooth: Annotated[
        float | None, Option(metavar="SECONDS", help="Average the probabilities over this long.")
    ] = None,
    measures: Annotated[
        bool, Option("--measures", help="Add what the brows, eyes, mouth and head do.")
    ] = False,
    classes: Annotated[
        str | None, Option(metavar="A,B", help="Choose among these classes alone.")
    ] = None,
    pattern: Annotated[
        str | None,
        Option(metavar="TEXT", help="Columns from file names: '{subject}_{condition}.mp4'."),
    ] = None,
    columns: Columns = None,
    landmarks: Annotated[
        Path | None, Option(metavar="FILE", help="A table of each frame's points and head pose.")
    ] = None,
    video: Annotated[
        Path | None,
        Option(metavar="PATH", help="Annotated copies: a folder, or one .mp4, .jpg or .png."),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="PATH", help="Timelines: a folder, or one .png, .svg or .pdf.")
    ] = None,
    calibrate_with: Annotated[
        list[Path] | None,
        Option(metavar="FOOTAGE", help="A file or folder that shows the same person. Repeatable."),
    ] = None,
    calibrate_subjects: Annotated[
        bool, Option("--calibrate-subjects", help="Calibrate each subject on their own inputs.")
    ] = False,
    cropped: Annotated[bool, Option("--cropped", help="Each picture is one face already.")] = False,
    sideways: Annotated[
        bool, Option("--sideways", help="Files may lie on their side with no tag to say so.")
    ] = False,
    frame_folders: Annotated[
        bool, Option("--frame-folders", help="A folder's pictures are the frames of one clip.")
    ] = False,
) -> None:
    """Find the expressions in videos and pictures.

    Without --out or --summary, a short table is printed. An interrupted batch goes on when the
    same command is run again. The exit status is 3 if an input was broken or got no answer.
    """
    from fer.inference.network import locate_model
    from fer.inference.options import Options
    from fer.inference.outputs import Outputs
    from fer.inference.predict import Inputs, Prediction
    from fer.inference.sources import find_sources
    from fer.inference.terminal import Outcome
    from fer.inference.workers import StoredModel

    sources, footage = (
        find_sources(paths or [], frame_folders) for paths in (inputs, calibrate_with)
    )
    prediction = Prediction(
        StoredModel(locate_model(model)),
        Inputs(sources, pattern, pairs(columns, "--columns"), footage, calibrate_subjects),
        Options(clip, window, step, per_frame, smooth, measures, classes, cropped, sideways),
        Outputs(out, summary, landmarks, video, plot),
    )
    outcome = Outcome.of(prediction.run(shows_progress=True))
    if not out and not summary:
        print("\n".join(outcome.table()), flush=True)
    print("\n".join(outcome.lines()), file=sys.stderr)
    if outcome.failures:
        raise Exit(SOME_INPUTS_FAILED)


def export(
    model: Model, onnx: Annotated[Path, Option(metavar="FILE", help="Where to write it.")]
) -> None:
    """Write a model's network as ONNX, with its labels and preprocessing."""
    from fer.inference.columns import SYNTHETIC
    from fer.inference.export import TOLERANCE, export_onnx
    from fer.inference.network import locate_model

    if export_onnx(locate_model(model), onnx).synthetic:
        print(f"note: {SYNTHETIC}", file=sys.stderr)
    print(f"Wrote {onnx}. ONNX Runtime agrees with torch to {TOLERANCE}.")
