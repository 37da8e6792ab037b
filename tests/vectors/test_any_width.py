"""Files, exports and checks of random models of any width."""

import shutil

import goldvec
import numpy as np
import numpy_model
import pytest
from harness import ask, dump_of, failing, run
from onnx_files import channels_last, session
from random_manifests import RandomModel, bits_of

EXPORTS = [
    "--format npy",
    "--format bin --layout hwc",
    "--format bin --lanes tight --bus-bits 64",
    "--format hex --layout hwc:4 --bus-bits 128 --byte-order big",
    "--format hex --lanes tight --bus-bits 70 --layout blocked:2",
    "--format binary --lanes tight",
    "--format coe --bus-bits 32",
    "--format c --layout mmul:2x4x2",
    "--format plio --bus-bits 64",
]


def own_vectors(seed, folder, widest=64, **options):
    made = RandomModel(seed, widest)
    manifest, events = made.save(folder)
    model = goldvec.import_model(manifest)
    return made, goldvec.generate(model, events, folder / "vectors.h5", input_as="integers", **options)


@pytest.mark.parametrize("seed", range(300, 330))
def test_numpy_and_the_document_recompute_a_stack(seed, tmp_path):
    made, vectors = own_vectors(seed, tmp_path)
    cases = numpy_model.read_cases(vectors.path)
    assert list(cases) == vectors.cases == ["events_00000", "events_00001", "events_00002"]
    for tensors in cases.values():
        for layer in numpy_model.read_model(vectors.path).layers[len(made.inputs) :]:
            computed = numpy_model.compute(layer, numpy_model.inputs_of(layer, tensors))
            np.testing.assert_array_equal(computed, tensors[layer.name], layer.name)


@pytest.mark.parametrize("seed", range(400, 445))
def test_an_export_passes_as_a_dump_and_reads_back_as_the_same_model(seed, tmp_path):
    _, vectors = own_vectors(seed, tmp_path, accumulators=True)
    dump = dump_of(vectors.path, tmp_path / "dump", *EXPORTS[seed % len(EXPORTS)].split())
    assert ask("compare", vectors.path, dump, "--read-as", "aligned")["cases"] == 3
    run("quantize", dump, "-o", tmp_path / "again.h5")
    assert ask("inspect", tmp_path / "again.h5")["digest"] == ask("inspect", vectors.path)["digest"]


