"""Inputs that are not pictures."""

import goldvec
import h5py
import numpy as np
import pytest
from harness import ask, refusal, run
from onnx_files import Graph

ROWS = np.float32([[0.5, -1.25, 2], [1e-3, 0, -0.75], [1.5, 1, 0.25]])
TEXT = "0.5,-1.25,2\n1e-3,0,-0.75\n1.5,1,0.25\n"


def model_of(folder, shape):
    g = Graph(shape)
    g.MatMul(g.Flatten("x"), g.weights(np.prod(shape), 2))
    goldvec.quantize(
        goldvec.import_network(g.save(folder / "net.onnx")), g.inputs(50)[:, 0].transpose(0, *range(2, len(shape)), 1)
    ).save(folder / "model.h5")
    return folder / "model.h5"


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    return model_of(tmp_path_factory.mktemp("dense"), [1, 3])


def stored_inputs(model, *paths):
    run("generate", model, *paths, "-o", model.parent / "vectors.h5")
    vectors = goldvec.Vectors(model.parent / "vectors.h5")
    return np.array([vectors.tensors(name)["input"] for name in vectors.cases])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", TEXT),
        ("a.dat", TEXT.replace(",", " ").replace("\n", " \n")),
        ("A.CSV", "\ufeff" + TEXT.replace("\n", ",\r\n\r\n")),
        ("a.csv", "Run 12 of March\n# gain 2\npt,eta,phi\n,,\n" + TEXT),
        ("a.csv", "pt;eta;phi\n" + TEXT.replace(",", ";").replace(".", ",")),
        ("a.dat", TEXT.replace(",", " ").replace("\n", ",\n")),
        ("a.csv", TEXT.replace(",", ",\t")),
        ("a.tsv", TEXT.replace(",", "\t")),
        ("a.csv", "0,1,2\n" + TEXT),
        ("a.csv", ",0,1,2\n" + "".join(f"{index},{line}\n" for index, line in enumerate(TEXT.split()))),
        ("a.csv", "\n".join('"' + line.replace(",", '", "') + '"' for line in TEXT.split())),
    ],
)
def test_tables_as_people_save_them_give_the_same_inputs(dense, name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    np.testing.assert_array_equal(
        stored_inputs(dense, tmp_path / name)[:, 0, 0], goldvec.Model.load(dense).preprocess(ROWS)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,5\n", "line 2: 2 values, but the first row has 3"),
        ("1,2,x3\n4,5,6\n", "line 1: 'x3' is not a number"),
        ("#DIV/0!,2,3\n4,5,6\n", "line 1: '#DIV/0!' is not a number"),
        ("1,,3\n", "line 1: '' is not a number"),
        ("1,nan,nan\n4,5,6\n", "line 1: 'nan' is not a number"),
        ("1,2,3\n1,2,1e99\n", "input 1 holds a NaN or an infinity"),
        ("1,2,3,0\n4,5,6,1\n", "its shape is 2x4, but an input has 3 values"),
        ("a,b,c\n", "it holds no row of numbers"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(dense, text, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    assert f"a.csv: {cause}" in refusal("generate", dense, tmp_path / "a.csv", "-o", tmp_path / "vectors.h5")


def test_arrays_may_have_either_order_or_be_flat_in_the_files_own(tmp_path):
    model = model_of(tmp_path, [1, 2, 3, 4])
    planar = np.random.default_rng(1).normal(size=(5, 2, 3, 4))
    expected = goldvec.Model.load(model).preprocess(planar.transpose(0, 2, 3, 1))
    for array in (
        planar,
        planar.astype(">f4"),
        np.asfortranarray(planar.transpose(0, 2, 3, 1)),
        planar.reshape(5, -1),
        expected,
    ):
        np.save(tmp_path / "inputs.npy", array)
        with h5py.File(tmp_path / "inputs.h5", "w") as file:
            file["set/labels"] = np.arange(5)
            file.create_dataset("set/x", data=array, compression="gzip")
        for name in "inputs.npy", "inputs.h5", "inputs.h5:/set/x":
            np.testing.assert_array_equal(stored_inputs(model, tmp_path / name), expected)
    (tmp_path / "many").mkdir()
    for index, one in enumerate(planar):
        np.save(tmp_path / f"many/{index}.npy", one)
    np.testing.assert_array_equal(stored_inputs(model, tmp_path / "many"), expected)


def test_unsigned_bytes_are_taken_only_if_pixels_would_give_the_same(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 4, 4, 3), np.uint8)
    np.save(tmp_path / "pixels.npy", pixels)
    for name, scale in ("same", 1 / 255), ("other", 1 / 50):
        g = Graph([1, 3, 4, 4])
        g.QuantizeLinear("x", scale, np.uint8(0))
        run("quantize", g.save(tmp_path / "net.onnx"), "-o", tmp_path / f"{name}.h5")
    np.testing.assert_array_equal(stored_inputs(tmp_path / "same.h5", tmp_path / "pixels.npy"), pixels)
    assert "could be pixels or" in refusal(
        "generate", tmp_path / "other.h5", tmp_path / "pixels.npy", "-o", tmp_path / "out.h5"
    )


def test_an_hdf5_file_must_say_which_array_and_hold_it_itself(dense, tmp_path):
    with h5py.File(tmp_path / "outside.h5", "w") as file:
        file["train"] = file["test"] = ROWS
    generate = ["generate", dense, "-o", tmp_path / "vectors.h5"]
    assert "2 arrays in it would fit" in refusal(*generate, tmp_path / "outside.h5")
    ROWS.tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "links.h5", "w") as file:
        file["linked"] = h5py.ExternalLink(tmp_path / "outside.h5", "train")
        file.create_dataset("raw", ROWS.shape, "f4", external=[(tmp_path / "raw", 0, ROWS.nbytes)])
    assert "has no array /linked" in refusal(*generate, f"{tmp_path}/links.h5:/linked")
    assert "/raw: its data lies outside the file" in refusal(*generate, tmp_path / "links.h5")


def test_hls4mls_own_test_bench_data_calibrates_and_gives_cases(data, tmp_path):
    features = data / "dense/iq-classifier/tb_input_features.dat"
    model_of(tmp_path, [1, 2])
    assert (
        ask("quantize", tmp_path / "net.onnx", "--calibrate", features, "-o", tmp_path / "model.h5")["calibration"]
        == "3600 inputs"
    )
    vectors = goldvec.generate(
        goldvec.Model.load(tmp_path / "model.h5"), features, tmp_path / "vectors.h5", shard=(7, 100)
    )
    assert vectors.cases[:2] == ["tb_input_features_00007", "tb_input_features_00107"]
    np.testing.assert_array_equal(vectors.tensors()["input"].ravel(), vectors.model.preprocess(np.loadtxt(features)[7]))
