import contextlib
import io
import json
import shutil

import h5py
import numpy as np
import pytest
from harness import SHAPES, ask, refusal, run
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

NAMES = ["circle", "square", "triangle"]
LABELLED = SHAPES / "calibration"
PICTURES = sorted(LABELLED.glob("*.jpg"))


def pycocotools_scores(labels, detections):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        truth.dataset.setdefault("info", {})
        evaluation = COCOeval(truth, truth.loadRes(str(detections)), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return pytest.approx(100 * evaluation.stats[:2], abs=1e-6, rel=0)


def whole_pixel_labels(picture):
    """Class, left, top, width and height."""
    width, height = Image.open(picture).size
    rows = np.loadtxt(picture.with_suffix(".txt"), ndmin=2) * [1, width, height, width, height]
    rows[:, 1:3] -= rows[:, 3:] / 2
    return rows.round().astype(int).tolist()


def write_coco(path, annotations):
    images = [{"id": 7 * index + 1, "file_name": str(picture)} for index, picture in enumerate(PICTURES)]
    categories = [{"id": 9 - 2 * index, "name": name} for index, name in enumerate(NAMES)]
    rows = [
        {
            "id": number + 1,
            "image_id": 7 * index + 1,
            "category_id": 9 - 2 * kind,
            "bbox": box,
            "area": box[2] * box[3],
            "iscrowd": crowd,
        }
        for number, (index, kind, box, crowd) in enumerate(annotations)
    ]
    path.write_text(json.dumps({"images": images, "categories": categories, "annotations": rows}))
    return path


@pytest.mark.parametrize("seed", range(6))
def test_scores_equal_pycocotools_with_crowds_ties_and_too_many_boxes(shapes, tmp_path, seed):
    rng = np.random.default_rng(seed)
    objects = [
        (int(rng.integers(10)), int(rng.integers(3)), rng.integers(5, 60, 4).tolist(), int(rng.random() < 0.2))
        for _ in range(60)
    ]
    guesses = [
        {
            "image_id": 7 * index + 1,
            "category_id": 9 - 2 * kind,
            "bbox": (box + rng.integers(-4, 5, 4)).tolist(),
            "score": int(rng.integers(1, 20)) / 20,
        }
        for index, kind, box, _ in objects[:50] * 3 + objects[:1] * 120
    ]
    (tmp_path / "found.json").write_text(json.dumps(guesses))
    labels = write_coco(tmp_path / "labels.json", objects)
    scores = ask("eval", shapes, "--dataset", labels, "--detections", tmp_path / "found.json")
    assert 0 < scores["map"] < scores["map50"] < 100
    assert [scores["map"], scores["map50"]] == pycocotools_scores(labels, tmp_path / "found.json")


def test_the_three_label_formats_agree(shapes, tmp_path):
    objects = [
        (index, kind, box, 0) for index, picture in enumerate(PICTURES) for kind, *box in whole_pixel_labels(picture)
    ]
    for folder in ("voc/Annotations", "voc/JPEGImages", "yolo"):
        (tmp_path / folder).mkdir(parents=True)
    for picture in PICTURES:
        shutil.copy(picture, tmp_path / "voc/JPEGImages")
        shutil.copy(picture, tmp_path / "yolo")
        size, xml, text = np.tile(Image.open(picture).size, 2), "", ""
        for kind, x, y, width, height in whole_pixel_labels(picture):
            edges = f"<xmin>{x + 1}</xmin><ymin>{y + 1}</ymin><xmax>{x + width}</xmax><ymax>{y + height}</ymax>"
            xml += f"<object><name>{NAMES[kind].title()}</name><bndbox>{edges}</bndbox></object>"
            text += " ".join(map(str, [kind, *[x + width / 2, y + height / 2, width, height] / size])) + "\r\n\r\n"
        (tmp_path / f"voc/Annotations/{picture.stem}.xml").write_text(f"<annotation>{xml}</annotation>")
        (tmp_path / f"yolo/{picture.stem}.txt").write_text(text)
    datasets = [write_coco(tmp_path / "coco.json", objects), tmp_path / "voc", tmp_path / "yolo"]
    coco, *others = (ask("eval", shapes, "--dataset", each, "--float", SHAPES / "shapes.cfg") for each in datasets)
    assert coco["map50"] > 90
    assert 50 < coco["float_map"] < 100
    for other in others:
        for key in ("map", "map50", "float_map", "voc_ap", "voc07_ap", "objects"):
            assert other[key] == pytest.approx(coco[key])


def test_voc_ap_ignores_difficult_objects_and_counts_a_second_hit_as_wrong(shapes, tmp_path):
    shutil.copy(PICTURES[0], tmp_path / "a.jpg")
    box = "<bndbox><xmin>{0}1</xmin><ymin>1</ymin><xmax>{0}9</xmax><ymax>9</ymax></bndbox>"
    objects = [
        f"<object><name>circle</name><difficult>{int(i == 3)}</difficult>{box.format(i)}</object>" for i in (1, 2, 3)
    ]
    (tmp_path / "a.xml").write_text(f"<annotation>{''.join(objects)}</annotation>")
    hits = [
        {"image_id": 0, "category_id": 0, "bbox": [10 * i, 0, 9, 9], "score": 1 - rank / 9}
        for rank, i in enumerate([1, 3, 1, 2])
    ]
    (tmp_path / "found.txt").write_text(json.dumps(hits))
    scores = ask("eval", shapes, "--dataset", tmp_path, "--detections", tmp_path / "found.txt")
    assert scores["voc_ap"] == pytest.approx(100 * (1 + 2 / 3) / 2)
    assert scores["voc07_ap"] == pytest.approx(100 * (6 + 5 * 2 / 3) / 11)


def test_top_1_and_top_5_from_a_table_and_from_folders(every_layer, tmp_path):
    (tmp_path / "n.cfg").write_text(every_layer.read_text().replace("filters=5", "filters=8"))
    run("quantize", tmp_path / "n.cfg", "--random-weights", 1, "-o", tmp_path / "m.h5")
    rows = ["Labels", "rank;class;file"]
    for picture, rank in zip(PICTURES, [0, 0, 4, 5, 7], strict=False):
        kind = ask("detect", tmp_path / "m.h5", picture, "--top", 8)["detections"][rank]["class"]
        rows.append(f"{rank};{kind};{picture}")
        (tmp_path / f"set/{kind}").mkdir(parents=True, exist_ok=True)
        shutil.copy(picture, tmp_path / f"set/{kind}")
    (tmp_path / "labels.csv").write_text("\r\n".join(rows))
    for dataset in ("labels.csv", "set"):
        scores = ask("eval", tmp_path / "m.h5", "--dataset", tmp_path / dataset)
        assert (scores["top1"], scores["top5"]) == (40, 60)


def test_shards_add_up_to_the_whole(shapes, tmp_path):
    parts = [tmp_path / f"{index}.json" for index in range(3)]
    for index, part in enumerate(parts):
        run("eval", shapes, "--dataset", LABELLED, "--shard", f"{index}/3", "--save-detections", part)
    assert ask("eval", shapes, "--dataset", LABELLED, "--detections", *parts) == ask(
        "eval", shapes, "--dataset", LABELLED
    )
    assert "same pictures" in refusal("eval", shapes, "--dataset", LABELLED, "--detections", parts[0], parts[0])
    assert "1/3" in refusal("eval", shapes, "--dataset", LABELLED, "--detections", parts[0], parts[2])
    run("generate", shapes, LABELLED, "--shard", "1/5", "-o", tmp_path / "v.h5")
    assert [case["name"] for case in ask("inspect", tmp_path / "v.h5")["cases"]] == [
        each.stem for each in PICTURES[1::5]
    ]
    assert ask("cosim", tmp_path / "v.h5", "--target", "pl", "--shard", "0/2")["cases"] == 2


def test_analysis_finds_the_layer_with_4_bit_weights(tmp_path):
    options = ["--calibrate", LABELLED, "--method", "ranges", "--weight-bits", "004_conv=4"]
    run("quantize", SHAPES / "shapes.cfg", *options, "-o", tmp_path / "m.h5")
    with h5py.File(tmp_path / "m.h5") as file:
        assert [abs(file[f"model/layers/00{i}_conv/weights"][()]).max() for i in (4, 6)] == [7, 127]
    report = ask("analyze", tmp_path / "m.h5", SHAPES / "samples", "--float", SHAPES / "shapes.cfg")
    assert report["costliest"] == "004_conv"
    assert sum(report["layers"][0]["histogram"]) == 3 * 128 * 128 * 8
    after = report["layers"][6]
    assert after["alone_db"] > after["cumulative_db"] + 3


def test_shortcuts_are_priced_against_the_same_baselines_as_eval(shapes):
    rows = ask("shortcuts", SHAPES / "shapes.cfg", "--calibrate", LABELLED, "--dataset", LABELLED)["shortcuts"]
    scores = ask("eval", shapes, "--dataset", LABELLED, "--float", SHAPES / "shapes.cfg")
    assert [row["map"] for row in rows[:2]] == [scores["float_map"], scores["map"]]
    assert len({row["map"] for row in rows}) == len(rows) == 7


@pytest.mark.parametrize(("name", "allowed"), [("yolo-fastest-1.1", (0.6, 2)), ("yolo-fastest-1.1-xl", (2, 5))])
def test_depthwise_detectors_keep_their_map(data, tmp_path, name, allowed):
    cfg, labels = data / f"models/{name}.cfg", data / "labelled/coco-val2017/instances.json"
    model, found, real = tmp_path / "m.h5", tmp_path / "found.json", None
    for arithmetic, loss in zip(("scaled", "shift"), allowed, strict=True):
        options = ["--calibrate", data / "images/calibration", "--resize", "stretch", "--arithmetic", arithmetic]
        run("quantize", cfg, *options, "-o", model)
        scores = ask(
            "eval", model, "--dataset", labels, "--save-detections", found, *([] if real else ["--float", cfg])
        )
        real = real or scores["float_map50"]
        assert scores["map50"] >= real - loss > 20
    assert [scores["map"], scores["map50"]] == pycocotools_scores(labels, found)
