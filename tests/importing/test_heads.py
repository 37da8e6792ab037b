import shutil

import goldvec
import numpy as np
import pytest
from detector_files import ANCHORS, FAMILIES, NAMES, SIDE, boxes_in, save_detector
from harness import SHAPES, ask, make_vectors, refusal, run
from onnx_files import run_named, session

PICTURE = SHAPES / "samples/shapes00.jpg"
CALIBRATE = ("--calibrate", SHAPES / "calibration")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stock_tail_gives_the_boxes_of_its_own_runtime(family, tmp_path):
    path = save_detector(family, tmp_path)
    pixels = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE, 3), np.uint8)
    x = pixels[..., ::-1] if family == "yolox" else pixels / 255
    (output,) = run_named(session(path), np.float32(x).transpose(2, 0, 1)[None]).values()
    boxes, scores = boxes_in(family, output)
    found = goldvec.import_network(path).detect(pixels, threshold=0.3, nms=1)
    assert len(found) == (scores > 0.3).sum() > 5
    for each in found:
        assert each.name == NAMES[each.class_index]
        is_near = np.abs(boxes.clip(0, SIDE) - each.box).max(1) < 0.02
        assert np.abs(scores[is_near, each.class_index] - each.score).min() < 1e-4


@pytest.mark.parametrize(
    ("family", "resize"), [("yolov5", "ultralytics"), ("yolov8", "ultralytics"), ("yolox", "yolox")]
)
def test_a_detector_needs_no_option_and_keeps_its_heads_when_stored(family, resize, tmp_path):
    path = save_detector(family, tmp_path)
    run("quantize", path, *CALIBRATE, "-o", tmp_path / "model.h5")
    stored, given = ask("inspect", tmp_path / "model.h5"), ask("inspect", path)
    assert stored["heads"] == given["heads"]
    assert [head["rule"] for head in stored["heads"]] == [family] * 2
    assert stored["resize"] == resize
    assert {layer["op"] for layer in stored["layers"]} <= {"conv", "lookup"}
    if family == "yolov5":
        assert [head["anchors"] for head in stored["heads"]] == np.reshape(list(ANCHORS.values()), (2, 4)).tolist()


def test_anchors_alone_do_not_say_which_yolo_it_is(tmp_path):
    g = FAMILIES["yolov5"]()
    path = g.save(tmp_path / "cut.onnx", *[node.name for node in g.nodes if node.op_type == "Conv"][2:])
    options = path, "--anchors", "15,18,20,24,24,20,30,32", "-o", tmp_path / "model.h5"
    assert "--head" in refusal("quantize", *options)
    run("quantize", *options, "--head", "yolov5")
    assert ask("inspect", tmp_path / "model.h5")["heads"] == ask("inspect", save_detector("yolov5", tmp_path))["heads"]


def test_a_cut_by_name_keeps_the_formula_of_the_tail(tmp_path):
    path = save_detector("yolov5", tmp_path)
    last = [node.name for node in FAMILIES["yolov5"]().nodes if node.op_type == "Conv"][2:]
    run("quantize", path, "--stop-at", *last, "-o", tmp_path / "model.h5")
    assert ask("inspect", tmp_path / "model.h5")["heads"] == ask("inspect", path)["heads"]


@pytest.mark.parametrize("form", ["npy", "hex", "bin"])
def test_a_dumped_head_is_decoded_in_place_of_the_models_own(form, tmp_path):
    vectors = make_vectors(tmp_path, save_detector("yolov8", tmp_path), *CALIBRATE)
    other = SHAPES / "samples/shapes01.jpg"
    run("export", vectors, "--format", form, "-o", tmp_path / "dump")
    dump = ("--dump", shutil.copytree(tmp_path / "dump/shapes00", tmp_path / "board"))
    own = ask("detect", vectors, PICTURE)
    assert ask("detect", vectors, PICTURE, *dump) == own
    swapped = ask("detect", vectors, other, *dump)
    assert [each["score"] for each in swapped["detections"]] == [each["score"] for each in own["detections"]] != []
    assert "differs from the model's own output" in swapped["notes"][0]
    last = ask("inspect", vectors)["heads"][0]["layers"][0]
    next((tmp_path / "board").glob(f"{last}.*")).unlink()
    assert f"lacks {last}" in refusal("detect", vectors, PICTURE, *dump)


@pytest.mark.parametrize(("name", "remedy"), [("best.pt", "yolo export"), ("model.keras", "keras.models.load_model")])
@pytest.mark.parametrize("command", ["quantize", "inspect"])
def test_a_frameworks_own_file_gets_the_line_that_exports_it(name, remedy, command, tmp_path):
    (tmp_path / name).write_bytes(b"PK\x03\x04")
    output = ("-o", tmp_path / "model.h5") if command == "quantize" else ()
    assert remedy in refusal(command, tmp_path / name, *output)


def test_inspect_reads_a_cfg_without_its_weights(every_layer):
    shown = ask("inspect", every_layer)
    assert (shown["quantized"], shown["layers"][1]["activation"], shown["heads"][0]["rule"]) == (
        False,
        "leaky",
        "classes",
    )


def test_darknets_excitation_and_new_coords_follow_their_formulas(tmp_path):
    cfg = """[net] width=8 height=8 channels=3 [conv] filters=4 stride=4 activation=leaky [avgpool]
        [conv] filters=4 activation=logistic [scale_channels] from=0 [conv] filters=6 activation=logistic
        [yolo] classes=1 anchors=1,2 scale_x_y=2 new_coords=1"""
    (tmp_path / "net.cfg").write_text("\n".join(cfg.split()))
    network = goldvec.Network.darknet(tmp_path / "net.cfg", random_weights=1)
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    _, features, _, gates, scaled, fields = network.run(pixels).values()
    np.testing.assert_allclose(scaled, features * gates)
    centres = (np.indices((2, 2))[::-1].transpose(1, 2, 0) + 2 * fields[..., :2] - 0.5) * 4
    sizes = (2 * fields[..., 2:4]) ** 2 * [1, 2]
    rows = np.dstack([fields[..., 4] * fields[..., 5], centres - sizes / 2, centres + sizes / 2]).reshape(4, 5)
    found = [[each.score, *each.box] for each in network.detect(pixels, threshold=0, nms=1)]
    np.testing.assert_allclose(found, sorted(rows.clip(0, 8).tolist(), reverse=True), atol=0.01)
