"""Public files, as their tools wrote them."""

import goldvec
import numpy as np
import onnx
import pytest
from harness import ask, refusal, run
from PIL import Image
from runtime_checks import assert_equals_its_runtime

QUANTIZED = """deeplabv3.tflite espcn-resize.onnx espcn-subpixel.onnx face-landmark.tflite
    kws-w3a3.onnx lenet-logsoftmax.tflite mcunet-v2.tflite mobilenet-v1-uint8.tflite movenet.tflite presence-tiled.tflite
    resnet8-a4w4.onnx separable-channels-last.onnx tfc-1w1a.onnx tfc-2w2a.onnx yolo11n-int8.tflite yolov5n-int8.tflite
    yolov8n-int8.tflite"""
# These are float files, but for the second, which takes qonnx too long.
OTHERS = """autoencoder-1d.onnx branched-channels-last.onnx fastestdet.onnx selu-cnn.onnx ultraface-rfb.onnx
    ultraface-slim.tflite"""


def input_for(path, picture):
    """A photograph, or else noise, in steps of the model's own input and in the shape of the file's."""
    model = goldvec.import_model(path)
    first = model.layers[0]
    rows, columns, channels = first.shape
    if channels in (1, 3) and min(rows, columns) > 8:
        x = np.asarray(Image.open(picture).convert("RGB" if channels == 3 else "L").resize((columns, rows)))
        x = first.dequantize(model.preprocess(x.reshape(first.shape), input_as="pixels"))
    else:
        x = first.dequantize(model.preprocess(np.random.default_rng(0).random(first.shape)))
    if path.suffix == ".tflite":
        return np.float32(x)
    sides = [side.dim_value or 1 for side in onnx.load(path).graph.input[0].type.tensor_type.shape.dim]
    return np.float32(x if sides[-1] == channels else x.transpose(2, 0, 1)).reshape(sides)


@pytest.mark.parametrize("name", QUANTIZED.split())
def test_a_quantized_file_equals_its_runtime(name, data):
    path = data / "zoo" / name
    assert_equals_its_runtime(path, [input_for(path, data / "images/dog.jpg")])


@pytest.mark.parametrize("name", OTHERS.split())
def test_the_other_files_import(name, data):
    assert ask("inspect", data / "zoo" / name)["macs"] > 0


@pytest.mark.parametrize("name", ["yolov5n.onnx", "yolox-nano.onnx", "yolov5n-int8.tflite", "yolov8n-int8.tflite"])
def test_a_stock_detector_finds_the_dog(name, data, tmp_path):
    picture = data / "images/dog.jpg"
    run("quantize", data / "zoo" / name, "--calibrate", picture, "--method", "ranges", "-o", tmp_path / "model.h5")
    dog = 16
    boxes = [
        each["box"] for each in ask("detect", tmp_path / "model.h5", picture)["detections"] if each["class"] == dog
    ]
    np.testing.assert_allclose(boxes[0], [130, 220, 312, 542], atol=25)


def test_thresholds_of_finn_are_refused_by_name(data):
    assert "MultiThreshold" in refusal("inspect", data / "zoo/finn-thresholds.onnx")
