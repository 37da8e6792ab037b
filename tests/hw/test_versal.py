"""The planner, planned co-simulation and generated projects of the VEK280."""

import csv
import itertools
import os
import shutil
import subprocess
from xml.etree import ElementTree

import goldvec
import h5py
import numpy as np
import pytest
from harness import BUILD, ROOT, ask, refusal, run

VEK280 = ("--device", "vek280")
TABLE = "plio/latency/vek280_dense_models.csv"


def dense_vectors(path, layers, inputs, activation="relu", **options):
    """`layers` holds each one's weights, as [output][input], and bias."""
    network = goldvec.Network(inputs.shape[1])
    for index, (weights, bias) in enumerate(layers):
        network.dense(weights, bias, activation if index + 1 < len(layers) else "linear")
    return goldvec.generate(goldvec.quantize(network, inputs, **options), inputs[:20], path)


def random_vectors(path, widths, **options):
    rng = np.random.default_rng(widths)
    layers = [(rng.normal(size=(n, k)) / k**0.5, rng.normal(size=n)) for k, n in itertools.pairwise(widths)]
    return dense_vectors(path, layers, rng.normal(size=(300, widths[0])), **options)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return random_vectors(tmp_path_factory.mktemp("dense") / "vectors.h5", [70, 48, 33, 48, 48, 20])


@pytest.fixture(scope="module")
def table(data):
    """The rows of each network, by its widths."""
    networks = {}
    with (data / TABLE).open() as file:
        for row in csv.DictReader(file):
            shapes = [shape.split("x") for shape in row["layer_shapes"].split("|")]
            networks.setdefault((int(shapes[0][0]), *(int(n) for _, n in shapes)), []).append(row)
    return networks


def test_all_72_published_tilings_are_exact(table, tmp_path):
    exact = []
    for widths, rows in table.items():
        vectors = random_vectors(tmp_path / "v.h5", list(widths))
        for row in rows:
            report = goldvec.cosim(vectors, "aie", goldvec.Design(tiling=row["layer_parallelism"]))
            assert report.passed
            assert f"AIE {row['layer_parallelism'].replace('|', ', AIE ')};" in report.notes[0]
            exact.append(row["layer_shapes"][:3] + row["layer_parallelism"][:2])
    assert (len(exact), exact.count("1604x")) == (72, 5)


def test_the_model_predicts_designs_that_it_was_not_fitted_on(data, table):
    fit = ask("fit", data / TABLE, "--published")
    families = {row["name"]: row for row in fit["held_out"]}
    assert max(families.pop(name)["worst_error"] for name in ("chains", "128-256-64")) <= 15
    assert sum(row["designs"] for row in families.values()) == 61
    assert sum(row["mean_error"] * row["designs"] for row in families.values()) / 61 <= 3
    assert max(row["worst_error"] for row in families.values()) <= 10
    assert run("fit", data / TABLE, "--published").stdout in (ROOT / "docs/versal.md").read_text()
    # The built-in parameters are that fit.
    counts = {
        "layer": 2,
        "input_word": 64 + 256,
        "output_word": 128 + 32,
        "mmul": 64 + 64,
        "cascade_hop": 1,
        "tile": 5,
        "entry_word": 64,
    }
    planned = goldvec.plan([64, 128, 16], "vek280", goldvec.Design(tiling="2x2,1x1")).latency_cycles
    assert planned == pytest.approx(sum(fit["parameters"][name] * count for name, count in counts.items()), rel=0.003)


def test_the_planner_is_no_slower_than_any_published_design(table):
    for widths, rows in table.items():
        best = goldvec.plan(list(widths), "vek280")
        assert best.fits
        for row in rows:
            assert (
                best.latency_cycles
                <= goldvec.plan(list(widths), "vek280", goldvec.Design(tiling=row["layer_parallelism"])).latency_cycles
            )


@pytest.mark.parametrize(
    "limits", [{"columns": 5, "rows": 4, "bands": 1}, {"columns": 3, "rows": 4, "rate": "45MHz", "gap": 0}]
)
def test_the_search_finds_the_best_of_all_designs(limits):
    widths, feasible = [64, 64, 32, 64], []
    for tilings in itertools.product([f"{k}x{n}" for k in (1, 2, 4) for n in (1, 2, 4)], repeat=3):
        try:
            design = goldvec.plan(widths, "vek280", goldvec.Design(tiling=",".join(tilings), **limits))
        except goldvec.InputError:
            continue
        if design.fits and design.meets_rate is not False:
            feasible.append((design.layers[-1]["band"], design.latency_cycles))
    best = goldvec.plan(widths, "vek280", goldvec.Design(**limits))
    assert (best.layers[-1]["band"], best.latency_cycles) == min(feasible)
    tiles = [
        (row["column"] + k, row["row"] + n)
        for row in best.layers
        for k, n in np.ndindex(*map(int, row["tiling"].split("x")))
    ]
    assert len(set(tiles)) == best.tiles
    assert all(38 - limits["columns"] <= column < 38 and row < limits["rows"] for column, row in tiles)


