"""Makes the bundled detector: its pictures, their labels and shapes.weights.

pip install jax optax pillow && python tools/shapes/train.py
"""

import argparse
import struct
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray
from pictures import draw_picture, write_pictures

HERE = Path(__file__).parent
SIZE, GRID, CLASSES, BATCH = 128, 8, 3, 32

Section = dict[str, str]
Parameters = dict[int, dict[str, Any]]


def read_layers() -> list[Section]:
    sections: list[Section] = []
    for line in (HERE / "shapes.cfg").read_text().splitlines():
        if line.startswith("["):
            sections.append({"type": line.strip("[]")})
        elif "=" in line:
            sections[-1].update([line.partition("=")[::2]])
    return sections[1:]


LAYERS = read_layers()
ANCHORS = np.array(LAYERS[-1]["anchors"].split(","), np.float32)[::2]


def reorg(x: Any) -> Any:
    """Darknet's stride-2 mapping, which works on the flat planar array."""
    batch, height, width, channels = x.shape
    phases = x.transpose(0, 3, 1, 2).reshape(batch, channels // 4, height, 2, width, 2).transpose(0, 3, 5, 1, 2, 4)
    return phases.reshape(batch, channels * 4, height // 2, width // 2).transpose(0, 2, 3, 1)


def forward(parameters: Parameters, x: Any, rng: np.random.Generator | None = None) -> tuple[Any, Parameters]:
    """Returns the head and the batch statistics. Given `rng`, it first fills `parameters`."""
    outputs: list[Any] = []
    statistics: Parameters = {}
    for index, layer in enumerate(LAYERS[:-1]):
        if layer["type"] == "convolutional":
            if rng is not None:
                size, filters = int(layer["size"]), int(layer["filters"])
                kernel = rng.normal(0, (size * size * x.shape[3]) ** -0.5, (size, size, x.shape[3], filters))
                parameters[index] = {"kernel": jnp.array(kernel), "bias": jnp.zeros(filters), "gain": jnp.ones(filters)}
            own = parameters[index]
            x = jax.lax.conv_general_dilated(x, own["kernel"], (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC"))
            if "batch_normalize" in layer:
                mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
                statistics[index] = {"mean": mean, "variance": variance}
                x = (x - mean) * (jax.lax.rsqrt(variance + 1e-5) * own["gain"])
            x = x + own["bias"]
            if layer["activation"] == "leaky":
                x = jnp.maximum(x, 0.1 * x)
        elif layer["type"] == "maxpool":
            x = x.reshape(len(x), x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).max((2, 4))
        elif layer["type"] == "route":
            x = jnp.concatenate([outputs[int(source)] for source in layer["layers"].split(",")], 3)
        else:
            x = reorg(x)
        outputs.append(x)
    return x.reshape(len(x), GRID, GRID, len(ANCHORS), 5 + CLASSES), statistics


def make_example(rng: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """A letterboxed picture, and per anchor: x, y, log width, log height, presence and class."""
    width, height = [(SIZE, SIZE), (SIZE, 96), (96, SIZE), (SIZE, 80)][rng.integers(4)]
    zoom = int(rng.integers(1, 3))
    picture, boxes = draw_picture(rng, width * zoom, height * zoom)
    left, top = (SIZE - width) // 2, (SIZE - height) // 2
    canvas = np.full((SIZE, SIZE, 3), 128, np.uint8)
    canvas[top : top + height, left : left + width] = np.asarray(picture.resize((width, height)))
    target = np.zeros((GRID, GRID, len(ANCHORS), 6), np.float32)
    for box in boxes:
        x, y, side = (value * GRID / SIZE for value in (box.x / zoom + left, box.y / zoom + top, box.side / zoom))
        growth = np.log(side / ANCHORS)
        anchor = np.abs(growth).argmin()
        target[int(y), int(x), anchor] = x % 1, y % 1, growth[anchor], growth[anchor], 1, box.kind
    return canvas, target


def loss(parameters: Parameters, pixels: Any, target: Any) -> tuple[Any, Parameters]:
    head, statistics = forward(parameters, pixels / 255)
    present = target[..., 4]
    place = jnp.concatenate([jax.nn.sigmoid(head[..., :2]), head[..., 2:4]], -1)
    box = jnp.abs(place - target[..., :4]).sum(-1)
    kind = optax.softmax_cross_entropy_with_integer_labels(head[..., 5:], target[..., 5].astype(int))
    presence = optax.sigmoid_binary_cross_entropy(head[..., 4], present) * (1 + present)
    return (presence + present * (2 * box + kind)).sum() / BATCH, statistics


def train(seed: int, steps: int) -> Parameters:
    rng = np.random.default_rng(seed)
    pixels, targets = (np.stack(column) for column in zip(*(make_example(rng) for _ in range(16000)), strict=True))
    parameters: Parameters = {}
    _, running = forward(parameters, jnp.array(pixels[:BATCH] / 255), rng)
    optimizer = optax.adamw(optax.warmup_cosine_decay_schedule(0, 8e-3, 100, steps), weight_decay=0.02)
    state = optimizer.init(parameters)

    def step(parameters: Parameters, state: Any, running: Parameters, pixels: Any, target: Any) -> Any:
        (value, statistics), gradient = jax.value_and_grad(loss, has_aux=True)(parameters, pixels, target)
        updates, state = optimizer.update(gradient, state, parameters)
        running = optax.incremental_update(statistics, running, 0.02)
        return optax.apply_updates(parameters, updates), state, running, value

    compiled = jax.jit(step)
    for index in range(steps):
        chosen = rng.integers(len(pixels), size=BATCH)
        parameters, state, running, value = compiled(parameters, state, running, pixels[chosen], targets[chosen])
        if index % 200 == 0:
            print(f"step {index}: loss {value:.2f}", flush=True)
    return {index: own | running.get(index, {}) for index, own in parameters.items()}


def write_weights(path: Path, parameters: Parameters, pictures_seen: int) -> None:
    chunks = [struct.pack("<iiiq", 0, 2, 0, pictures_seen)]
    for _, own in sorted(parameters.items()):
        vectors = ("bias", "gain", "mean", "variance") if "mean" in own else ("bias",)
        arrays = [*(own[name] for name in vectors), own["kernel"].transpose(3, 2, 0, 1)]
        chunks += [np.asarray(array, "<f4").tobytes() for array in arrays]
    path.write_bytes(b"".join(chunks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--output", type=Path, default=HERE)
    options = parser.parse_args()
    write_pictures(options.output / "calibration", 12, options.seed + 1, 160, 120)
    write_pictures(options.output / "samples", 3, options.seed + 2, 400, 300)
    write_weights(options.output / "shapes.weights", train(options.seed, options.steps), options.steps * BATCH)


if __name__ == "__main__":
    main()
