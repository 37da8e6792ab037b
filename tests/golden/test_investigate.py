import numpy as np
import numpy_faults
import numpy_model
import pytest
from harness import BUILD, ask, make_vectors, refusal, run

RULES = "floor ceil toward_zero away_from_zero half_up half_down half_away half_to_zero half_even half_odd"


def run_faulty_device(vectors, faults, folder, only=None):
    """Writes what a device with `faults` gives for each layer."""
    folder.mkdir(exist_ok=True)
    (tensors,) = numpy_model.read_cases(vectors).values()
    for layer in numpy_model.read_model(vectors).layers[1:]:
        if only in (None, layer.name):
            own = [
                fault for fault in faults if only or "leaky" in layer.name or not fault.startswith(("leaky", "order"))
            ]
            np.save(folder / layer.name, numpy_faults.inject(own, layer, numpy_model.inputs_of(layer, tensors)))
    return folder


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    path = tmp_path_factory.mktemp("probe") / "probe.h5"
    run("probe", "-o", path)
    return path


@pytest.mark.parametrize("overflow", ["saturate", "symmetric", "wrap"])
@pytest.mark.parametrize("rounding", RULES.split())
def test_probe_identifies_every_rounding_and_overflow(probe, tmp_path, rounding, overflow):
    answer = ask("probe", probe, run_faulty_device(probe, [f"rounding:{rounding}", f"overflow:{overflow}"], tmp_path))
    assert (
        answer["options"]
        == f"--rounding {rounding} --overflow {overflow} --bias before --activation before --leaky-slope 0.1015625"
    )


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        (["bias:after_shift"], {"bias": "after_shift", "activation": "after_shift"}),
        (["order:activation_after_shift", "leaky_slope:1/8"], {"activation": "after_shift", "leaky_slope": "1/8"}),
        (["order:activation_after_overflow", "rounding:floor"], {"activation": "after_overflow", "options": None}),
    ],
)
def test_probe_identifies_the_order_of_the_stage(probe, tmp_path, faults, expected):
    assert ask("probe", probe, run_faulty_device(probe, faults, tmp_path)).items() >= expected.items()


def test_probe_does_not_guess(probe, shapes, tmp_path):
    assert not ask("probe", probe, run_faulty_device(probe, ["shift:+1"], tmp_path), status=1)["identified"]
    assert "not the vectors" in refusal("probe", shapes, tmp_path)


def test_explain_follows_an_element_of_every_layer(every_layer, tmp_path):
    vectors = make_vectors(tmp_path, every_layer, "--random-weights", 1)
    tensors = numpy_model.read_cases(vectors)["shapes00"]
    for layer in numpy_model.read_model(vectors).layers[1:]:
        row, column, channel = at = tuple(size * 2 // 3 for size in layer.shape)
        story = ask("explain", vectors, "--layer", layer.name, "--at", f"{channel},{row},{column}")
        assert story["value"] == tensors[layer.name][at]
        if hasattr(layer, "stage"):
            total = numpy_model.accumulate(layer, numpy_model.inputs_of(layer, tensors))[at]
            assert (
                sum(term["weight"] * term["centred"] for term in story["products"])
                == total
                == story["steps"]["accumulator"]
            )
            assert list(story["steps"].values())[-1] == story["value"]
        else:
            assert max(cell["value"] for cell in story["cells"]) == story["value"]
    assert "is outside" in refusal("explain", vectors, "--layer", 0, "--at", "99,0,0")


@pytest.mark.parametrize(
    ("layer", "fault"),
    [
        ("009_conv", "rounding:floor"),
        ("002_conv", "padding:value:0"),
        ("014_conv", "kernel:transposed"),
        ("003_maxpool", "unsigned:input"),
        ("012_reorg", "reorg:space_to_depth"),
        ("013_route", "route:reversed"),
    ],
)
def test_a_shrunk_file_is_small_and_still_shows_the_fault(shapes, tmp_path, layer, fault):
    small = tmp_path / "small.h5"
    result = ask(
        "shrink", shapes, run_faulty_device(shapes, [fault], tmp_path / "big", layer) / f"{layer}.npy", "-o", small
    )
    assert result["confirmed"]
    assert result["macs"] < 40_000
    report = ask("compare", small, run_faulty_device(small, [fault], tmp_path / "again", layer), status=1)
    assert fault in report["layers"][0]["cause"].split("|")


def test_shrink_keeps_a_fault_that_only_a_target_shows(shapes, tmp_path):
    program = BUILD / "tests/hw/planted/aie_reuses_pixels/goldvec"
    assert ask("shrink", shapes, "--target", "aie", "-o", tmp_path / "small.h5", program=program)["macs"] < 40_000
    run("cosim", tmp_path / "small.h5", "--target", "aie", program=program, status=1)
    run("cosim", tmp_path / "small.h5", "--target", "aie")
    assert "nothing to shrink" in refusal("shrink", shapes, "--target", "aie", "-o", tmp_path / "none.h5")


def test_shrink_says_when_it_cannot_confirm(shapes, tmp_path):
    planes = numpy_model.read_cases(shapes)["shapes00"]["000_conv"].transpose(2, 0, 1)
    planes[5, 70, 100] ^= 16
    np.save(tmp_path / "000_conv.npy", planes)
    result = ask("shrink", shapes, tmp_path / "000_conv.npy", "-o", tmp_path / "small.h5")
    assert (result["confirmed"], result["input_rows"], result["input_columns"]) == (False, [64, 40], [96, 32])
