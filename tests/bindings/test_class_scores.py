import goldvec
import numpy as np
import pytest
from onnx_files import Graph


def classifier(folder, classes, ending):
    """A float network, its model, inputs, and labels that mostly follow it."""
    g = Graph(["batch", 6])
    weights = g.weights(classes, 6)
    logits = g.Gemm("x", 2 * weights, g.weights(classes) / 8, transB=1)
    if ending:
        getattr(g, ending)(logits)
    network, inputs = goldvec.import_network(g.save(folder / "net.onnx")), g.inputs(3000)[:, 0]
    noisy = inputs @ weights.T + g.random.normal(size=(len(inputs), classes)) / 2
    labels = noisy.argmax(1) if classes > 1 else np.int64(noisy[:, 0] > 0)
    return network, goldvec.quantize(network, inputs), inputs, labels


def area(scores, is_member):
    members, others = scores[is_member, None], scores[~is_member]
    return 100 * (np.mean(members > others) + np.mean(members == others) / 2)


@pytest.mark.parametrize("ending", ["Softmax", None])
def test_accuracy_and_auc_are_those_of_the_models_own_outputs(ending, tmp_path):
    network, model, inputs, labels = classifier(tmp_path, 4, ending)
    last = model.layers[-1]
    logits = (model.run(inputs)[last.name] - np.float64(last.zero_point)) * last.scales
    shares = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    scores = goldvec.evaluate(model, (inputs, labels), network)
    areas = [area(shares[:, kind], labels == kind) for kind in range(4)]
    assert scores["accuracy"] == pytest.approx(100 * np.mean(logits.argmax(1) == labels))
    assert [row["auc"] for row in scores["classes"]] == pytest.approx(areas, abs=1e-3)
    assert scores["auc"] == pytest.approx(np.mean(areas), abs=1e-3)
    assert 60 < scores["float_accuracy"] == pytest.approx(scores["accuracy"], abs=1)
    assert goldvec.evaluate(model, (inputs, np.eye(4)[labels]), network) == scores


@pytest.mark.parametrize(("ending", "middle"), [("Sigmoid", 0.5), (None, 0)])
def test_a_lone_output_is_the_score_of_class_one(ending, middle, tmp_path):
    _, model, inputs, labels = classifier(tmp_path, 1, ending)
    last = model.layers[-1]
    values = (model.run(inputs)[last.name][:, 0] - np.float64(last.zero_point)) * last.scales
    scores = goldvec.evaluate(model, (inputs, list(labels)))
    assert scores["accuracy"] == pytest.approx(100 * np.mean((values > middle) == labels))
    assert scores["auc"] == pytest.approx(area(values, labels == 1))


def test_labels_that_do_not_fit_are_refused(tmp_path):
    _, model, inputs, labels = classifier(tmp_path, 4, "Softmax")
    for wrong, message in (labels + 1, "0 to 3"), (labels[1:], "as many labels"), (labels * 0, "one class"):
        with pytest.raises(ValueError, match=message):
            goldvec.evaluate(model, (inputs, wrong))
