import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
import time

import goldvec
import numpy as np
import numpy_model
import pytest
from harness import ROOT, SHAPES, ask, dump_of, run

PICTURE = SHAPES / "samples/shapes00.jpg"


@pytest.fixture(scope="module")
def network():
    return goldvec.Network.darknet(SHAPES / "shapes.cfg")


@pytest.fixture(scope="module")
def vectors(shapes):
    return goldvec.Vectors(shapes)


@pytest.fixture(scope="module")
def model(vectors):
    return vectors.model


def same_tensors(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def python(code, *arguments):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], stdout=-1, stderr=-1, text=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"arithmetic": "shift", "rounding": "AP_TRN", "overflow": "wrap", "bias": "after", "leaky_slope": 0.125},
        {"method": "ranges", "multiplier_bits": 16, "scales": "layer", "shifts": "channel", "ranges": "symmetric"},
        {"activation": "after", "weight_bits": 5},
    ],
)
def test_python_and_the_command_line_write_the_same_file(network, tmp_path, options):
    flags = [part for key, value in options.items() for part in ("--" + key.replace("_", "-"), value)]
    run("quantize", SHAPES / "shapes.cfg", "--calibrate", SHAPES / "calibration", *flags, "-o", tmp_path / "m.h5")
    run("generate", tmp_path / "m.h5", PICTURE, "--accumulators", "-o", tmp_path / "command.h5")
    model = goldvec.quantize(network, SHAPES / "calibration", **options)
    goldvec.generate(model, PICTURE, tmp_path / "python.h5", accumulators=True)
    assert (tmp_path / "python.h5").read_bytes() == (tmp_path / "command.h5").read_bytes()


def test_every_way_in_gives_the_stored_bits(model, vectors, shapes):
    golden = vectors.tensors()
    assert same_tensors(golden, numpy_model.read_cases(shapes)["shapes00"])
    pixels = goldvec.read_image(PICTURE)
    assert np.array_equal(pixels, vectors.pixels())
    strided = np.asfortranarray(pixels)
    for source in (PICTURE, str(PICTURE), pixels, strided, goldvec.letterbox(pixels, 128, 128), golden["input"]):
        assert same_tensors(model.run_all(source), golden)
        assert same_tensors(model.run(source), {"015_conv": golden["015_conv"]})
    assert same_tensors(model.run_all(pixels, engine="reference"), golden)
    assert np.array_equal(model.run_layer(13, [golden["012_reorg"], golden["009_conv"]]), golden["013_route"])
    assert model.detect(pixels) == model.decode(golden, *pixels.shape[:2]) == vectors.detections() != []
    assert [list(each.box) for each in model.detect(PICTURE)] == [
        each["box"] for each in ask("detect", shapes, PICTURE)["detections"]
    ]
    assert 0 < (goldvec.draw(pixels, model.detect(pixels)) != pixels).mean() < 0.2


def test_layers_are_read_only_views_that_outlive_their_model(shapes):
    stored = numpy_model.read_model(shapes).layers[1]
    layer = goldvec.Model.load(shapes).layer(0)
    assert np.shares_memory(layer.weights, layer.weights)
    weights, bias = layer.weights, layer.bias
    del layer
    assert np.array_equal(weights, stored.weights)
    assert np.array_equal(bias, stored.stage.bias)
    with pytest.raises(ValueError, match="read-only"):
        weights[0] = 0


@pytest.mark.parametrize("count", [0, 1, 7, 8, 75, 1100])
def test_a_dense_network_from_arrays_runs_in_batches(tmp_path, count):
    rng = np.random.default_rng(0)
    first, second, bias = rng.normal(size=(33, 20)), rng.normal(size=(5, 33)), rng.normal(size=33)
    network = goldvec.Network(20)
    network.dense(first, bias, "relu")
    name = network.dense(second)
    model = goldvec.quantize(network, rng.normal(size=(2000, 20)))
    inputs = rng.normal(size=(count, 20))
    outputs = model.run(inputs)[name]
    assert outputs.shape == (count, 5)
    for row, output in zip(inputs, outputs, strict=True):
        assert np.array_equal(model.run_all(row, engine="reference")[name].ravel(), output)
    if count == 75:
        layer, exact = model.layer(name), (inputs @ first.T + bias).clip(0) @ second.T
        assert np.std(layer.scales * (outputs.astype(int) - layer.zero_point) - exact) < 0.03 * exact.std()
        assert goldvec.cosim(goldvec.generate(model, inputs, tmp_path / "v.h5"), "aie").cases == count


