import shutil

import goldvec
import numpy as np
import onnx
import pytest
from harness import SHAPES, ask, refusal, run
from onnx_files import Graph, channels_last, named_layers, run_named, session


def assert_follows_onnx_runtime(path, x, feed=channels_last, **options):
    """Returns the model that it quantizes to."""
    network = goldvec.import_network(path, **options)
    model = goldvec.quantize(network, None, method="ranges")
    layers = named_layers(model)
    ours = network.run(feed(x).reshape(model.layers[0].shape))
    theirs = run_named(session(path, [layer.source_tensor for layer in layers[1:]]), x)
    assert model.layers[-1].source_tensor
    for layer in layers[1:]:
        np.testing.assert_allclose(
            ours[layer.name],
            channels_last(theirs[layer.source_tensor]).reshape(layer.shape),
            atol=3e-5,
            err_msg=layer.name,
        )
    return model


def kinds(model):
    return [layer.name[4:] for layer in model.layers[1:]]


@pytest.mark.parametrize("name", ["keras", "bn_keras", "pytorch"])
def test_the_float_jet_taggers_import_as_four_dense_layers(data, name, tmp_path):
    path = data / f"dense/jet-tagger/three_layer_{name}.onnx"
    inputs = np.random.default_rng(0).normal(size=(400, 16)).astype(np.float32)
    model = goldvec.quantize(goldvec.import_network(path), inputs)
    assert [layer.shape[2] for layer in model.layers] == [16, 64, 32, 32, 5]
    # ONNX Runtime takes neither the fixed batch of one file nor the transposed batch norm of another.
    mended = onnx.load(path)
    for value in *mended.graph.input, *mended.graph.output:
        value.type.tensor_type.ClearField("shape")
    del mended.graph.value_info[:]
    for node in mended.graph.node:
        node.op_type = node.op_type.replace("Transpose", "Identity")
    onnx.save(mended, tmp_path / "mended.onnx")
    (expected,) = run_named(session(tmp_path / "mended.onnx"), inputs).values()
    logits = np.array([goldvec.import_network(path).run(x)["003_conv"].ravel() for x in inputs[:20]])
    np.testing.assert_allclose(np.exp(logits) / np.exp(logits).sum(1, keepdims=True), expected[:20], atol=1e-5)
    assert np.mean(model.run(inputs)["003_conv"].argmax(1) == expected.argmax(1)) > 0.95


def norm(g, x, channels):
    return g.BatchNormalization(
        x, g.weights(channels), g.weights(channels), g.weights(channels), np.abs(g.weights(channels)) + 1
    )


def folding_network():
    g = Graph(["batch", 3, 11, 9])
    x = g.Div(g.Sub("x", g.weights(3, 1, 1)), 0.7)
    x = g.LeakyRelu(norm(g, g.Conv(g.Pad(x, [0, 0, 1, 0, 0, 0, 2, 1]), g.weights(8, 3, 3, 2)), 8), alpha=0.2)
    for activate in (
        lambda y: g.Mul(y, g.Sigmoid(y)),
        lambda y: g.Mul(g.Tanh(g.Softplus(y)), y),
        lambda y: g.Mul(y, g.HardSigmoid(y, alpha=1 / 6)),
        lambda y: g.Clip(y, 0.0, 6.0),
        lambda y: g.Min(g.Max(0.0, y), 6.0),
        g.Tanh,
        g.HardSwish,
    ):
        x = activate(g.Conv(x, g.weights(8, 2, 3, 3) * 3, g.weights(8), group=4, auto_pad="SAME_LOWER"))
    x = g.Gemm(g.Flatten(g.Dropout(x)), g.weights(7, 864), g.weights(7), transB=1, alpha=0.5, beta=2.0)
    g.Softmax(g.MatMul(norm(g, g.Relu(x), 7), g.weights(7, 4)))
    return g


def test_norms_pads_and_activations_fold_into_their_convolutions(tmp_path):
    g = folding_network()
    model = assert_follows_onnx_runtime(g.save(tmp_path / "net.onnx"), g.inputs(1)[0])
    assert kinds(model) == ["conv"] * 10
    assert [layer.activation for layer in model.layers[1:]] == [
        "leaky",
        "swish",
        "mish",
        "hard_swish",
        "relu6",
        "relu6",
        "tanh",
        "hard_swish",
        "relu",
        "linear",
    ]


