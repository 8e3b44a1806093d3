import pytest

from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.studies.leakage import choose_run, register_twin
from fer.workspace.params import Params
from fer.workspace.plan import plan_runs
from tests.workspaces import set_params, set_run

pytestmark = pytest.mark.usefixtures("new_workspace")


def twin_of(name):
    params = Params.load()
    register_twin(params, choose_run(params, "demo", name))
    return Params.load()


def test_a_twin_starts_from_its_parents_twin():
    set_run("dfscn")
    params = twin_of("dfscn")
    plan_runs(params)
    twin = params.runs["demo-dfscn_random"]
    assert (twin.start_from, twin.recipe, twin.model) == ("sfcn_random", "sfcn_random", "dfscn")
    assert params.split.protocols["sfcn_random"] == "random_clips"
    assert params.split.protocols["sfcn"] == "subject"


def test_the_copy_follows_its_recipe_and_is_registered_once():
    first = twin_of("multirate")
    set_params({"labels.multirate.min_frames": 5, "augment.multirate.flip": "none"})
    again = twin_of("multirate")
    assert again.runs == first.runs
    assert again.labels["multirate_random"].min_frames == 5
    assert again.augment["multirate_random"].flip == "none"


def test_a_users_run_with_the_twins_name_is_kept():
    set_params({"runs.demo-sfcn.name": "multirate_random"})
    before = layout.PARAMS.read_text()
    with pytest.raises(FerError, match="rename the run multirate_random"):
        twin_of("multirate")
    assert layout.PARAMS.read_text() == before


def test_only_a_run_split_by_person_can_be_checked():
    set_params({"split.protocols.multirate": "multirate_paper"})
    with pytest.raises(FerError, match="'multirate' is not one of demo's runs split by person"):
        choose_run(Params.load(), "demo", "multirate")
    with pytest.raises(FerError, match="'dmeo' is not one of the datasets"):
        choose_run(Params.load(), "dmeo", None)
