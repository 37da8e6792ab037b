"""An input means one thing: to calibration, to `generate` and to Python, in a file or in an array."""

import goldvec
import numpy as np
import onnx_files
import pytest
from harness import SHAPES, ask, refusal, run
from onnx_files import Graph

RNG = np.random.default_rng(0)
REALS = RNG.normal(size=(40, 16)).astype(np.float16).astype(np.float32)


class Frame:
    """Like a DataFrame, it gives its column names when it is iterated."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __iter__(self):
        return iter("abcdefghijklmnop")


def dense_file(folder, shape=(1, 16)):
    graph = Graph(list(shape))
    graph.MatMul(graph.Flatten("x"), graph.weights(np.prod(shape), 4))
    return graph.save(folder / "n.onnx")


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dense")
    goldvec.quantize(goldvec.import_network(dense_file(folder)), REALS).save(folder / "m.h5")
    return folder / "m.h5"


def stored_inputs(vectors):
    return np.array([vectors.tensors(name)["input"].ravel() for name in vectors.cases])


def generated(model, file, *options):
    run("generate", model, file, *options, "-o", file.with_name("v.h5"))
    return stored_inputs(goldvec.Vectors(file.with_name("v.h5")))


def save(path, array):
    with path.open("wb") as file:
        if path.suffix == ".bin":
            file.write(array.tobytes())
        elif path.suffix == ".csv":
            np.savetxt(file, array, "%.9g", ",")
        elif path.suffix == ".npz":
            np.savez_compressed(file, x=array, labels=np.arange(len(array)))
        else:
            np.save(file, array)
    return path


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [("x.npy", "f2", []), ("x.npy", "f8", []), ("x.npz", "f4", []), ("x.bin", "f4", ["--input-as", "real"])],
)
def test_real_values_in_any_file_calibrate_and_generate_alike(dense, tmp_path, name, dtype, options):
    file = save(tmp_path / name, REALS.astype(dtype))
    run("quantize", dense.with_name("n.onnx"), "--calibrate", file, *options, "-o", tmp_path / "m.h5")
    expected = goldvec.Model.load(dense).preprocess(REALS)
    np.testing.assert_array_equal(generated(tmp_path / "m.h5", file, *options), expected)


@pytest.mark.parametrize("inputs", [Frame(REALS), REALS.astype("f2"), REALS.tolist(), np.asfortranarray(REALS)])
def test_and_so_do_pythons_arrays(dense, tmp_path, inputs):
    model = goldvec.quantize(goldvec.import_network(dense.with_name("n.onnx")), inputs)
    expected = goldvec.Model.load(dense).preprocess(REALS)
    np.testing.assert_array_equal(stored_inputs(goldvec.generate(model, inputs, tmp_path / "v.h5")), expected)
    np.testing.assert_array_equal(model.preprocess(inputs), expected)


@pytest.mark.parametrize(("name", "dtype"), [("x.csv", "i1"), ("x.npy", "i4"), ("x.npy", "f4"), ("x.bin", "i1")])
def test_integers_in_another_type_are_refused_until_they_are_named(dense, tmp_path, name, dtype):
    model = goldvec.Model.load(dense)
    integers = model.preprocess(REALS)
    np.testing.assert_array_equal(generated(dense, save(tmp_path / "own.npy", integers)), integers)
    file = save(tmp_path / name, integers.astype(dtype))
    assert "--input-as" in refusal("generate", dense, file, "-o", tmp_path / "v.h5")
    np.testing.assert_array_equal(generated(dense, file, "--input-as", "integers"), integers)
    with pytest.raises(goldvec.InputError, match="outside the model's range"):
        model.run(integers.astype(int))
    np.testing.assert_array_equal(model.preprocess(integers.astype(dtype), input_as="integers"), integers)


def test_raw_doubles_are_not_taken_for_floats(dense, tmp_path):
    file = save(tmp_path / "x.bin", RNG.normal(size=(6, 16)))
    assert "float32" in refusal("generate", dense, file, "--input-as", "real", "-o", tmp_path / "v.h5")


def test_int8_cannot_calibrate_as_real_and_then_generate_as_integers(dense, tmp_path):
    file = save(tmp_path / "x.npy", RNG.integers(-20, 20, (40, 16), np.int8))
    command = ["quantize", dense.with_name("n.onnx"), "--calibrate", file, "-o", tmp_path / "m.h5"]
    assert "--input-as real" in refusal(*command)
    run(*command, "--input-as", "real")
    expected = goldvec.Model.load(tmp_path / "m.h5").preprocess(np.load(file).astype(float))
    np.testing.assert_array_equal(generated(tmp_path / "m.h5", file, "--input-as", "real"), expected)


def test_uint8_for_an_unsigned_picture_network_needs_its_meaning(tmp_path):
    model = goldvec.import_model(onnx_files.unsigned_conv(tmp_path / "n.onnx", (8, 6, 3), 4, RNG))
    model.save(tmp_path / "m.h5")
    array = RNG.integers(0, 256, (8, 6, 3), np.uint8)
    goldvec.write_image(tmp_path / "p.png", array)
    file = save(tmp_path / "p.npy", array)
    assert "--input-as pixels or integers" in refusal("generate", tmp_path / "m.h5", file, "-o", tmp_path / "v.h5")
    with pytest.raises(goldvec.InputError, match="pixels or integers"):
        model.run(array)
    for meaning, expected in {"integers": array, "pixels": model.preprocess(tmp_path / "p.png")}.items():
        np.testing.assert_array_equal(model.preprocess(array, input_as=meaning), expected)
        np.testing.assert_array_equal(generated(tmp_path / "m.h5", file, "--input-as", meaning), [expected.ravel()])


def test_an_array_of_pixels_is_the_picture(shapes, tmp_path):
    picture = SHAPES / "samples/shapes00.jpg"
    file = save(tmp_path / "p.npy", goldvec.read_image(picture))
    np.testing.assert_array_equal(generated(shapes, file), stored_inputs(goldvec.Vectors(shapes)))


@pytest.mark.parametrize("shape", [(1, 2, 5, 7), (1, 2, 9)])
def test_an_array_may_have_the_network_files_own_shape(tmp_path, shape):
    network = dense_file(tmp_path, shape)
    inputs = RNG.normal(size=(30, *shape[1:])).astype(np.float32)
    model = goldvec.quantize(goldvec.import_network(network), inputs)
    model.save(tmp_path / "m.h5")
    session = onnx_files.session(network)
    expected = np.concatenate([session.run(None, {"x": each[None]})[0] for each in inputs])
    (output,) = model.run(inputs).values()
    reals = [model.layers[-1].dequantize(each).ravel() for each in output]
    assert abs(reals - expected).max() < 0.1
    from_file = generated(tmp_path / "m.h5", save(tmp_path / "x.npy", inputs))
    np.testing.assert_array_equal(from_file, model.preprocess(inputs).reshape(30, -1))


def test_lesser_clipping_is_reported(dense, tmp_path, caplog):
    inputs = REALS.copy()
    inputs[3, :2] = 50
    (note,) = ask("generate", dense, save(tmp_path / "x.npy", inputs), "-o", tmp_path / "v.h5")["notes"]
    assert note.startswith("2 of 640 input values")
    model = goldvec.Model.load(dense)
    for _ in range(2):
        model.run(inputs)
    assert caplog.messages == [note]


@pytest.mark.parametrize("cell", ["", "nan", "N/A", "1.2.3"])
def test_a_first_row_with_a_bad_cell_is_no_title(dense, tmp_path, cell):
    rows = [[f"{value:g}" for value in row] for row in REALS]
    rows[0][5] = cell
    (tmp_path / "x.csv").write_text("\n".join(map(",".join, rows)))
    refusal("generate", dense, tmp_path / "x.csv", "-o", tmp_path / "v.h5")


def test_nor_is_one_of_numpys_reprs(dense, tmp_path):
    rows = [",".join(f"np.float64({value:.3f})" for value in REALS[0]), ",".join(map(str, REALS[1]))]
    (tmp_path / "x.csv").write_text("\n".join(rows))
    assert "line 1" in refusal("generate", dense, tmp_path / "x.csv", "-o", tmp_path / "v.h5")


def test_a_sentinel_does_not_ruin_the_calibration(dense, caplog):
    network = goldvec.import_network(dense.with_name("n.onnx"))
    clean = RNG.normal(size=(1000, 16))
    spoiled = clean.copy()
    spoiled[500, 3] = -999
    scales = [goldvec.quantize(network, each).layer("input").scales[3] for each in (clean, spoiled)]
    assert scales[1] < 1.5 * scales[0]
    assert "1 outlier" in caplog.text
    clean[:, 3] *= 300
    caplog.clear()
    assert goldvec.quantize(network, clean).layer("input").scales[3] > 100 * scales[0]
    assert caplog.text == ""


def test_a_uint8_onnx_input_takes_0_to_255(tmp_path):
    graph = Graph([1, 3, 8, 8], np.uint8)
    graph.Conv(graph.Div(graph.Cast("x", to=1), 255.0), graph.weights(4, 3, 3, 3))
    path = graph.save(tmp_path / "n.onnx")
    picture = RNG.integers(0, 256, (8, 8, 3), np.uint8)
    (expected,) = onnx_files.session(path).run(None, {"x": picture.transpose(2, 0, 1)[None]})
    *_, output = goldvec.import_network(path).run(picture).values()
    np.testing.assert_allclose(output, expected[0].transpose(1, 2, 0), atol=1e-5)


def test_an_imported_classifier_is_stretched_unless_the_user_says(tmp_path):
    graph = Graph([1, 3, 8, 8])
    graph.Softmax(graph.MatMul(graph.Flatten("x"), graph.weights(192, 4)))
    path = graph.save(tmp_path / "n.onnx")
    wide = RNG.integers(0, 256, (10, 30, 3), np.uint8)
    for resize, expected in {None: "stretch", "letterbox": "letterbox"}.items():
        fitted = goldvec.import_network(path, resize=resize).run(wide)["input"]
        np.testing.assert_array_equal(fitted, goldvec.letterbox(wide, 8, 8, expected))
