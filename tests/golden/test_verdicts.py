"""A pass means that everything asked for was compared."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import goldvec
import numpy as np
import pytest
from dense_vectors import dense_vectors
from harness import SHAPES, ask, dump_of, make_vectors, refusal, run

TOO_WIDE_A_POOL = "[net]\nwidth=70\nheight=70\nchannels=3\n[maxpool]\nsize=65\n[conv]\nfilters=1\n[upsample]"


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    return dense_vectors(tmp_path_factory.mktemp("dense"))


def statuses(report):
    return [layer["status"] for layer in report["layers"]]


def test_a_refused_layer_fails_unless_that_is_allowed_and_a_host_layer_does_not(tmp_path):
    (tmp_path / "n.cfg").write_text(TOO_WIDE_A_POOL)
    vectors = make_vectors(tmp_path, tmp_path / "n.cfg", "--random-weights", 1)
    for chained in ([], ["--chained"]):
        command = ["cosim", vectors, "--target", "pl", *chained, "--junit", tmp_path / "r.xml"]
        assert statuses(ask(*command, status=1)) == ["refused", "pass", "host"]
        assert ElementTree.parse(tmp_path / "r.xml").find("testsuite").get("failures") == "1"
        assert statuses(ask(*command, "--partial")) == ["refused", "pass", "host"]
    assert not goldvec.cosim(goldvec.Vectors(vectors), "pl")
    assert goldvec.cosim(goldvec.Vectors(vectors), "pl", partial=True)
    for nothing_on_hardware in (0, 2):
        assert "nothing would be checked" in refusal(
            "cosim", vectors, "--target", "pl", "--layer", nothing_on_hardware, "--partial"
        )


def test_an_export_is_no_dump_but_its_copy_and_its_overwritten_files_are(shapes, tmp_path):
    export = tmp_path / "export"
    run("export", shapes, "-o", export)
    assert "export" in refusal("compare", shapes, export)
    assert "export" in refusal("compare", shapes, export / "shapes00", "--partial")
    assert ask("compare", shapes, shutil.copytree(export, tmp_path / "copy"))["passed"]
    (tmp_path / "links").mkdir()
    (tmp_path / "links/shapes00").symlink_to(export / "shapes00")
    assert "export" in refusal("compare", shapes, tmp_path / "links")
    last = export / "shapes00/015_conv.npy"
    last.write_bytes(last.read_bytes())
    assert statuses(ask("compare", shapes, export, status=1))[-2:] == ["absent", "pass"]
    assert statuses(ask("compare", shapes, export, "--partial")).count("pass") == 1


def test_stimulus_alone_is_no_pass_unless_it_is_asked_for(dense, tmp_path):
    np.save(tmp_path / "input.npy", dense.inputs)
    for dump in (tmp_path, tmp_path / "input.npy"):
        assert run("compare", dense.path, dump, "--partial", status=None).returncode != 0
        assert ask("compare", dense.path, dump, "--layer", "input")["passed"]
    assert not goldvec.compare(dense.vectors, {"input": dense.inputs})
    assert not goldvec.compare(dense.vectors, dense.inputs ^ 1, layer="input")


def test_counts_are_of_what_was_compared_and_the_rest_is_listed(dense, tmp_path):
    dump = tmp_path / "dump"
    for case in dense.vectors.cases:
        dump_of(dense.path, dump, "--case", case)
    first, second = dense.vectors.cases[:2]
    shutil.rmtree(dump / first)
    (dump / second).rename(dump / "misspelt")
    (dump / "notes.txt").write_text("1 2 3")
    assert not ask("compare", dense.path, dump, status=1)["passed"]
    report = ask("compare", dense.path, dump, "--partial")
    assert (report["cases"], report["absent_cases"]) == (4, [first, second])
    assert {"misspelt", "notes.txt"} <= {Path(name).name for name in report["unused"]}
    assert "over 4 cases" in run("compare", dense.path, dump, "--partial").stdout


def test_directed_cases_are_due_like_any_other(tmp_path):
    made = dense_vectors(tmp_path, cases=2, directed=True)
    np.savetxt(tmp_path / "out.txt", made.outputs, "%d")
    assert not ask("compare", made.path, tmp_path / "out.txt", status=1)["passed"]
    assert ask("compare", made.path, tmp_path / "out.txt", "--partial")["absent_cases"] == made.vectors.cases[2:]


@pytest.mark.parametrize("mistake", [["--layer", "none"], ["--no-such-option"], ["--layout", "?"]])
def test_an_error_leaves_no_earlier_report(dense, tmp_path, mistake):
    np.save(tmp_path / "d.npy", dense.outputs)
    command = ["compare", dense.path, tmp_path / "d.npy", "--junit", tmp_path / "r.xml", "--html", tmp_path / "r.html"]
    run(*command)
    run(*command, *mistake, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["d.npy"]
    assert goldvec.cosim(dense.vectors, "pl", junit=tmp_path / "r.xml")
    with pytest.raises(goldvec.InputError):
        goldvec.cosim(dense.vectors, "pl", layer="none", junit=tmp_path / "r.xml")
    assert not (tmp_path / "r.xml").exists()
    assert goldvec.compare(dense.vectors, dense.outputs, junit=tmp_path / "r.xml")
    with pytest.raises(goldvec.InputError):
        goldvec.compare(dense.vectors, dense.outputs, layout="?", junit=tmp_path / "r.xml")
    assert not (tmp_path / "r.xml").exists()


@pytest.mark.parametrize("layer", [[], ["--layer", 0]])
def test_sums_are_exported_and_compared_beside_the_outputs(dense, tmp_path, layer):
    dump = dump_of(dense.path, tmp_path, *layer)
    assert ask("compare", dense.path, dump, *layer)["layers"][-1]["sums"] == {"elements": 48, "mismatches": 0}
    sums = dump / "input/accumulators/000_conv.npy"
    np.save(sums, np.load(sums) + np.int32(np.arange(6) == 3).reshape(6, 1, 1, 1))
    row = ask("compare", dense.path, dump, *layer, status=1)["layers"][-1]
    assert (row["sums"]["mismatches"], row["first"]["is_sum"]) == (8, True)


def test_sums_alone_are_diagnosed(dense):
    layer = dense.vectors.model.layers[-1]
    weights = layer.weights.reshape(8, 16).astype(int)
    centred = dense.inputs.astype(int) - layer.input_zero_points[0]
    np.testing.assert_array_equal(centred @ weights.T, dense.sums)
    assert "no output stage was checked" in str(goldvec.compare(dense.vectors, dense.sums))
    for cause, sums in {
        "unsigned:weights": centred @ (weights % 256).T,
        "dropped:input_channels:1": centred[:, :-1] @ weights[:, :-1].T,
    }.items():
        assert goldvec.compare(dense.vectors, sums).layers[0]["cause"] == cause


def test_one_upset_among_many_cases_is_intermittent_and_has_no_cause(tmp_path):
    made = dense_vectors(tmp_path, 5, 300)
    for case in range(0, 300, 25):
        dump = made.outputs.copy()
        dump[case, -1] = 0 if dump[case, -1] else 1
        report = goldvec.compare(made.vectors, dump)
        assert (report.passed, report.layers[0]["cause"]) == (False, None)
        assert "intermittent" in str(report)


@pytest.mark.parametrize("cases", [2, 300])
def test_a_device_that_is_frozen_on_its_first_case_is_stale(tmp_path, cases):
    made = dense_vectors(tmp_path, 5, cases)
    assert goldvec.compare(made.vectors, made.outputs[[0] * cases]).layers[0]["cause"] == "stale"


def test_an_error_in_the_users_python_is_raised_and_a_wrong_size_is_a_failure(dense):
    def broken(layer, inputs):
        raise KeyError("mine")

    with pytest.raises(KeyError):
        goldvec.cosim(dense.vectors, broken)
    assert not goldvec.cosim(dense.vectors, lambda layer, inputs: np.zeros(7, int))


def test_a_failed_probe_is_false(tmp_path):
    probe = goldvec.write_probe(tmp_path / "probe.h5")
    dump = dump_of(probe.path, tmp_path / "dump")
    assert goldvec.read_probe(probe, dump)
    linear, leaky = sorted(dump.glob("*/0*.npy"))
    leaky.unlink()
    assert not goldvec.read_probe(probe, dump)
    assert goldvec.read_probe(probe, dump, partial=True)
    np.save(linear, np.load(linear) ^ 0x55)
    assert not goldvec.read_probe(probe, dump, partial=True)


def test_vectors_that_could_hardly_fail_are_called_that(shapes, tmp_path):
    assert ask("generate", shapes, SHAPES / "samples", "-o", tmp_path / "v.h5")["notes"] == []
    network = goldvec.Network(4)
    network.dense(np.ones((8, 4)), None, "relu")
    inputs = np.random.default_rng(0).normal(size=(100, 4))
    goldvec.quantize(network, inputs).save(tmp_path / "m.h5")
    np.save(tmp_path / "negative.npy", -abs(inputs))
    (note,) = ask("generate", tmp_path / "m.h5", tmp_path / "negative.npy", "-o", tmp_path / "v.h5")["notes"]
    assert "could hardly fail" in note
    assert "000_conv (100%" in note
