"""Every token of a dump is compared or reported, and a file that could mean two things gets a question."""

import goldvec
import numpy as np
import pytest
from dense_vectors import dense_vectors
from dump_writers import ila_capture, lines
from harness import ask, refusal, run


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    return dense_vectors(tmp_path_factory.mktemp("dense"))


def written(folder, name, rows):
    (folder / name).write_text(lines(rows))
    return folder / name


def test_what_is_skipped_is_reported_with_its_lines(dense, tmp_path):
    rows = ["Start of test", *dense.outputs.ravel(), "// done", "Errors: 0"]
    report = ask("compare", dense.path, written(tmp_path, "d.txt", rows))
    assert sorted(line for part in report["skipped"] for line in part["lines"]) == [1, 50, 51]
    assert "skipped comments on line 50" in run("compare", dense.path, tmp_path / "d.txt").stderr


def test_columns_that_give_different_verdicts_get_a_question(dense, tmp_path):
    rows = ["first,second", *(f"{value},{value ^ 1}" for value in dense.outputs.ravel())]
    dump = written(tmp_path, "d.csv", rows)
    assert "--column" in refusal("compare", dense.path, dump)
    run("compare", dense.path, dump, "--column", "first")
    run("compare", dense.path, dump, "--column", "second", status=1)


def test_a_benchs_own_expected_values_are_not_its_output(dense, tmp_path):
    rows = (f"got {value ^ 1}, expected {value}" for value in dense.outputs.ravel())
    assert ask("compare", dense.path, written(tmp_path, "d.log", rows), status=1)["layers"][0]["mismatches"] == 48


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        ("index,expected,actual", "{},{},"),
        ("index,actual,expected", "{},,{}"),
        ("expected", "{1}"),
        ("Golden output", "{1}"),
    ],
)
def test_nor_do_they_stand_in_for_an_output_that_is_missing(dense, tmp_path, heading, form):
    rows = [heading, *(form.format(i, value) for i, value in enumerate(dense.outputs.ravel()))]
    assert "expected values" in refusal("compare", dense.path, written(tmp_path, "d.csv", rows))


def test_numbered_outputs_are_no_positions(dense, tmp_path):
    for extra, status in (([], 0), ([0], 1)):
        rows = (" ".join(f"y{i}={value}" for i, value in enumerate([*extra, *row])) for row in dense.outputs)
        run("compare", dense.path, written(tmp_path, "d.log", rows), status=status)


def test_an_index_that_never_moves_gets_a_question(dense, tmp_path):
    dump = written(tmp_path, "d.log", (f"out[0] = {value}" for value in dense.outputs.ravel()))
    assert "--column out" in refusal("compare", dense.path, dump)
    run("compare", dense.path, dump, "--column", "out")


def test_a_few_rows_of_times_and_values_get_a_question(tmp_path):
    made = dense_vectors(tmp_path, 1, 3)
    dump = written(tmp_path, "d.log", (f"{15 + 10 * i} {value}" for i, value in enumerate(made.outputs.ravel())))
    assert "--column 2" in refusal("compare", made.path, dump)
    run("compare", made.path, dump, "--column", 2)


def test_a_value_may_be_shown_twice(dense, tmp_path):
    rows = [f"out[{i}] = {value} (0x{value % 256:02x})" for i, value in enumerate(dense.outputs.ravel())]
    assert ask("compare", dense.path, written(tmp_path, "d.log", rows))["layers"][0]["elements"] == 48


def test_headings_may_look_hexadecimal(dense, tmp_path):
    np.savetxt(tmp_path / "d.csv", dense.reals, "%.6f", ",", header=",".join(f"a{i}" for i in range(8)), comments="")
    assert ask("compare", dense.path, tmp_path / "d.csv")["passed"]


def test_a_typeset_minus_is_named(dense, tmp_path):
    rows = (str(value).replace("-", "\u2212") for value in dense.outputs.ravel())
    assert "is not a decimal number" in refusal("compare", dense.path, written(tmp_path, "d.txt", rows))


def test_an_index_that_skips_fails_and_one_out_of_order_is_followed(dense, tmp_path):
    rows = [f"out[{i}] = {value}" for i, value in enumerate(dense.outputs.ravel())]
    assert ask("compare", dense.path, written(tmp_path, "d.log", rows[::-1]))["passed"]
    rows[20] = rows[20].replace("[20]", "[19]")
    assert ask("compare", dense.path, written(tmp_path, "d.log", rows), status=1)["layers"][0]["cause"] == "index"


def test_the_upper_bytes_of_a_lone_output_count(tmp_path):
    made = dense_vectors(tmp_path, 1, 20)
    for error, status in ((0, 0), (256, 1)):
        words = (f"{(value + error * (2 + i)) % 2**32:08x}" for i, value in enumerate(made.outputs.ravel()))
        run("compare", made.path, written(tmp_path, "d.hex", words), status=status)


