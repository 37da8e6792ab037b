"""
The compiled part of goldvec.
"""

from __future__ import annotations

import collections.abc
import os
import pathlib
import typing

import goldvec.result
import numpy
import numpy.typing

__all__: list[str] = [
    "Design",
    "Detection",
    "InputError",
    "Layer",
    "Model",
    "Network",
    "Rtl",
    "Vectors",
    "analyze",
    "build_model",
    "compare",
    "cosim",
    "deploy",
    "draw",
    "evaluate",
    "explain",
    "fit",
    "generate",
    "import_model",
    "import_network",
    "letterbox",
    "main",
    "plan",
    "predict",
    "quantize",
    "read_image",
    "read_probe",
    "score",
    "set_threads",
    "shortcuts",
    "show_progress",
    "shrink",
    "study",
    "write_image",
    "write_probe",
]

class InputError(ValueError):
    """
    A file, array or option that goldvec cannot use. The message names the place and the cause.
    """

class Detection:
    """
    An object that was found, or one of a classifier's guesses.
    """

    __hash__: typing.ClassVar[None] = None  # type: ignore[assignment]
    def __eq__(self, other: typing.Any) -> bool: ...
    def __getstate__(self) -> tuple[int, int, typing.Annotated[list[int], "FixedSize(4)"], bytes]: ...
    def __repr__(self) -> str: ...
    def __setstate__(
        self,
        arg0: tuple[
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsInt | typing.SupportsIndex,
            typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(4)"],
            bytes,
        ],
    ) -> None: ...
    @property
    def box(self) -> tuple[float, float, float, float]:
        """
        x1, y1, x2, y2 in the source picture's pixels.
        """
    @property
    def class_index(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def score(self) -> float: ...

class Layer:
    """
    One layer of an integer model. Its arrays are read-only, and empty where the layer has no such thing.
    """
    def __repr__(self) -> str: ...
    def dequantize(self, output: typing.Any) -> numpy.typing.NDArray[typing.Any]:
        """
        The real values that one output or a batch stands for: float32, or float64 past 16 bits.
        """
    @property
    def accumulator(self) -> dict[str, typing.Any]:
        """
        How products are added. With no bits and no product shift, the sum is exact.
        """
    @property
    def accumulator_scales(self) -> numpy.typing.NDArray[typing.Any]:
        """
        The real value of one step of each filter's sum.
        """
    @property
    def activation(self) -> str: ...
    @property
    def activation_place(self) -> str:
        """
        before or after the shift.
        """
    @property
    def along(self) -> str:
        """
        What a concat layer joins: rows or columns.
        """
    @property
    def bias(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Per channel.
        """
    @property
    def bias_fraction(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Per channel, in units of 2^-24.
        """
    @property
    def bias_place(self) -> str:
        """
        before or after the shift.
        """
    @property
    def bias_wraps(self) -> bool:
        """
        Whether adding the bias wraps at 32 bits.
        """
    @property
    def bits(self) -> int:
        """
        The width of each value.
        """
    @property
    def blend_cells(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Two input rows for each output row, then two columns for each column.
        """
    @property
    def blend_rule(self) -> str:
        """
        Whose order of float operations it has.
        """
    @property
    def blend_shares(self) -> numpy.typing.NDArray[typing.Any]:
        """
        The real weight of each cell that bilinear_float32 blends.
        """
    @property
    def blend_weights(self) -> numpy.typing.NDArray[typing.Any]:
        """
        The weight of each of them.
        """
    @property
    def channel_padding(self) -> tuple[int, ...]:
        """
        The channels that a pad layer adds before and after.
        """
    @property
    def constants(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Those of another runtime's mean or softmax.
        """
    @property
    def depths(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Those distances, with 26 fraction bits.
        """
    @property
    def dtype(self) -> numpy.dtype[typing.Any]:
        """
        Of the arrays that hold it.
        """
    @property
    def exponentials(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Of a log_softmax, for each distance below the largest value.
        """
    @property
    def factors(self) -> numpy.typing.NDArray[typing.Any]:
        """
        A pair_fixed layer's three multipliers, each followed by its shift.
        """
    @property
    def first_origin(self) -> int:
        """
        The input element that a strided copy starts at.
        """
    @property
    def format(self) -> str:
        """
        Of the output: int8, uint4 and so on.
        """
    @property
    def function(self) -> str:
        """
        What a pair layer does: add, subtract or multiply.
        """
    @property
    def gain_bits(self) -> int:
        """
        The left shift of a pair_fixed layer's inputs.
        """
    @property
    def group(self) -> int:
        """
        The slice that a route takes.
        """
    @property
    def groups(self) -> int:
        """
        A convolution's groups, or the slices of a route's inputs.
        """
    @property
    def highest(self) -> int:
        """
        The greatest.
        """
    @property
    def input_multiplier(self) -> int:
        """
        Scales a 16-bit softmax's input to its table.
        """
    @property
    def input_multipliers(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Per channel of the first input, then of the second.
        """
    @property
    def input_shift(self) -> int:
        """
        The shift that follows it.
        """
    @property
    def input_zero_points(self) -> list[int]: ...
    @property
    def inputs(self) -> list[str]:
        """
        The names of the layers that it reads.
        """
    @property
    def loop_counts(self) -> list[int]:
        """
        The lengths of its nested loops, from the outermost.
        """
    @property
    def loop_steps(self) -> list[int]:
        """
        How many input elements each of them moves on.
        """
    @property
    def lowest(self) -> int:
        """
        The least output of a pair layer.
        """
    @property
    def multiplier(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Per channel.
        """
    @property
    def name(self) -> str: ...
    @property
    def narrow(self) -> bool:
        """
        Whether the lowest signed or highest unsigned value is never used.
        """
    @property
    def negative_multiplier(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Per channel, for negative values.
        """
    @property
    def negative_shift(self) -> int:
        """
        The extra shift of negative values.
        """
    @property
    def op(self) -> str:
        """
        input, conv, maxpool, add and so on.
        """
    @property
    def origins(self) -> numpy.typing.NDArray[typing.Any]:
        """
        The input element that each output copies.
        """
    @property
    def output_multiplier(self) -> int:
        """
        Scales a log_softmax's result to its output.
        """
    @property
    def output_shift(self) -> int:
        """
        The shift that follows it.
        """
    @property
    def overflow(self) -> str:
        """
        saturate, symmetric or wrap.
        """
    @property
    def padding(self) -> tuple[int, ...]:
        """
        Top, bottom, left, right.
        """
    @property
    def product(self) -> str:
        """
        exact, gemmlowp or float32: how it is rounded before the shift.
        """
    @property
    def rounding(self) -> str:
        """
        The rule by which the shift rounds.
        """
    @property
    def scales(self) -> numpy.typing.NDArray[typing.Any]:
        """
        A value stands for scales[channel] * (value - zero_point).
        """
    @property
    def shape(self) -> tuple[int, ...]:
        """
        The output's rows, columns and channels.
        """
    @property
    def shift(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Per channel.
        """
    @property
    def signed(self) -> bool:
        """
        Whether the output is signed.
        """
    @property
    def source_tensor(self) -> str:
        """
        What an imported file calls the output.
        """
    @property
    def stage_bits(self) -> int:
        """
        The width of each value.
        """
    @property
    def stage_narrow(self) -> bool:
        """
        Whether the lowest signed or highest unsigned value is never used.
        """
    @property
    def stage_signed(self) -> bool:
        """
        Whether overflow leaves a signed value.
        """
    @property
    def stage_zero_point(self) -> int:
        """
        What the output stage adds: the output's, unless there is a table.
        """
    @property
    def steps(self) -> list[dict[str, typing.Any]]:
        """
        The output stage: each step's name and constants, in order.
        """
    @property
    def stride(self) -> tuple[int, ...]:
        """
        Rows, columns.
        """
    @property
    def table(self) -> numpy.typing.NDArray[typing.Any]:
        """
        The output for each value that overflow leaves.
        """
    @property
    def table_fraction_bits(self) -> int:
        """
        The low bits over which the table is interpolated.
        """
    @property
    def table_rows(self) -> numpy.typing.NDArray[typing.Any]:
        """
        The row that each element uses, if that is not its channel's.
        """
    @property
    def takes_last(self) -> bool:
        """
        Whether argmax gives the last of equal channels.
        """
    @property
    def weight_zero_points(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Per filter.
        """
    @property
    def weights(self) -> numpy.typing.NDArray[typing.Any]:
        """
        Indexed filter, row, column, channel within the group.
        """
    @property
    def weights_bits(self) -> int:
        """
        The width of each weight.
        """
    @property
    def weights_signed(self) -> bool:
        """
        Whether the weights are signed.
        """
    @property
    def window(self) -> tuple[int, ...]:
        """
        Rows, columns.
        """
    @property
    def zero_point(self) -> int:
        """
        Of the output.
        """

class Network:
    """
    A trained float network: loaded with `Network.darknet`, or built layer by layer.
    """
    @staticmethod
    def darknet(
        network: os.PathLike[str] | str | bytes,
        weights: os.PathLike[str] | str | bytes | None = None,
        *,
        random_weights: typing.SupportsInt | typing.SupportsIndex | None = None,
        names: os.PathLike[str] | str | bytes | None = None,
        size: typing.SupportsInt | typing.SupportsIndex | None = None,
        resize: str = "letterbox",
        batch_norm: str = "training",
    ) -> Network:
        """
        Loads a .cfg file, `yolov2` or `yolov2-tiny`. Weights and names default to the files beside the cfg.
        """
    def __init__(
        self,
        shape: typing.SupportsInt
        | typing.SupportsIndex
        | typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(3)"],
        *,
        name: str = "network",
        resize: str = "letterbox",
        class_names: collections.abc.Sequence[str] = [],
    ) -> None:
        """
        Starts a network whose input has `shape`: rows, columns and channels, or a number of features.

        Each method that adds a layer returns its name, and reads the last layer unless `input` names another.
        """
    def __repr__(self) -> str: ...
    def add(
        self,
        first: str,
        second: str,
        activation: str = "linear",
        *,
        leaky_slope: typing.SupportsFloat | typing.SupportsIndex = 0.1,
    ) -> str:
        """
        The sum of two layers.
        """
    def add_input(
        self,
        shape: typing.SupportsInt
        | typing.SupportsIndex
        | typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(3)"],
        name: str,
    ) -> str:
        """
        Adds a further input, before any layer. The first is named `input`.
        """
    def avgpool(self, *, input: str | None = None) -> str:
        """
        Each channel's mean over all pixels.
        """
    def box_head(
        self,
        anchors: collections.abc.Sequence[
            typing.Annotated[collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], "FixedSize(2)"]
        ],
        classes: typing.SupportsInt | typing.SupportsIndex,
        *,
        class_score: str = "sigmoid",
        scale_x_y: typing.SupportsFloat | typing.SupportsIndex = 1.0,
        input: str | None = None,
    ) -> None:
        """
        Decodes a layer as YOLO boxes. Anchors are widths and heights in network pixels.
        """
    def class_head(self, *, input: str | None = None) -> None:
        """
        Decodes a layer as the logits of classes.
        """
    def concat(self, inputs: collections.abc.Sequence[str]) -> str:
        """
        Joins layers by channel.
        """
    def conv(
        self,
        weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        bias: typing.Annotated[numpy.typing.ArrayLike, numpy.float32] | None = None,
        activation: str = "linear",
        *,
        stride: typing.SupportsInt
        | typing.SupportsIndex
        | typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(2)"] = 1,
        padding: typing.SupportsInt
        | typing.SupportsIndex
        | typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(4)"] = 0,
        groups: typing.SupportsInt | typing.SupportsIndex = 1,
        leaky_slope: typing.SupportsFloat | typing.SupportsIndex = 0.1,
        input: str | None = None,
    ) -> str:
        """
        Weights are indexed filter, row, column, channel: `w.transpose(0, 2, 3, 1)` of PyTorch's.
        """
    def dense(
        self,
        weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        bias: typing.Annotated[numpy.typing.ArrayLike, numpy.float32] | None = None,
        activation: str = "linear",
        *,
        leaky_slope: typing.SupportsFloat | typing.SupportsIndex = 0.1,
        input: str | None = None,
    ) -> str:
        """
        Weights are indexed output, input. The input is flattened by row, column and channel.
        """
    def detect(
        self,
        picture: typing.Any,
        *,
        threshold: typing.SupportsFloat | typing.SupportsIndex = 0.25,
        nms: typing.SupportsFloat | typing.SupportsIndex = 0.45,
        top: typing.SupportsInt | typing.SupportsIndex = 5,
    ) -> list[Detection]:
        """
        As `Model.detect`, in float.
        """
    def maxpool(
        self,
        size: typing.SupportsInt
        | typing.SupportsIndex
        | typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(2)"],
        *,
        stride: typing.SupportsInt
        | typing.SupportsIndex
        | typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(2)"]
        | None = None,
        padding: typing.SupportsInt
        | typing.SupportsIndex
        | typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(4)"] = 0,
        input: str | None = None,
    ) -> str:
        """
        The stride is the size, unless given.
        """
    def reorg(self, stride: typing.SupportsInt | typing.SupportsIndex = 2, *, input: str | None = None) -> str:
        """
        Darknet's reorg.
        """
    def run(self, input: typing.Any, *, input_as: str | None = None) -> dict[str, numpy.typing.NDArray[typing.Any]]:
        """
        Every layer's float output, for a picture, its file or real values.
        """
    def upsample(self, stride: typing.SupportsInt | typing.SupportsIndex = 2, *, input: str | None = None) -> str:
        """
        Repeats each pixel.
        """

class Model:
    """
    An integer model, from `quantize` or `Model.load`. It never changes, pickles, and may be shared by threads.
    """
    @staticmethod
    def load(path: os.PathLike[str] | str | bytes) -> Model:
        """
        From a model or vector file.
        """
    def __repr__(self) -> str: ...
    def _repr_html_(self) -> str: ...
    def bench(
        self,
        *,
        seconds: typing.SupportsFloat | typing.SupportsIndex = 2.0,
        batch: typing.SupportsInt | typing.SupportsIndex = 0,
        layers: bool = False,
    ) -> goldvec.result.Result:
        """
        Times the engine.
        """
    def decode(
        self,
        outputs: dict[str, numpy.typing.NDArray[typing.Any]],
        height: typing.SupportsInt | typing.SupportsIndex,
        width: typing.SupportsInt | typing.SupportsIndex,
        *,
        threshold: typing.SupportsFloat | typing.SupportsIndex = 0.25,
        nms: typing.SupportsFloat | typing.SupportsIndex = 0.45,
        top: typing.SupportsInt | typing.SupportsIndex = 5,
    ) -> list[Detection]:
        """
        Detections, best first, from the outputs for a picture of this size.
        """
    def detect(
        self,
        picture: typing.Any,
        *,
        threshold: typing.SupportsFloat | typing.SupportsIndex = 0.25,
        nms: typing.SupportsFloat | typing.SupportsIndex = 0.45,
        top: typing.SupportsInt | typing.SupportsIndex = 5,
    ) -> list[Detection]:
        """
        Detections, best first, for a picture or its file.
        """
    def inspect(self, layer: typing.SupportsInt | typing.SupportsIndex | str | None = None) -> goldvec.result.Result:
        """
        A table of the layers, or one layer's constants.
        """
    def layer(self, name: typing.SupportsInt | typing.SupportsIndex | str) -> Layer:
        """
        By name or number.
        """
    def preprocess(self, input: typing.Any, *, input_as: str | None = None) -> typing.Any:
        """
        The input integers for whatever `run` takes.
        """
    def run(self, input: typing.Any, *, input_as: str | None = None) -> dict[str, numpy.typing.NDArray[typing.Any]]:
        """
        The network's outputs, by layer name.

        `input` is a picture (uint8), its file, real values or the input's own integers; or a dict of those by input.
        `input_as` is `real`, `pixels` or `integers`, where the type does not say. An array may have a first axis for
        a batch, and the outputs then have it too. A flat input gives flat outputs.
        """
    def run_all(
        self, input: typing.Any, *, input_as: str | None = None, engine: str = "fast"
    ) -> dict[str, numpy.typing.NDArray[typing.Any]]:
        """
        Every layer's output, for one input or a batch. The `reference` engine gives the same bits.
        """
    def run_layer(
        self,
        name: typing.SupportsInt | typing.SupportsIndex | str,
        inputs: collections.abc.Sequence[numpy.typing.NDArray[typing.Any]],
        *,
        accumulators: bool = False,
    ) -> numpy.typing.NDArray[typing.Any]:
        """
        One layer's output for these inputs, or its sums before the bias.
        """
    def save(self, path: os.PathLike[str] | str | bytes) -> None:
        """
        Writes a model file.
        """
    def save_onnx(self, path: os.PathLike[str] | str | bytes) -> None:
        """
        Writes standard ONNX that gives the same integers. Its tensors are channels first.
        """
    @property
    def class_names(self) -> list[str]: ...
    @property
    def inputs(self) -> list[str]:
        """
        The inputs' names.
        """
    @property
    def layers(self) -> list[Layer]:
        """
        In running order; the inputs come first.
        """
    @property
    def name(self) -> str: ...

class Vectors:
    """
    An open vector file. Every read checks its digests. `case` is a name, and by default the first.
    """
    def __init__(self, path: os.PathLike[str] | str | bytes) -> None: ...
    def __repr__(self) -> str: ...
    def accumulators(self, case: str | None = None) -> dict[str, numpy.typing.NDArray[typing.Any]]:
        """
        Its sums, if they were stored.
        """
    def coverage(self, *, reasons: bool = False) -> goldvec.result.Result:
        """
        Which corners the vectors reach, and which faults they would catch.
        """
    def detections(self, case: str | None = None) -> list[Detection]: ...
    def export(
        self,
        folder: os.PathLike[str] | str | bytes,
        *,
        format: str = "npy",
        layout: str = "chw",
        bus_bits: typing.SupportsInt | typing.SupportsIndex | None = None,
        byte_order: str = "little",
        lanes: str = "padded",
        layer: typing.SupportsInt | typing.SupportsIndex | str | None = None,
        case: str | None = None,
    ) -> int:
        """
        Writes files for any test bench, and returns how many. Without `case`, of every case.
        """
    def inspect(self) -> goldvec.result.Result:
        """
        Verifies the whole file, and lists its layers and cases.
        """
    def pixels(self, case: str | None = None) -> numpy.typing.NDArray[typing.Any]:
        """
        Its picture; empty if it has none.
        """
    def tensors(self, case: str | None = None) -> dict[str, numpy.typing.NDArray[typing.Any]]:
        """
        The case's integers, by layer name. For the name of a stack, those of all its events.
        """
    @property
    def cases(self) -> list[str]:
        """
        Each event of a stack is a case.
        """
    @property
    def model(self) -> Model: ...
    @property
    def path(self) -> pathlib.Path: ...
    @property
    def stacks(self) -> dict[str, int]:
        """
        How many events each stack has, by its name.
        """

class Design:
    """
    How dense layers go on a VEK280: the options of `goldvec plan`, with lists as text, as in tiling='1x4,4x2'.
    """
    def __init__(
        self,
        *,
        batch: typing.SupportsInt | typing.SupportsIndex = 8,
        rate: str = "",
        place: str = "",
        tiling: str = "",
        mmul: str = "",
        reuse: str = "",
        columns: typing.SupportsInt | typing.SupportsIndex = 31,
        rows: typing.SupportsInt | typing.SupportsIndex = 8,
        bands: typing.SupportsInt | typing.SupportsIndex = 2,
        gap: typing.SupportsInt | typing.SupportsIndex = 1,
        strategy: str = "resource",
        pl_dsps: typing.SupportsInt | typing.SupportsIndex = 1312,
        pl_reports: collections.abc.Mapping[
            typing.SupportsInt | typing.SupportsIndex, os.PathLike[str] | str | bytes
        ] = {},
        calibration: os.PathLike[str] | str | bytes | None = None,
    ) -> None: ...

class Rtl:
    """
    A Verilog design for the target `rtl`, and how to run it. With no `folder` or `interface` it is the open core.
    """
    def __init__(
        self,
        folder: os.PathLike[str] | str | bytes | None = None,
        *,
        top: str | None = None,
        interface: os.PathLike[str] | str | bytes | None = None,
        stalls: typing.SupportsInt | typing.SupportsIndex | None = None,
        seed: typing.SupportsInt | typing.SupportsIndex = 1,
        watchdog: typing.SupportsInt | typing.SupportsIndex = 1000000,
        waveform: os.PathLike[str] | str | bytes | None = None,
        clock_mhz: typing.SupportsFloat | typing.SupportsIndex = 150.0,
        ddr_efficiency: typing.SupportsFloat | typing.SupportsIndex = 0.6,
    ) -> None: ...

def analyze(
    model: Model, network: Network, inputs: typing.Any, *, input_as: str | None = None
) -> goldvec.result.Result:
    """
    Per layer: signal-to-noise, clipping, a histogram, and the cost of quantizing that layer alone.
    """

def build_model(manifest: str, arrays: collections.abc.Mapping[str, numpy.typing.NDArray[typing.Any]]) -> Model:
    """
    The model of a manifest's text, whose lists may name `arrays`.
    """

def compare(
    vectors: os.PathLike[str] | str | bytes | Vectors,
    dump: os.PathLike[str]
    | str
    | bytes
    | collections.abc.Mapping[typing.SupportsInt | typing.SupportsIndex | str, numpy.typing.NDArray[typing.Any]]
    | numpy.typing.NDArray[typing.Any],
    *,
    junit: os.PathLike[str] | str | bytes | None = None,
    html: os.PathLike[str] | str | bytes | None = None,
    threshold: typing.SupportsFloat | typing.SupportsIndex = 0.25,
    nms: typing.SupportsFloat | typing.SupportsIndex = 0.45,
    layer: typing.SupportsInt | typing.SupportsIndex | str | None = None,
    case: str | None = None,
    format: str | None = None,
    layout: str | None = None,
    bus_bits: typing.SupportsInt | typing.SupportsIndex | None = None,
    byte_order: str | None = None,
    lanes: str | None = None,
    column: typing.SupportsInt | typing.SupportsIndex | str | None = None,
    read_as: str | collections.abc.Sequence[str] = [],
    partial: bool = False,
) -> goldvec.result.Result:
    """
    Checks a device's outputs, and names the cause of each mismatch.

    `dump` is a file, a folder, an array of one layer, or a dict of arrays by layer. `accumulators/LAYER` names a
    layer's sums. An array holds every case in turn, or the one that `case` names. It is read by row, column and
    channel, unless `layout` says otherwise. A file of boxes is checked with `threshold` and `nms`.
    """

def cosim(
    vectors: Vectors,
    target: str | collections.abc.Callable[[Layer, list[numpy.typing.NDArray[typing.Any]]], typing.Any],
    design: Design | None = None,
    *,
    rtl: Rtl | None = None,
    ops: collections.abc.Sequence[str] = ["conv", "maxpool"],
    layer: typing.SupportsInt | typing.SupportsIndex | str | None = None,
    chained: bool = False,
    partial: bool = False,
    shard: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex] | None = None,
    junit: os.PathLike[str] | str | bytes | None = None,
    html: os.PathLike[str] | str | bytes | None = None,
) -> goldvec.result.Result:
    """
    Runs a target against the vectors layer by layer, and names the cause of each mismatch.

    `target` is `pl`, `aie`, `hybrid`, `rtl`, or your own `device(layer, inputs)`, which returns the layer's output by row,
    column and channel. It is called for the layers whose op is in `ops`.
    """

def deploy(
    model: Model | Vectors, device: str, folder: os.PathLike[str] | str | bytes, design: Design | None = None
) -> goldvec.result.Result:
    """
    Writes all that the vendor tools and the board need. The cases of `Vectors` become a vek280 project's inputs.
    """

def draw(picture: typing.Any, detections: collections.abc.Sequence[Detection]) -> numpy.typing.NDArray[typing.Any]:
    """
    A copy of the picture with each box, class and score drawn on it.
    """

def evaluate(
    model: Model,
    dataset: os.PathLike[str] | str | bytes | tuple[typing.Any, typing.Any],
    network: Network | None = None,
    *,
    threshold: typing.SupportsFloat | typing.SupportsIndex = 0.005,
    nms: typing.SupportsFloat | typing.SupportsIndex = 0.45,
    shard: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex] | None = None,
    save_detections: os.PathLike[str] | str | bytes | None = None,
    input_as: str | None = None,
) -> goldvec.result.Result:
    """
    Scores the model on labelled pictures, per class, beside its float `network` if that is given.

    For a classifier, `dataset` may be arrays `(X, y)`, where `y` holds classes or one-hot rows. That gives accuracy
    and AUC.
    """

def explain(
    vectors: Vectors,
    layer: typing.SupportsInt | typing.SupportsIndex | str,
    *,
    row: typing.SupportsInt | typing.SupportsIndex = 0,
    column: typing.SupportsInt | typing.SupportsIndex = 0,
    channel: typing.SupportsInt | typing.SupportsIndex = 0,
    case: str | None = None,
    all_products: bool = False,
) -> goldvec.result.Result:
    """
    Follows one output element from its products to its value.
    """

def fit(results: os.PathLike[str] | str | bytes, *, published: bool = False) -> goldvec.result.Result:
    """
    Fits the AI Engine's cycle model to a CSV file of simulated designs, and gives its error.
    """

def generate(
    model: Model,
    inputs: typing.Any,
    path: os.PathLike[str] | str | bytes,
    *,
    input_as: str | None = None,
    directed: bool = False,
    accumulators: bool = False,
    engine: str = "fast",
    threshold: typing.SupportsFloat | typing.SupportsIndex = 0.25,
    nms: typing.SupportsFloat | typing.SupportsIndex = 0.45,
    top: typing.SupportsInt | typing.SupportsIndex = 5,
    shard: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex] | None = None,
) -> Vectors:
    """
    Writes golden vectors, a case for each input, and opens them.

    `inputs` is a file or folder, an array of pictures, real values or input integers, or a list of those; or a
    dict of those by input. It may be None with `directed`, which adds per-layer cases for what the inputs miss. Notes go to the log.
    """

def import_model(
    path: os.PathLike[str] | str | bytes,
    calibration: typing.Any = None,
    arithmetic: str | None = None,
    input_as: str | None = None,
    *,
    names: os.PathLike[str] | str | bytes | None = None,
    size: typing.SupportsInt | typing.SupportsIndex | None = None,
    resize: str | None = None,
    pixel_range: typing.SupportsFloat | typing.SupportsIndex | None = None,
    mean: typing.SupportsFloat
    | typing.SupportsIndex
    | collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]
    | None = None,
    std: typing.SupportsFloat
    | typing.SupportsIndex
    | collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]
    | None = None,
    bgr: bool = False,
    anchors: collections.abc.Sequence[
        typing.Annotated[collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], "FixedSize(2)"]
    ] = [],
    head: str | None = None,
    stop_at: collections.abc.Sequence[str] = [],
) -> Model:
    """
    Reads a quantized .onnx or .tflite file, with its integers and its runtime's rules; or a manifest.

    `calibration` sets the scale of an input or output that the file leaves in float. `arithmetic` replaces the
    output stages. The other options are those of `goldvec quantize`, and its notes go to the log.
    """

def import_network(
    path: os.PathLike[str] | str | bytes,
    *,
    names: os.PathLike[str] | str | bytes | None = None,
    size: typing.SupportsInt | typing.SupportsIndex | None = None,
    resize: str | None = None,
    pixel_range: typing.SupportsFloat | typing.SupportsIndex | None = None,
    mean: typing.SupportsFloat
    | typing.SupportsIndex
    | collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]
    | None = None,
    std: typing.SupportsFloat
    | typing.SupportsIndex
    | collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]
    | None = None,
    bgr: bool = False,
    anchors: collections.abc.Sequence[
        typing.Annotated[collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], "FixedSize(2)"]
    ] = [],
    head: str | None = None,
    stop_at: collections.abc.Sequence[str] = [],
) -> Network:
    """
    Reads a float .onnx or .tflite file, for `quantize`. The options are those of `goldvec quantize`.
    """

def letterbox(
    picture: typing.Any,
    height: typing.SupportsInt | typing.SupportsIndex,
    width: typing.SupportsInt | typing.SupportsIndex,
    resize: str = "letterbox",
) -> numpy.typing.NDArray[typing.Any]:
    """
    A picture or its file as floats in 0..1, resized as Darknet does, bit for bit.
    """

def main(arguments: collections.abc.Sequence[str]) -> int:
    """
    Runs the command line, and returns its exit status.
    """

def plan(
    model: str | collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex] | Model,
    device: str,
    design: Design | None = None,
    *,
    batch: typing.SupportsInt | typing.SupportsIndex | None = None,
    plot: os.PathLike[str] | str | bytes | None = None,
    clock_mhz: typing.SupportsFloat | typing.SupportsIndex = 150.0,
    ddr_efficiency: typing.SupportsFloat | typing.SupportsIndex = 0.6,
    host_call_us: typing.SupportsFloat | typing.SupportsIndex = 50.0,
    host_byte_ns: typing.SupportsFloat | typing.SupportsIndex = 50.0,
    report: os.PathLike[str] | str | bytes | None = None,
) -> goldvec.result.Result:
    """
    The modelled cycles and resources on a `pynq-z2` or a `vek280`.

    For the latter, `model` may be a list of widths or a workload's name. The arguments from `clock_mhz` on are for the former.
    """

def predict(
    model: Model,
    dataset: os.PathLike[str] | str | bytes,
    *,
    threshold: typing.SupportsFloat | typing.SupportsIndex = 0.005,
    nms: typing.SupportsFloat | typing.SupportsIndex = 0.45,
    shard: tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex] | None = None,
) -> numpy.typing.NDArray[typing.Any]:
    """
    Detections as pycocotools takes them: rows of image id, left, top, width, height, score and category id.

    `shard=(i, n)` takes every n-th picture from number i on. `score` takes the joined rows of all shards.
    """

def quantize(
    network: Network,
    calibration: typing.Any,
    *,
    input_as: str | None = None,
    arithmetic: str = "scaled",
    method: str = "fitted",
    weight_bits: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    activation_bits: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    accumulator_bits: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    product_shift: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    accumulator_overflow: str = "wrap",
    accumulator_order: str = "hwc",
    product_rounding: str = "floor",
    rounding: str | None = None,
    overflow: str | None = None,
    bias: str | None = None,
    activation: str | None = None,
    leaky_slope: typing.SupportsFloat | typing.SupportsIndex | None = None,
    multiplier_bits: typing.SupportsInt | typing.SupportsIndex | None = None,
    scales: str | None = None,
    shifts: str | None = None,
    ranges: str | None = None,
    tables: str = "channel",
) -> Model:
    """
    Makes the integer model. The options are those of `goldvec quantize`.

    `calibration` is a file or folder, an array of pictures or real values, or a list of those. With None,
    generated pictures set the ranges. Each width is a number, or a dict by layer in which "*" is the rest.
    """

def read_image(path: os.PathLike[str] | str | bytes) -> numpy.typing.NDArray[typing.Any]:
    """
    A JPEG or PNG file as uint8 RGB, indexed row, column, channel.
    """

def read_probe(
    vectors: Vectors,
    dump: os.PathLike[str] | str | bytes,
    *,
    layer: typing.SupportsInt | typing.SupportsIndex | str | None = None,
    case: str | None = None,
    format: str | None = None,
    layout: str | None = None,
    bus_bits: typing.SupportsInt | typing.SupportsIndex | None = None,
    byte_order: str | None = None,
    lanes: str | None = None,
    column: typing.SupportsInt | typing.SupportsIndex | str | None = None,
    read_as: str | collections.abc.Sequence[str] = [],
    partial: bool = False,
) -> goldvec.result.Result:
    """
    Reads a device's answers to those vectors.
    """

def score(
    model: Model,
    dataset: os.PathLike[str] | str | bytes,
    detections: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
) -> goldvec.result.Result:
    """
    Scores detections against the whole data set.
    """

def set_threads(count: typing.SupportsInt | typing.SupportsIndex | None) -> None:
    """
    Limits the whole process to `count` cores; None restores them all. Results never depend on it.
    """

def shortcuts(
    network: Network,
    calibration: typing.Any,
    dataset: os.PathLike[str] | str | bytes,
    four_bit: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex | str] = [],
    *,
    input_as: str | None = None,
    arithmetic: str = "scaled",
    method: str = "fitted",
    weight_bits: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    activation_bits: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    accumulator_bits: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    product_shift: typing.SupportsInt
    | typing.SupportsIndex
    | collections.abc.Mapping[
        typing.SupportsInt | typing.SupportsIndex | str, typing.SupportsInt | typing.SupportsIndex
    ]
    | None = None,
    accumulator_overflow: str = "wrap",
    accumulator_order: str = "hwc",
    product_rounding: str = "floor",
    rounding: str | None = None,
    overflow: str | None = None,
    bias: str | None = None,
    activation: str | None = None,
    leaky_slope: typing.SupportsFloat | typing.SupportsIndex | None = None,
    multiplier_bits: typing.SupportsInt | typing.SupportsIndex | None = None,
    scales: str | None = None,
    shifts: str | None = None,
    ranges: str | None = None,
    tables: str = "channel",
) -> goldvec.result.Result:
    """
    What each hardware shortcut costs in accuracy. `four_bit` lists the layers to try 4-bit weights in.
    """

def show_progress(shown: bool | None) -> None:
    """
    Whether work that lasts over a second reports on standard error. None: in terminals and notebooks.
    """

def shrink(
    vectors: Vectors,
    path: os.PathLike[str] | str | bytes,
    *,
    target: str | collections.abc.Callable[[Layer, list[numpy.typing.NDArray[typing.Any]]], typing.Any] | None = None,
    rtl: Rtl | None = None,
    ops: collections.abc.Sequence[str] = ["conv", "maxpool"],
    dump: os.PathLike[str]
    | str
    | bytes
    | collections.abc.Mapping[typing.SupportsInt | typing.SupportsIndex | str, numpy.typing.NDArray[typing.Any]]
    | numpy.typing.NDArray[typing.Any]
    | None = None,
    layer: typing.SupportsInt | typing.SupportsIndex | str | None = None,
    case: str | None = None,
    format: str | None = None,
    layout: str | None = None,
    bus_bits: typing.SupportsInt | typing.SupportsIndex | None = None,
    byte_order: str | None = None,
    lanes: str | None = None,
    column: typing.SupportsInt | typing.SupportsIndex | str | None = None,
    read_as: str | collections.abc.Sequence[str] = [],
    partial: bool = False,
) -> goldvec.result.Result:
    """
    Cuts the first layer that fails on `target`, or in `dump`, down to a small vector file.
    """

def study() -> goldvec.result.Result:
    """
    The design-rules paper's studies, redrawn from our model.
    """

def write_image(path: os.PathLike[str] | str | bytes, picture: typing.Any) -> None:
    """
    Saves JPEG if the name says so, else PNG.
    """

def write_probe(
    path: os.PathLike[str] | str | bytes, *, bits: typing.SupportsInt | typing.SupportsIndex = 8
) -> Vectors:
    """
    Writes vectors whose answers identify a device's rounding, overflow and stage order.
    """

__version__: str = "0.1.0"
