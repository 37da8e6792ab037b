import json
import re
import shutil
from collections import Counter

import numpy as np
import numpy_faults
import numpy_model
import pytest
from harness import SHAPES, ask, dump_of, failing, make_vectors, run

ROUNDINGS = "floor ceil toward_zero away_from_zero half_down half_away half_to_zero half_even half_odd"
IN_STAGE = [
    *(f"rounding:{rule}" for rule in ROUNDINGS.split()),
    *[
        "double_rounding:1",
        "double_rounding:3",
        "double_rounding:gemmlowp",
        "overflow:wrap",
        "overflow:symmetric",
        "shift:+1",
        "shift:-1",
    ],
    *[
        "accumulator:wrap:14",
        "accumulator:wrap:16",
        "accumulator:saturate:12",
        "accumulator:saturate:16",
        "bias:missing",
    ],
    *["bias:after_shift", "zero_point:output", "order:zero_point_after_overflow", "constants:first_channel"],
]
LEAKY = [
    *(f"leaky_slope:{slope}" for slope in ("0", "1", "1/8", "1/16", "13/128")),
    *(f"order:activation_{place}" for place in ("after_shift", "after_overflow", "before_bias")),
]
IN_SUMS = [
    "unsigned:input",
    "unsigned:weights",
    "zero_point:input",
    "pair_saturation",
    "padding:value:0",
    "padding:edge",
    "kernel:flipped",
]
IN_WINDOWS = [
    "padding:value:0",
    "padding:side:before",
    "padding:side:after",
    "input_layout:chw_read_as_hwc",
    "unsigned:input",
]
IN_WEIGHTS = [
    "kernel:transposed",
    "weight_layout:oihw_read_as_ohwi",
    "weight_layout:oihw_read_as_hwio",
    "dropped:input_channels:1",
]
IN_STREAM = [
    "layout:hwc",
    "layout:transposed",
    "offset:+1",
    "offset:-5",
    "unwritten",
    "stale",
    "dropped:tile",
    "dropped:channels",
    "stuck_bit:0=1",
    "stuck_bit:6=0",
]


def possible_faults(layer):
    """Single faults and pairs that this layer can have."""
    singles = IN_STREAM + (["layout:blocked:8", "byte_order:32", "byte_order:64"] if layer.shape[2] % 8 == 0 else [])
    if layer.op in ("conv", "maxpool"):
        singles = singles + IN_WINDOWS + (["input:bgr"] if layer.inputs == [0] else [])
    singles = singles + {"reorg": ["reorg:space_to_depth"], "route": ["route:reversed"]}.get(layer.op, [])
    if layer.op not in ("conv", "add"):
        return singles, []
    arithmetic = IN_STAGE + (LEAKY if layer.stage.activation == "leaky" else [])
    if layer.op == "add":
        return singles + arithmetic, arithmetic
    return singles + arithmetic + IN_SUMS + IN_WEIGHTS[: 4 if layer.weights.shape[3] > 1 else 3], arithmetic + IN_SUMS


def diagnose(vectors, folder, layer, stream):
    np.save(folder / "dump.npy", stream)
    result = run("compare", vectors, folder / "dump.npy", "--layer", layer.name, "--json", status=None)
    return result.returncode, json.loads(result.stdout)["layers"][0]


def is_true(cause, faults, layer, inputs, stream):
    """Whether a named cause is the injected one, or is another that NumPy confirms to give the very same output."""
    named = re.split(r"(?<!:)\+", cause)
    if set(named) == set(faults):
        return True
    try:
        return np.array_equal(numpy_faults.inject(named, layer, inputs), stream)
    except (AssertionError, KeyError, ValueError):
        return False


def run_campaign(vectors, folder, seed, count):
    rng = np.random.default_rng(seed)
    layers = numpy_model.read_model(vectors).layers[1:]
    (tensors,) = numpy_model.read_cases(vectors).values()
    tally, kinds = Counter(), set()
    while tally["changed"] < count:
        layer = layers[0] if rng.random() < 0.05 else layers[rng.integers(len(layers))]
        singles, arithmetic = possible_faults(layer)
        faults = [str(rng.choice(singles))]
        if arithmetic and rng.random() < 0.25:
            faults = rng.choice(arithmetic, 2).tolist()
            if faults[0].split(":")[0] == faults[1].split(":")[0] or set(faults) <= set(IN_SUMS):
                continue
        inputs = numpy_model.inputs_of(layer, tensors)
        stream = numpy_faults.inject(faults, layer, inputs)
        wrong = int((stream != tensors[layer.name].transpose(2, 0, 1).ravel()).sum())
        status, row = diagnose(vectors, folder, layer, stream)
        assert (status, row["mismatches"]) == (int(wrong > 0), wrong), (layer.name, faults)
        if not wrong:
            continue
        kinds.update(faults)
        causes = [cause["id"] for cause in row["causes"]]
        named = any(is_true(cause, faults, layer, inputs, stream) for cause in causes)
        assert named or not causes, f"{layer.name}: {faults} was misnamed as {causes}"
        tally.update(changed=1, named=named, pairs=len(faults) - 1, ambiguous=len(causes) > 1)
        if not named:
            print("unexplained:", layer.name, faults, wrong)
    print(dict(tally), len(kinds), "kinds")
    assert tally["named"] >= 0.95 * count
    assert len(kinds) >= 25


