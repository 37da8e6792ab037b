"""The two checkers, through their worked examples. The second is run as docs/walkthrough.md tells it."""

import re
import subprocess

from harness import BUILD, ROOT, run

CHECKERS = ROOT / "vectors/checkers"


def spoil(path, how):
    data = path.read_bytes()
    size = 3 if path.suffix == ".hex" else 1
    other = b"7f\n" if size == 3 else b"\x7f"
    path.unlink()
    if how != "missing":
        path.write_bytes({"empty": b"", "short": data[:-size], "long": data + other, "wrong": other + data[size:]}[how])
    return data


FAILURES = {
    "missing": "missing or empty",
    "empty": "missing or empty",
    "short": "received",
    "long": "received",
    "wrong": "1 ",
}


def check_failures(command, expected_file, folder):
    assert "PASS" in subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    for how, message in FAILURES.items():
        original = spoil(expected_file, how)
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode != 0, how
        assert re.search(f"FAIL: .*{message}", result.stdout + result.stderr), how
        expected_file.write_bytes(original)


def test_the_cpp_checker(shapes, tmp_path):
    run("export", shapes, "--layer", "001_maxpool", "--format", "bin", "--layout", "hwc", "-o", tmp_path)
    compile_example = [
        "g++",
        "-std=c++14",
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{CHECKERS}",
        CHECKERS / "examples/pool_bench.cpp",
    ]
    subprocess.run([*compile_example, "-o", tmp_path / "bench"], check=True)
    check_failures(["./bench", "shapes00"], tmp_path / "shapes00/001_maxpool.bin", tmp_path)


def test_the_walkthrough_and_the_systemverilog_checker(tmp_path):
    for name in ("tools", "vectors"):
        (tmp_path / name).symlink_to(ROOT / name)
    steps = re.findall(r"```sh\n(.*?)```\s*(?:```text\n(.*?)```)?", (ROOT / "docs/walkthrough.md").read_text(), re.S)
    assert len(steps) >= 5
    for commands, shown in steps:
        script = f'ulimit -c 0; PATH="{BUILD}:$PATH"\n{commands}'
        result = subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert (result.returncode != 0) == ("FAIL" in shown), result.stdout
        # "..." stands for figures that depend on the calibration.
        for line in shown.splitlines():
            assert re.search(".*".join(map(re.escape, line.strip().split("..."))), result.stdout), (line, result.stdout)
    bench = ["bash", "-c", "ulimit -c 0; sh bench.sh +round"]
    check_failures(bench, tmp_path / "export/shapes00/011_conv.hex", tmp_path)
