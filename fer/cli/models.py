"""Commands that use a trained model. They need no workspace."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

SOME_INPUTS_FAILED = 3

ModelDir = Annotated[Path, Argument(metavar="MODEL_DIR", help="Such as models/demo/hybrid.")]


def predict(
    model: ModelDir,
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Videos, pictures, or folders of them.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The table: .csv, .parquet or .json.")],
    clip: Annotated[
        bool, Option("--clip", help="One answer per file, about its main face.")
    ] = False,
    window: Annotated[
        float | None,
        Option(metavar="SECONDS", help="A window's length. [default: the median training clip's]"),
    ] = None,
    landmarks: Annotated[
        Path | None, Option(metavar="FILE", help="A table of each frame's points and head pose.")
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="The one input, annotated: .mp4.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="The one input's timeline: .png, .svg or .pdf.")
    ] = None,
    calibrate_with: Annotated[
        list[Path] | None,
        Option(metavar="FOOTAGE", help="A file or folder that shows the same person. Repeatable."),
    ] = None,
    cropped: Annotated[bool, Option("--cropped", help="Each picture is one face already.")] = False,
    sideways: Annotated[
        bool, Option("--sideways", help="Files may lie on their side with no tag to say so.")
    ] = False,
    frame_folders: Annotated[
        bool, Option("--frame-folders", help="A folder's pictures are the frames of one clip.")
    ] = False,
) -> None:
    """Find the expressions in videos and pictures.

    The exit status is 3 if the table was written but an input was broken or got no answer.
    """
    from fer.inference.jobs import ModelFolder
    from fer.inference.outputs import Outputs
    from fer.inference.predict import predict
    from fer.inference.samples import Options
    from fer.inference.sources import find_sources
    from fer.inference.summary import Summary

    sources, footage = (
        find_sources(paths or [], frame_folders) for paths in (inputs, calibrate_with)
    )
    options, outputs = (
        Options(clip, window, cropped, sideways),
        Outputs(out, landmarks, video, plot),
    )
    rows = predict(ModelFolder(model), sources, footage, options, outputs, shows_progress=True)
    summary = Summary.of(rows)
    print("\n".join(summary.lines()), file=sys.stderr)
    if summary.failures:
        raise Exit(SOME_INPUTS_FAILED)


def export(
    model: ModelDir, onnx: Annotated[Path, Option(metavar="FILE", help="Where to write it.")]
) -> None:
    """Write a model's network as ONNX, with its labels and preprocessing."""
    from fer.inference.columns import SYNTHETIC
    from fer.inference.export import TOLERANCE, export_onnx

    if export_onnx(model, onnx).synthetic:
        print(f"note: {SYNTHETIC}", file=sys.stderr)
    print(f"Wrote {onnx}. ONNX Runtime agrees with torch to {TOLERANCE}.")
