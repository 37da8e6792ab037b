"""The user's own integers, from Python and from a manifest."""

import json

import goldvec
import numpy as np
import pytest
from harness import refusal, run


def test_the_builder_changes_no_integer(tmp_path):
    weights = np.array([[1, 0, -1], [2, 30000, 0]])
    builder = goldvec.ModelBuilder()
    builder.input(3, "int12")
    name = builder.dense(weights, [0, 2**33], weights_format="int16", multiplier=[1, 3], shift=[0, 4], format="int40")
    weights[0, 0] = 99
    builder.build().save(tmp_path / "model.h5")
    model = goldvec.Model.load(tmp_path / "model.h5")
    layer = model.layer(name)
    assert layer.weights.reshape(2, 3).tolist() == [[1, 0, -1], [2, 30000, 0]]
    assert (layer.bias.tolist(), layer.multiplier.tolist(), layer.shift.tolist()) == ([0, 2**33], [1, 3], [0, 4])
    assert (layer.format, layer.dtype, layer.weights_bits) == ("int40", np.int64, 16)
    assert model.run(np.int16([5, -2048, 7]))[name].tolist() == [-2, (3 * (10 - 2048 * 30000 + 2**33) + 8) >> 4]


def test_a_design_that_shifts_each_product_and_wraps_its_output():
    """The arithmetic of a well-known 16-bit YOLOv2 accelerator, worked by hand."""
    builder = goldvec.ModelBuilder()
    builder.input((1, 1, 2), "int16")
    steps = [
        {"step": "bias", "bias": [-3 << 4]},
        {"step": "leak", "multiplier": 3276, "shift": 15, "rounding": "floor"},
        {"step": "round", "shift": 4, "rounding": "floor"},
        {"step": "narrow", "overflow": "wrap"},
    ]
    accumulator = {"bits": 32, "product_shift": 3}
    name = builder.conv([[[[700, -9]]]], weights_format="int16", format="int16", accumulator=accumulator, steps=steps)
    model = builder.build()
    # 2,625,000 - 2 - 48 = 2,624,950, whose sixteenth is 164,059, which wraps. Then -88 - 2 - 48 leaks to -14.
    assert model.run(np.int16([[30000, 1], [-1, 1]]))[name].ravel().tolist() == [164059 - 3 * 65536, -1]
    assert [step["step"] for step in model.layer(name).steps] == ["bias", "leak", "round", "narrow"]
    assert model.layer(name).accumulator["product_shift"] == 3
    assert not hasattr(model.layer(name), "multiplier")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"weights": [[128, 0]]}, "value 0 is 128, which does not fit in int8"),
        ({"weights": np.array([[0.5, 1]])}, "whole number"),
        ({"weights": [[1, 2, 3]]}, "the weights are 1x3"),
        ({"weights": [[1, 2]], "multipler": 2}, "'multipler' is not one of"),
        ({"weights": [[1, 2]], "format": "int65"}, "64 bits"),
        ({"weights": [[1, 2]], "steps": [{"step": "round", "shift": 0}]}, "end the stage with a step that narrows"),
        ({"weights": [[1, 2]], "activation": "relu", "negative_multiplier": 1}, "must be 0"),
        ({"weights": [[1, 2]], "activation": "linear", "negative_multiplier": 0}, "must equal 'multiplier'"),
        ({"weights": [[1, 2]], "inputs": ["nowhere"]}, "no layer"),
    ],
)
def test_what_cannot_be_kept_is_refused_by_name(keys, message):
    builder = goldvec.ModelBuilder()
    builder.input(2)
    builder.dense(**keys)
    with pytest.raises(goldvec.InputError, match=f"layer 000_conv: .*{message}"):
        builder.build()


def test_an_input_outside_its_width_is_refused():
    builder = goldvec.ModelBuilder()
    builder.input(2, "int4")
    builder.dense([[1, 1]])
    with pytest.raises(goldvec.InputError, match="int4, which does not hold 8"):
        builder.build().run(np.int8([8, 0]))


