import numpy as np

from cellsieve.engine.training.forest import Forest, cross_validate


def clouds(count=20):
    targets = np.repeat([0, 2], count)
    return np.random.default_rng(0).normal(size=(2 * count, 3)) + 5 * targets[:, None], targets


def test_probabilities_have_a_column_for_every_class_and_repeat():
    features, targets = clouds()
    votes = Forest(features, targets, 3).probabilities(features + 0.3)
    assert np.array_equal(votes.argmax(1), targets)
    assert np.allclose(votes.sum(1), 1)
    assert not votes[:, 1].any()
    assert np.array_equal(votes, Forest(features, targets, 3).probabilities(features + 0.3))


def test_one_class_is_certain():
    forest = Forest(np.zeros((1, 2)), np.array([1]))
    assert forest.probabilities(np.ones((2, 2))).tolist() == [[0, 1], [0, 1]]


def test_confusion_counts_each_object_once():
    features, targets = clouds()
    matrix = cross_validate(Forest, features, targets, list("abc"))
    assert matrix.to_numpy().tolist() == [[20, 0, 0], [0, 0, 0], [0, 0, 20]]


def test_confusion_never_predicts_an_object_from_itself():
    matrix = cross_validate(Forest, np.eye(2), np.arange(2), list("ab"))
    assert matrix.to_numpy().tolist() == [[0, 1], [1, 0]]