def rearranging_network():
    g = Graph([5, 4, 12, 8])
    a = g.Conv("x", g.weights(8, 4, 3, 3), pads=[2, 1, 2, 1], dilations=[2, 1])
    b = g.Clip(g.Sub(a, g.Conv("x", g.weights(8, 4, 1, 1))), -0.5, 0.7)
    shuffled = g.Reshape(g.Transpose(g.Reshape(b, [5, 2, 4, 12, 8]), perm=[0, 2, 1, 3, 4]), [5, -1, 12, 8])
    small = g.MaxPool(g.Pad(shuffled, [0, 0, 1, 1, 0, 0, 0, 0]), kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
    pooled = g.AveragePool(g.HardSigmoid(a), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, count_include_pad=1)
    joined = g.Concat(small, g.SpaceToDepth(a, blocksize=2), g.Clip(pooled, "", 0.5), axis=1)
    grown = g.Add(g.Resize(joined, "", "", [5, 48, 12, 12]), g.weights(48, 1, 1))
    mean = g.ReduceMean(g.DepthToSpace(grown, blocksize=2, mode="CRD"), [2, 3], keepdims=0)
    flat = g.Mul(g.Flatten(small), g.weights(1, 192))
    g.Concat(mean, flat, g.Squeeze(g.GlobalMaxPool(b), [2, 3]), axis=-1)
    return g


def test_windows_joins_and_rearrangements(tmp_path):
    g = rearranging_network()
    path = g.save(tmp_path / "fixed.onnx")
    network = goldvec.import_network(path)
    batch = g.inputs(5)[:, 0]
    (expected,) = run_named(session(path), batch).values()
    for x, row in zip(channels_last(batch), expected, strict=True):
        np.testing.assert_allclose([*network.run(x).values()][-1].ravel(), row, atol=2e-5)


def channels_last_network():
    g = Graph(["batch", 6, 5, 7], opset=11)
    x = g.Conv(g.Transpose("x", perm=[0, 3, 1, 2]), g.weights(4, 7, 2, 2))
    x = g.Transpose(g.Relu(x), perm=[0, 2, 3, 1])
    shape = g.Concat(g.Unsqueeze(g.Gather(g.Shape(x), 0), axes=[0]), g.Slice([7, 9, -1], [2], [2**63 - 1]), axis=0)
    g.MatMul(g.Reshape(x, g.Cast(shape, to=onnx.TensorProto.INT64)), g.weights(80, 3))
    return g


def test_a_channels_last_input_and_shapes_computed_in_the_graph(tmp_path):
    g = channels_last_network()
    model = assert_follows_onnx_runtime(g.save(tmp_path / "nhwc.onnx"), g.inputs(1)[0], feed=lambda x: x)
    assert (model.layers[0].shape, kinds(model)) == ((6, 5, 7), ["conv", "conv"])


def test_one_dimensional_layers(tmp_path):
    g = Graph([1, 2, 20])
    g.GlobalAveragePool(g.MaxPool(g.Conv("x", g.weights(5, 2, 3), strides=[2], pads=[1, 1]), kernel_shape=[2]))
    model = assert_follows_onnx_runtime(g.save(tmp_path / "line.onnx"), g.inputs(1)[0])
    assert (model.layers[0].shape, kinds(model)) == ((1, 20, 2), ["conv", "maxpool", "avgpool"])


def test_every_unsupported_node_is_named_and_a_tail_can_be_left_off(tmp_path):
    g = Graph([1, 3, 8, 8])
    body = g.Conv("x", g.weights(4, 3, 1, 1))
    blurred = g.Resize(body, "", np.float32([1, 1, 2, 2]), mode="cubic")
    g.Concat(g.Relu(g.LSTM(g.LSTM(body))), g.LRN(blurred, size=3), axis=1)
    path = g.save(tmp_path / "odd.onnx")
    message = refusal("quantize", path, "-o", tmp_path / "model.h5")
    assert "odd.onnx: 4 nodes cannot be imported. Resize 'resize1': only the modes nearest and linear are" in message
    assert "LSTM 'lstm2', 'lstm3': recurrent layers are out of scope. LRN 'lrn5'" in message
    assert message.endswith(f"--stop-at {body}\n")
    run("quantize", path, "--stop-at", body, "-o", tmp_path / "model.h5")


def test_a_resize_that_keeps_proportions_is_not_taken_for_a_stretch(tmp_path):
    g = Graph([1, 2, 4, 4])
    g.Resize("x", "", "", np.int64([8, 16]), axes=[2, 3], keep_aspect_ratio_policy="not_larger")
    assert "keep_aspect_ratio_policy" in refusal("quantize", g.save(tmp_path / "net.onnx"), "-o", tmp_path / "model.h5")


def test_nodes_may_come_in_any_order(tmp_path):
    g = folding_network()
    outputs = [g.nodes[-1].name]
    g.nodes.reverse()
    assert_follows_onnx_runtime(g.save(tmp_path / "reversed.onnx", *outputs), g.inputs(1)[0])


def test_open_sides_need_a_size(tmp_path):
    g = Graph(["batch", 3, "rows", "columns"])
    g.Conv("x", g.weights(4, 3, 1, 1))
    path = g.save(tmp_path / "open.onnx")
    assert "give --size" in refusal("quantize", path, "-o", tmp_path / "model.h5")
    assert ask("quantize", path, "--size", 10, "-o", tmp_path / "model.h5")["input"]["shape"] == [3, 10, 10]


def test_external_data_is_read_only_from_the_models_folder(tmp_path):
    g = Graph([1, 3, 4, 4])
    g.Conv("x", g.weights(4, 3, 1, 1))
    (folder := tmp_path / "model").mkdir()
    path = g.save(folder / "net.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    assert_follows_onnx_runtime(path, g.inputs(1)[0])
    outside = shutil.copy(folder / "weights.bin", tmp_path / "outside.bin")
    (folder / "link.bin").symlink_to(outside)
    (folder / "short.bin").write_bytes(b"1234")
    file = onnx.load(path, load_external_data=False)
    for location, cause in (
        ("../outside.bin", "outside"),
        (str(outside), "outside"),
        ("link.bin", "outside"),
        ("short.bin", "needs 48 bytes"),
    ):
        file.graph.initializer[0].external_data[0].value = location
        path.write_bytes(file.SerializeToString())
        assert cause in refusal("quantize", path, "-o", tmp_path / "model.h5").split("net.onnx")[1].replace(
            location[:60], ""
        )


def as_onnx(cfg, weights, path):
    """A YOLOv2-tiny-like Darknet network as the ONNX Model Zoo has it: pixels in 0..255, and no decoding."""
    sections = [section.split() for section in cfg.read_text().replace(" ", "").split("[")[1:]]
    sections = [
        (name, dict(line.split("=") for line in lines if "=" in line and line[0] != "#")) for name, *lines in sections
    ]
    values = iter(np.fromfile(weights, np.float32, offset=16))
    g = Graph(["batch", 3, int(sections[0][1]["height"]), int(sections[0][1]["width"])], opset=8)
    x, channels = g.Mul("x", 1 / 255), 3

    def take(*shape):
        return np.fromiter(values, np.float32, np.prod(shape)).reshape(shape)

    for name, keys in sections[1:-1]:
        size = int(keys["size"])
        if name == "maxpool]":
            x = g.MaxPool(x, kernel_shape=[size] * 2, strides=[int(keys["stride"])] * 2, auto_pad="SAME_UPPER")
            continue
        filters = int(keys["filters"])
        bias, statistics = take(filters), take(3 * int(keys.get("batch_normalize", 0)), filters)
        x = g.Conv(x, take(filters, channels, size, size), *([] if len(statistics) else [bias]), auto_pad="SAME_UPPER")
        x = g.BatchNormalization(x, statistics[0], bias, *statistics[1:]) if len(statistics) else x
        x, channels = g.LeakyRelu(x, alpha=0.1) if keys["activation"] == "leaky" else x, filters
    return g.save(path), sections[-1][1]["anchors"]


def test_a_detector_with_anchors_and_pixel_range_finds_what_its_darknet_form_does(data, tmp_path):
    cfg = data / "models/yolo-lite-voc-bn.cfg"
    path, anchors = as_onnx(cfg, cfg.with_suffix(".weights"), tmp_path / "yolo.onnx")
    shutil.copy(data / "cfg/voc.names", tmp_path / "yolo.names")
    common = ["--calibrate", SHAPES / "calibration", data / "images", "--method", "ranges"]
    run("quantize", path, "--anchors", anchors, "--pixel-range", 255, *common, "-o", tmp_path / "onnx.h5")
    run("quantize", cfg, "--names", tmp_path / "yolo.names", *common, "-o", tmp_path / "darknet.h5")
    ours, theirs = (
        ask("eval", tmp_path / model, "--dataset", data / "labelled/voc", "--float", source)
        for model, source in (("onnx.h5", path), ("darknet.h5", cfg))
    )
    assert ours["float_map50"] == pytest.approx(theirs["float_map50"], abs=0.01)
    assert ours["map50"] > ours["float_map50"] - 3 > 40
    run("generate", tmp_path / "onnx.h5", data / "images/dog.jpg", "-o", tmp_path / "vectors.h5")
    assert {layer["ran_on"] for layer in ask("cosim", tmp_path / "vectors.h5", "--target", "pl")["layers"]} == {"pl"}