def pack(values, lane_bits, word_bits):
    """Hexadecimal words, the first value lowest."""
    lanes = word_bits // lane_bits
    values = [int(value) % 2**lane_bits for value in values]
    words = [values[first : first + lanes] for first in range(0, len(values), lanes)]
    digits = -(-word_bits // 4)
    return "".join(f"{sum(v << lane_bits * i for i, v in enumerate(word)):0{digits}x}\n" for word in words)


@pytest.mark.parametrize("seed", range(500, 540))
def test_one_wrong_bit_fails_in_any_notation(seed, tmp_path):
    made, vectors = own_vectors(seed, tmp_path)
    layer = made.layers[-1]
    bits, random = bits_of(layer["format"]), np.random.default_rng(seed)
    right = made.array(layer).reshape(3, -1).astype(object)
    wrong = right.copy()
    event, place, bit = (int(random.integers(count)) for count in (*right.shape, bits))
    is_sign = bit == bits - 1 and not layer["format"].startswith("u")
    wrong[event, place] ^= -(2**bit) if is_sign else 2**bit
    word_bits = 3 * bits + 1
    writers = {
        "out.txt": (lambda rows: "\n".join(" ".join(map(str, row)) for row in rows), ["--read-as", "decimal,integers"]),
        "out.hex": (lambda rows: pack(rows.ravel(), bits, bits), ["--lanes", "tight", "--bus-bits", bits]),
        "packed.hex": (
            lambda rows: "".join(pack(row, bits, word_bits) for row in rows),
            ["--lanes", "tight", "--bus-bits", word_bits, "--read-as", "aligned,hex"],
        ),
    }
    for name, (write, options) in writers.items():
        command = ["compare", vectors.path, tmp_path / name, "--layer", layer["name"], "--layout", "hwc", *options]
        (tmp_path / name).write_text(write(right))
        assert ask(*command)["passed"]
        (tmp_path / name).write_text(write(wrong))
        report = ask(*command, "--read-as", "outputs", status=1)
        assert failing(report) == [layer["name"]]
        first = next(row["first"] for row in report["layers"] if row["mismatches"])
        assert (first["case"], first["expected"]) == (f"events_{event:05}", right[event, place])
        assert first["actual"] == wrong[event, place]


def test_hex_words_hold_what_the_manual_says(tmp_path):
    builder = goldvec.ModelBuilder()
    builder.input(5, "int4")
    builder.dense(np.eye(5, dtype=int) * 100, format="int12")
    vectors = goldvec.generate(builder.build(), np.int8([1, -1, 7, -8, 2]), tmp_path / "vectors.h5")

    def words(**options):
        shutil.rmtree(tmp_path / "e", ignore_errors=True)
        vectors.export(tmp_path / "e", format="hex", **options)
        return [(tmp_path / "e/input00000" / name).read_text().split() for name in ("inputs/input.hex", "000_conv.hex")]

    assert words() == [["01", "ff", "07", "f8", "02"], ["0064", "ff9c", "02bc", "fce0", "00c8"]]
    assert words(lanes="tight") == [["f1", "87", "02"], ["064", "f9c", "2bc", "ce0", "0c8"]]
    assert words(lanes="tight", bus_bits=26) == [["00287f1"], ["0f9c064", "0ce02bc", "00000c8"]]


@pytest.mark.parametrize("seed", range(600, 630))
def test_directed_vectors_keep_to_each_width_and_explain_reaches_their_values(seed, tmp_path):
    made, vectors = own_vectors(seed, tmp_path, directed=True)
    layers = {layer.name: layer for layer in numpy_model.read_model(vectors.path).layers}
    directed = {name: case for name, case in numpy_model.read_cases(vectors.path).items() if "directed" in name}
    assert directed
    for name, tensors in directed.items():
        layer = layers[name.split("_")[1]]
        for source in layer.sources:
            held = numpy_model.narrow_to(source, tensors[source.name].astype(object), "wrap")
            np.testing.assert_array_equal(held, tensors[source.name])
        computed = numpy_model.compute(layer, numpy_model.inputs_of(layer, tensors))
        np.testing.assert_array_equal(computed, tensors[layer.name], name)
    for layer in made.layers[len(made.inputs) :]:
        told = goldvec.explain(vectors, layer["name"], case="events_00001")
        assert told["value"] == made.events[1][layer["name"]][0, 0, 0]


def test_onnx_gives_the_same_integers_or_says_what_it_cannot_hold(tmp_path):
    written = 0
    for seed in range(700, 780):
        made, vectors = own_vectors(seed, tmp_path, widest=16 if seed % 2 else 40)
        try:
            vectors.model.save_onnx(tmp_path / "model.onnx")
        except goldvec.InputError as error:
            assert "ONNX" in str(error)
            continue
        runner = session(tmp_path / "model.onnx")
        feeds = {layer["name"]: made.array(layer).transpose(0, 3, 1, 2) for layer in made.inputs}
        np.testing.assert_array_equal(channels_last(runner.run(None, feeds)[0]), made.array(made.layers[-1]), f"{seed}")
        written += 1
    assert written >= 20


def passing_through(folder, format, rows, **keys):
    """Vectors of one layer that gives its input, an event for each row."""
    builder = goldvec.ModelBuilder()
    builder.input(len(rows[0]), format, **keys)
    builder.maxpool(1)
    return goldvec.generate(builder.build(), np.array(rows)[:, None, None], folder / "v.h5", input_as="integers").path


TIGHT_32 = "--lanes tight --bus-bits 32"


@pytest.mark.parametrize(
    ("format", "rows", "name", "text", "options", "status"),
    [
        ("int24", [[1234565, 3]], "d.txt", "1.23457e+06 3.0", "--read-as real", 2),
        ("int24", [[1234567, 3]], "d.txt", "1.23457e+06 3.0", "", 2),
        ("int24", [[1234567, 3]], "d.txt", "1.23457e+06 4.0", "", 1),
        ("int64", [[2**60, 3]], "d.txt", f"{2**60 + 1}.0 3.0", "", 2),
        ("int12", [[1, 255]], "d.txt", "8'sh01 8'shff", "", 1),
        ("int12", [[1, -1]], "d.txt", "8'sh01 8'shff", "", 0),
        ("uint1", [[1], [0], [0], [0]], "d.hex", "1", "", 2),
        ("uint1", [[1], [0], [0], [0]], "d.hex", "1", "--lanes tight", 0),
        ("int4", [[1, 0]], "d.hex", "01", "", 2),
        ("int4", [[1, 2]], "d.hex", "21", "", 0),
        ("int48", [[-5], [7]], "d.hex", f"{2**64 - 5:032x} {7:032x}", "--bus-bits 128", 0),
        ("int48", [[-5], [7]], "d.hex", f"{2**65 + 2**64 - 5:032x} {7:032x}", "--bus-bits 128", 1),
        ("int12", [[1, -1]], "d.hex", "abfff001", TIGHT_32, 0),
        ("int12", [[1, -1]], "d.hex", "ab7ff001", TIGHT_32, 1),
        ("int12", [[1, -1]], "d.hex", "00xff001", TIGHT_32, 1),
    ],
)
def test_a_dump_passes_only_if_it_shows_every_bit(format, rows, name, text, options, status, tmp_path):
    (tmp_path / name).write_text("\n".join(text.split()) + "\n")
    run("compare", passing_through(tmp_path, format, rows), tmp_path / name, *options.split(), status=status)


def test_float32_cannot_vouch_for_32_bits(tmp_path):
    vectors = goldvec.Vectors(passing_through(tmp_path, "int32", [[2**30, 3]]))
    with pytest.raises(goldvec.InputError, match="too few digits"):
        goldvec.compare(vectors, np.float32([2**30 + 40, 3]))
