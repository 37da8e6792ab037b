import numpy as np
import numpy_model
import pytest
from harness import SHAPES, ask, dump_of, refusal, run


@pytest.fixture(scope="module")
def values(shapes):
    """The last layer's output, in CHW order."""
    return numpy_model.read_cases(shapes)["shapes00"]["015_conv"].transpose(2, 0, 1).ravel()


def rows(values, width, form="{}", between=" "):
    return [between.join(form.format(value) for value in row) for row in values.reshape(-1, width)]


def simulator_output(values):
    lines = [f"T {1000 + i} {'ns' if i % 2 else 'ps'}\n{row} " for i, row in enumerate(rows(values, 4))]
    return "\n".join([*lines[:-1], lines[-1].replace("\n", "\nTLAST\n")])


FORMS = {
    "lines.txt": lambda v: "\n".join(rows(v, 1)),
    "unsigned.txt": lambda v: "\n".join(rows(v % 256, 8)),
    "windows.CSV": lambda v: "\ufeffLayer output\r\n\r\n" + ",\r\n".join(rows(v, 8, '"{}"', ",")) + "\r\n\r\n",
    "floats.dat": lambda v: "# savetxt\n" + "\n".join(rows(v, 4, "{:.18e}", "\t")),
    "aiesimulator.txt": simulator_output,
    "aiesimulator.csv": lambda v: (
        "CMD, D, D, D, D, TLAST, TKEEP, TIME_NS\n"
        + "".join(f"DATA:1, {row}, 0, -1, 1.6\n" for row in rows(v, 4, between=", "))
    ),
    "packed.txt": lambda v: "\n".join(rows(v.astype(np.int8).view(np.int32), 1)),
    "writememh.mem": lambda v: "// 0x00000000\n@0\n" + "\n".join(rows(v % 256, 1, "{:02X}")),
    "short_digits.hex": lambda v: "\r\n".join(rows(v % 256, 16, "{:x}")),
    "prefixed.hex": lambda v: "\n".join(rows(v.astype(np.int8).view(np.uint32), 2, "0x{:08x}")),
    "extended.hex": lambda v: "\n".join(rows(v % 2**32, 1, "{:08x}")),
    "sized.hex": lambda v: "\n".join(rows(v % 256, 1, "8'h{:02x}")),
    "binary.coe": lambda v: (
        "; mine\nMEMORY_INITIALIZATION_RADIX = 2;\nmemory_initialization_vector =\n"
        + ",\n".join(rows(v % 256, 1, "{:08b}"))
        + ";"
    ),
    "array.h": lambda v: (
        "const char out[2][768] = { /* first */\n" + ",\n".join(rows(v % 256, 768, "0x{:02x}", ", ")) + "};"
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_text_as_tools_and_people_write_it(shapes, values, tmp_path, name):
    for wrong in (0, 1):
        (tmp_path / name).write_bytes(FORMS[name](values ^ (np.arange(values.size) == 70) * wrong).encode())
        assert ask("compare", shapes, tmp_path / name, status=wrong)["layers"][0]["mismatches"] == wrong


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "i4", "i8", "f4"])
def test_npy_of_any_type_and_order(shapes, values, tmp_path, dtype):
    np.save(tmp_path / "d.npy", np.asfortranarray(values.reshape(24, 8, 8).astype(dtype)))
    assert ask("compare", shapes, tmp_path / "d.npy")["passed"]


@pytest.mark.parametrize(("count", "cause"), [(0, "size:empty"), (1535, "size:short"), (1537, "size:long")])
@pytest.mark.parametrize("suffix", ["bin", "txt", "hex"])
def test_a_wrong_size_fails_with_both_sizes(shapes, values, tmp_path, count, cause, suffix):
    data = np.resize(values, count).astype(np.uint8)
    (tmp_path / f"d.{suffix}").write_bytes(
        data.tobytes() if suffix == "bin" else "\n".join(rows(data, 1, "{:x}" if suffix == "hex" else "{}")).encode()
    )
    (row,) = ask("compare", shapes, tmp_path / f"d.{suffix}", status=1)["layers"]
    assert (row["cause"], row["note"]) == (cause, f"the dump has {count} values, but 1536 are expected")
    assert row["mismatches"] > 0


def test_extra_leading_beats_are_named(shapes, values, tmp_path):
    np.save(tmp_path / "d.npy", np.concatenate([[0, 0, 0], values]))
    assert ask("compare", shapes, tmp_path / "d.npy", status=1)["layers"][0]["cause"] == "offset:+3"


@pytest.mark.parametrize("word", ["xx", "0x", "Z3"])
def test_unknown_bits_are_reported(shapes, values, tmp_path, word):
    words = rows(values % 256, 1, "{:02x}")
    words[9] = word
    (tmp_path / "d.hex").write_text("\n".join(words))
    (row,) = ask("compare", shapes, tmp_path / "d.hex", status=1)["layers"]
    assert (row["cause"], row["mismatches"], row["first"]["actual"]) == ("unknown_bits", 1, None)


def test_a_value_that_only_matches_modulo_256_fails(shapes, values, tmp_path):
    np.save(tmp_path / "d.npy", values + 256 * (np.arange(values.size) == values.argmin()))
    (row,) = ask("compare", shapes, tmp_path / "d.npy", status=1)["layers"]
    assert (row["cause"], row["first"]["actual"]) == ("out_of_range", values.min() + 256)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.txt", "1\n2\nff\n", "line 3: 'ff' is not a decimal number; for hexadecimal, give --format hex"),
        ("d.txt", "1\n2.5.1\n", "line 2: '2.5.1' is not a decimal"),
        ("d.hex", "00\n\n0g\n", "line 3: '0g' is not a hexadecimal"),
        ("d.hex", "00 @ffffffffff 00", "too large"),
        ("d.npy", "1 2 3 4 5 6 7 8", "not an npy file"),
        ("d.xyz", "1", "give --format"),
    ],
)
def test_unreadable_dumps_name_the_place(shapes, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in refusal("compare", shapes, tmp_path / name)


def test_a_folder_that_lacks_files_fails_unless_that_is_allowed(shapes, tmp_path):
    assert "no file here is named after a layer" in refusal("compare", shapes, tmp_path)
    dump_of(shapes, tmp_path)
    (tmp_path / "shapes00/006_conv.npy").unlink()
    assert ask("compare", shapes, tmp_path, status=1)["layers"][6]["status"] == "absent"
    assert ask("compare", shapes, tmp_path, "--partial")["passed"]
    run("compare", shapes, tmp_path, "--partial", "--layer", 6, status=1)


def test_one_file_may_hold_every_case_or_a_named_one(shapes, tmp_path):
    run("generate", shapes, SHAPES / "samples", "-o", tmp_path / "v.h5")
    frames = [case["015_conv"].transpose(2, 0, 1) for case in numpy_model.read_cases(tmp_path / "v.h5").values()]
    np.save(tmp_path / "all.npy", frames)
    np.save(tmp_path / "one.npy", frames[1])
    assert ask("compare", tmp_path / "v.h5", tmp_path / "all.npy")["cases"] == 3
    assert "--case" in refusal("compare", tmp_path / "v.h5", tmp_path / "one.npy")
    assert ask("compare", tmp_path / "v.h5", tmp_path / "one.npy", "--case", "shapes01")["passed"]


def test_a_real_simulator_capture_differs_from_its_golden_file(data):
    (row,) = ask("compare", data / "plio/fir/output_golden.txt", data / "plio/fir/output_aie.txt", status=1)["layers"]
    assert (row["elements"], row["mismatches"]) == (2048, 979)