def test_a_built_network_computes_what_its_arrays_say(tmp_path):
    rng = np.random.default_rng(1)
    weights, mixing = rng.normal(size=(4, 3, 3, 3)), rng.normal(size=(6, 8 * 8 * 8))
    network = goldvec.Network((8, 8, 3), class_names=list("abcdef"))
    conv = network.conv(weights, None, "leaky", padding=1, leaky_slope=0.25)
    network.maxpool(2)
    total = network.add(network.upsample(), conv)
    network.concat([total, conv])
    logits = network.dense(mixing)
    network.class_head()
    x = rng.random((5, 8, 8, 3))
    cells = np.lib.stride_tricks.sliding_window_view(np.pad(x[0], [(1, 1), (1, 1), (0, 0)]), (3, 3), (0, 1))
    y = np.einsum("yxcij,fijc->yxf", cells, weights)
    y = np.maximum(y, y / 4)
    pooled = y.reshape(4, 2, 4, 2, 4).max((1, 3)).repeat(2, 0).repeat(2, 1)
    assert np.allclose(network.run(x[0])[logits], mixing @ np.concatenate([pooled + y, y], 2).ravel(), atol=1e-3)
    model = goldvec.quantize(network, x)
    assert np.array_equal(model.run(x)[logits][3], model.run(x[3])[logits])
    assert len(model.detect((x[0] * 255).astype(np.uint8), top=2)) == 2
    assert goldvec.cosim(goldvec.generate(model, model.preprocess(x), tmp_path / "v.h5"), "pl")


def truncating_device(layer, inputs):
    """A 1x1 convolution that shifts without rounding."""
    sums = (inputs[0].astype(int) - layer.input_zero_points[0]) @ layer.weights[:, 0, 0].T.astype(int) + layer.bias
    scaled = sums * np.where(sums < 0, layer.negative_multiplier, layer.multiplier) >> layer.shift
    return (scaled + layer.zero_point).clip(-128, 127)


def test_a_python_device_is_checked_diagnosed_and_shrunk(model, vectors, tmp_path):
    assert goldvec.cosim(vectors, lambda layer, inputs: model.run_layer(layer.name, inputs), chained=True)
    report = goldvec.cosim(vectors, truncating_device, layer=11, junit=tmp_path / "report.xml")
    assert not report
    assert report.layers[0]["cause"] == "rounding:floor"
    assert "rounding:floor" in (tmp_path / "report.xml").read_text()
    goldvec.shrink(vectors, tmp_path / "small.h5", target=truncating_device, layer=11)
    small = goldvec.Vectors(tmp_path / "small.h5")
    assert np.prod(small.model.layers[-1].shape) < 200
    assert not goldvec.cosim(small, truncating_device)


def test_a_device_cannot_pass_by_answering_badly(model, vectors):
    golden = vectors.tensors()["011_conv"]
    for answer in (golden[1:], golden.astype(int) + 256, golden[:0]):
        assert goldvec.cosim(vectors, lambda *_, answer=answer: answer, layer=11).layers[0]["cause"] == "protocol"
    for answer in (None, golden.astype(float)):
        with pytest.raises(TypeError, match="integers"):
            goldvec.cosim(vectors, lambda *_, answer=answer: answer, layer=11)
    with pytest.raises(ZeroDivisionError):
        goldvec.cosim(vectors, lambda *_: 1 / 0)


def test_arrays_and_files_are_compared(vectors, shapes, tmp_path):
    golden = vectors.tensors()
    assert goldvec.compare(vectors, golden)
    planes = {4: golden["004_conv"].transpose(2, 0, 1)}
    assert goldvec.compare(vectors, planes).layers[0]["cause"] == "layout:chw"
    assert goldvec.compare(vectors, planes, layout="chw")
    vectors.export(tmp_path / "export", format="hex", layout="blocked:8", bus_bits=64)
    dump = shutil.copytree(tmp_path / "export", tmp_path / "dump")
    assert dict(goldvec.compare(shapes, dump)) == ask("compare", shapes, dump)
    assert dict(vectors.coverage()) == ask("coverage", shapes)
    assert dict(goldvec.explain(vectors, 2, row=1, channel=3)) == ask("explain", shapes, "--layer", 2, "--at", "3,1,0")
    probe = goldvec.write_probe(tmp_path / "probe.h5")
    dump_of(probe.path, tmp_path / "answers")
    assert "half_up" in str(goldvec.read_probe(probe, tmp_path / "answers"))


