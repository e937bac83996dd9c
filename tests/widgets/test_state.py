"""The state that the docks share, with no Qt and no viewer."""

import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from cellsieve.widgets.state.training import Training, new_model
from cellsieve.widgets.state.viewer_state import ModelInTraining, ViewerState


@pytest.fixture
def state():
    return ViewerState()


def open_training(state, model):
    """Stand in for the Train dock."""
    training = Training(model)
    state.open_training(training)
    state.training_requested.connect(lambda requested: training.start(requested))
    state.samples_ready.connect(training.adopt)
    return training


def test_the_state_loads_neither_qt_nor_napari():
    code = (
        "import sys, cellsieve.widgets.state.viewer_state, cellsieve.widgets.state.document; "
        "print(sorted({'napari', 'qtpy', 'PySide6', 'PyQt6'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_model_is_shared_for_its_method_while_the_dock_is_open(state, embryo_model):
    assert state.model_in_training("agita") is None
    training = open_training(state, embryo_model)
    assert state.model_in_training("agita").model is embryo_model
    assert state.model_in_training("mamle") is None
    assert ViewerState().model_in_training("agita") is None
    state.close_training(training)
    assert state.model_in_training("agita") is None


def test_closing_an_older_dock_leaves_the_newer_model_shared(state, embryo_model):
    older = open_training(state, new_model("agita"))
    open_training(state, embryo_model)
    state.close_training(older)
    assert state.model_in_training("agita").model is embryo_model


def test_the_model_has_a_file_only_while_it_equals_that_file(state, embryo_model):
    training, path = open_training(state, embryo_model), Path("model.json")
    training.mark_saved(embryo_model, path)
    assert state.model_in_training("agita") == ModelInTraining(embryo_model, path)
    training.remove_sample(embryo_model.samples[0])
    assert state.model_in_training("agita").path is None
    training.undo()
    assert state.model_in_training("agita").path == path


def test_a_request_to_train_keeps_the_samples_of_the_same_method(state, embryo_model):
    training = open_training(state, new_model("agita"))
    state.request_training(embryo_model)
    assert training.model is embryo_model
    state.request_training(new_model("agita"))
    assert training.model is embryo_model
    state.request_training(new_model("mamle"))
    assert training.model.settings.method == "mamle"


def test_samples_from_corrections_join_those_clicked_meanwhile(state, embryo_model):
    clicked, corrected = embryo_model.samples[0], embryo_model.samples[-1]
    training = open_training(state, new_model("mamle"))
    request = state.request_samples(embryo_model.model_copy(update={"samples": ()}))
    training.add_samples([clicked])
    state.deliver_samples(request, request.base.with_samples(corrected))
    assert list(map(id, training.model.samples)) == [id(clicked), id(corrected)]


def test_samples_for_a_closed_dock_do_not_reach_a_reopened_one(state, embryo_model):
    closed = open_training(state, new_model("agita"))
    request = state.request_samples(new_model("agita"))
    state.close_training(closed)
    with pytest.raises(RuntimeError, match="show the Train dock"):
        state.request_samples(embryo_model)
    reopened = open_training(state, new_model("agita"))
    state.deliver_samples(request, embryo_model)
    assert not reopened.model.samples


def test_a_request_reaches_only_its_own_viewer(state):
    other, here, there = ViewerState(), Mock(), Mock()
    state.run_requested.connect(here)
    other.run_requested.connect(there)
    state.request_run("mamle")
    here.assert_called_once_with("mamle")
    there.assert_not_called()
