"""Writes each fuzzer's first inputs to FOLDER/NAME/corpus, and beside them the files that its parsers look for."""

import json
import shutil
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import resnet18
from conftest import EVERY_LAYER
from harness import ROOT, SHAPES, make_vectors, run
from importing import test_onnx_float, test_onnx_quantized, test_qonnx, test_tflite
from onnx import helper, load
from onnx.shape_inference import infer_shapes
from onnxruntime.quantization import QuantFormat
from PIL import Image
from random_manifests import RandomModel

MARK = b"\n=====\n"
BOX = {"image_id": 1, "category_id": 7, "bbox": [1, 2, 3.5, 4]}
COCO = {
    "images": [{"id": 1, "file_name": "a.png"}],
    "categories": [{"id": 7, "name": "cat"}],
    "annotations": [BOX | {"iscrowd": 0}],
}
VOC = "<annotation><object><name>cat</name><difficult>0</difficult><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox></object></annotation>"
REPORT = (
    "<profile><UserAssignments><Part>z</Part></UserAssignments><PerformanceEstimates><SummaryOfTimingAnalysis><EstimatedClockPeriod>5.1</EstimatedClockPeriod>"
    "</SummaryOfTimingAnalysis><SummaryOfOverallLatency><Interval-max>9</Interval-max></SummaryOfOverallLatency></PerformanceEstimates>"
    "<AreaEstimates><Resources><DSP>1</DSP><BRAM_18K>2</BRAM_18K><LUT>3</LUT><FF>4</FF></Resources></AreaEstimates></profile>"
)


def darknet(_):
    small = "[net]\nwidth=4\nheight=4\nchannels=1\n[conv]\nfilters=6\nactivation=leaky\nbatch_normalize=1\n"
    weights = np.int32([0, 2, 0, 0, 0]).tobytes() + np.ones(30, np.float32).tobytes()
    for head in (
        "[region]\nanchors=1,2\nnum=1\nclasses=1\nsoftmax=1",
        "[yolo]\nmask=1\nanchors=1,2,3,4\nnum=2\nclasses=1\nscale_x_y=1.1\nnms_kind=diounms",
    ):
        yield MARK.join([(small + head).encode(), b"cat\n", weights])
    for layers in (
        "[maxpool]\nsize=2\n[upsample]\n[shortcut]\nfrom=0",
        "[route]\nlayers=0,-1\n[reorg]\nstride=2\n[avgpool]\n[softmax]",
    ):
        yield MARK.join([(small + layers).encode(), b"", weights])
    yield "\n".join(EVERY_LAYER.split()).encode()


def excerpts(path):
    """The file, and short runs of its nodes as files of their own, of which more mutations survive."""
    yield path.read_bytes()
    model = infer_shapes(load(path))
    typed = {value.name: value for value in (*model.graph.input, *model.graph.value_info)}
    computed = ["x"]
    for node in model.graph.node:
        computed += node.output[:1] if set(node.input) & set(computed) else []
    for first, last in zip(computed, computed[4:], strict=False):
        needed, nodes = {last}, []
        for node in reversed(model.graph.node):
            if node.output[0] in needed - {first}:
                needed |= set(node.input)
                nodes.insert(0, node)
        if first in typed and "x" not in needed - {first}:
            constants = [tensor for tensor in model.graph.initializer if tensor.name in needed]
            graph = helper.make_graph(nodes, "", [typed[first]], [helper.make_empty_tensor_value_info(last)], constants)
            yield helper.make_model(graph, opset_imports=model.opset_import).SerializeToString()


def onnx(scratch):
    for graph in (
        test_onnx_float.folding_network(),
        test_onnx_float.rearranging_network(),
        test_onnx_float.channels_last_network(),
        test_qonnx.every_width("ROUND"),
    ):
        yield from excerpts(graph.save(scratch / "float.onnx"))
    graph = test_onnx_quantized.mixed_network(0)
    source = graph.save(scratch / "float.onnx")
    for form in QuantFormat:
        yield from excerpts(resnet18.quantize(source, scratch / "int8.onnx", graph.inputs(2), False, quant_format=form))
    for name in "test_qlinearconv", "test_convinteger_with_padding", "test_qlinearmatmul_3D_int8_float16":
        yield test_onnx_quantized.load_case(name)[0].SerializeToString()


