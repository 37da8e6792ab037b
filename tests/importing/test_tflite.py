import goldvec
import numpy as np
import pytest
from harness import ask, refusal, run
from onnx_files import assert_export_gives_the_same, named_layers
from real_inputs import cifar, toy_cars, windows_of
from tflite_files import RELU, RELU6, RELU_N1_TO_1, SAME, VALID, Graph, assert_equals_litert, reference_kernels


def test_ad01_equals_litert_on_every_clip(data):
    inputs = np.concatenate(toy_cars(data)[0])
    model = assert_equals_litert(data / "dense/ad01/ad01_int8.tflite", inputs)
    assert (len(inputs), len(named_layers(model))) == (48 * 196, 11)


def test_resnet8_equals_litert_on_every_picture(data):
    pictures, classes = cifar(data)
    model = assert_equals_litert(data / "dense/small-cnn/pretrainedResnet_quant.tflite", pictures)
    assert len(named_layers(model)) == len(model.layers) == 16
    assert np.array_equal(model.preprocess(pictures[0]), pictures[0] - 128.0)
    assert np.mean([model.detect(picture, top=1)[0].class_index for picture in pictures] == classes) > 0.85


def test_the_float_ad01_quantized_here_keeps_its_auc_and_runs_on_the_ai_engines(data, tmp_path):
    folder = data / "dense/ad01"
    clips, is_anomalous = toy_cars(data)
    # One normal clip of each of the four machines.
    np.save(
        tmp_path / "sample.npy",
        np.concatenate([windows_of(path) for path in sorted(folder.glob("clips/normal_*_00000003_*"))]),
    )
    run("quantize", folder / "ad01_fp32.tflite", "--calibrate", tmp_path / "sample.npy", "-o", tmp_path / "model.h5")
    model = goldvec.Model.load(tmp_path / "model.h5")
    last = model.layers[-1]
    scores = np.array(
        [np.mean(((model.run(x)[last.name] - np.float64(last.zero_point)) * last.scales - x) ** 2) for x in clips]
    )
    assert np.mean(scores[is_anomalous, None] > scores[~is_anomalous]) >= 0.88
    np.save(tmp_path / "clips.npy", [clip[100] for clip in clips])
    run("generate", tmp_path / "model.h5", tmp_path / "clips.npy", "-o", tmp_path / "vectors.h5")
    assert [layer["ran_on"] for layer in ask("cosim", tmp_path / "vectors.h5", "--target", "aie")["layers"]] == [
        "aie"
    ] * 10


