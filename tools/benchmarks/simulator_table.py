"""What hardware engineers run today for bit-exact answers. Each gets a chain of goldvec's layers and weights.

A dense network's batch is given to them as the rows of one picture, which is their fastest way.
"""

import contextlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper
from onnx_peer import GraphBuilder
from stored_model import Layer, read_layers
from workbench import DENSE, Rows, Workbench, figure, ratio, timer

Call = Callable[[], object]


def shape_of(layer: Layer, batch: int) -> list[int]:
    return [1, batch * layer.shape[0], *layer.shape[1:]]


def random_input(layers: list[Layer], batch: int) -> Any:
    return np.random.default_rng(0).integers(-128, 128, shape_of(layers[0], batch), np.int8)


def hls4ml_simulation(layers: list[Layer], batch: int, folder: Path) -> Call:
    from hls4ml.model import ModelGraph

    graph: list[dict[str, Any]] = [{"class_name": "InputLayer", "name": "x", "input_shape": [layers[0].shape[2]]}]
    for layer in layers[1:]:
        weights = layer.weights[:, 0, 0].T / 128
        sizes = {"n_in": weights.shape[0], "n_out": weights.shape[1]}
        data = {"weight_data": weights, "bias_data": np.zeros(weights.shape[1])}
        graph.append({"class_name": "Dense", "name": f"dense{layer.name}", **sizes, **data})
        if layer.activation == "relu":
            graph.append({"class_name": "Activation", "name": f"relu{layer.name}", "activation": "relu"})
    precision = {"default": "fixed<8,1>", "accum": "fixed<24,10>"}
    settings = {"Model": {"Precision": precision, "ReuseFactor": 1}}
    config = {
        "HLSConfig": settings,
        "OutputDir": str(folder / "hls4ml"),
        "ProjectName": "peer",
        "IOType": "io_parallel",
    }
    with contextlib.redirect_stdout(io.StringIO()):
        model = ModelGraph.from_layer_list(config | {"Backend": "Vivado"}, graph)
        model.compile()
    inputs = random_input(layers, batch).reshape(batch, -1).astype(np.float32) / 128
    return lambda: model.predict(inputs)


def qonnx_executor(layers: list[Layer], batch: int, _: Path) -> Call:
    from qonnx.core.modelwrapper import ModelWrapper
    from qonnx.core.onnx_exec import execute_onnx
    from qonnx.transformation.infer_shapes import InferShapes

    builder, x, domain = GraphBuilder("float"), "input", "qonnx.custom_op.general"
    settings = [builder.constant(np.float32(value)) for value in (0.05, 0, 8)]
    for layer in layers[1:]:
        x = builder.layer(layer, [x], dense=False)
        if layer.op == "conv":
            x = builder.node("Quant", x, *settings, domain=domain, signed=1, narrow=0, rounding_mode="ROUND")
    inputs = random_input(layers, batch).transpose(0, 3, 1, 2).astype(np.float32)
    height, width, channels = shape_of(layers[-1], batch)[1:]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("input", inputs.shape), (x, [1, channels, height, width]))
    ]
    graph = helper.make_graph(builder.nodes, "peer", ends[0], ends[1], builder.constants)
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid(domain, 1)]
    model = ModelWrapper(helper.make_model(graph, opset_imports=opsets, ir_version=8)).transform(InferShapes())
    return lambda: execute_onnx(model, {"input": inputs})


