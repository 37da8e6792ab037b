"""Many small events, stored and exported as one array a layer."""

from types import SimpleNamespace

import goldvec
import h5py
import numpy as np
import pytest
from harness import ask, dump_of, refusal, run

EVENTS = 70_001


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("stack"), np.random.default_rng(0)
    network = goldvec.Network(16)
    network.dense(random.normal(size=(64, 16)), activation="relu")
    network.dense(random.normal(size=(5, 64)))
    inputs = np.float32(random.normal(size=(EVENTS, 16)))
    np.save(folder / "jets.npy", inputs)
    model = goldvec.quantize(network, inputs[:500])
    vectors = goldvec.generate(model, folder / "jets.npy", folder / "vectors.h5")
    return SimpleNamespace(folder=folder, inputs=inputs, model=model, vectors=vectors, tensors=model.run_all(inputs))


def test_a_file_of_events_is_one_array_a_layer_and_hardly_larger(stack):
    assert stack.vectors.stacks == {"jets": EVENTS}
    with h5py.File(stack.vectors.path) as file:
        assert list(file["cases"]) == ["jets"]
        assert file["cases/jets/tensors/001_conv"].shape == (EVENTS, 1, 1, 5)
        for name, rows in stack.tensors.items():
            np.testing.assert_array_equal(file["cases/jets/tensors"][name][:, 0, 0], rows)
            np.testing.assert_array_equal(stack.vectors.tensors("jets")[name][:, 0, 0], rows)
    assert stack.vectors.path.stat().st_size < 1.02 * EVENTS * (16 + 64 + 5)


@pytest.mark.parametrize("event", [0, 40_000, EVENTS - 1])
def test_any_event_can_be_named(stack, event, tmp_path):
    name, alone = f"jets_{event:05}", stack.model.run_all(stack.inputs[event], engine="reference")
    assert stack.vectors.cases[event] == name
    np.testing.assert_equal(stack.vectors.tensors(name), alone)
    run("export", stack.vectors.path, "--case", name, "-o", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / name / "001_conv.npy").ravel(), alone["001_conv"].ravel())
    told = ask("explain", stack.vectors.path, "--case", name, "--layer", "001_conv", "--at", "3,0,0")
    assert told["value"] == alone["001_conv"][0, 0, 3]
    assert "jets_70001" in refusal("export", stack.vectors.path, "--case", "jets_70001", "-o", tmp_path / "none")


def test_batches_dequantize_as_single_events_do(stack):
    layer, rows = stack.model.layer("001_conv"), stack.tensors["001_conv"]
    np.testing.assert_array_equal(layer.dequantize(rows)[77], layer.dequantize(rows[77]).ravel())


@pytest.mark.parametrize("form", ["bin", "npy", "hex"])
def test_one_wrong_or_missing_event_fails(stack, form, tmp_path):
    dump = dump_of(stack.vectors.path, tmp_path, "--format", form)
    assert sorted(path.name for path in (dump / "jets").glob("*.*")) == [f"000_conv.{form}", f"001_conv.{form}"]
    assert ask("compare", stack.vectors.path, dump)["cases"] == EVENTS

    def report_on(rows):
        path = dump / f"jets/000_conv.{form}"
        writers = {"bin": rows.tofile, "npy": lambda to: np.save(to, rows)}
        writers.get(form, lambda to: to.write_text(rows.tobytes().hex("\n")))(path)
        return ask("compare", stack.vectors.path, dump, status=1)

    rows = stack.tensors["000_conv"].copy()
    assert report_on(rows[:-1])["absent_cases"] == ["jets_70000"]
    rows[69_999, 63] ^= 1
    wrong = report_on(rows)["layers"][0]
    assert (wrong["mismatches"], wrong["first"]["case"], wrong["first"]["channel"]) == (1, "jets_69999", 63)


def test_a_fault_is_named_from_a_stack(stack):
    layer, sums = stack.model.layer("001_conv"), np.int64(stack.tensors["000_conv"]) - stack.model.layer(0).zero_point
    scaled = (sums @ layer.weights.reshape(5, 64).T + layer.bias) * layer.multiplier
    truncated = ((scaled >> layer.shift) + layer.zero_point).clip(-128, 127)
    assert goldvec.compare(stack.vectors, {"001_conv": truncated}).layers[0]["cause"] == "rounding:floor"


def test_a_damaged_block_is_found(stack, tmp_path):
    path = tmp_path / "damaged.h5"
    path.write_bytes(stack.vectors.path.read_bytes())
    with h5py.File(path, "r+") as file:
        file["cases/jets/tensors/000_conv"][60_000, 0, 0, 0] ^= 1
    assert "digest" in refusal("inspect", path)
    assert "digest" in refusal("export", path, "-o", tmp_path / "export")


def test_shards_keep_each_events_name(stack, tmp_path):
    shard = goldvec.generate(stack.model, stack.folder / "jets.npy", tmp_path / "shard.h5", shard=(2, 1000))
    assert shard.cases[:2] == ["jets_00002", "jets_01002"]
    np.testing.assert_equal(shard.tensors("jets_69002"), stack.vectors.tensors("jets_69002"))
