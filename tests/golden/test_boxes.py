"""A board's boxes, made here in floats from the golden head by software with one fault or none."""

import json

import goldvec
import numpy as np
import pytest
from detector_files import ANCHORS, NAMES, SIDE, cells, save_detector
from harness import SHAPES, ask, make_vectors, refusal, run
from PIL import Image

SIZES = {"wide": (300, 170), "tall": (111, 200)}


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxes")
    for seed, (name, size) in enumerate(SIZES.items()):
        blotches = np.random.default_rng(seed).integers(0, 256, (9, 9, 3), np.uint8)
        Image.fromarray(blotches).resize(size).save(folder / f"{name}.png")
    pictures = [folder / f"{name}.png" for name in SIZES]
    return make_vectors(folder, save_detector("yolov5", folder), "--calibrate", *pictures, pictures=pictures)


def decoded(model, picture, fault):
    """Rows of class, score and corners, best first."""
    outputs, rows = model.run(picture), []
    for (stride, anchors), (name, output) in zip(ANCHORS.items(), outputs.items(), strict=True):
        layer = next(each for each in model.layers if each.name == name)
        fields = np.float64(layer.dequantize(output)).reshape(SIDE // stride, SIDE // stride, 2, 8)
        shares = 1 / (1 + np.exp(-fields))
        offsets = 2 * shares[..., :2] - (0 if fault == "decode:centres" else 0.5)
        sizes = anchors * (np.exp(fields[..., 2:4]) if fault == "decode:sizes" else (2 * shares[..., 2:4]) ** 2)
        centres = (cells(stride)[:, :, None] + offsets) * stride
        scores = shares[..., 4:5] * shares[..., 5:] * (0.9 if fault == "decode:scores" else 1)
        for row, column, anchor, kind in np.argwhere(scores > (0.3 if fault == "nms:threshold" else 0.25)):
            at = row, column, anchor
            centre, size = centres[at], sizes[at]
            rows.append([kind, scores[at][kind], *(centre - size / 2), *(centre + size / 2)])
    return sorted(rows, key=lambda row: -row[1])


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[4:], b[4:]) - np.maximum(a[2:4], b[2:4]), 0))
    return shared / (np.prod(np.subtract(a[4:], a[2:4])) + np.prod(np.subtract(b[4:], b[2:4])) - shared)


def suppressed(rows, fault):
    limit, kept, seen = {"nms:none": 1, "nms:overlap": 0.2}.get(fault, 0.45), [], set()
    for row in rows:
        is_repeat = fault == "nms:best_class" and tuple(row[2:]) in seen
        seen.add(tuple(row[2:]))
        rivals = [each for each in kept if each[0] == row[0] or fault == "nms:across_classes"]
        if not is_repeat and all(overlap(row, each) <= limit for each in rivals):
            kept.append(row)
    return np.array({"nms:limit": kept[:7], "nms:other": kept[:3] + kept[4:]}.get(fault, kept))


def in_picture(corners, size, fault):
    sides = np.array(size * 2)
    gain = SIDE / max(size)
    border = (SIDE - np.round(sides * gain)) // 2
    if fault == "unletterbox:none":
        return corners
    if fault == "unletterbox:stretch":
        gain, border = SIDE / sides, 0
    moved = (corners - border * {"unletterbox:corner": 0, "unletterbox:other": 0.7}.get(fault, 1)) / gain
    if fault == "unletterbox:fractions":
        return moved.clip(0, sides) / sides
    return moved if fault == "unletterbox:no_clipping" else moved.clip(0, sides)


def board_rows(vectors, *faults):
    def of(step):
        return next((fault for fault in faults if fault.startswith(step)), None)

    model = goldvec.Model.load(vectors)
    for name, size in SIZES.items():
        rows = suppressed(decoded(model, vectors.with_name(f"{name}.png"), of("decode") or of("nms")), of("nms"))
        for row, corners in zip(rows, in_picture(rows[:, 2:], size, of("unletterbox")), strict=True):
            yield f"/home/xilinx/{name}.png", int(row[0]) + ("decode:classes" in faults) * 3, row[1], *corners


def write_table(path, rows):
    lines = [f"{name},{kind},{score:.5f},{a:.2f},{b:.2f},{c:.2f},{d:.2f}" for name, kind, score, a, b, c, d in rows]
    path.write_text("\n".join(["image,class,score,x1,y1,x2,y2", *lines]))
    return path