def every_operator(dtype, seed):
    g = Graph([1, 12, 10, 3], dtype, seed)
    per_channel = dtype != np.uint8
    strides = {"strideH": 1, "strideW": 1}
    a = g.op(
        "CONV_2D",
        [0, *g.parameters(0, [8, 3, 2, 3], 0, per_channel)],
        [1, 6, 10, 8],
        None,
        "Conv2D",
        padding=SAME,
        strideH=2,
        strideW=1,
        fusedActivationFunction=RELU6,
    )
    padded = g.op("PAD", [a, g.integers([[0, 0], [2, 2], [1, 1], [0, 0]])], [1, 10, 12, 8], g.grid(a), "Pad")
    b = g.op(
        "DEPTHWISE_CONV_2D",
        [padded, *g.parameters(a, [1, 3, 3, 8], 3, per_channel)],
        g.shape(a),
        None,
        "DepthwiseConv2D",
        padding=VALID,
        depthMultiplier=1,
        dilationHFactor=2,
        **strides,
    )
    total = g.op(
        "ADD",
        [g.op("LEAKY_RELU", [b], options="LeakyRelu", alpha=0.2), a],
        options="Add",
        fusedActivationFunction=RELU_N1_TO_1,
    )
    lowest = 0 if dtype == np.uint8 else -128
    gate = g.op("LOGISTIC", [b], grid=(1 / 256, lowest))
    swish = g.op("MUL", [b, gate], options="Mul")
    difference = g.op("SUB", [g.op("HARD_SWISH", [swish]), total], options="Sub")
    constant = g.random.integers(0, 100, 8).astype(dtype)
    shifted = g.op(
        "ADD", [difference, g.tensor([8], 0.01, 3, data=constant)], options="Add", fusedActivationFunction=RELU
    )
    small = g.op(
        "MAX_POOL_2D",
        [shifted],
        [1, 3, 5, 8],
        g.grid(shifted),
        "Pool2D",
        padding=SAME,
        strideH=2,
        strideW=2,
        filterHeight=3,
        filterWidth=3,
    )
    grown = g.op(
        "RESIZE_NEAREST_NEIGHBOR",
        [small, g.integers([6, 10])],
        g.shape(a),
        g.grid(small),
        "ResizeNearestNeighbor",
        halfPixelCenters=True,
    )
    curved = g.op("TANH", [total], grid=(1 / 128, lowest + 128))
    same_scale = g.op("RELU6" if dtype == np.float32 else "QUANTIZE", [curved], grid=g.grid(grown))
    joined = g.op("CONCATENATION", [grown, same_scale], [1, 6, 10, 16], g.grid(grown), "Concatenation", axis=3)
    mean = g.op("MEAN", [joined, g.integers([1, 2])], [1, 16], g.any_grid(0.01), "Reducer")
    pooled = g.op(
        "AVERAGE_POOL_2D",
        [g.op("RELU", [joined], grid=g.grid(joined))],
        [1, 2, 4, 16],
        g.grid(joined),
        "Pool2D",
        padding=VALID if dtype == np.float32 else SAME,
        strideH=3,
        strideW=3 - (dtype == np.float32),
        filterHeight=2,
        filterWidth=4,
    )
    deep = g.op("SPACE_TO_DEPTH", [pooled], [1, 1, 2, 64], g.grid(pooled), "SpaceToDepth", blockSize=2)
    flat = g.op("RESHAPE", [deep, g.integers([-1, 128])], [1, 128], g.grid(pooled))
    logits = g.op(
        "FULLY_CONNECTED",
        [flat, *g.parameters(flat, [7, 128], 0, per_channel and seed % 2)],
        [1, 7],
        None,
        "FullyConnected",
    )
    return g, [
        g.op("SOFTMAX", [logits], grid=(1 / 256, lowest), options="Softmax", beta=1.0),
        mean,
        g.op("RELU", [difference]),
    ]


@pytest.mark.parametrize(("dtype", "seed"), [(np.int8, seed) for seed in range(6)] + [(np.uint8, 0)])
def test_every_operator_equals_litert(dtype, seed, tmp_path):
    graph, outputs = every_operator(dtype, seed)
    inputs = graph.random.integers(0, 256, (30, 12, 10, 3)).astype(dtype)
    model = assert_equals_litert(graph.save(tmp_path / "every.tflite", *outputs), inputs, "integers")
    tensors = model.run_all(inputs[0], input_as="integers")
    np.testing.assert_equal(model.run_all(inputs[0], input_as="integers", engine="reference"), tensors)
    assert_export_gives_the_same(model, tensors, tmp_path / "out.onnx")


def test_every_float_operator_follows_litert(tmp_path):
    graph, outputs = every_operator(np.float32, 0)
    path = graph.save(tmp_path / "every.tflite", *outputs)
    x = graph.random.normal(size=(12, 10, 3)).astype(np.float32)
    network = goldvec.import_network(path)
    layers = named_layers(goldvec.quantize(network, x))
    ours, theirs = network.run(x), reference_kernels(path)(x, [layer.source_tensor for layer in layers])
    assert {"t0", *(f"t{index}" for index in outputs[1:])} < set(theirs)
    for layer in layers:
        np.testing.assert_allclose(
            ours[layer.name], theirs[layer.source_tensor].reshape(layer.shape), rtol=1e-5, atol=2e-5, err_msg=layer.name
        )


