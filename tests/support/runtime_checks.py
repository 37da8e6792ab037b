"""Holds an imported model to its file's own runtime, layer by layer, each on the runtime's own inputs."""

import logging
import re

import goldvec
import numpy as np
import onnx
import onnx_files
import qonnx_files
import tflite_files

# How far from a tie, in steps, the rounding errors of a float32 sum can reach.
NEAR_A_TIE = 2e-3


def import_with_notes(path, **options):
    notes = []
    handler = logging.Handler()
    handler.emit = lambda record: notes.append(record.getMessage())
    logger = logging.getLogger("goldvec")
    logger.addHandler(handler)
    try:
        return goldvec.import_model(path, **options), notes
    finally:
        logger.removeHandler(handler)


def layers_summed_in_floats(notes):
    """Those that the import names as such."""
    return {name for note in notes if "in float32 in" in note for name in re.findall(r"\b\d+_\w+", note)}


def as_layer(tensor, layer, channels_first):
    """A file's tensor has its channels first or last, and any further axes fold into the rows."""
    sides = tensor[0] if tensor.ndim > 1 and len(tensor) == 1 else np.atleast_1d(tensor)
    orders = [np.moveaxis(sides, 0, -1), sides] if channels_first else [sides, np.moveaxis(sides, 0, -1)]
    fitting = [each for each in orders if ((1, 1, *each.shape)[-2:]) == layer.shape[1:]]
    return [each.reshape(layer.shape) for each in fitting]


def as_integers(tensor, layer):
    if tensor.dtype.kind != "f":
        return tensor.astype(np.int64)
    steps = tensor / layer.scales
    assert np.abs(steps - np.rint(steps)).max() < 0.01 or layer.bits > 16, f"{layer.name} is off its grid"
    return np.rint(steps).astype(np.int64) + layer.zero_point


def distance_to_ties(model, layer, inputs):
    """In steps, for a layer whose stage is a bias, a factor and a rounding."""
    biased = model.run_layer(layer.name, inputs, accumulators=True) + layer.bias.astype(float)
    if len(layer.bias_fraction):
        biased += layer.bias_fraction / 2**24
    negative = layer.negative_multiplier / 2.0**layer.negative_shift
    steps = biased * np.where(biased < 0, negative, layer.multiplier) / 2.0**layer.shift
    return np.abs(steps % 1 - 0.5)


def compare_layers(model, first, theirs, near=(), channels_first=True):
    """Returns how many values were compared, and how many of those were a step away at a near-tie."""
    tensors, doubtful, compared, off = {model.layers[0].name: first}, set(), 0, 0
    for layer in model.layers[1:]:
        inputs = [tensors[name] for name in layer.inputs]
        ours = tensors[layer.name] = model.run_layer(layer.name, inputs)
        if layer.name in near or doubtful & set(layer.inputs):
            doubtful.add(layer.name)
        if layer.source_tensor not in theirs:
            continue
        readings = as_layer(theirs[layer.source_tensor], layer, channels_first)
        expected = min((as_integers(each, layer) for each in readings), key=lambda each: (each != ours).sum())
        wrong = expected != ours
        label = f"{layer.name}, from {layer.source_tensor}: {wrong.sum()} of {wrong.size} differ"
        assert layer.name in doubtful or not wrong.any(), label
        has_table = any(step["step"] == "table" for step in layer.steps)
        assert has_table or np.abs(expected - ours).max() <= 1, label
        if wrong.any() and layer.name in near and layer.steps:
            assert distance_to_ties(model, layer, inputs)[wrong].max() < NEAR_A_TIE, label
        else:
            assert wrong.sum() <= 1 + wrong.size // 500, label
        compared, off = compared + wrong.size, off + int(wrong.sum())
        tensors[layer.name] = expected.astype(ours.dtype)
        doubtful.discard(layer.name)
    assert compared
    return compared, off


def runtime_of(path, names):
    """A function from the real input and the model's own integers to the named tensors."""
    if path.suffix == ".tflite":
        run = tflite_files.reference_kernels(path)
        return lambda x, integers: run(x if run.takes_floats else integers, names)
    if any(node.op_type.endswith("Quant") for node in onnx.load(path).graph.node):
        return lambda x, _: qonnx_files.execute(path, x)[0]
    session = onnx_files.session(path, names)
    return lambda x, _: onnx_files.run_named(session, x)


def assert_equals_its_runtime(path, inputs, **options):
    """`inputs` are real values in the shape of the file's own input. Returns the model and `compare_layers`' counts."""
    model, notes = import_with_notes(path, **options)
    near = layers_summed_in_floats(notes)
    # An output that the file leaves in float has a grid that the file does not know.
    is_rounded = any("output unquantized" in note for note in notes)
    rounded = set(model.run(inputs[0].ravel())) if is_rounded else set()
    names = [layer.source_tensor for layer in model.layers[1:] if layer.source_tensor and layer.name not in rounded]
    theirs, totals = runtime_of(path, names), np.zeros(2, int)
    for x in inputs:
        whole = model.run_all(x.ravel())
        first = whole[model.layers[0].name].reshape(model.layers[0].shape)
        given = theirs(x, first)
        named = {name: given[name] for name in names if name in given}
        totals += compare_layers(model, first, named, near, path.suffix == ".onnx")
    return model, *totals
