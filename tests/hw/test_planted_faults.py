"""Each program here is goldvec with one line of a kernel changed: see planted/CMakeLists.txt."""

import numpy_model
import pytest
from harness import BUILD, ask, failing, make_vectors


def cosim(fault, vectors, *options):
    program = BUILD / "tests/hw/planted" / fault / "goldvec"
    return ask("cosim", vectors, "--target", fault.split("_")[0], *options, program=program, status=1)


def convolutions(least_filters):
    return lambda layer: layer.op == "conv" and layer.shape[2] >= least_filters


def pools(layer):
    return layer.op == "maxpool"


@pytest.mark.parametrize(
    ("fault", "affected", "cause"),
    [
        ("pl_truncates", convolutions(1), "rounding:floor"),
        ("pl_loses_last_filter", convolutions(48), "dropped:channels"),
        ("pl_pools_unsigned", pools, "unsigned:input"),
        ("pl_drops_tlast", lambda layer: layer.op in ("conv", "maxpool"), "protocol"),
        ("pl_deadlocks", convolutions(40), "protocol"),
        ("aie_reuses_pixels", convolutions(9), None),
        ("aie_forgets_rounding", convolutions(1), "rounding:floor"),
        ("aie_skips_last_row", pools, "unwritten"),
    ],
)
def test_a_planted_fault_fails_at_exactly_its_layers(shapes, fault, affected, cause):
    report = cosim(fault, shapes)
    assert not report["passed"]
    assert failing(report) == [layer.name for layer in numpy_model.read_model(shapes).layers if affected(layer)]
    assert {layer["cause"] for layer in report["layers"] if layer["mismatches"]} == {cause}


def test_a_mismatch_gives_its_first_element_and_both_values(shapes):
    row = cosim("aie_skips_last_row", shapes, "--layer", "007_maxpool")["layers"][0]
    expected = int(numpy_model.read_cases(shapes)["shapes00"]["007_maxpool"][7, 0, 0])
    assert row["mismatches"] == 8 * 32
    assert row["first"] == {
        "case": "shapes00",
        "channel": 0,
        "row": 7,
        "column": 0,
        "expected": expected,
        "actual": ~expected,
    }


def test_chained_errors_travel_on_and_are_told_from_new_ones(shapes):
    status = {row["name"]: row["status"] for row in cosim("pl_loses_last_filter", shapes, "--chained")["layers"]}
    assert [status[name] for name in ("007_maxpool", "008_conv", "009_conv", "015_conv")] == [
        "pass",
        "fail",
        "fail",
        "inherited",
    ]


def test_a_deadlock_and_an_overrun_are_named(shapes):
    note = cosim("pl_deadlocks", shapes, "--layer", 8)["layers"][0]["note"]
    assert "deadlock" in note
    assert "load_weights waits to write constants" in note
    assert "outside its on-chip buffer" in cosim("pl_overruns", shapes, "--layer", 0)["layers"][0]["note"]


def test_only_the_deployed_schedule_shows_a_fault_of_fusion(shapes):
    assert ask("cosim", shapes, "--target", "pl", program=BUILD / "tests/hw/planted/pl_fuses_one_row/goldvec")["passed"]
    assert cosim("pl_fuses_one_row", shapes, "--chained")["first_wrong"] == "001_maxpool"


@pytest.mark.parametrize(("sizes", "fits"), [("pl_small", True), ("pl_wide", False)])
def test_other_tile_sizes_pass(shapes, every_layer, tmp_path, sizes, fits):
    program = BUILD / "tests/hw/planted" / sizes / "goldvec"
    for vectors in (shapes, make_vectors(tmp_path, every_layer, "--random-weights", 1)):
        for mode in ([], ["--chained"]):
            report = ask("cosim", vectors, "--target", "pl", *mode, program=program)
            assert {row["ran_on"] for row in report["layers"] if row["op"] in ("conv", "maxpool")} == {"pl"}
    assert ask("plan", shapes, "--device", "pynq-z2", program=program)["fits"] == fits