def test_a_plan_says_what_it_breaks_misses_and_does_not_know(tmp_path):
    plan = ask("plan", "--dense", "128,32", *VEK280, "--tiling", "1x2", "--mmul", "2x8x8", "--rate", "40 MHz")
    assert plan["layers"][0]["rules_broken"] == [1, 2, 3, 4]
    assert (plan["meets_rate"], plan["outside_calibration"]) == (False, ["the mmul shape 2x8x8"])
    assert ask("plan", "--dense", "jet-tagger", *VEK280)["outside_calibration"] == []
    assert not ask("plan", "--dense", "qubit-readout", *VEK280, "--columns", 4, "--rows", 1)["fits"]
    assert not ask("plan", "--dense", "64,64", *VEK280, "--place", "pl", "--reuse", 1)["fits"]
    run("plan", "--dense", "jet-tagger", *VEK280, "--plot", tmp_path / "lare.svg")
    assert "LARE of 64x32" in "".join(ElementTree.parse(tmp_path / "lare.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dense 256,128 --tiling 1x1", "over its bank"),
        ("--dense 32,16 --tiling 4x1", "only padding"),
        ("--dense 32,16,8 --tiling 1x1,1x1,1x1", "3 entries"),
        ("--dense 32,16 --place pl --reuse 3", "no reuse factor"),
        ("--dense 32,16 --rate 40", "unit"),
        ("--dense 32,0", "width"),
        ("--dense 32,16 --clock-mhz 100", "not for the vek280"),
        ("--dense 8192,8192", "does not fit"),
    ],
)
def test_a_bad_design_is_refused_with_its_reason(options, message):
    assert message in refusal("plan", *VEK280, *options.split())


def test_convolutions_are_not_priced(shapes):
    assert "dense layers" in refusal("plan", shapes, *VEK280)
    assert "dense layers" in refusal("cosim", shapes, "--target", "hybrid")


def test_the_partitioner_beats_every_fixed_placement():
    widths, options = [16, 32, 128, 128, 16, 8], {"rate": "40MHz", "pl_dsps": 500}
    chosen = goldvec.plan(widths, "vek280", goldvec.Design(place="auto", **options))
    assert (chosen.meets_rate, {row["on"] for row in chosen.layers}) == (True, {"pl", "aie"})
    for sides in itertools.product(["pl", "aie"], repeat=5):
        fixed = goldvec.plan(widths, "vek280", goldvec.Design(place=",".join(sides), **options))
        assert not fixed.meets_rate or fixed.latency_cycles >= chosen.latency_cycles


def test_a_users_report_and_results_replace_the_models(data, tmp_path):
    report = data / "hls-reports/hls4ml-dense-z7020/myproject_csynth.xml"
    (layer,) = ask("plan", "--dense", "16,5", *VEK280, "--place", "pl", "--pl-report", f"0={report}")["layers"]
    assert (layer["dsp"], layer["reuse"], layer["reported"]) == (73, 8, True)
    rows = list(csv.reader((data / TABLE).read_text().splitlines()))
    lines = [";".join([*row[:9], str(2 * float(row[9])), *row[10:]]) for row in rows[1:]]
    (tmp_path / "slow.csv").write_text("\r\n".join(["My runs", ";".join(rows[0]).upper(), "", *lines]))
    usual, slow = (
        ask("plan", "--dense", "jet-tagger", *VEK280, "--tiling", "1x1", "--calibration", path)
        for path in (data / TABLE, tmp_path / "slow.csv")
    )
    assert slow["latency_ns"] == pytest.approx(2 * usual["latency_ns"])


def test_a_hybrid_design_with_four_crossings_is_exact(small):
    design = ["--place", "pl,aie,pl,aie,pl", "--reuse", "10,4,48"]
    assert ask("plan", small.path, *VEK280, *design)["crossings"] == 4
    report = ask("cosim", small.path, "--target", "hybrid", "--chained", *design)
    assert [row["status"] for row in report["layers"]] == ["pass"] * 5
    assert "PL reuse 4, AIE" in report["notes"][0]
    assert "4 crossings" in report["notes"][0]
    assert "hybrid" in refusal("cosim", small.path, "--target", "aie", *design)


