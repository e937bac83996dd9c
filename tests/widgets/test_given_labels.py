import numpy as np
from widgets.true_results import place_of


def test_a_labels_layer_becomes_a_result_that_can_be_corrected(user, sparse):
    user.add_image(sparse.stack)
    dock = user.open("Results")
    assert not dock.measurer.button.isVisible()
    truth = sparse.truth.labels
    user.viewer.add_labels(np.where(truth == 1, 0, 3 * truth), name="cellpose")
    user.settle()
    user.press(dock.measurer.button)
    user.wait_until(lambda: dock.view)
    user.settle()
    document = user.result.document
    assert document.objects["given_label"].tolist() == list(range(6, 3 * truth.max() + 1, 3))
    user.key("A")
    user.click(user.result.objects, place_of(sparse.truth, 1))
    assert document.objects["given_label"].iloc[-1] == 0
    assert len(document.objects) == truth.max()


def test_labels_that_fit_no_image_are_refused(user, sparse):
    user.add_image(sparse.stack)
    user.viewer.add_labels(np.ones((9, 9), int), name="small")
    dock = user.open("Results")
    user.settle()
    user.press(dock.measurer.button)
    assert dock.view is None
    assert "has the shape (9, 9)" in dock.hint.text()
