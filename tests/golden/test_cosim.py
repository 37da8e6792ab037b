import pytest
from harness import ask, make_vectors, refusal, run

MODELS = """DroNetV3_car tiny-darknet yolo-fastest-1.1 yolo-fastest-1.1-xl yolo-lite-coco yolo-lite-voc yolo-lite-voc-300
yolo-lite-voc-bn yoloface-50k"""


def check_both_targets(vectors):
    for target, *mode in (["pl", "--chained"], ["aie"]):
        report = ask("cosim", vectors, "--target", target, *mode)
        assert report["passed"]
        for layer in report["layers"]:
            assert layer["mismatches"] == 0
            assert layer["ran_on"] == (target if layer["op"] in ("conv", "maxpool") else "host")


@pytest.mark.parametrize("arithmetic", ["scaled", "shift"])
@pytest.mark.parametrize("model", MODELS.split())
def test_real_models_match_on_both_targets(data, tmp_path, model, arithmetic):
    options = ["--calibrate", data / "images", "--arithmetic", arithmetic]
    check_both_targets(
        make_vectors(tmp_path, data / f"models/{model}.cfg", *options, pictures=[data / "images/dog.jpg"])
    )


@pytest.mark.parametrize("arithmetic", ["scaled", "shift"])
@pytest.mark.parametrize(
    ("network", "size"), [("yolov2", 416), ("yolov2-tiny", 416), ("yolov3-tiny", 224), ("yolov4-tiny", 96)]
)
def test_stock_networks_match_on_both_targets(data, tmp_path, network, size, arithmetic):
    options = ["--random-weights", 1, "--size", size, "--arithmetic", arithmetic]
    check_both_targets(
        make_vectors(tmp_path, data / f"cfg/{network}.cfg", *options, pictures=[data / "images/dog.jpg"])
    )


def test_host_layers_are_not_hardware_passes(shapes):
    text = run("cosim", shapes, "--target", "pl").stdout
    assert "13 layers match on pl" in text
    assert "pass" not in next(line for line in text.splitlines() if line.startswith("012_reorg"))
    assert "nothing would be checked" in refusal("cosim", shapes, "--target", "pl", "--layer", "012_reorg")


def test_one_layer_by_name_or_number(shapes):
    for name in ("004_conv", "4"):
        assert [row["name"] for row in ask("cosim", shapes, "--target", "aie", "--layer", name)["layers"]] == [
            "004_conv"
        ]
    assert "no layer '99'" in refusal("cosim", shapes, "--target", "aie", "--layer", 99)


def test_a_model_without_vectors_cannot_pass(shapes):
    assert "no vectors" in refusal("cosim", shapes.with_name("model.h5"), "--target", "pl")


def test_bench_reports_both_times(shapes):
    result = ask("bench", shapes, "--seconds", 0)
    assert result["ms"] > 0
    assert result["batch_ms"] > 0
