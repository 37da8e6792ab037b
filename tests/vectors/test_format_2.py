"""A file of format 2, with two inputs, wide layers, a list of steps and a stack. Every later goldvec must replay it."""

import hashlib

import goldvec
import numpy as np
import pytest
from harness import ROOT, ask

VECTORS = ROOT / "vectors/format2/vectors.h5"


def test_the_file_is_the_first_one():
    assert hashlib.sha256(VECTORS.read_bytes()).hexdigest()[:16] == "7f85e76760149332"
    report = ask("inspect", VECTORS)
    assert (report["format"], len(report["inputs"]), report["cases"][0]["events"]) == (2, 2, 3)


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_the_vectors_replay(engine):
    vectors = goldvec.Vectors(VECTORS)
    stored = vectors.tensors("events")
    inputs = {name: stored[name] for name in vectors.model.inputs}
    np.testing.assert_equal(vectors.model.run_all(inputs, engine=engine), stored)
