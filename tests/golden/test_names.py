"""Users' names stay text in everything that is written, and choose no path."""

import json
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import h5py
import numpy as np
import onnx
import pytest
import xxhash
from harness import FORMAT_1, ask, refusal, run
from onnx_files import Graph

# It would end a string, comment or element in HTML, XML, C, Verilog, Tcl or make, and start a spreadsheet's formula.
AWKWARD = "=MARK\"'<b>&]]>[exit]$(x)`y;{},\\"
CLIMBING = f"../../{AWKWARD}*/"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_names_of_files_classes_cases_and_tensors_reach_no_code_and_no_path(tmp_path):
    (folder := tmp_path / "one/two").mkdir(parents=True)
    g = Graph([1, 16])
    g.MatMul("x", g.weights(16, 16))
    g.nodes[-1].name = g.nodes[-1].output[0] = f"{CLIMBING}\n"
    network = g.save(folder / f"{AWKWARD}.onnx")
    network.with_suffix(".names").write_text(CLIMBING)
    np.save(inputs := folder / f"..{AWKWARD}\n.npy", g.inputs(1)[0])
    for command in (
        ["quantize", network, "--calibrate", inputs, "-o", "m.h5"],
        ["generate", "m.h5", inputs, "-o", "v.h5"],
        *(["export", "v.h5", "--format", kind, "-o", f"out/{kind}"] for kind in ("c", "hex", "coe", "plio")),
        *(["deploy", "v.h5", "--device", device, "-o", f"out/{device}"] for device in ("pynq-z2", "vek280")),
        ["plan", "v.h5", "--device", "vek280", "--plot", "out/plot.svg"],
        ["export", "v.h5", "-o", "again.onnx"],
    ):
        run(*command, cwd=folder)
    assert len([path for path in tmp_path.rglob("*") if folder / "out" not in path.parents]) == 9
    written = [path for path in (folder / "out").rglob("*") if path.is_file() and path.suffix != ".h5"]
    assert {".h", ".cpp", ".tcl", ".hex", ".mk"} <= {path.suffix for path in written}
    assert {path.suffix for path in written if b"=MARK" in path.read_bytes()} == {".json"}
    assert json.loads((folder / "out/c/manifest.json").read_text())["layers"][1]["source_tensor"] == f"{CLIMBING}\n"
    assert json.loads((folder / "out/pynq-z2/model.json").read_text())["class_names"] == [CLIMBING]
    onnx.checker.check_model(folder / "again.onnx")

    (case,) = (each["name"] for each in ask("inspect", folder / "v.h5")["cases"])
    (dump := folder / "wrong.txt").write_text("99 " * 16)
    run("compare", "v.h5", dump, "--html", "r.html", "--junit", "r.xml", cwd=folder, status=1)
    page = Page(folder / "r.html")
    assert "b" not in page.tags
    assert AWKWARD in page.text
    assert case in page.text
    result = ElementTree.parse(folder / "r.xml").find("testsuite/testcase")
    assert result.get("classname") == AWKWARD
    assert case in result.find("failure").text


def digest_of(model):
    """As goldvec computes it, for a model of convolutions and pools."""

    def lines(group, keys):
        for key in keys.split():
            value = group[key].attrs["digest"] if key in group else group.attrs.get(key)
            if value is not None:
                yield value.decode() if isinstance(value, bytes) else " ".join(map(str, np.ravel(value)))

    record = [*lines(model, "name weights_source arithmetic calibration resize class_names layer_order head_count")]
    for name in model.attrs["layer_order"].decode().split("\n"):
        layer = model["layers"][name]
        record += lines(layer, "op inputs shape window stride padding groups group signed zero_point scales")
        record += lines(layer, "weights_signed weights weight_zero_points accumulator_scales")
        if "stage" in layer:
            record += lines(layer["stage"], "activation bias_place activation_place rounding overflow negative_shift")
            record += lines(layer["stage"], "signed zero_point bias multiplier negative_multiplier shift table")
    record += lines(model["heads/0"], "layer kind class_score classes anchors centre_scale distance_exponent")
    return xxhash.xxh3_64_hexdigest("".join(f"{line}\n" for line in record).encode())


@pytest.mark.parametrize("name", ["..", AWKWARD])
def test_a_layers_name_is_an_identifier_even_in_a_file_with_the_right_digest(tmp_path, name):
    with h5py.File(shutil.copy(FORMAT_1 / "model.h5", tmp_path), "r+") as file:
        model = file["model"]
        model["layers"].move("000_conv", name)
        model.attrs["layer_order"] = np.bytes_(model.attrs["layer_order"].replace(b"000_conv", name.encode()))
        model.attrs["digest"] = digest_of(model)
    assert "only letters, digits and '_'" in refusal("export", tmp_path / "model.h5", "-o", tmp_path / "out")


def test_a_message_is_one_line_of_utf_8_whatever_it_quotes(tmp_path):
    (path := tmp_path / "two\nlines.cfg").write_text("a" + "я" * 60)
    assert f"two?lines.cfg: line 1: 'a{'я' * 29}...'" in refusal("quantize", path, "-o", tmp_path / "m.h5")
