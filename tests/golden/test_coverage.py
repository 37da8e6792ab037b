import numpy as np
import numpy_faults
import numpy_model
import pytest
from harness import SHAPES, ask, dump_of, make_vectors, run


def layer_cases(layer, cases):
    return [case for case in cases.values() if all(each.name in case for each in (layer, *layer.sources))]


def changes(fault, layer, inputs):
    return not np.array_equal(numpy_faults.inject([fault], layer, inputs), numpy_faults.inject([], layer, inputs))


def terms_of(layer, channel):
    """Each product's weight, and the range of what it multiplies."""
    ranges = [(-128 - source.zero_point, 127 - source.zero_point) for source in layer.sources]
    if layer.op == "add":
        return list(zip(layer.input_multipliers.reshape(2, -1)[:, channel].tolist(), ranges, strict=True))
    if layer.op != "conv":
        return [(1, ranges[0])] * int(np.prod(layer.window))
    # On a map smaller than the window, even the middle output lacks some taps.
    rows, columns = layer.shape[:2]
    is_inside = numpy_model.windows(layer, np.ones(layer.sources[0].shape, int), 0)[rows // 2, columns // 2, ..., :1]
    return [(weight, ranges[0]) for weight in (layer.weights[channel] * is_inside).ravel().tolist()]


def sums_to_try(layer, channel, rng):
    """Every sum that a short filter can form. For a long one, sums of real inputs, most of them where outputs move."""
    terms = terms_of(layer, channel)
    if layer.op == "add":
        return np.add.outer(*(weight * np.arange(low, high + 1) for weight, (low, high) in terms)).ravel()
    least = sum(min(weight * low, weight * high) for weight, (low, high) in terms)
    reachable = 1
    # Sums of the 40 smallest weights, on top of several settings of the rest.
    weights = sorted(abs(weight) for weight, _ in terms if weight)
    for weight in weights[:40]:
        for bit in range(8):
            reachable |= reachable << (weight << bit)
    fine = np.flatnonzero(
        np.unpackbits(
            np.frombuffer(reachable.to_bytes(reachable.bit_length() // 8 + 1, "little"), np.uint8), bitorder="little"
        )
    )
    coarse = np.cumsum([0, *(255 * weight for weight in weights[40:])])
    middle = coarse[np.abs(least + coarse + fine.mean() + layer.stage.bias[channel]).argmin()]
    return (least + np.add.outer(np.unique([0, coarse[-1], middle, rng.choice(coarse)]), fine)).ravel()


def search_for_counter_examples(layer, excluded, rng):
    in_stage = [fault for fault in excluded if numpy_faults.in_stage(fault)]
    for channel in rng.permutation(layer.shape[2])[:2] if in_stage else []:
        sums = sums_to_try(layer, channel, rng)[:, None]
        per_channel = ("bias", "multiplier", "negative_multiplier", "shift")
        stage = numpy_faults.changed(layer.stage, **{key: vars(layer.stage)[key][[0, channel]] for key in per_channel})
        sums = sums[:: max(1, len(sums) // 100_000)]
        right = numpy_faults.stage_under([], stage, sums)[:, 1]
        for fault in in_stage:
            assert np.array_equal(numpy_faults.stage_under([fault], stage, sums)[:, 1], right), (layer.name, fault)
    for values in (np.arange(-128, 128), [-128, 127]):
        inputs = [rng.choice(values, source.shape) for source in layer.sources]
        for fault in excluded.keys() - {*in_stage, "input:stretch"}:
            assert not changes(fault, layer, inputs), (layer.name, fault)


def check_against_numpy(vectors, report, rng, layer_count):
    layers = numpy_model.read_model(vectors).layers[1:]
    cases = numpy_model.read_cases(vectors)
    for index in rng.permutation(len(layers))[:layer_count]:
        layer, row = layers[index], report["layers"][index]
        assert all(row["excluded"].values())
        search_for_counter_examples(layer, row["excluded"], rng)
        stimuli = [numpy_model.inputs_of(layer, case) for case in layer_cases(layer, cases)]
        for fault in row["caught"] + row["missed"]:
            if fault not in ("input:stretch", "stale", "unwritten", "dropped:tile") and not fault.startswith(
                "byte_order"
            ):
                assert any(changes(fault, layer, inputs) for inputs in stimuli) == (fault in row["caught"]), (
                    layer.name,
                    fault,
                )


@pytest.mark.parametrize("arithmetic", ["scaled", "shift"])
@pytest.mark.parametrize("model", ["yolo-lite-voc", "yolo-fastest-1.1"])
def test_directed_vectors_catch_every_catchable_fault(data, tmp_path, model, arithmetic):
    options = ["--calibrate", data / "images/calibration", "--arithmetic", arithmetic]
    vectors = make_vectors(
        tmp_path, data / f"models/{model}.cfg", *options, pictures=[data / "images/dog.jpg"], generate=["--directed"]
    )
    report = ask("coverage", vectors)
    assert {row["name"]: row["missed"] for row in report["layers"] if row["missed"]} == {}
    assert report["faults_caught"] == report["faults_total"] > 500
    for row in report["layers"]:
        assert all(count or corner in row["unreachable"] for corner, count in row["corners"].items()), row["name"]
    check_against_numpy(vectors, report, np.random.default_rng(0), 5)
    for target in ("pl", "aie"):
        assert ask("cosim", vectors, "--target", target)["passed"]


@pytest.mark.parametrize("arithmetic", ["scaled", "shift"])
def test_numpy_agrees_with_what_is_caught_missed_and_left_out(every_layer, tmp_path, arithmetic):
    photo = make_vectors(tmp_path, every_layer, "--random-weights", 1, "--arithmetic", arithmetic)
    run("generate", photo, SHAPES / "samples/shapes00.jpg", "--directed", "-o", tmp_path / "directed.h5")
    alone, directed = ask("coverage", photo), ask("coverage", tmp_path / "directed.h5")
    assert alone["faults_caught"] < alone["faults_total"] == directed["faults_total"] == directed["faults_caught"]
    check_against_numpy(photo, alone, np.random.default_rng(1), 99)
    check_against_numpy(tmp_path / "directed.h5", directed, np.random.default_rng(2), 99)


def test_corners_are_counted(tmp_path):
    vectors = make_vectors(tmp_path, SHAPES / "shapes.cfg", "--arithmetic", "shift", generate=["--directed"])
    layer = numpy_model.read_model(vectors).layers[3]
    inputs = np.stack(
        [
            case["001_maxpool"]
            for name, case in numpy_model.read_cases(vectors).items()
            if name == "shapes00" or "002_conv" in name
        ]
    )
    sums = np.stack([numpy_model.accumulate(layer, [x]) for x in inputs])
    values = numpy_model.scale(layer.stage, sums)
    ties = numpy_faults.stage_under([], layer.stage, sums) != numpy_faults.stage_under(
        ["rounding:half_down"], layer.stage, sums
    )
    row = ask("coverage", vectors)["layers"][2]
    assert row["largest_sum"] == row["bound"] == np.abs(sums).max()
    assert row["corners"]["positive_tie"] == (ties & (sums + layer.stage.bias >= 0)).sum() > 0
    assert row["corners"]["high_rail"] == (values > 127).sum() > 0
    assert row["corners"]["low_rail"] == (values < -128).sum()
    assert row["corners"]["lowest_input"] == (inputs == -128).sum() > 0


def test_directed_vectors_need_no_picture_and_repeat(shapes, tmp_path):
    for threads in (1, 2):
        run("generate", shapes, "--directed", "--threads", threads, "-o", tmp_path / f"{threads}.h5")
    assert (tmp_path / "1.h5").read_bytes() == (tmp_path / "2.h5").read_bytes()
    report = ask("coverage", tmp_path / "1.h5")
    assert report["faults_caught"] == report["faults_total"]
    assert ask("compare", tmp_path / "1.h5", dump_of(tmp_path / "1.h5", tmp_path / "dump"))["passed"]


def depthwise(side, window):
    layer = f"[conv]\nfilters=4\ngroups=4\nsize={window}\npad=1\nactivation=leaky\n"
    return f"[net]\nwidth={side}\nheight={side}\nchannels=4\n{layer * 3}[maxpool]\nsize=9\nstride=1\n"


@pytest.mark.parametrize("arithmetic", ["scaled", "shift"])
@pytest.mark.parametrize(("side", "window"), [(8, 3), (3, 5)])
def test_directed_vectors_leave_nothing_open_whatever_the_weights(tmp_path, arithmetic, side, window):
    (tmp_path / "n.cfg").write_text(depthwise(side, window))
    for seed in range(10):
        options = ["--random-weights", seed, "--arithmetic", arithmetic]
        vectors = make_vectors(tmp_path, tmp_path / "n.cfg", *options, pictures=[], generate=["--directed"])
        report = ask("coverage", vectors)
        for row in report["layers"]:
            assert row["missed"] == [], (seed, row["name"])
            assert all(count or corner in row["unreachable"] for corner, count in row["corners"].items()), seed
        if seed < 2:
            check_against_numpy(vectors, report, np.random.default_rng(seed), 99)
