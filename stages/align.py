"""Finds, tracks and crops the subject's face in every clip."""

from pathlib import Path

from fer.datasets.manifest import Manifest, media_clips
from fer.faces.dataset import align_clips
from fer.faces.jobs import AlignJob
from fer.runtime import layout
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    manifest = Manifest.load(layout.data("ingest", dataset))
    table, facts = manifest.clips, manifest.facts
    clips = media_clips(manifest, Path(params.source(dataset).media))
    rows = zip(table["clip"], clips, table["sha256"], table["problem"].isna(), strict=True)
    jobs = [AlignJob(name, clip, sha256) for name, clip, sha256, sound in rows if sound]
    align_clips(jobs, params.align, layout.data("align", dataset), facts.cropped, facts.sideways)


if __name__ == "__main__":
    run_stage(main)
