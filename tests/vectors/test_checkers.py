"""The two checkers, through their worked examples. The second is run as docs/walkthrough.md tells it."""

import json
import re
import subprocess

import goldvec
import numpy as np
import pytest
from dense_vectors import dense_vectors
from harness import BUILD, ROOT, WITHOUT_PRELOAD, run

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


CPP_BENCH = """
#include "goldvec_checker.hpp"
int main(int, char** argv) {
  using namespace goldvec::checker;
  const size_t channels = std::stoi(argv[2]);
  Checker checker(argv[1], {channels, 1, 1, 1, 8}, static_cast<Holds>(std::stoi(argv[3])));
  for (double value = 0; std::cin >> value;) checker.check(value);
  return checker.finish();
}
"""


def test_the_cpp_checker_cuts_no_value_to_fit_and_takes_no_data_for_padding(tmp_path):
    made = dense_vectors(tmp_path, 7, 1)
    run("export", made.path, "--format", "bin", "--layout", "hwc:8", "-o", tmp_path / "e")
    subprocess.run(["g++", f"-I{CHECKERS}", "-xc++", "-"], input=CPP_BENCH, text=True, cwd=tmp_path, check=True)

    def passes(values, file="000_conv.bin", channels=7, element_bytes=1):
        arguments = [tmp_path / "e/input00000" / file, channels, element_bytes]
        stream = " ".join(map(str, [*values, 99]))
        return run(*arguments, program=tmp_path / "a.out", input=stream, status=None).returncode == 0

    outputs, sums = made.outputs[0], made.sums[0]
    assert passes(outputs)
    assert passes(outputs % 256)
    lowest = np.arange(7) == outputs.argmin()
    for error in (0.5, 256, 2**32):
        assert not passes(outputs + error * lowest)
    assert not passes(outputs ^ (np.arange(7) == 6), channels=6)
    assert passes(sums, "accumulators/000_conv.bin", element_bytes=4)
    assert not passes(sums + 256 * lowest, "accumulators/000_conv.bin", element_bytes=4)


SV_BENCH = """
module bench #(int BITS, int CHANNELS = 0, int ELEMENT_BITS = 8);
  logic clk = 0, valid = 0, done = 0;
  logic [BITS-1:0] data;
  logic [31:0] words[8];
  string expected_path, dump_path = "", given;
  int count, next = 0;
  goldvec_checker #(.BUS_BITS(BITS), .CHANNELS(CHANNELS), .PIXELS(1), .TILE_CHANNELS(8), .ELEMENT_BITS(ELEMENT_BITS))
      check (.*);
  initial begin
    void'($value$plusargs("expected=%s", expected_path));
    void'($value$plusargs("given=%s", given));
    void'($value$plusargs("count=%d", count));
    void'($value$plusargs("dump=%s", dump_path));
    $readmemh(given, words);
    repeat (40) #1 clk = !clk;
    $finish;
  end
  always @(posedge clk) begin
    valid <= next < count;
    data <= BITS'(words[next % 8]);
    done <= next > 9 && !$test$plusargs("never_done");
    next <= next + 1;
  end
endmodule
"""


@pytest.mark.parametrize("bits", [8, 20, 32])
def test_the_systemverilog_checker_compares_every_bit_or_refuses(tmp_path, bits):
    made = dense_vectors(tmp_path, 7, 1)
    run("export", made.path, "--format", "hex", "--layout", "hwc:8", "-o", tmp_path / "e")
    (tmp_path / "bench.sv").write_text(SV_BENCH)
    parameters = [f"-GBITS={bits}", "-GCHANNELS=7", f"-GELEMENT_BITS={32 if bits == 32 else 8}"]
    sources = ["--top", "bench", CHECKERS / "goldvec_checker.sv", "bench.sv"]
    run("--binary", "-Wno-fatal", *parameters, *sources, program="verilator", cwd=tmp_path, env=WITHOUT_PRELOAD)

    def verdict(file, values, *options):
        np.savetxt(tmp_path / "given.hex", np.append(values, 99) % 2**32, "%08x")
        arguments = [f"+expected=e/input00000/{file}", "+given=given.hex", *options, "+count=8"]
        result = run("-c", 'ulimit -c 0; obj_dir/Vbench "$@"', "-", *arguments, program="sh", cwd=tmp_path, status=None)
        assert (result.returncode == 0) == ("PASS" in result.stdout)
        return result.stdout

    sums = "accumulators/000_conv.hex"
    if bits == 32:
        assert "PASS" in verdict(sums, made.sums[0])
        assert "7 values differ" in verdict(sums, made.sums[0] ^ 2**31)
        return
    assert "BUS_BITS" in verdict(sums, made.sums[0])
    if bits == 8:
        assert "PASS" in verdict("000_conv.hex", made.outputs[0], "+never_done")
        assert "received 5 words" in verdict("000_conv.hex", made.outputs[0], "+never_done", "+count=5")
        expected = tmp_path / "e/input00000/000_conv.hex"
        before = expected.read_bytes()
        assert "overwrite" in verdict("000_conv.hex", made.outputs[0] ^ 1, f"+dump={expected}")
        assert expected.read_bytes() == before