def litert_reference(layers: list[Layer], batch: int, _: Path) -> Call:
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    def make(kind: str, **fields: Any) -> Any:
        item = getattr(schema, kind + "T")()
        vars(item).update(fields)
        return item

    buffers, tensors, operators = [make("Buffer")], [], []
    kinds = {"Conv2D": "CONV_2D", "Pool2D": "MAX_POOL_2D", "LeakyRelu": "LEAKY_RELU"}

    def tensor(shape: Any, scale: float = 0.05, values: Any = None) -> int:
        buffers.append(make("Buffer", data=None if values is None else values.view(np.uint8).ravel()))
        kind = schema.TensorType.INT32 if len(shape) == 1 else schema.TensorType.INT8
        quantization = make("QuantizationParameters", scale=[scale], zeroPoint=[0])
        tensors.append(make("Tensor", shape=list(shape), type=kind, buffer=len(buffers) - 1, quantization=quantization))
        return len(tensors) - 1

    def operator(kind: str, layer: Layer, inputs: list[int], **options: Any) -> int:
        output = tensor(shape_of(layer, batch))
        settings = {
            "builtinOptionsType": getattr(schema.BuiltinOptions, kind + "Options"),
            "builtinOptions": make(kind + "Options", **options),
        }
        operators.append(
            make("Operator", opcodeIndex=list(kinds).index(kind), inputs=inputs, outputs=[output], **settings)
        )
        return output

    x = tensor(shape_of(layers[0], batch))
    for layer in layers[1:]:
        strides = {"strideH": layer.stride[0], "strideW": layer.stride[1]}
        if layer.op == "maxpool":
            x = operator("Pool2D", layer, [x], filterHeight=layer.window[0], filterWidth=layer.window[1], **strides)
            continue
        constants = [
            tensor(layer.weights.shape, 1 / 2048, layer.weights),
            tensor(layer.bias.shape, 0.05 / 2048, layer.bias),
        ]
        x = operator(
            "Conv2D", layer, [x, *constants], fusedActivationFunction=int(layer.activation == "relu"), **strides
        )
        if layer.activation == "leaky":
            x = operator("LeakyRelu", layer, [x], alpha=0.1)
    numbers = [getattr(schema.BuiltinOperator, name) for name in kinds.values()]
    codes = [make("OperatorCode", builtinCode=number, deprecatedBuiltinCode=number) for number in numbers]
    graph = make("SubGraph", tensors=tensors, inputs=[0], outputs=[x], operators=operators)
    builder = flatbuffers.Builder()
    builder.Finish(
        make("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers).Pack(builder), b"TFL3"
    )
    interpreter = Interpreter(
        model_content=bytes(builder.Output()), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, random_input(layers, batch))
    return lambda: interpreter.invoke()


def tosa_reference(layers: list[Layer], batch: int, _: Path) -> Call:
    from tosa_tools import tosa_reference_model as reference
    from tosa_tools import tosa_serializer as tosa

    serializer = tosa.TosaSerializer()
    byte, word = tosa.DType.INT8, tosa.DType.INT32

    def constant(values: Any) -> Any:
        return serializer.addConst(values.shape, byte if values.dtype == np.int8 else word, values)

    def operator(op: str, kind: str, layer: Layer, dtype: Any, inputs: list[Any], *settings: Any) -> Any:
        attribute = tosa.TosaSerializerAttribute()
        getattr(attribute, kind + "Attribute")(*settings)
        output = serializer.addIntermediate(shape_of(layer, batch), dtype)
        serializer.addOperator(getattr(tosa.Op, op), [each.name for each in inputs], [output.name], attribute)
        return output

    x = serializer.addIntermediate(shape_of(layers[0], batch), byte)
    serializer.addInputTensor(x)
    zeros = [constant(np.zeros(1, np.int8))] * 2
    for layer, source in zip(layers[1:], layers, strict=False):
        if layer.op == "maxpool":
            # TOSA rejects padding that no window reaches.
            spare = [
                (source.shape[i] + sum(layer.padding[2 * i : 2 * i + 2]) - layer.window[i]) % layer.stride[i]
                for i in (0, 1)
            ]
            padding = np.subtract(layer.padding, [0, spare[0], 0, spare[1]])
            x = operator(
                "MAX_POOL2D",
                "MaxPool2d",
                layer,
                byte,
                [x],
                layer.window,
                layer.stride,
                padding,
                tosa.NanPropagationMode.PROPAGATE,
            )
            continue
        operands = [x, constant(layer.weights), constant(layer.bias), *zeros]
        x = operator("CONV2D", "Conv2d", layer, word, operands, layer.padding, layer.stride, [1, 1], False, word)
        operands = [
            x,
            constant(np.array([1 << 30], np.int32)),
            constant(np.array([41], np.int8)),
            constant(np.zeros(1, np.int32)),
            zeros[0],
        ]
        x = operator(
            "RESCALE", "Rescale", layer, byte, operands, True, tosa.RoundingMode.SINGLE_ROUND, False, False, False
        )
    serializer.addOutputTensor(x)
    graph, inputs = serializer.serialize(), random_input(layers, batch)

    def run() -> None:
        if reference.run(graph, [inputs])[1] != reference.GraphStatus.TOSA_VALID:
            raise RuntimeError("the TOSA reference model rejects the network")

    return run


SIMULATORS: dict[str, Callable[[list[Layer], int, Path], Call]] = {
    "hls4ml C simulation": hls4ml_simulation,
    "qonnx executor": qonnx_executor,
    "LiteRT reference kernels": litert_reference,
    "TOSA reference model": tosa_reference,
}


def against_simulators(bench: Workbench) -> Rows:
    yield ["simulator", "network", "batch", "goldvec, ms", "simulator, ms", "ratio"]
    for simulator, prepare in SIMULATORS.items():
        # hls4ml unrolls each layer into its own hardware, which no detector fits.
        for name in bench.chosen(DENSE, *["yolo-lite-coco"] * (prepare is not hls4ml_simulation)):
            batch = 256 if name == DENSE else 1
            call = prepare(read_layers(bench.model(name)), batch, bench.folder)
            ours, theirs = bench.in_turn(bench.engine(name, bench.cores, batch), timer(call, batch))
            yield [simulator, name, str(batch), figure(batch * ours), figure(batch * theirs), ratio(theirs, ours)]