def one_operator(graph, index):
    """Every computed input becomes the graph's input."""
    operator, tensors = graph.graph.operators[index], graph.graph.tensors
    constants = [each for each in operator.inputs if tensors[each].buffer]
    graph.graph.tensors = [tensors[each] for each in (operator.inputs[0], *constants, *operator.outputs)]
    graph.model.buffers = [graph.model.buffers[tensor.buffer] for tensor in graph.graph.tensors]
    for place, tensor in enumerate(graph.graph.tensors):
        tensor.buffer = place
    operator.inputs = [constants.index(each) + 1 if each in constants else 0 for each in operator.inputs]
    operator.outputs = [len(constants) + 1]
    graph.model.operatorCodes, operator.opcodeIndex = [graph.model.operatorCodes[index]], 0
    graph.graph.operators = [operator]
    return graph


def tflite(scratch):
    for dtype in np.int8, np.uint8, np.float32:
        graph, outputs = test_tflite.every_operator(dtype, 1)
        yield graph.save(scratch / "net.tflite", *outputs).read_bytes()
        for index in range(len(graph.graph.operators)):
            yield one_operator(deepcopy(graph), index).save(scratch / "net.tflite").read_bytes()


def tensors(scratch):
    (scratch / "net.cfg").write_text("[net]\nwidth=3\nheight=2\nchannels=3\n[conv]\nfilters=2\n")
    vectors = make_vectors(scratch, scratch / "net.cfg", "--random-weights", 1)
    for index, name in enumerate(["npy", "bin", "hex", "coe", "c", "plio"]):
        run("export", vectors, "--format", name, "-o", scratch / name)
        yield from (bytes([index, 0]) + path.read_bytes() for path in scratch.glob(f"{name}/shapes00/*.*"))
    yield b"\2\10// xx\n@0\n0102_03zx\n"
    yield b"\5\0T 10 ns\n1 2 3 4\nTLAST\n5 6 7 8\n"
    yield b'\6\0title\n;a;b;c\n0;1,5;"2";3e1\n'
    np.save(scratch / "inputs.npy", np.ones((2, 3, 2, 2), ">f8", order="F"))
    yield b"\7\1" + (scratch / "inputs.npy").read_bytes()


def labels(scratch):
    for kind in "coco", "voc", "yolo", "table", "known":
        (scratch.parent / kind).mkdir(exist_ok=True)
        Image.new("RGB", (8, 6)).save(scratch.parent / kind / "a.png")
    (scratch.parent / "known/instances.json").write_text(json.dumps(COCO))
    texts = (
        json.dumps(COCO),
        VOC,
        (SHAPES / "samples/shapes00.txt").read_text(),
        'title\nfile,id,class\n"a.png",3,cat\n',
        json.dumps([BOX | {"score": 0.5}]),
    )
    yield from (bytes([index]) + text.encode() for index, text in enumerate(texts))


def manifest(_):
    yield from (json.dumps({"layout": "hwc", "layers": RandomModel(seed).layers}).encode() for seed in range(30))


def descriptions(_):
    results = 'status,layer_shapes,layer_parallelism,batch,tile_m,latency_ns,interval_ns\nsuccess,64x32|32x16,"1x2|2x1",8.0,4,900,90\n'
    texts = (
        results,
        REPORT,
        (ROOT / "hw/rtl/example/pointwise.json").read_text(),
        "mmul:4x8x8",
        "1/4",
        "4x8x8",
        "2x4",
        "16,64,8",
    )
    yield from (bytes([index]) + text.encode() for index, text in enumerate(texts))


if __name__ == "__main__":
    for samples in darknet, onnx, tflite, manifest, tensors, labels, descriptions:
        folder = Path(sys.argv[1]).resolve() / samples.__name__
        for part in "corpus", "scratch":
            (folder / part).mkdir(parents=True, exist_ok=True)
        for index, sample in enumerate(samples(folder / "scratch")):
            (folder / f"corpus/sample{index}").write_bytes(sample)
        shutil.rmtree(folder / "scratch")