def wide_export(folder, bits, *options):
    """Two events of five values, which take the top bit and the lowest, and their file's entry in the manifest."""
    builder = goldvec.ModelBuilder()
    builder.input(5, f"int{bits}")
    builder.maxpool(1)
    model, top = builder.build(), 2 ** (bits - 1)
    values = np.array([[-top, top - 1, -1, 0, 1], [1, 0, top - 2, -2, 1 - top]], model.layers[0].dtype)
    goldvec.generate(model, values, folder / "wide.h5")
    run("export", folder / "wide.h5", "--layout", "hwc:3", *options, "-o", folder / "e")
    entry = json.loads((folder / "e/manifest.json").read_text())["files"][-1]
    lanes = entry["word_bits"] // entry["lane_bits"]
    return [[*row, *[0] * (-(-6 // lanes) * lanes - 5)] for row in values.tolist()], entry


WIDE_CPP_BENCH = """
#include "goldvec_checker.hpp"
int main(int, char** argv) {
  const auto number = [&](int i) { return std::stoul(argv[i]); };
  goldvec::checker::Checker checker(argv[1], {5, 1, 1, 1, 3, 2}, {number(2), number(3), number(4)});
  for (int64_t value = 0; std::cin >> value;) checker.check(value);
  return checker.finish();
}
"""


def test_the_cpp_checker_compares_every_bit_of_any_width(tmp_path):
    subprocess.run(["g++", f"-I{CHECKERS}", "-xc++", "-"], input=WIDE_CPP_BENCH, text=True, cwd=tmp_path, check=True)

    def verdict(entry, rows, **changes):
        widths = [(entry | changes)[key] for key in ("bits", "lane_bits", "word_bits")]
        stream = " ".join(str(value) for row in rows for value in row)
        result = run(tmp_path / "e" / entry["path"], *widths, program=tmp_path / "a.out", input=stream, status=None)
        assert (result.returncode == 0) == ("PASS" in result.stdout)
        return result.stdout + result.stderr

    for bits, lanes, bus in (
        (4, "tight", 16),
        (12, "tight", 32),
        (12, "padded", 64),
        (35, "tight", 72),
        (64, "padded", 8),
    ):
        rows, entry = wide_export(tmp_path, bits, "--format", "bin", "--lanes", lanes, "--bus-bits", bus)
        assert "PASS" in verdict(entry, rows)
        assert "width" in verdict(entry, rows, bits=bits - 1)
        rows[1][5] = 7
        assert "PASS" in verdict(entry, rows)
        rows[1][2] ^= 1
        assert "event 1, channel 2" in verdict(entry, rows)


WIDE_SV_BENCH = """
module bench;
  logic clk = 0, valid = 0, done = 0;
  logic [25:0] data, words[6];
  string expected_path = "e/input/000_maxpool.hex", dump_path = "";
  int next = 0;
  goldvec_checker #(.BUS_BITS(26), .ELEMENT_BITS(12), .CHANNELS(5), .PIXELS(1), .TILE_CHANNELS(3), .EVENTS(2)) check (.*);
  initial $readmemh("given.hex", words);
  initial forever #1 clk = !clk;
  always @(posedge clk) {valid, done, data, next} <= {next < 6, next > 7, words[next % 6], next + 32'd1};
endmodule
"""


def test_the_systemverilog_checker_takes_tight_lanes_and_events(tmp_path):
    _, entry = wide_export(tmp_path, 12, "--format", "hex", "--lanes", "tight", "--bus-bits", 26)
    words = np.array([int(word, 16) for word in (tmp_path / "e" / entry["path"]).read_text().split()])
    (tmp_path / "bench.sv").write_text(WIDE_SV_BENCH)
    sources = ["--top", "bench", CHECKERS / "goldvec_checker.sv", "bench.sv"]
    run("--binary", "-Wno-fatal", *sources, program="verilator", cwd=tmp_path, env=WITHOUT_PRELOAD)
    # The last word's lower lane is data, and its upper one is padding.
    for bit, verdict in (11, "1 values differ"), (0, "1 values differ"), (12, "PASS"):
        np.savetxt(tmp_path / "given.hex", words ^ (np.arange(6) == 5) << bit, "%07x")
        assert verdict in run("-c", "ulimit -c 0; obj_dir/Vbench", program="sh", cwd=tmp_path, status=None).stdout
