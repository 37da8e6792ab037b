"""Builds TFLite files with LiteRT's schema, and runs them on its reference kernels."""

import flatbuffers
import goldvec
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx_files import assert_same_layers, named_layers

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6 = 1, 2, 3


class Graph:
    """Tensors are indices. A float graph ignores every scale, so one description serves for both kinds."""

    def __init__(self, shape, dtype=np.int8, seed=0):
        self.dtype, self.random = np.dtype(dtype), np.random.default_rng(seed)
        self.graph = schema.SubGraphT(tensors=[], operators=[], inputs=[0])
        self.model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[schema.BufferT()])
        self.tensor(shape, *self.any_grid(0.03))

    def any_grid(self, scale):
        if self.dtype == np.int16:
            return scale * self.random.uniform(0.6, 1.5) / 200, 0
        return scale * self.random.uniform(0.6, 1.5), self.random.integers(-40, 40) + 128 * (self.dtype == np.uint8)

    def grid(self, index):
        own = self.graph.tensors[index].quantization
        return (own.scale[0], own.zeroPoint[0]) if own else (1, 0)

    def shape(self, index):
        return list(self.graph.tensors[index].shape)

    def tensor(self, shape, scale=None, zero_point=0, axis=0, data=None):
        dtype = self.dtype if data is None else data.dtype
        tensor = schema.TensorT(
            shape=list(shape), type=getattr(schema.TensorType, dtype.name.upper()), name=f"t{len(self.graph.tensors)}"
        )
        if scale is not None and dtype.kind != "f":
            scales = np.atleast_1d(np.float32(scale))
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=np.full(len(scales), zero_point, np.int64), quantizedDimension=axis
            )
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(data=np.frombuffer(data.tobytes(), np.uint8)))
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def integers(self, values):
        return self.tensor(np.shape(values), data=np.int32(values))

    def parameters(self, x, shape, axis, per_channel=True, bias_type=np.int32):
        """Weights and biases."""
        scales = (
            self.random.uniform(0.5, 1.5, shape[axis] if per_channel else 1)
            / 70
            / np.sqrt(np.prod(shape) / shape[axis])
        )
        weights, biases = self.random.integers(-127, 128, shape), self.random.integers(-2000, 2000, shape[axis])
        if self.dtype.kind == "f":
            return self.tensor(shape, data=np.float32(weights * scales[0])), self.tensor(
                biases.shape, data=np.float32(biases / 4000)
            )
        lift = 128 * (self.dtype == np.uint8)
        return (
            self.tensor(shape, scales, lift, axis, (weights + lift).astype(np.uint8 if lift else np.int8)),
            self.tensor(biases.shape, np.float32(scales) * self.grid(x)[0], data=bias_type(biases)),
        )

    def op(self, name, inputs, shape=None, grid=None, options=None, **fields):
        output = self.tensor(shape or self.shape(inputs[0]), *(grid or self.any_grid(0.03)))
        code = getattr(schema.BuiltinOperator, name)
        operator = schema.OperatorT(opcodeIndex=len(self.model.operatorCodes), inputs=inputs, outputs=[output])
        self.model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code))
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options + "Options")
            operator.builtinOptions = getattr(schema, options + "OptionsT")(**fields)
        self.graph.operators.append(operator)
        return output

    def save(self, path, *outputs):
        self.graph.outputs = list(outputs) or [len(self.graph.tensors) - 1]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def reference_kernels(path):
    """A function from an input to every tensor, by name."""
    interpreter = Interpreter(
        str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF, experimental_preserve_all_tensors=True
    )
    interpreter.allocate_tensors()
    feed = interpreter.get_input_details()[0]
    tensors = interpreter.get_tensor_details()
    indices = {name: each["index"] for each in tensors for name in (each["name"], f"{each['name']}#{each['index']}")}

    def run(x, names):
        interpreter.set_tensor(feed["index"], x.reshape(feed["shape"]))
        interpreter.invoke()
        return {name: interpreter.get_tensor(indices[name]) for name in names}

    run.takes_floats = feed["dtype"] == np.float32
    return run


def assert_equals_litert(path, inputs, input_as=None):
    model, theirs = goldvec.import_model(path), reference_kernels(path)
    names = [layer.source_tensor for layer in named_layers(model)]
    for x in inputs:
        ours = model.run_all(x, input_as=input_as)
        assert_same_layers(model, ours, theirs(ours["input"], names), lambda tensor: tensor)
    return model