def test_a_manifest_takes_npy_bin_and_hex_files(tmp_path):
    np.save(tmp_path / "first.npy", np.array([[300, -2], [1, 1]]))
    np.int32([-70000, 5]).tofile(tmp_path / "bias.bin")
    (tmp_path / "second.hex").write_text("f\n7\n")
    layers = [
        {"op": "input", "channels": 2, "format": "uint10"},
        {"op": "dense", "weights": "first.npy", "weights_format": "int10", "format": "int20"},
        {"op": "dense", "channels": 1, "weights": "second.hex", "weights_format": "int4", "format": "int24"},
    ]
    layers[1]["stage"] = {"bias": "bias.bin", "activation": "relu"}
    (tmp_path / "own.json").write_text(json.dumps({"layers": layers}))
    run("quantize", tmp_path / "own.json", "-o", tmp_path / "model.h5")
    outputs = goldvec.Model.load(tmp_path / "model.h5").run(np.uint16([[1023, 3], [0, 0]]))["001_conv"]
    assert outputs.ravel().tolist() == [-(306900 - 6 - 70000) + 7 * 1031, 35]
    assert "manifest" in refusal("quantize", tmp_path / "own.json", "--weight-bits", 4, "-o", tmp_path / "other.h5")


@pytest.fixture
def export(tmp_path):
    builder = goldvec.ModelBuilder()
    builder.input(2, "int16")
    builder.dense([[300, -2], [-1, 0]], [5, -1000], weights_format="int16", format="int32")
    builder.build().save(tmp_path / "model.h5")
    run("export", tmp_path / "model.h5", "--format", "hex", "-o", tmp_path / "e")
    return tmp_path / "e"


def test_an_edited_export_is_another_model(export):
    weights = export / "parameters/000_conv/weights.hex"
    assert weights.read_text().split() == ["012c", "fffe", "ffff", "0000"]
    weights.write_bytes(b"// edited\r\n012D\r\nFFFE\r\nffff\r\n0\r\n")
    manifest = json.loads((export / "manifest.json").read_text())
    manifest["layers"][0]["format"] = "int12"
    manifest["layers"][1]["stage"] |= {"activation": "relu", "negative_multiplier": 0}
    (export / "manifest.json").write_text(json.dumps(manifest))
    model = goldvec.import_model(export)
    assert model.layers[0].format == "int12"
    assert model.run(np.int16([1000, 1]))["000_conv"].tolist() == [301003, 0]


@pytest.mark.parametrize(("text", "message"), [("00000005\n", "1 biases for 2"), ("00000005\nffff", "cut short")])
def test_a_file_that_was_cut_short_is_refused(export, text, message):
    (export / "parameters/000_conv/bias.hex").write_text(text)
    with pytest.raises(goldvec.InputError, match=message):
        goldvec.import_model(export)


@pytest.mark.parametrize(
    ("name", "text", "keys", "result"),
    [
        ("w.hex", "2f\n", {"type": "int8", "word_bits": 8, "lane_bits": 4}, [-1, 2]),
        ("w.hex", "12345\n00001\n", {"type": "int16"}, "does not fit in int16"),
        ("w.h", "int w[] = {-2, /* - 07 */ 10};", {}, [-2, 10]),
        ("w.h", "int w[] = {- 2, 10};", {}, "minus sign"),
        ("w.h", "int w[] = {2, 010};", {}, "octal"),
    ],
)
def test_a_file_of_weights_is_read_as_it_is_described(name, text, keys, result, tmp_path):
    (tmp_path / name).write_text(text)
    layer = {"op": "dense", "channels": 1, "weights": {"path": name, **keys}, "weights_format": "int20"}
    (tmp_path / "own.json").write_text(json.dumps({"layers": [{"op": "input", "channels": 2}, layer]}))
    if isinstance(result, str):
        assert result in refusal("quantize", tmp_path / "own.json", "-o", tmp_path / "model.h5")
    else:
        assert goldvec.import_model(tmp_path / "own.json").layers[1].weights.ravel().tolist() == result
