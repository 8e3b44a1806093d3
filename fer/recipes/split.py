"""Which clips train, validate and test in each fold."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from fer.media.kinds import natural_key
from fer.runtime.errors import FerError
from fer.runtime.files import read_json, write_json
from fer.runtime.layout import FINAL
from fer.runtime.settings import Settings

type ProtocolName = Literal[
    "subject", "leave_one_out", "random_clips", "multirate_paper", "mlcnn_paper"
]

# Shares of the clips that test and validate.
_PAPER_SHARES = {"multirate_paper": (0.20, 0.15), "mlcnn_paper": (0.10, 0.20)}


class TooFewError(FerError):
    """The data is sound, but there is not enough of it to split."""


class SplitSettings(Settings):
    folds: Annotated[int, Field(ge=2)]
    repeats: PositiveInt
    validation_share: Annotated[float, Field(gt=0, lt=1)]
    seed: NonNegativeInt
    protocols: dict[str, ProtocolName]


class Protocol(Settings):
    name: str
    description: str
    people_apart: bool  # known to hold: false also where the data has no subject ids

    def in_doubt(self, reason: str = "") -> Self:
        description = ", ".join(filter(None, [self.description, reason]))
        return self.model_copy(update={"description": description, "people_apart": False})


@dataclass(frozen=True)
class Split:
    roles: pd.DataFrame  # fold, clip, role: "train", "validation", "test", "duplicate", "unused"
    protocol: Protocol

    def summary(self) -> str:
        copies = self.roles["clip"][self.roles["role"] == "duplicate"].unique()
        if not len(copies):
            return self.protocol.description
        return (
            f"{self.protocol.description}\n  {len(copies)} clips, such as {copies[0]}, are copies "
            "of a held-out file, and are not trained on in that file's fold"
        )

    def save(self, folder: Path) -> None:
        write_json(folder / "protocol.json", self.protocol.model_dump())
        self.roles.to_parquet(folder / "roles.parquet")

    @classmethod
    def load(cls, folder: Path) -> Self:
        protocol = Protocol(**read_json(folder / "protocol.json"))
        return cls(pd.read_parquet(folder / "roles.parquet"), protocol)


def make_split(clips: pd.DataFrame, name: ProtocolName, settings: SplitSettings) -> Split:
    """Draws from all of a dataset's clips, used or not, so that recipes agree on every fold."""
    clips = clips[clips["left_out_by"] != "dataset"]
    has_people = bool(clips["subject"].notna().all())
    by_person = has_people and name in {"subject", "leave_one_out"}
    # Identical files, and parts of one recording, move together where clips are dealt one by one.
    groups = clips["subject" if by_person else "recording"]
    drawn, description = _draw_tests(clips, groups, name, settings, by_person)
    if not has_people:
        description += ", no subject ids"

    share = _PAPER_SHARES[name][1] if name in _PAPER_SHARES else None
    tables: list[pd.DataFrame] = []
    # The final model leaves an official test side alone, so that it can still be scored there.
    final = pd.Series("train", clips.index).mask(clips["split"].isin(["test"]), "test")
    is_official = name == "subject" and clips["split"].notna().any()
    for number, (fold, roles) in enumerate([*drawn.items(), (FINAL, final)]):
        if fold == FINAL and is_official:
            roles = tables[0]["role"]
        elif not (roles == "validation").any():
            side = groups[(roles == "train") & clips["has_face"]]
            count = (
                share * groups.nunique() if share else settings.validation_share * side.nunique()
            )
            chosen = _validation_groups(side, clips, count, [settings.seed, number], by_person)
            roles = roles.mask(groups.isin(chosen) & (roles == "train"), "validation")
        roles = without_duplicates(roles, clips)
        roles = roles.replace("test", "unused") if fold == FINAL else roles
        tables.append(pd.DataFrame({"fold": fold, "clip": clips["clip"], "role": roles}))
    protocol = Protocol(name=name, description=description, people_apart=by_person)
    return Split(pd.concat(tables, ignore_index=True), protocol)


def without_duplicates(roles: pd.Series, clips: pd.DataFrame) -> pd.Series:
    """A file that is tested, or validated on, is not also learned from."""
    used = clips["left_out_by"].isna()
    for held_out, others in ("test", ["train", "validation"]), ("validation", ["train"]):
        seen = clips["sha256"].isin(clips["sha256"][used & (roles == held_out)])
        roles = roles.mask(seen & roles.isin(others), "duplicate")
    return roles


