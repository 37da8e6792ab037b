"""The checks of the open core that tools/test-rtl runs, and tools/test does not."""

import json
import os
import shutil
import time

import pytest
from harness import BUILD, ROOT, ask, make_vectors, run

os.environ["GOLDVEC_CACHE"] = str(BUILD / "cache")

RTL = ("--target", "rtl")


def planning_errors(vectors, report):
    """By layer, in percent of the count."""
    counted = {row["name"]: row.get("cycles") for row in report["layers"]}
    plan = ask("plan", vectors, "--device", "pynq-z2")["layers"]
    errors = [100 * row["pl_cycles"] / counted[row["name"]] - 100 for row in plan if row["pl_cycles"]]
    planned, total = sum(row["pl_cycles"] for row in plan), sum(filter(None, counted.values()))
    print(f"\n{total} cycles counted, {planned} planned; by layer {min(errors):+.1f}% to {max(errors):+.1f}%")
    return errors


def require_all_on_the_core(report):
    assert {row["ran_on"] for row in report["layers"] if row["op"] in ("conv", "maxpool")} == {"rtl"}


def yosys(folder, *commands):
    sources = sorted((ROOT / "hw/rtl").glob("*.sv"), key=lambda path: "endpackage" not in path.read_text())
    names = " ".join(source.name for source in sources)
    for source in sources:
        shutil.copy(source, folder)
    run("-q", "-p", "; ".join([f"read_verilog -sv {names}", *commands]), program="yosys", cwd=folder)


def test_a_yolov2_frame_is_exact_within_48_million_cycles_and_as_planned(data, tmp_path):
    vectors = make_vectors(tmp_path, "yolov2", "--random-weights", 1, "--size", 416, pictures=[data / "images/dog.jpg"])
    ask("cosim", vectors, *RTL, "--layer", 17)
    wall, before = time.monotonic(), os.times()
    report = ask("cosim", vectors, *RTL, "--chained")
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"\nAfter the build: {time.monotonic() - wall:.0f} s, {cpu:.0f} s of CPU")
    require_all_on_the_core(report)
    assert max(map(abs, planning_errors(vectors, report))) <= 5
    assert sum(row.get("cycles", 0) for row in report["layers"]) <= 48_000_000


def test_yosys_fits_the_core_in_an_xc7z020(tmp_path):
    synthesise = "synth_xilinx -family xc7 -flatten -noiopad -top goldvec_accelerator"
    yosys(tmp_path, synthesise, "check -assert", "tee -q -o cells.json stat -json")
    cells = json.loads((tmp_path / "cells.json").read_text())["design"]["num_cells_by_type"]
    weights = {
        "DSP48E1": {"DSP48E1": 1},
        "BRAM36": {"RAMB36E1": 1, "RAMB18E1": 0.5},
        "LUT": {f"LUT{n}": 1 for n in range(1, 7)} | {"INV": 1, "SRL16E": 1, "SRLC32E": 1, "RAM32M": 4, "RAM64M": 4},
        "Flip-flop": {"FDRE": 1, "FDSE": 1},
        "other": {"BUFG": 0, "CARRY4": 0, "MUXF7": 0, "MUXF8": 0},
    }
    assert set(cells) <= {cell for kinds in weights.values() for cell in kinds}
    for resource, limit in {"DSP48E1": 220, "BRAM36": 140, "LUT": 53_200, "Flip-flop": 106_400}.items():
        used = sum(weight * cells.get(cell, 0) for cell, weight in weights[resource].items())
        print(f"\n| {resource} | {used:,.0f} | {limit:,} |", end="")
        assert 0 < used <= limit


def test_the_core_as_yosys_reads_it_is_exact_too(every_layer, tmp_path):
    """Its counts mean something only if it understood the source as Verilator does."""
    (tmp_path / "netlist").mkdir()
    yosys(tmp_path, "prep -flatten -top goldvec_accelerator", "write_verilog -noattr netlist/core.v")
    vectors = make_vectors(tmp_path, every_layer, "--random-weights", 1, generate=["--directed"])
    for network in (vectors, make_vectors(tmp_path / "netlist", ROOT / "tools/shapes/shapes.cfg")):
        require_all_on_the_core(ask("cosim", network, *RTL, "--rtl", tmp_path / "netlist", "--chained", "--stalls", 20))


@pytest.mark.parametrize("model", ["yolo-lite-voc", "yolo-fastest-1.1", "tiny-darknet"])
def test_real_networks_are_exact_with_their_directed_vectors(data, tmp_path, model):
    network, pictures = data / f"models/{model}.cfg", data / "images"
    vectors = make_vectors(
        tmp_path, network, "--calibrate", pictures, pictures=[pictures / "dog.jpg"], generate=["--directed"]
    )
    for options in ("--stalls 0", "--stalls 50", "--chained --stalls 20", "--chained"):
        report = ask("cosim", vectors, *RTL, *options.split())
        require_all_on_the_core(report)
    planning_errors(vectors, report)
    print(report["cases"], "cases")


@pytest.mark.parametrize("sizes", ["pl_small", "pl_wide"])
def test_other_sizes_are_exact(shapes, sizes):
    for options in ([], ["--chained"]):
        require_all_on_the_core(
            ask("cosim", shapes, *RTL, *options, program=BUILD / "tests/hw/planted" / sizes / "goldvec")
        )


def test_the_full_property_sweep():
    run("[rtl_sweep]", program=BUILD / "tests/unit_tests")