def causes(report):
    return [layer["cause"] for layer in report["layers"] if layer["cause"]]


FAULTS = [f"decode:{each}" for each in ("sizes", "centres", "scores", "classes")]
FAULTS += [f"nms:{each}" for each in ("none", "overlap", "across_classes", "best_class", "threshold", "limit", "other")]
FAULTS += [f"unletterbox:{each}" for each in ("none", "stretch", "corner", "no_clipping", "fractions", "other")]


@pytest.mark.parametrize("faults", [*FAULTS, "nms:none unletterbox:stretch"])
def test_each_fault_is_put_down_to_its_step(vectors, faults, tmp_path):
    boxes = write_table(tmp_path / "boxes.csv", board_rows(vectors, *faults.split()))
    assert causes(ask("compare", vectors, boxes, status=1)) == faults.split()


def test_right_boxes_pass_however_they_are_written(vectors, tmp_path):
    rows = list(board_rows(vectors))
    assert goldvec.compare(vectors, write_table(tmp_path / "plain.csv", rows))["passed"]
    lines = [
        f"{NAMES[kind].upper()};{int(a)};{int(b)};{int(c - a)};{int(d - b)};{score:.2f};{name.split('/')[-1]}"
        for name, kind, score, a, b, c, d in rows
    ]
    sheet = ["Boxes of the board", "Label;Left;Top;Width;Height;Confidence;File", "", *lines]
    (tmp_path / "sheet.txt").write_text("\r\n".join(sheet).replace(";0.", ";0,"), "utf-8-sig")
    run("compare", vectors, tmp_path / "sheet.txt", "--junit", tmp_path / "junit.xml", "--html", tmp_path / "page.html")
    answer = ask("detect", vectors, *vectors.parent.glob("*.png"), "--nms", 0.3)
    (tmp_path / "own.json").write_text(json.dumps(answer))
    run("compare", vectors, tmp_path / "own.json", "--nms", 0.3)
    run("compare", vectors, tmp_path / "own.json", status=1)


@pytest.mark.parametrize(("column", "change"), [(2, 0.002), (3, 1), (6, -1)])
def test_one_value_that_is_a_little_off_fails(vectors, column, change, tmp_path):
    rows = [list(row) for row in board_rows(vectors)]
    rows[5][column] += change
    run("compare", vectors, write_table(tmp_path / "boxes.csv", rows), status=1)


def test_a_repeated_box_or_a_missing_picture_fails(vectors, tmp_path):
    rows = list(board_rows(vectors))
    run("compare", vectors, write_table(tmp_path / "twice.csv", [*rows, rows[0]]), status=1)
    one = write_table(tmp_path / "one.csv", [row for row in rows if "wide" in row[0]])
    run("compare", vectors, one, status=1)
    assert (
        ask("compare", vectors, one, "--partial")["cases"]
        == ask("compare", vectors, one, "--case", "wide")["cases"]
        == 1
    )
    empty = write_table(tmp_path / "empty.csv", [])
    run("compare", vectors, empty, status=1)
    assert "nothing is compared" in refusal("compare", vectors, empty, "--threshold", 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class,score,x1,y1,x2,y2\n0,0.5,1,2,3,4", "which picture"),
        ("image,class,score,x1,y1,x2,y2\nwide,owl,0.5,1,2,3,4", "line 2: the model has no class 'owl'"),
        ("image,class,score,x1,y1,x2,y2\nwide,0,50,1,2,3,4", "0..1"),
        ("image,class,score,x1,y1,x2,y2\nnarrow,0,0.5,1,2,3,4", "narrow"),
    ],
)
def test_a_file_that_leaves_something_open_is_refused(vectors, text, message, tmp_path):
    (tmp_path / "boxes.csv").write_text(text)
    assert message in refusal("compare", vectors, tmp_path / "boxes.csv")


def test_the_bundled_detectors_boxes_pass(shapes, tmp_path):
    (tmp_path / "boxes.json").write_text(run("detect", shapes, SHAPES / "samples/shapes00.jpg", "--json").stdout)
    assert ask("compare", shapes, tmp_path / "boxes.json")["layers"][0]["elements"] > 0
