"""Faults of devices that are not 8-bit. Each device is the NumPy model of a changed layer."""

import goldvec
import numpy as np
import numpy_model
import pytest
from harness import SHAPES, ask, dump_of, run
from numpy_faults import changed

RECIPES = {
    "16": {"activation_bits": 16, "weight_bits": 16},
    "4": {"activation_bits": 4, "weight_bits": 4},
    "shifted": {"activation_bits": 16, "weight_bits": 16, "product_shift": 8, "arithmetic": "shift"},
    "narrow": {"activation_bits": 12, "weight_bits": 6, "accumulator_bits": 18, "accumulator_overflow": "saturate"},
}
LAYER = "001_conv"


def with_stage(**changes):
    return lambda layer: changed(layer, stage=changed(layer.stage, **changes))


def with_accumulator(**changes):
    return lambda layer: changed(layer, accumulator=changed(layer.accumulator, **changes))


def flipped(layer):
    return changed(layer, weights=layer.weights[:, ::-1, ::-1])


def unsigned_weights(layer):
    return changed(layer, weights=layer.weights % 2**layer.weights_bits)


def summed_in_32_bits(layer):
    register = {"overflow": "wrap", "product_shift": 0, "product_rounding": "floor", "order": "hwc"}
    return changed(layer, accumulator=changed(layer.stage, bits=32, starts_at_bias=False, **register))


FAULTS = [
    ("16", "rounding:floor", with_stage(rounding="floor")),
    ("16", "overflow:wrap", with_stage(overflow="wrap")),
    ("16", "bias:missing", with_stage(bias=0)),
    ("16", "accumulator:wrap:32", summed_in_32_bits),
    ("16", "kernel:flipped", flipped),
    ("16", "unsigned:weights", unsigned_weights),
    ("4", "rounding:ceil", with_stage(rounding="ceil")),
    ("4", "overflow:wrap", with_stage(overflow="wrap", table=[])),
    ("4", "unsigned:weights", unsigned_weights),
    ("shifted", "product_rounding:half_up", with_accumulator(product_rounding="half_up")),
    ("shifted", "kernel:flipped", flipped),
    ("narrow", "accumulator:wide", with_accumulator(bits=0)),
    ("narrow", "accumulator_overflow:wrap", with_accumulator(overflow="wrap")),
    ("narrow", "accumulator_order:chw", with_accumulator(order="chw")),
]


@pytest.fixture(scope="module")
def vectors_of(tmp_path_factory):
    random, made = np.random.default_rng(0), {}
    network = goldvec.Network((6, 5, 3))
    network.conv(random.normal(size=(6, 3, 3, 3)), random.normal(size=6), "leaky", padding=1)
    network.conv(random.normal(size=(4, 3, 3, 6)), random.normal(size=4), "leaky", padding=1)
    inputs = random.normal(size=(20, 6, 5, 3))
    for name, recipe in RECIPES.items():
        model = goldvec.quantize(network, inputs, **recipe)
        made[name] = goldvec.generate(model, inputs[:2], tmp_path_factory.mktemp(name) / "v.h5", directed=True)
    return made


def numpy_device(vectors, mistake):
    layers = {layer.name: layer for layer in numpy_model.read_model(vectors.path).layers}

    def device(layer, inputs):
        own = layers[layer.name]
        return numpy_model.compute(mistake(own) if own.name == LAYER else own, [np.int64(each) for each in inputs])

    return device


@pytest.mark.parametrize(("recipe", "cause", "mistake"), FAULTS, ids=[f"{row[0]}-{row[1]}" for row in FAULTS])
def test_a_fault_is_caught_named_and_shrunk(vectors_of, recipe, cause, mistake, tmp_path):
    vectors = vectors_of[recipe]
    report = goldvec.cosim(vectors, numpy_device(vectors, mistake))
    assert [row["status"] for row in report.layers] == ["pass", "fail"]
    assert cause in report.layers[1]["cause"].split("|")
    tensors = [numpy_model.read_cases(vectors.path)[case] for case in vectors.cases]
    layer = mistake(numpy_model.read_model(vectors.path).layers[-1])
    dump = np.array([numpy_model.compute(layer, [each["000_conv"]]) for each in tensors if LAYER in each])
    assert goldvec.shrink(vectors, tmp_path / "small.h5", dump={LAYER: dump}).confirmed


def test_the_hardware_refuses_a_width_by_name_and_runs_a_narrow_one(vectors_of):
    for target in ("pl", "aie"):
        assert goldvec.cosim(vectors_of["4"], target)
        with pytest.raises(goldvec.InputError, match="its input has 16 bits, and this target has 8"):
            goldvec.cosim(vectors_of["16"], target)
    with pytest.raises(goldvec.InputError, match="16 bits"):
        goldvec.plan(vectors_of["16"].model, "pynq-z2")


@pytest.mark.parametrize("bits", [4, 12, 16, 24])
def test_the_probe_identifies_a_device_of_any_width(bits, tmp_path):
    probe = tmp_path / "probe.h5"
    run("probe", "--bits", bits, "-o", probe)
    answers = dump_of(probe, tmp_path / "answers", "--layout", "hwc")
    ((case, tensors),) = numpy_model.read_cases(probe).items()
    for layer in numpy_model.read_model(probe).layers[1:]:
        device = with_stage(rounding="half_even", overflow="wrap", table=[])(layer)
        np.save(
            answers / case / f"{layer.name}.npy", numpy_model.compute(device, numpy_model.inputs_of(layer, tensors))
        )
    found = ask("probe", probe, answers)
    assert (found["rounding"], found["overflow"]) == ("half_even", "wrap")


@pytest.mark.parametrize("arithmetic", ["scaled", "shift"])
def test_each_further_bit_brings_a_model_closer_to_its_float_network(every_layer, arithmetic):
    network, pictures = goldvec.Network.darknet(every_layer, random_weights=1), SHAPES / "calibration"
    worst = []
    for bits in (6, 8, 12, 16):
        model = goldvec.quantize(network, pictures, arithmetic=arithmetic, activation_bits=bits, weight_bits=bits)
        worst.append(min(row["cumulative_db"] for row in goldvec.analyze(model, network, pictures).layers))
    assert all(np.diff(worst) > 6), worst


@pytest.mark.parametrize("recipe", ["16", "4"])
def test_directed_vectors_leave_no_fault_open(vectors_of, recipe):
    coverage = vectors_of[recipe].coverage()
    assert coverage.faults_caught == coverage.faults_total > 100, str(coverage)
