import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import numpy_model
import pytest
from harness import SHAPES, WITHOUT_PRELOAD, dump_of, run
from PIL import Image

HOSTILE = "<script>document.title='ran'<&\"'"


def test_junit_has_a_case_for_each_layer(shapes, tmp_path):
    run("cosim", shapes, "--target", "pl", "--junit", tmp_path / "r.xml")
    suite = ElementTree.parse(tmp_path / "r.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["16", "0", "3"]
    assert [case.get("name") for case in suite if case.find("skipped") is not None] == [
        "010_route",
        "012_reorg",
        "013_route",
    ]


def test_the_page_shows_status_and_heat_maps_in_a_browser(shapes, tmp_path):
    dump = dump_of(shapes, tmp_path / HOSTILE)
    planes = numpy_model.read_cases(shapes)["shapes00"]["004_conv"].transpose(2, 0, 1)
    planes[:, :8, :16] ^= 1
    np.save(dump / "shapes00/004_conv.npy", planes)
    run("compare", shapes, dump, "--html", tmp_path / "r.html", "--junit", tmp_path / "r.xml", status=1)

    suite = ElementTree.parse(tmp_path / "r.xml").find("testsuite")
    assert (suite.get("name"), suite.get("failures")) == (str(dump), "1")
    assert "rows: 8 of 32" in suite.find("testcase[@name='004_conv']/failure").text

    def browse(option):
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --window-size=1100,1000"
        command = [
            "chromium",
            *flags.split(),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={tmp_path / 'profile'}",
        ]
        return subprocess.run(
            [*command, option, (tmp_path / "r.html").as_uri()],
            capture_output=True,
            text=True,
            check=True,
            timeout=120,
            env=WITHOUT_PRELOAD,
        ).stdout

    page = browse("--dump-dom")
    assert not re.search(r"<script|<link|src=|url\(|https?:", page)
    assert "&lt;script&gt;document.title" in page
    assert page.count('<td class="pass">') == 15
    assert page.count('<td class="fail">') == 1
    browse(f"--screenshot={tmp_path / 'page.png'}")
    red = (np.asarray(Image.open(tmp_path / "page.png").convert("RGB")) == (208, 0, 0)).all(2)
    # A quarter of the rows and half the columns of the 224-pixel map, and all of the channel strip.
    assert abs(red.sum() / (56 * 112 + 512 * 40) - 1) < 0.05


@pytest.mark.parametrize("name", ["a\x01b", "\uffff", "\ufffe]]>", os.fsdecode(b"\xff\xc3")])
def test_junit_is_well_formed_whatever_a_case_is_called(shapes, tmp_path, name):
    picture = shutil.copy(SHAPES / "samples/shapes00.jpg", tmp_path / f"{name}.jpg")
    run("generate", shapes, picture, "-o", tmp_path / "v.h5")
    np.save(dump := tmp_path / f"{name}.npy", np.zeros(1536, np.int8))
    run("compare", tmp_path / "v.h5", dump, "--junit", tmp_path / "r.xml", status=1)
    assert ElementTree.parse(tmp_path / "r.xml").find("testsuite").get("failures") == "1"