def test_the_tile_at_fault_is_named(small):
    def note(fault, tiling):
        program = BUILD / "tests/hw/planted" / fault / "goldvec"
        row = ask("cosim", small.path, "--target", "aie", "--tiling", tiling, "--layer", 1, program=program, status=1)
        return row["layers"][0]["note"], row["layers"][0]["mismatches"] > 0

    # That bit belongs to a row of padding, so no output shows it.
    assert note("aie_flips_a_cascade_bit", "3x1") == (
        "tile (11, 0) is the first to pass wrong partial sums east",
        False,
    )
    assert note("aie_forgets_rounding", "3x1") == ("tile (13, 0) made the first wrong byte", True)


def make_host(folder, status=0):
    settings = os.environ | {"GOLDVEC": str(BUILD / "goldvec"), "CXXFLAGS": "-O0 -Wall -Werror -D_GLIBCXX_ASSERTIONS"}
    result = run("-C", folder, "host", program="make", env=settings, status=status)
    return result.stdout + result.stderr


def test_a_deployed_project_compiles_runs_and_matches(small, tmp_path):
    run("deploy", small.path, *VEK280, "--tiling", "5x3,1x1,2x2,3x1,1x2", "-o", tmp_path)
    assert "PASS: 1 layer matches in host_output/output.txt over 24 cases" in make_host(tmp_path)
    assert np.array_equal(goldvec.Vectors(tmp_path / "expected.h5").tensors()["004_conv"], small.tensors()["004_conv"])
    # The vendor's simulators stamp their output, which the same recipe must see through.
    shutil.copytree(tmp_path / "host_output", tmp_path / "stamped")
    for path in (tmp_path / "stamped/data").glob("output*.txt"):
        path.write_text("".join(f"T 8 ns\nTLAST\n{line} \n" for line in path.read_text().splitlines()))
    (tmp_path / "stamped/output.txt").unlink()
    (tmp_path / "more.mk").write_text("include Makefile\nagain:\n\t$(call check,stamped)\n")
    subprocess.run(["make", "-C", tmp_path, "-f", "more.mk", "again", f"GOLDVEC={BUILD}/goldvec"], check=True)
    graph = tmp_path / "graph.cpp"
    graph.write_text(graph.read_text().replace("adf::tile(8, 0)", "adf::tile(8, 7)"))
    assert "a cascade does not come from the tile to the west" in make_host(tmp_path, status=2)


def test_a_project_with_other_shapes_and_stages_matches(tmp_path):
    vectors = random_vectors(tmp_path / "v.h5", [40, 70, 17, 3], activation="mish", rounding="half_even", bias="after")
    goldvec.deploy(vectors.model, "vek280", tmp_path / "out", goldvec.Design(batch=3, mmul="8x8x4,2x16x8,4x8x4"))
    assert "over 6 cases" in make_host(tmp_path / "out")


def test_real_weights_run_exactly_on_both_targets(data, tmp_path):
    def numbers(name):
        return np.array((data / "dense" / name).read_text().replace(",", " ").split(), float)

    rng = np.random.default_rng(0)
    with h5py.File(data / "dense/jet-tagger/KERAS_3layer_weights.h5") as file:
        jet = [
            (file[f"{n}/{n}/kernel:0"][()].T, file[f"{n}/{n}/bias:0"][()])
            for n in ("fc1_relu", "fc2_relu", "fc3_relu", "output_softmax")
        ]
    axol1tl = [
        (numbers(f"axol1tl-v1/w{i}.txt").reshape(-1, n).T, numbers(f"axol1tl-v1/b{i}.txt"))
        for i, n in ((2, 32), (4, 16), (6, 13))
    ]
    w2, b2, s4, b4, w5, b5 = (numbers(f"qubit-readout/{name}.txt") for name in ("w2", "b2", "s4", "b4", "w5", "b5"))
    qubit = [(w2.reshape(8, 800), b2), (w5.reshape(8, 2).T * s4, b4 @ w5.reshape(8, 2) + b5)]
    traces = numbers("qubit-readout/X_test.dat").reshape(20, 800)
    for layers, inputs in [(jet, rng.normal(size=(500, 16))), (axol1tl, 8 * rng.random((500, 57))), (qubit, traces)]:
        vectors = dense_vectors(tmp_path / "v.h5", layers, inputs)
        assert goldvec.cosim(vectors, "aie", chained=True)
        assert goldvec.cosim(vectors, "hybrid", goldvec.Design(rate="40MHz", pl_dsps=100), chained=True)
    last = vectors.model.layers[-1]
    states = (last.scales * (vectors.model.run(traces)[last.name].astype(int) - last.zero_point)).argmax(1)
    assert (states == numbers("qubit-readout/y_test.dat").reshape(20, 2).argmax(1)).sum() >= 19


def test_the_manual_holds_the_studies(tmp_path):
    text = run("study", "--html", tmp_path / "page.html").stdout
    assert text in (ROOT / "docs/versal.md").read_text()
    assert (tmp_path / "page.html").read_text().count("<svg") == 6
