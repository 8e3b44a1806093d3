"""From a run's entry in params.yaml to what it trains on."""

import pandas as pd

from fer.features.corpus import Corpus
from fer.models.base import Task
from fer.models.card import Card, Preprocessing
from fer.models.registry import model_type
from fer.runtime import layout
from fer.training.folds import Training
from fer.workspace.check import model_settings
from fer.workspace.params import Followup, Params, Run, Transfer


def corpus_of(run: Run) -> Corpus:
    if isinstance(run, Transfer):
        return Corpus.across(run.train_on, run.dataset, run.recipe)
    return Corpus.load(run.dataset, run.recipe)


def training_of(params: Params, run: Run) -> Training:
    corpus, rules = corpus_of(run), params.labels[run.recipe]
    sources = run.train_on if isinstance(run, Transfer) else [run.dataset]
    clips, samples = (t[t["dataset"].isin(sources)] for t in (corpus.clips, corpus.samples))
    card = Card(
        model=run.model,
        settings=model_settings(params, run).model_dump(),
        task=Task(
            classes=corpus.classes,
            levels=corpus.levels,
            shape=_common_shape(samples),
            lbp_px=params.features.size_px if model_type(run.model).reads == "features" else None,
        ),
        preprocessing=Preprocessing(
            align=params.align,
            frontal=params.frontal,
            labels=rules,
            cropped=corpus.cropped,
            clip_shape=_common_shape(clips[clips["left_out_by"].isna()]),
            window_s=samples["duration_s"][~samples["derived"]].median(),
        ),
        trained_on=sources,
        synthetic=corpus.synthetic,
    )
    parent = layout.model(run.dataset, run.parent) if isinstance(run, Followup) else None
    return Training(card, corpus, params.train.seed, parent)


def _common_shape(table: pd.DataFrame) -> str:
    first, *others = table["shape"].unique()
    return "free" if others else first
