"""Files that the first release wrote. They are never made again: every later goldvec must open and replay them."""

import hashlib

import h5py
import numpy as np
import pytest
from harness import FORMAT_1, ask, run
from PIL import Image

MODEL, VECTORS = FORMAT_1 / "model.h5", FORMAT_1 / "vectors.h5"


@pytest.fixture
def picture(tmp_path):
    with h5py.File(VECTORS) as file:
        Image.fromarray(file["cases/shapes/pixels"][()]).save(tmp_path / "shapes.png")
    return tmp_path / "shapes.png"


def test_the_files_are_the_first_ones():
    digests = [hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in (MODEL, VECTORS)]
    assert digests == ["9e5859b705a8ce09", "9fb724625f6b87b0"]
    ops = {layer["op"] for path in (MODEL, VECTORS) for layer in ask("inspect", path)["layers"]}
    assert ops == {"conv", "maxpool", "avgpool", "add", "route", "reorg", "upsample"}


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_the_vectors_replay(picture, tmp_path, engine):
    run("generate", VECTORS, picture, "--accumulators", "--engine", engine, "-o", tmp_path / "again.h5")
    with h5py.File(VECTORS) as old, h5py.File(tmp_path / "again.h5") as new:
        paths = []
        old["cases"].visititems(lambda path, item: paths.append(path) if isinstance(item, h5py.Dataset) else None)
        assert len(paths) == 18
        for path in paths:
            np.testing.assert_array_equal(new["cases"][path], old["cases"][path], path, strict=True)


@pytest.mark.parametrize("target", ["pl", "aie"])
def test_the_vectors_still_check_hardware(target):
    assert ask("cosim", VECTORS, "--target", target)["passed"]


def test_the_model_gives_its_first_scores(picture):
    found = [(row["class"], row["score"]) for row in ask("detect", MODEL, picture)["detections"]]
    assert found == [
        (3, 0.35106736421585083),
        (0, 0.3124651312828064),
        (2, 0.1726863980293274),
        (1, 0.16378092765808105),
    ]