def test_models_vectors_and_results_pickle(model, vectors):
    originals = (model, vectors, model.inspect(), model.detect(PICTURE))
    copies = pickle.loads(pickle.dumps(originals))
    assert same_tensors(copies[0].run_all(PICTURE), copies[1].tensors())
    assert copies[2:] == originals[2:]


def test_names_stay_text_in_notebook_tables():
    network = goldvec.Network(2, name="<script>")
    network.dense(np.eye(2))
    page = goldvec.quantize(network, np.eye(2))._repr_html_()
    assert "<td>000_conv</td>" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.run("missing.jpg"), "missing.jpg"),
        (lambda model: model.run(np.zeros((3, 64, 128), np.int8)), "3x64x128, but an input has"),
        (lambda model: model.run(np.full((128, 128, 3), np.nan)), "NaN"),
        (lambda model: model.run(np.full((128, 128, 3), 200)), "--input-as"),
        (lambda model: model.detect(np.zeros((0, 5, 3), np.uint8)), "picture"),
        (lambda model: model.decode({}, 10, 10), "015_conv"),
        (lambda model: model.run_layer(2, []), "1 input"),
        (lambda model: model.layer(99), "no layer"),
        (lambda model: goldvec.generate(model, [], "unused.h5"), "empty"),
        (lambda model: goldvec.predict(model, SHAPES / "samples", shard=(2, 2)), "shard"),
        (lambda _: goldvec.Model.load(PICTURE), "HDF5"),
        (lambda _: goldvec.Network(-1), "-1"),
        (lambda _: goldvec.Network(4).dense(np.zeros((2, 5))), "4 inputs"),
        (lambda _: goldvec.Network(4).dense(np.full((2, 4), np.inf)), "infinity"),
        (lambda _: goldvec.Network((4, 4, 1)).maxpool(2, stride=0), "stride"),
        (lambda _: goldvec.Network((4, 4, 2)).conv(np.ones((2, 1, 1, 2)), groups=0), "groups"),
        (lambda _: goldvec.quantize(goldvec.Network(4), None), "no layers"),
        (lambda _: goldvec.letterbox(PICTURE, 0, 5), "0"),
    ],
)
def test_bad_input_raises(model, call, message):
    with pytest.raises(goldvec.InputError, match=message):
        call(model)


def test_other_threads_run_meanwhile_and_share_a_model(model):
    inputs = np.random.default_rng(0).integers(-128, 128, (200, 128, 128, 3), np.int8)
    results = []
    threads = [threading.Thread(target=lambda: results.append(model.run(inputs))) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [same_tensors(result, results[0]) for result in results] == [True] * 3
    # With the GIL held, this thread could not wake while the benchmark runs.
    worker = threading.Thread(target=model.bench, kwargs={"seconds": 1})
    worker.start()
    wakings = 0
    while worker.is_alive():
        time.sleep(0.001)
        wakings += 1
    assert wakings > 10


def test_closing_files_while_another_thread_writes_one_does_not_hang(tmp_path):
    code = """
import goldvec, numpy, os, sys, threading, time
os.chdir(sys.argv[1])
rng = numpy.random.default_rng(0)
network = goldvec.Network(256)
for _ in range(30):
    network.dense(rng.normal(size=(256, 256)) / 16, None, "relu")
inputs = rng.normal(size=(100, 256))
model = goldvec.quantize(network, inputs[:8], method="ranges")
goldvec.write_probe("probe.h5")
files = [goldvec.Vectors("probe.h5") for _ in range(900)]
def write():
    while files:
        goldvec.generate(model, inputs, "out.h5")
writer = threading.Thread(target=write)
writer.start()
while files:
    files.pop()
    time.sleep(0.002)
writer.join()
"""
    subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, timeout=300, check=True)


def test_long_work_shows_progress_and_ctrl_c_stops_it(shapes, tmp_path):
    code = """
import goldvec, sys
goldvec.show_progress(True)
goldvec.generate(goldvec.Model.load(sys.argv[1]), [sys.argv[2]] * 5000, sys.argv[3], engine="reference")
"""
    process = python(code, shapes, PICTURE, tmp_path / "v.h5")
    assert "cases: " in process.stderr.read(12)
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    assert list(tmp_path.iterdir()) == []


def test_exit_during_work_in_a_daemon_thread_is_clean(shapes):
    code = """
import goldvec, sys, threading, time
model = goldvec.Model.load(sys.argv[1])
def work():
    while True:
        model.detect(sys.argv[2])
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
    process = python(code, shapes, PICTURE)
    assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 0


def test_the_manual_runs(tmp_path):
    code = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S))
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "<square" in result.stdout