@pytest.mark.parametrize("arithmetic", ["scaled", "shift"])
@pytest.mark.parametrize("model", ["yolo-lite-voc", "yolo-fastest-1.1", "yoloface-50k"])
def test_a_campaign_on_real_models(data, tmp_path, model, arithmetic):
    options = ["--calibrate", data / "images/calibration", "--arithmetic", arithmetic]
    vectors = make_vectors(tmp_path, data / f"models/{model}.cfg", *options, pictures=[data / "images/dog.jpg"])
    run_campaign(vectors, tmp_path, list(f"{model} {arithmetic}".encode()), 100)


def test_a_campaign_on_the_bundled_detector(shapes, tmp_path):
    run_campaign(shapes, tmp_path, 0, 100)


def test_random_corruption_is_unexplained_and_located(shapes, tmp_path):
    rng = np.random.default_rng(0)
    tensors = numpy_model.read_cases(shapes)["shapes00"]
    for layer in numpy_model.read_model(shapes).layers[1:]:
        for count, damage in [(1, "noise"), (1, "one"), (5, "one"), (40, "zero"), (300, "noise")]:
            stream = numpy_faults.as_bytes(tensors[layer.name]).transpose(2, 0, 1).ravel()
            places = rng.choice(stream.size, count, replace=False)
            stream[places] ^= {"noise": rng.integers(1, 128, count, np.int8), "one": 1, "zero": stream[places]}[damage]
            status, row = diagnose(shapes, tmp_path, layer, stream)
            assert (status, row["cause"]) == (1, None), (layer.name, count, damage)
            assert len(row["where"]) == 5


def test_unexplained_errors_are_shown_by_channel_row_border_tile_and_sign(shapes, tmp_path):
    planes = numpy_model.read_cases(shapes)["shapes00"]["004_conv"].transpose(2, 0, 1)
    planes[3::8, 0] += 2
    np.save(tmp_path / "004_conv.npy", planes)
    text = run("compare", shapes, tmp_path / "004_conv.npy", status=1).stdout
    assert "channels: 4 of 32 (3, 11, 19, 27); lanes 3 of every tile of 8" in text
    assert "rows: 1 of 32 (0)" in text
    assert "border: 128 of 128" in text
    assert "128 too high, 0 too low, by at most 2" in text


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--rounding floor", "rounding:floor"),
        ("--resize stretch", "input:stretch"),
        # An exact 0.125 would change the other constants too, to make room for itself.
        ("--leaky-slope 0.1250000001", "leaky_slope:1/8"),
    ],
)
def test_a_whole_faulty_device_is_named_at_its_first_layer(tmp_path, option, cause):
    for name, options in [("model", []), ("device", option.split())]:
        make_vectors(tmp_path / name, SHAPES / "shapes.cfg", *options)
    dump_of(tmp_path / "device/vectors.h5", tmp_path / "dump")
    report = ask("compare", tmp_path / "model/vectors.h5", tmp_path / "dump", status=1)
    assert report["first_wrong"] == "000_conv"
    assert {row["cause"] for row in report["layers"] if row["status"] == "fail"} == {cause}
    assert {row["status"] for row in report["layers"] if row["op"] != "conv"} == {"inherited"}


@pytest.mark.parametrize("chained", [True, False])
def test_layers_wrong_in_themselves_are_told_from_those_that_inherit(shapes, tmp_path, chained):
    faults = {"004_conv": "kernel:flipped", "009_conv": "bias:missing"}
    golden = numpy_model.read_cases(shapes)["shapes00"]
    device = dict(golden)
    for layer in numpy_model.read_model(shapes).layers[1:]:
        inputs = numpy_model.inputs_of(layer, device if chained else golden)
        stream = numpy_faults.inject([faults[layer.name]] if layer.name in faults else [], layer, inputs)
        np.save(tmp_path / f"{layer.name}.npy", stream)
        device[layer.name] = stream.reshape(layer.shape[2], *layer.shape[:2]).transpose(1, 2, 0).astype(int)
    report = ask("compare", shapes, tmp_path, status=1)
    assert {row["name"]: row["cause"] for row in report["layers"] if row["status"] == "fail"} == faults
    assert len(failing(report)) == (12 if chained else 2)


def test_all_causes_that_fit_are_listed(tmp_path):
    (tmp_path / "n.cfg").write_text("[net]\nwidth=8\nheight=8\nchannels=3\n[conv]\nfilters=8\nactivation=relu")
    for name, rule in [("model", "half_up"), ("device", "floor")]:
        make_vectors(tmp_path / name, tmp_path / "n.cfg", "--random-weights", 1, "--rounding", rule)
    dump_of(tmp_path / "device/vectors.h5", tmp_path / "dump")
    # No input can part these two here, as ReLU leaves nothing negative to round.
    assert (
        ask("compare", tmp_path / "model/vectors.h5", tmp_path / "dump", status=1)["layers"][0]["cause"]
        == "rounding:floor|rounding:toward_zero"
    )


def test_an_output_that_lags_a_case_is_stale_only_if_it_always_does(shapes, tmp_path):
    run("generate", shapes, SHAPES / "samples", "-o", tmp_path / "v.h5")
    dump = dump_of(tmp_path / "v.h5", tmp_path / "dump")
    shutil.copy(dump / "shapes01/015_conv.npy", dump / "shapes02")
    report = ask("compare", tmp_path / "v.h5", dump, status=1)
    assert report["layers"][-1]["cause"] is None
    assert "intermittent" in report["layers"][-1]["note"]
    shutil.copy(dump / "shapes00/015_conv.npy", dump / "shapes01")
    assert ask("compare", tmp_path / "v.h5", dump, status=1)["layers"][-1]["cause"] == "stale"
