import os
import shutil
import subprocess

import h5py
import numpy as np
import numpy_model
import pytest
import xxhash
from harness import FORMAT_1, SHAPES, WITHOUT_PRELOAD, ask, dump_of, make_vectors, refusal, run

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


def link_outside_in_two_steps(file):
    file["outside"] = h5py.ExternalLink("model.h5", "/")
    del file["model"]
    file["model"] = h5py.SoftLink("/outside/model")


def compress_with_lzf(file):
    values = file["cases/shapes00/tensors"].pop("002_conv")[()]
    file["cases/shapes00/tensors"].create_dataset("002_conv", data=values, compression="lzf")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (flip_an_output, "002_conv: the contents do not match their digest"),
        (
            lambda file: file["model/layers/000_conv/stage"].attrs.create("rounding", "floor"),
            "do not match their digest",
        ),
        (lambda file: file.attrs.create("goldvec_format", 3), "has format 3"),
        (lambda file: file.attrs.pop("goldvec_format"), "not a goldvec file"),
        (lambda file: file["cases/shapes00/tensors"].pop("004_conv"), "004_conv is missing"),
        (lambda file: file["cases/shapes00"].attrs.create("model_digest", "0"), "made with another model"),
        (lambda file: file["cases"].attrs.create("case_order", "../up"), "cannot be the name of a case"),
        (link_outside, "is a link"),
        (link_outside_in_two_steps, "/model is a link"),
        (compress_with_lzf, "002_conv: this HDF5 library lacks its filter, 'lzf'"),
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


def test_a_damaged_or_newer_file_is_refused_with_the_place(tmp_path):
    whole = (FORMAT_1 / "vectors.h5").read_bytes()
    with h5py.File(FORMAT_1 / "vectors.h5") as file:
        places = ["/model/layers/000_conv", "/cases/shapes/tensors/000_conv"]
        headers = {place: h5py.h5o.get_info(file[place].id).addr + 20 for place in places}
    # Byte 8 is the version of HDF5's own format.
    for place, at in {"not an HDF5 file": 8, **headers}.items():
        (tmp_path / "v.h5").write_bytes(whole[:at] + bytes([whole[at] ^ 8]) + whole[at + 1 :])
        line = refusal("inspect", tmp_path / "v.h5")
        assert f"v.h5: {place}" in line
        assert "too new" in line


def test_a_virtual_dataset_opens_no_other_file(tmp_path):
    path = shutil.copy(FORMAT_1 / "model.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        layout = h5py.VirtualLayout((3,), float, maxshape=(None,))
        source = h5py.VirtualSource(str(tmp_path / "other.h5"), "x", (3,), maxshape=(None,))
        layout[: h5py.h5s.UNLIMITED] = source[: h5py.h5s.UNLIMITED]
        del file["model/layers/input/scales"]
        file["model/layers/input"].create_virtual_dataset("scales", layout)
    # Reading a pipe fails or waits for ever, and either would show.
    os.mkfifo(tmp_path / "other.h5")
    assert "input/scales: its data lies outside the file" in refusal("inspect", path, timeout=60)


def copy_with_h5py(old, new):
    """As a script would: text as str, integers widened, and datasets compressed and in another byte order."""
    for key, value in old.attrs.items():
        new.attrs[key] = value.decode() if isinstance(value, bytes) else value.astype(np.result_type(value, np.int64))
    for name, item in old.items() if isinstance(old, h5py.Group) else ():
        if isinstance(item, h5py.Group):
            copy_with_h5py(item, new.create_group(name))
        else:
            values = item[()].astype(item.dtype.newbyteorder(">"))
            copy_with_h5py(item, new.create_dataset(name, data=values, compression="gzip", fletcher32=True))


@pytest.mark.parametrize("tool", ["h5py", "h5repack", "h5repack --latest -m 1 -f SHUF -f GZIP=6", "h5repack -l COMPA"])
def test_a_rewritten_file_is_the_same_file(tmp_path, tool):
    original, rewritten = FORMAT_1 / "vectors.h5", tmp_path / "v.h5"
    if tool == "h5py":
        with h5py.File(original) as old, h5py.File(rewritten, "w", track_order=True, userblock_size=512) as new:
            copy_with_h5py(old, new)
    else:
        subprocess.run([*tool.split(), original, rewritten], check=True, env=WITHOUT_PRELOAD)
    assert ask("inspect", rewritten) == ask("inspect", original)
    dump_of(original, tmp_path / "dump", "--layer", 1)
    assert ask("compare", rewritten, tmp_path / "dump", "--layer", 1)["passed"]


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
