"""Imported models in the commands that were made for our own, and our own out as ONNX."""

import goldvec
import numpy as np
import numpy_model
import pytest
from harness import SHAPES, ask, dump_of, failing, make_vectors, refusal, run
from onnx_files import Graph, assert_export_gives_the_same
from real_inputs import cifar

FILES = {
    "qonnx": "resnet8_qonnx.onnx",
    "tflite": "pretrainedResnet_quant.tflite",
    "onnx": "micro_kws_m_static_qdq.onnx",
}


def vectors_of(data, folder, kind, *options, generate=()):
    inputs = np.random.default_rng(0).normal(size=(2, 1960)) if kind == "onnx" else cifar(data)[0][:2]
    np.save(folder / "inputs.npy", inputs)
    return make_vectors(
        folder, data / "dense/small-cnn" / FILES[kind], *options, pictures=[folder / "inputs.npy"], generate=generate
    )


@pytest.fixture(scope="module", params=FILES)
def imported(request, data, tmp_path_factory):
    return request.param, vectors_of(data, tmp_path_factory.mktemp("imported"), request.param, generate=["--directed"])


def test_the_file_alone_is_enough_to_recompute_every_layer(imported):
    kind, vectors = imported
    model = numpy_model.read_model(vectors)
    assert model.arithmetic == kind
    for tensors in numpy_model.read_cases(vectors).values():
        for layer in model.layers[1:]:
            if layer.name in tensors and all(source.name in tensors for source in layer.sources):
                np.testing.assert_array_equal(
                    numpy_model.compute(layer, numpy_model.inputs_of(layer, tensors)), tensors[layer.name], layer.name
                )


def test_every_layer_can_be_compared_explained_and_shrunk(imported, tmp_path):
    _, vectors = imported
    dump_of(vectors, tmp_path / "dump")
    assert ask("compare", vectors, tmp_path / "dump")["passed"]
    for layer in {layer.op: layer for layer in goldvec.Model.load(vectors).layers[1:]}.values():
        good = np.load(tmp_path / f"dump/inputs/{layer.name}.npy")[0]
        assert ask("explain", vectors, "--layer", layer.name, "--at", "1,0,0")["value"] == good[1, 0, 0]
        np.save(tmp_path / "bad.npy", good | 4)
        wrong = [vectors, tmp_path / "bad.npy", "--layer", layer.name, "--case", "inputs_00000"]
        cause, *others = ask("compare", *wrong, status=1)["layers"][0]["cause"].split("|")
        assert cause == "stuck_bit:2=1"
        assert ask("shrink", *wrong, "-o", tmp_path / "small.h5")["confirmed"] == (not others)


@pytest.mark.parametrize("target", ["pl", "aie"])
def test_a_target_runs_a_layer_exactly_or_says_why_not(imported, target):
    _, vectors = imported
    products = {layer.name: layer.product for layer in goldvec.Model.load(vectors).layers if layer.op == "conv"}
    report = ask("cosim", vectors, "--target", target, status=int(set(products.values()) != {"exact"}))
    assert not failing(report)
    for layer in report["layers"]:
        if product := products.get(layer["name"]):
            assert (layer["ran_on"] == target) == (product == "exact")
            assert (
                product == "exact" or f"cannot run it exactly: it rounds its product as {product} does" in layer["note"]
            )


@pytest.mark.parametrize("kind", ["tflite", "onnx"])
def test_another_arithmetic_keeps_the_weights_and_runs_on_the_hardware(data, kind, tmp_path):
    vectors = vectors_of(data, tmp_path, kind, "--arithmetic", "scaled")
    own = goldvec.import_model(data / "dense/small-cnn" / FILES[kind])
    tensors = goldvec.Vectors(vectors).tensors()
    for theirs, ours in zip(own.layers[1:], goldvec.Model.load(vectors).layers[1:], strict=True):
        if ours.op == "conv":
            np.testing.assert_equal((ours.weights, ours.bias), (theirs.weights, theirs.bias))
        assert (
            np.abs(
                own.run_layer(ours.name, [tensors[name] for name in ours.inputs]) - np.int32(tensors[ours.name])
            ).max()
            <= 1
        )
    for target in ["pl", "--chained"], ["aie"]:
        assert all(
            layer["ran_on"] == target[0]
            for layer in ask("cosim", vectors, "--target", *target)["layers"]
            if layer["op"] == "conv"
        )
    assert "which no shift gives" in refusal(
        "quantize", data / "dense/small-cnn" / FILES[kind], "--arithmetic", "shift", "-o", tmp_path / "model.h5"
    )


def test_hardware_that_rounds_once_where_tflite_rounds_twice_is_named(data, tmp_path):
    vectors = vectors_of(data, tmp_path, "tflite")
    once = goldvec.import_model(data / "dense/small-cnn" / FILES["tflite"], arithmetic="tflite_single")
    np.save(
        tmp_path / "out.npy",
        once.run_layer("000_conv", [goldvec.Vectors(vectors).tensors()["input"]]).transpose(2, 0, 1),
    )
    report = ask("compare", vectors, tmp_path / "out.npy", "--layer", "000_conv", "--case", "inputs_00000", status=1)
    assert report["layers"][0]["cause"] == "single_rounding"


RULES = [
    "floor",
    "ceil",
    "toward_zero",
    "away_from_zero",
    "half_down",
    "half_away",
    "half_to_zero",
    "half_even",
    "half_odd",
]


@pytest.mark.parametrize(
    "options",
    [{"arithmetic": name} for name in ("scaled", "shift", "dpu", "tflite", "tflite_single", "onnx")]
    + [{"arithmetic": "shift", "rounding": rule} for rule in RULES]
    + [{"overflow": "wrap", "bias": "after"}, {"overflow": "symmetric", "activation": "after"}],
    ids=str,
)
def test_onnx_runtime_reproduces_our_own_models(every_layer, options, tmp_path):
    model = goldvec.quantize(goldvec.Network.darknet(every_layer, random_weights=1), None, **options)
    noise = np.random.default_rng(0).integers(-128, 128, model.layers[0].shape, np.int8)
    assert_export_gives_the_same(model, model.run_all(noise), tmp_path / "model.onnx")


def test_the_command_line_writes_onnx(shapes, tmp_path):
    run("export", shapes, "-o", tmp_path / "Shapes.ONNX")
    vectors = goldvec.Vectors(shapes)
    assert_export_gives_the_same(vectors.model, vectors.tensors(), tmp_path / "python.onnx")
    assert (tmp_path / "Shapes.ONNX").read_bytes() == (tmp_path / "python.onnx").read_bytes()


def test_pictures_are_scaled_as_the_network_wants_them(tmp_path):
    g = Graph([1, 3, 4, 4])
    g.Conv("x", g.weights(2, 3, 1, 1))
    picture = np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)
    network = goldvec.import_network(
        g.save(tmp_path / "net.onnx"), pixel_range=255, mean=[104, 117, 123], std=58, bgr=True
    )
    expected = (picture[..., ::-1] - np.float64([104, 117, 123])) / 58
    np.testing.assert_allclose(network.run(picture)["input"], expected, atol=1e-5)
    goldvec.quantize(network, SHAPES / "calibration").save(tmp_path / "model.h5")
    model = goldvec.Model.load(tmp_path / "model.h5")
    assert np.mean(model.preprocess(picture) == model.preprocess(expected)) > 0.95
