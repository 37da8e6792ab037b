"""A table in the form that `goldvec fit` reads. Its times mean nothing."""

from pathlib import Path

import numpy as np


def write_results(path: Path, count: int) -> None:
    designs = np.random.default_rng(1).integers(1, 5, (count, 5)) * [32, 32, 1, 1, 1]
    rows = (
        "|".join([f"{k}x{n}"] * layers) + "," + "|".join([f"{p}x{q}"] * layers) + f",{layers * (k + n)}"
        for k, n, p, q, layers in designs
    )
    path.write_text("\n".join(["layer_shapes,layer_parallelism,latency_ns", *rows]))
