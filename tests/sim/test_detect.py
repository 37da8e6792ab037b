import h5py
import numpy as np
import numpy_model
import pytest
from harness import SHAPES, ask, make_vectors, run
from PIL import Image


def iou(a, b):
    shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
    return shared / (np.prod(np.subtract(a[2:], a[:2])) + np.prod(np.subtract(b[2:], b[:2])) - shared)


def finds(detections, kind, box, overlap=0.5):
    return any(found["class"] == kind and iou(found["box"], box) > overlap for found in detections)


@pytest.mark.parametrize("picture", sorted((SHAPES / "samples").glob("*.jpg")), ids=lambda path: path.stem)
def test_the_bundled_detector_finds_exactly_its_labels(shapes, tmp_path, picture):
    detections = ask("detect", shapes, picture, "--draw", tmp_path / "drawn.png")["detections"]
    labels = np.loadtxt(picture.with_suffix(".txt"), ndmin=2) * [1, 400, 300, 400, 300]
    assert len(detections) == len(labels)
    for kind, x, y, width, height in labels:
        assert finds(detections, kind, [x - width / 2, y - height / 2, x + width / 2, y + height / 2], 0.7)
    changed = np.asarray(Image.open(tmp_path / "drawn.png")) != np.asarray(Image.open(picture))
    assert 0 < changed.mean() < 0.2


def test_vectors_hold_the_detections(shapes):
    with h5py.File(shapes) as file:
        rows = file["cases/shapes00/detections"][()] / [1, 2**24, 256, 256, 256, 256]
    found = ask("detect", shapes, SHAPES / "samples/shapes00.jpg")["detections"]
    assert rows.tolist() == [[each["class"], each["score"], *each["box"]] for each in found]


@pytest.mark.parametrize("head", ["[region] softmax=1", "[yolo] scale_x_y=1.2"])
def test_integer_decode_follows_darknets_formulas(tmp_path, head):
    cfg = f"[net] width=48 height=32 channels=3 [conv] filters=16 size=8 stride=8 activation=linear {head} classes=3 num=2"
    (tmp_path / "n.cfg").write_text("\n".join([*cfg.split(), "anchors=1.5,2,3,1"]))
    path = make_vectors(tmp_path, tmp_path / "n.cfg", "--random-weights", 2)
    layer = numpy_model.read_model(path).layers[-1]
    logits = ((numpy_model.read_cases(path)["shapes00"][layer.name] - layer.zero_point) * layer.scales).reshape(
        4, 6, 2, 8
    )
    sigmoid, growth = 1 / (1 + np.exp(-logits)), np.exp(logits)
    region = "region" in head
    classes = growth[..., 5:] / growth[..., 5:].sum(-1, keepdims=True) if region else sigmoid[..., 5:]
    cells = np.stack(np.meshgrid(range(6), range(4)), -1)[:, :, None]
    centres = 8 * (cells + 0.5 + (sigmoid[..., :2] - 0.5) * (1 if region else 1.2))
    sizes = growth[..., 2:4] * [[1.5, 2], [3, 1]] * (8 if region else 1)
    # The 400x300 picture lies in 42x32 pixels, 3 from the left.
    corners = np.concatenate([centres - sizes / 2, centres + sizes / 2], -1)
    boxes = ((corners - [3, 0, 3, 0]) / [42, 32, 42, 32]).clip(0, 1) * [400, 300, 400, 300]
    scores = sigmoid[..., 4:5] * classes
    order = sorted(zip(*np.nonzero(scores > 0.02), strict=True), key=lambda at: -scores[at])
    found = ask("detect", path, SHAPES / "samples/shapes00.jpg", "--threshold", 0.02, "--nms", 1)["detections"]
    assert len(found) > 20
    assert [each["class"] for each in found] == [at[3] for at in order]
    np.testing.assert_allclose([each["score"] for each in found], [scores[at] for at in order], atol=1e-5)
    np.testing.assert_allclose([each["box"] for each in found], [boxes[at[:3]] for at in order], atol=0.2)


DOG, BICYCLE, CAR = (122, 200, 350, 540), (120, 130, 575, 450), (460, 78, 688, 168)


@pytest.mark.parametrize(
    ("model", "names", "objects"),
    [
        ("yolo-lite-voc", "voc", {"dog": DOG, "bicycle": BICYCLE}),
        ("yolo-fastest-1.1-xl", "coco", {"dog": DOG, "bicycle": BICYCLE, "car": CAR}),
    ],
)
def test_real_detectors_find_the_dog(data, tmp_path, model, names, objects):
    names = data / f"cfg/{names}.names"
    run(
        "quantize",
        data / f"models/{model}.cfg",
        "--names",
        names,
        "--calibrate",
        data / "images/calibration",
        "-o",
        tmp_path / "m.h5",
    )
    detections = ask("detect", tmp_path / "m.h5", data / "images/dog.jpg")["detections"]
    for name, box in objects.items():
        assert finds(detections, names.read_text().splitlines().index(name), box), name
    assert set(objects) <= {each["name"] for each in detections}


def test_a_real_classifier_knows_the_eagle(data, tmp_path):
    names, pictures = data / "cfg/imagenet.shortnames.list", data / "images"
    run(
        "quantize",
        data / "models/tiny-darknet.cfg",
        "--names",
        names,
        "--calibrate",
        pictures / "calibration",
        "-o",
        tmp_path / "m.h5",
    )
    assert ask("detect", tmp_path / "m.h5", pictures / "eagle.jpg")["detections"][0]["name"] == "bald eagle"
