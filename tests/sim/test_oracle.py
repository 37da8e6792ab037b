"""Random widths, formats and stages: the reference, the engine and an oracle in big integers agree.

GOLDVEC_COMMAND names another program to test, such as a cross build under an emulator.
"""

import os
import shlex

import h5py
import integer_oracle
import numpy as np
import pytest
from harness import BUILD, run
from random_manifests import RandomModel

PROGRAM, *LEADING = shlex.split(os.environ.get("GOLDVEC_COMMAND", shlex.quote(str(BUILD / "goldvec"))))


@pytest.mark.parametrize("first_seed", range(0, 240, 20))
def test_both_engines_equal_the_oracle(first_seed, tmp_path):
    for seed in range(first_seed, first_seed + 20):
        made = RandomModel(seed)
        manifest, events = made.save(tmp_path)
        run(*LEADING, "quantize", manifest, "-o", tmp_path / "model.h5", program=PROGRAM)
        for engine in ("fast", "reference"):
            options = ["--input-as", "integers", "--accumulators", "--engine", engine, "-o", tmp_path / "vectors.h5"]
            run(*LEADING, "generate", tmp_path / "model.h5", events, *options, program=PROGRAM)
            with h5py.File(tmp_path / "vectors.h5") as file:
                assert_stack_holds(file["cases/events"], made, f"seed {seed}, {engine}")


def assert_stack_holds(stack, made, label):
    by_name = {layer["name"]: layer for layer in made.layers}
    for name, layer in by_name.items():
        np.testing.assert_array_equal(stack["tensors"][name], made.array(layer), f"{label}, {name}", strict=True)
        if "stage" in layer:
            sums = integer_oracle.sums_of(layer, [by_name[each] for each in layer["inputs"]], made.events[-1])
            assert stack["accumulators"][name][-1].ravel().tolist() == list(sums.values()), f"{label}, {name}"


def test_the_random_models_reach_every_step_and_width():
    layers = [layer for seed in range(240) for layer in RandomModel(seed).layers]
    steps = {step["step"] for layer in layers for step in layer.get("stage", {}).get("steps", [])}
    assert len(steps) == 10
    assert {"int1", "uint1", "int4", "uint12", "int16", "int33", "int64"} <= {layer["format"] for layer in layers}