def test_a_real_value_off_the_grid_fails(dense):
    assert goldvec.compare(dense.vectors, dense.reals)
    reals = dense.reals.copy()
    reals[2, 3] += 0.3 * dense.vectors.model.layers[-1].scales[3]
    (row,) = goldvec.compare(dense.vectors, reals).layers
    assert (row["cause"], row["mismatches"]) == ("off_grid", 1)


def test_real_values_with_too_few_digits_do_not_pass(dense, tmp_path):
    dump = written(tmp_path, "d.txt", (f"{value:.0e}" for value in dense.reals.ravel()))
    assert run("compare", dense.path, dump, status=None).returncode != 0


def test_several_cases_may_share_a_plio_word(tmp_path):
    made = dense_vectors(tmp_path, 5, 16)
    rows = (f"T {i} ns\n{' '.join(map(str, word))}" for i, word in enumerate(made.outputs.reshape(-1, 16)))
    assert ask("compare", made.path, written(tmp_path, "y.txt", rows))["cases"] == 16


def test_an_ila_capture_without_its_last_beat_is_short(dense, tmp_path):
    words = [f"{value % 256:02x}" for value in dense.outputs.ravel()]
    (tmp_path / "ila.csv").write_text(ila_capture(words[:-1], "hex", 8))
    assert ask("compare", dense.path, tmp_path / "ila.csv", status=1)["layers"][0]["cause"] == "size:short"


def test_a_system_ilas_streams_are_told_apart_and_its_text_is_passed_over(dense, tmp_path):
    probes = [f"ila/net_slot_{slot}_axis_{signal}" for slot in (0, 1) for signal in ("tdata[7:0]", "tvalid", "tready")]
    rows = [
        f"Sample in Buffer,Sample in Window,TRIGGER,{','.join(probes)},Interface_(i1:s0)[2:0],name[7:0]",
        "Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX,HEX,SIGNED,HEX,HEX,HEX,ASCII,HEX",
    ]
    for i, value in enumerate(dense.outputs.ravel()):
        rows.append(f'{2 * i},{2 * i},0,{i:02x},1,1,0,0,1,"Stream Beat",a,"_"')
        rows.append(f'{2 * i + 1},{2 * i + 1},0,00,0,1,{value},1,1,"_",b,"Active"')
    dump = written(tmp_path, "ila.csv", rows)
    assert "--column" in refusal("compare", dense.path, dump)
    run("compare", dense.path, dump, "--column", "slot_1_axis_tdata")
    run("compare", dense.path, dump, "--column", "slot_0_axis_tdata", status=1)
    assert "ASCII" in refusal("compare", dense.path, dump, "--column", "name")


def test_a_masked_value_is_unknown(dense):
    masked = np.ma.masked_array(dense.outputs, np.arange(48) == 7)
    assert goldvec.compare(dense.vectors, masked).layers[0]["cause"] == "unknown_bits"


TWO_NOTATIONS = {
    "signed.txt": "{}".format,
    "bytes.hex": lambda value: f"{value % 256:02x}",
    "words.hex": lambda value: f"{value % 2**32:08x}",
    "bits.mif": lambda value: f"{value % 256:08b}",
}


@pytest.mark.parametrize("first", TWO_NOTATIONS)
@pytest.mark.parametrize("second", TWO_NOTATIONS)
def test_two_dumps_may_differ_in_notation(dense, tmp_path, first, second):
    values = dense.outputs.ravel()
    golden = written(tmp_path, f"golden_{first}", map(TWO_NOTATIONS[first], values))
    for wrong in (0, 1):
        dump = written(tmp_path, second, map(TWO_NOTATIONS[second], values ^ (np.arange(48) == 9) * wrong))
        assert ask("compare", golden, dump, status=wrong)["layers"][0]["mismatches"] == wrong


@pytest.mark.parametrize(
    ("golden", "dump"),
    [
        ([1, -(2**31), 3], [1, "x", 3]),
        ([1, "x", 3], [1, "x", 3]),
        ([1, 300, 3], [1, 44, 3]),
        ([1, 2**32 + 5, 3], [1, 2**33 + 5, 3]),
        (["0.25", "0.5"], ["0.25", "0.75"]),
        (["y = 1", "y = 2"], ["y = 1", "y = 3"]),
        ([], []),
    ],
)
def test_two_dumps_that_do_not_show_the_same_values_never_pass(tmp_path, golden, dump):
    files = written(tmp_path, "a.txt", golden), written(tmp_path, "b.txt", dump)
    assert run("compare", *files, status=None).returncode != 0
