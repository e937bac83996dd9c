import numpy as np
import pandas as pd
import pytest
from engine.edit.drawn_results import discs, editor_of, random_edit

from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.errors import InputError
from cellsieve.io.results import journal as journals
from cellsieve.io.results.folder import read_result, write_result
from cellsieve.io.results.journal import Journal, read_journal

FRAMES = [discs((8, 8), (8, 19), (17, 13), radius=6, shape=(24, 30))] * 3


def assert_recovered(folder, result):
    recovered = read_journal(folder)
    pd.testing.assert_frame_equal(recovered.objects, result.objects, check_like=True)
    np.testing.assert_array_equal(recovered.labels, result.labels)
    assert recovered.run == result.run


@pytest.mark.parametrize("saved", [False, True])
def test_the_journal_holds_the_result_after_every_edit_and_undo(tmp_path, saved):
    editor, labels = editor_of(FRAMES, parents=[None] * 3 + list(range(1, 7))), None
    if saved:
        write_result(editor.result, tmp_path / "saved")
        editor = Editor(read_result(tmp_path / "saved"), editor.stack)
        labels = tmp_path / "saved" / "labels.tif"
    journal, rng = Journal(tmp_path / "journal", labels), np.random.default_rng(saved)
    for turn in range(10):
        try:
            editor.undo() if turn % 4 == 3 else random_edit(editor, rng)
        except InputError:
            continue
        journal.record(editor.result)
        assert_recovered(journal.folder, editor.result)
    assert len(list(journal.folder.rglob("*.npz"))) <= len(FRAMES)


def test_an_entry_that_fails_leaves_the_last_whole_and_the_next_makes_up_for_it(
    tmp_path, monkeypatch
):
    def full_disk(*_):
        raise OSError("No space left on device")

    editor, journal = editor_of(FRAMES), Journal(tmp_path / "journal", None)
    editor.delete([1])
    journal.record(editor.result)
    editor.delete([5])
    monkeypatch.setattr(journals, "write_tables", full_disk)
    with pytest.raises(OSError, match="No space"):
        journal.record(editor.result)
    monkeypatch.undo()
    assert len(read_journal(journal.folder).objects) == 8
    editor.delete([9])
    journal.record(editor.result)
    assert_recovered(journal.folder, editor.result)