@pytest.mark.parametrize("op", ["CONV_2D", "FULLY_CONNECTED"])
def test_one_rounding_can_be_chosen_for_every_layer(op, tmp_path):
    # A scale of 1/4.
    g = Graph([1, 1, 1, 1])
    g.graph.tensors[0].quantization.scale[0], g.graph.tensors[0].quantization.zeroPoint[0] = 1, 0
    fields = {"options": "Conv2D", "strideH": 1, "strideW": 1} if op == "CONV_2D" else {"options": "FullyConnected"}
    shape = [1] * (4 if op == "CONV_2D" else 2)
    g.op(
        op,
        [0, g.tensor(shape, 1, data=np.ones(shape, np.int8)), g.tensor([1], 1, data=np.int32([0]))],
        shape,
        (4, 0),
        **fields,
    )
    path, sums = g.save(tmp_path / "quarter.tflite"), np.int8([1, 5, 10, -2, -6, -10])[:, None]
    for arithmetic, expected in ("tflite", [1, 2, 3, -1, -2, -3]), ("tflite_single", [0, 1, 3, 0, -1, -2]):
        assert goldvec.import_model(path, arithmetic=arithmetic).run(sums)["000_conv"].ravel().tolist() == expected
    assert_equals_litert(path, np.arange(-128, 128, dtype=np.int8)[:, None])


def test_an_operator_that_only_moves_bytes_cannot_change_their_scale(tmp_path):
    g = Graph([1, 4, 4, 2])
    g.op("CONCATENATION", [0, 0], [1, 4, 4, 4], options="Concatenation", axis=3)
    assert "must have one scale" in refusal("quantize", g.save(tmp_path / "odd.tflite"), "-o", tmp_path / "model.h5")


def test_a_constants_zero_point_must_be_a_byte(tmp_path):
    g = Graph([1, 4])
    g.op("ADD", [0, g.tensor([4], 0.1, 2**40, data=np.int8([1, 2, 3, 4]))], options="Add")
    assert "does not fit in int8" in refusal("quantize", g.save(tmp_path / "odd.tflite"), "-o", tmp_path / "model.h5")


def test_every_unsupported_operator_is_named(tmp_path):
    g = Graph([1, 4, 4, 2], np.float32)
    g.op("SIN", [g.op("RELU", [g.op("RFFT2D", [g.op("RFFT2D", [0])])])])
    message = refusal("quantize", g.save(tmp_path / "odd.tflite"), "-o", tmp_path / "model.h5")
    assert (
        "3 nodes cannot be imported. RFFT2D 't1', 't2': signal-processing operators are out of scope. SIN 't4'"
        in message
    )


@pytest.mark.parametrize("operator", ["RELU", "LEAKY_RELU", "MUL", "FULLY_CONNECTED"])
def test_scales_are_divided_as_litert_divides_them(operator, tmp_path):
    """Floats and doubles seldom give another 8-bit result, so this takes every 16-bit value."""
    for seed in range(4):
        g = Graph([1, 65536], np.int16, seed) if operator != "FULLY_CONNECTED" else Graph([1, 64], np.int16, seed)
        inputs = np.arange(-32768, 32768, dtype=np.int16).reshape(-1, g.shape(0)[1])
        if operator == "FULLY_CONNECTED":
            g.op(operator, [0, *g.parameters(0, [200, 64], 0)], [1, 200], None, "FullyConnected")
        elif operator == "MUL":
            g.op(operator, [0, 0], grid=g.any_grid(0.15), options="Mul")
        else:
            g.op(operator, [0], **({"options": "LeakyRelu", "alpha": 0.7} if operator == "LEAKY_RELU" else {}))
        assert_equals_litert(g.save(tmp_path / "wide.tflite"), inputs)
