"""What a user gets from pip, in new environments outside the checkout."""

import json
import os
import subprocess
import sys

import pytest
from harness import BUILD, ROOT

MAIN_JOB = """
import goldvec
model = goldvec.quantize(goldvec.Network.darknet(goldvec.SHAPES / "shapes.cfg"), goldvec.SHAPES / "calibration")
vectors = goldvec.generate(model, goldvec.SHAPES / "samples", "vectors.h5")
assert goldvec.cosim(vectors, "pl")
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libhdf5" in line or "libtbb" in line})
"""


def call(*command, cwd):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.mark.install
def test_the_main_job_runs_from_a_git_url_and_from_a_self_contained_wheel(tmp_path):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "plain", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    (plain,) = (tmp_path / "plain").iterdir()
    call(sys.executable, "-m", "auditwheel", "repair", "-w", "whole", plain, cwd=tmp_path)
    for kind in ("plain", "whole"):
        folder = tmp_path / kind
        (wheel,) = folder.iterdir()
        call(sys.executable, "-m", "venv", "venv", cwd=folder)
        call("venv/bin/pip", "install", wheel, cwd=folder)
        libraries = call("venv/bin/python", "-c", MAIN_JOB, cwd=folder).split()
        assert {library.startswith(str(folder)) for library in libraries} == {kind == "whole"}
        report = json.loads(call("venv/bin/goldvec", "cosim", "vectors.h5", "--target", "aie", "--json", cwd=folder))
        assert (report["passed"], report["cases"]) == (True, 3)


def test_the_stubs_describe_the_module(tmp_path):
    subprocess.run([ROOT / "tools/stubs", tmp_path], check=True, env=os.environ | {"GOLDVEC_BUILD": str(BUILD)})
    assert (tmp_path / "goldvec/_native.pyi").read_text() == (ROOT / "bindings/goldvec/_native.pyi").read_text()
