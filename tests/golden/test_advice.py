"""Options that a diagnosis advises make the faulty device pass."""

import re

import goldvec
import numpy as np
import numpy_faults
import numpy_model
import pytest
from harness import ask, make_vectors, run

NETWORK = "[net]\nwidth=48\nheight=48\nchannels=3\n[conv]\nfilters=16\nsize=3\nactivation=leaky"
ROUNDINGS = "floor ceil toward_zero away_from_zero half_up half_down half_away half_to_zero half_even half_odd"
SLOPES = "1/8 1/4 1/16 3/32 7/64 13/128 25/256 51/512 205/2048 819/8192 3277/32768"
FAULTS = [
    *([f"rounding:{rule}"] for rule in ROUNDINGS.split()),
    *([f"leaky_slope:{slope}"] for slope in SLOPES.split()),
    *([fault] for fault in ["overflow:wrap", "overflow:symmetric", "bias:after_shift", "order:activation_after_shift"]),
    ["rounding:floor", "leaky_slope:1/8"],
    ["rounding:floor", "bias:after_shift"],
    ["rounding:toward_zero", "order:activation_after_shift"],
    ["overflow:wrap", "leaky_slope:13/128"],
]


def run_device(vectors, faults, dump):
    """The device keeps its faults, whichever model's constants it is given."""
    layer = numpy_model.read_model(vectors).layers[1]
    cases = map(numpy_model.read_cases(vectors).get, goldvec.Vectors(vectors).cases)
    np.save(dump, [numpy_faults.inject(faults, layer, numpy_model.inputs_of(layer, case)) for case in cases])
    return dump


@pytest.mark.parametrize("recipe", ["", "--arithmetic shift", "--activation after --rounding half_even"])
def test_following_the_advice_ends_the_mismatch(tmp_path, recipe):
    (tmp_path / "n.cfg").write_text(NETWORK)

    def vectors_with(folder, options):
        words = f"{recipe} {options}".split()
        chosen = dict(zip(words[::2], words[1::2], strict=True))
        arguments = [word for option in chosen.items() for word in option]
        return make_vectors(folder, tmp_path / "n.cfg", "--random-weights", 1, *arguments, generate=["--directed"])

    first = vectors_with(tmp_path / "first", "")
    followed = set()
    for faults in FAULTS:
        dump = run_device(first, faults, tmp_path / "dump.npy")
        if run("compare", first, dump, status=None).returncode == 0:
            continue
        causes = ask("compare", first, dump, status=1)["layers"][0]["causes"]
        for cause in causes:
            advice = re.search(r"quantize with (--.*)\.$", cause["fix"])
            if advice and set(cause["id"].split("+")) == set(faults):
                second = vectors_with(tmp_path / "second", advice[1])
                assert ask("compare", second, run_device(second, faults, dump))["passed"], cause
                followed.add(cause["id"])
    assert len(followed) >= 15, followed
    assert {fault.split(":")[0] for fault in followed} >= {"rounding", "overflow", "leaky_slope"}
