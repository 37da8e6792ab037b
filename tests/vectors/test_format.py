import resource
import shutil

import h5py
import numpy as np
import numpy_model
import pytest
import xxhash
from harness import SHAPES, ask, make_vectors, refusal, run

ARITHMETICS = [
    "--arithmetic scaled",
    "--arithmetic shift",
    "--bias after --rounding half_even --overflow symmetric",
    "--arithmetic shift --activation after --rounding toward_zero --overflow wrap --leaky-slope 0.125",
    "--shifts channel --multiplier-bits 12 --rounding half_away",
]


@pytest.mark.parametrize("options", ARITHMETICS)
def test_numpy_and_the_document_recompute_every_layer(every_layer, tmp_path, options):
    path = make_vectors(tmp_path, every_layer, "--random-weights", 1, *options.split(), generate=["--accumulators"])
    tensors = numpy_model.read_cases(path)["shapes00"]
    with h5py.File(path) as file:
        for layer in numpy_model.read_model(path).layers[1:]:
            inputs = numpy_model.inputs_of(layer, tensors)
            np.testing.assert_array_equal(numpy_model.compute(layer, inputs), tensors[layer.name], layer.name)
            assert len(np.unique(tensors[layer.name])) > 1
            if hasattr(layer, "stage"):
                stored = file["cases/shapes00/accumulators"][layer.name]
                np.testing.assert_array_equal(numpy_model.accumulate(layer, inputs), stored)
    for target in ("pl", "aie"):
        layers = ask("cosim", path, "--target", target, "--chained")["layers"]
        assert [row["ran_on"] for row in layers] == [
            target if row["op"] in ("conv", "maxpool") else "host" for row in layers
        ]


def test_every_tensor_records_its_layout_scale_and_digest(shapes):
    with h5py.File(shapes) as file:
        assert len(file["cases/shapes00/tensors"]) == 17
        for name, tensor in file["cases/shapes00/tensors"].items():
            assert tensor.attrs["digest"].decode() == xxhash.xxh3_64_hexdigest(tensor[()].tobytes())
            assert tensor.attrs["layout"] == b"HWC"
            assert (tensor.attrs["scale"] == file["model/layers"][name]["scales"][()]).all()


def test_the_same_inputs_give_the_same_file_with_any_engine_or_thread_count(tmp_path):
    contents = set()
    for threads, engine in [(1, "fast"), (2, "fast"), (2, "reference")]:
        path = make_vectors(
            tmp_path, SHAPES / "shapes.cfg", "--calibrate", SHAPES / "calibration", "--threads", threads,
            pictures=[SHAPES / "samples"], generate=["--threads", threads, "--engine", engine, "--accumulators"],
        )  # fmt: skip
        contents.add(path.read_bytes())
    assert len(contents) == 1


def flip_an_output(file):
    file["cases/shapes00/tensors/002_conv"][0, 0, 0] ^= 1


def link_outside(file):
    del file["cases/shapes00/tensors/002_conv"]
    file["cases/shapes00/tensors/002_conv"] = h5py.ExternalLink("model.h5", "/model")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (flip_an_output, "002_conv: the contents do not match their digest"),
        (
            lambda file: file["model/layers/000_conv/stage"].attrs.create("rounding", "floor"),
            "do not match their digest",
        ),
        (lambda file: file.attrs.create("goldvec_format", 2), "has format 2"),
        (lambda file: file.attrs.pop("goldvec_format"), "not a goldvec file"),
        (lambda file: file["cases/shapes00/tensors"].pop("004_conv"), "004_conv is missing"),
        (lambda file: file["cases/shapes00"].attrs.create("model_digest", "0"), "made with another model"),
        (lambda file: file["cases"].attrs.create("case_order", "../up"), "cannot be the name of a case"),
        (link_outside, "is a link"),
    ],
)
def test_an_edited_file_is_refused(shapes, tmp_path, edit, message):
    path = shutil.copy(shapes, tmp_path)
    with h5py.File(path, "r+") as file:
        edit(file)
    assert message in refusal("cosim", path, "--target", "pl")


def test_a_truncated_file_is_refused(shapes, tmp_path):
    (tmp_path / "cut.h5").write_bytes(shapes.read_bytes()[:-5000])
    assert "damaged" in refusal("inspect", tmp_path / "cut.h5")


@pytest.mark.parametrize("room", [100, 50_000, 600_000])
def test_a_failed_write_leaves_the_old_file_whole(shapes, tmp_path, room):
    (tmp_path / "out.h5").write_text("old")
    message = refusal(
        "generate", shapes, SHAPES / "samples", "-o", tmp_path / "out.h5",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )  # fmt: skip
    assert "out.h5: cannot be written" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_output_never_replaces_its_input(shapes, tmp_path):
    model, picture = shutil.copy(shapes, tmp_path), shutil.copy(SHAPES / "samples/shapes00.jpg", tmp_path)
    assert "would overwrite" in refusal("generate", model, picture, "-o", model)
    assert "would overwrite" in refusal("generate", model, tmp_path, "-o", picture)
    assert "would overwrite" in refusal("detect", model, picture, "--draw", picture)
    assert "would overwrite" in refusal("quantize", SHAPES / "shapes.cfg", "--calibrate", tmp_path, "-o", picture)


def test_cases_keep_distinct_and_safe_names(shapes, tmp_path):
    names = ["a.jpg", "A.JPG", "собака 1.jpeg", "parameters.jpg"]
    for name in [*names, "._a.jpg", "notes.txt"]:
        shutil.copy(SHAPES / "samples/shapes00.jpg", tmp_path / name)
    run("generate", shapes, tmp_path, "-o", tmp_path / "v.h5")
    assert [case["name"] for case in ask("inspect", tmp_path / "v.h5")["cases"]] == [
        "A",
        "a_2",
        "_parameters",
        "собака 1",
    ]
