import subprocess

import pytest
from harness import BUILD, ROOT, ask, run


@pytest.mark.install
def test_an_outside_project_uses_the_installed_package(shapes, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "first"], check=True)
    prefix = (tmp_path / "first").rename(tmp_path / "moved elsewhere")
    assert not [path for path in prefix.rglob("*.cmake") if str(ROOT) in path.read_text()]
    subprocess.run(
        [
            "cmake",
            "-GNinja",
            "-S",
            ROOT / "tests/tools/consumer",
            "-B",
            tmp_path / "build",
            f"-DCMAKE_PREFIX_PATH={prefix}",
        ],
        check=True,
    )
    subprocess.run(["cmake", "--build", tmp_path / "build"], check=True)
    layers = ask("inspect", shapes, program=prefix / "bin/goldvec")["layers"]
    assert int(run(shapes, program=tmp_path / "build/consumer").stdout) == len(layers) == 16