def _draw_tests(
    clips: pd.DataFrame,
    groups: pd.Series,
    name: ProtocolName,
    settings: SplitSettings,
    by_person: bool,
) -> tuple[dict[str, pd.Series], str]:
    """Each fold's roles before validation is taken out, and the protocol in words."""
    kind = "subject" if by_person else "clip"
    if name in _PAPER_SHARES:
        test, validation = _PAPER_SHARES[name]
        count = test * groups.nunique()
        drawn = {
            str(repeat + 1): _testing(
                groups.isin(_pick(groups, clips, count, [settings.seed, repeat]))
            )
            for repeat in range(settings.repeats)
        }
        shares = f"{1 - test - validation:.0%} train, {validation:.0%} validation, {test:.0%} test"
        return drawn, f"{settings.repeats} random clip splits ({shares})"
    if name == "leave_one_out":
        if not by_person:
            raise FerError("the leave_one_out protocol needs subject ids, and this data has none")
        return _folds(groups.rank(method="dense").astype(int)), "leave one subject out"
    if name == "subject" and clips["split"].notna().any():
        roles = _given(clips, "split", by_person)
        if not {"train", "test"} <= set(roles):
            raise FerError("the dataset's own split needs both train and test clips")
        return {"1": roles}, f"the dataset's own {kind} split"
    if name == "subject" and clips["fold"].notna().any():
        drawn = _folds(_given(clips, "fold", by_person))
        if len(drawn) < 2:
            raise FerError("the dataset's `fold` column needs two folds or more")
        return drawn, f"the dataset's own {len(drawn)} {kind} folds"
    # As many as the dataset's own, so that the two protocols train on equally many clips.
    folds = clips["fold"].nunique() if clips["fold"].nunique() > 1 else settings.folds
    if groups.nunique() < folds:
        raise TooFewError(
            f"too few {kind}s for the folds: the data has {groups.nunique()} for {folds} folds. "
            f"Add data, or lower the dataset's `folds`; it takes at least 3 {kind}s"
        )
    order = _shuffled(groups, clips, [settings.seed])
    dealt = groups.map({group: place % folds + 1 for place, group in enumerate(order)})
    return _folds(dealt), f"{folds} {'subject' if by_person else 'random clip'} folds"


def _given(clips: pd.DataFrame, column: str, by_person: bool) -> pd.Series:
    if (empty := clips["clip"][clips[column].isna()]).size:
        raise FerError(f"clip {empty.iloc[0]} has no `{column}`, while other clips have one")
    if by_person:
        for person, sides in clips.groupby("subject")[column].unique().items():
            if len(sides) > 1:
                raise FerError(
                    f"the `{column}` column puts subject {person} on both sides "
                    f"({' and '.join(sides)}); correct it, or remove it to get subject folds"
                )
    return clips[column]


def _folds(assigned: pd.Series) -> dict[str, pd.Series]:
    """Folds are numbered from 1 whatever the table calls them, as they name folders."""
    names = sorted(assigned.unique(), key=lambda name: natural_key(str(name)))
    return {str(number): _testing(assigned == name) for number, name in enumerate(names, 1)}


def _testing(is_test: pd.Series) -> pd.Series:
    return is_test.map({True: "test", False: "train"})


def _validation_groups(
    side: pd.Series, clips: pd.DataFrame, count: float, seed: list[int], by_person: bool
) -> list[str]:
    if side.nunique() < 2:
        kind = "subjects" if by_person else "clips"
        raise TooFewError(f"too few {kind} for the folds: training and validation need one each")
    return _pick(side, clips, min(count, side.nunique() - 1), [*seed, 1])


def _pick(groups: pd.Series, clips: pd.DataFrame, count: float, seed: list[int]) -> list[str]:
    """`count` groups, at least one, spread evenly over the classes."""
    order = _shuffled(groups, clips, seed)
    chosen = max(1, round(count))
    return [order[int((place + 0.5) * len(order) / chosen)] for place in range(chosen)]


def _shuffled(groups: pd.Series, clips: pd.DataFrame, seed: list[int]) -> list[str]:
    """Groups in random order within each class, so that dealing them out stratifies."""
    classes = clips["given_label"][groups.index].groupby(groups).min()
    shuffled = classes.iloc[np.random.default_rng(seed).permutation(len(classes))]
    return list(shuffled.sort_values(kind="stable").index)
