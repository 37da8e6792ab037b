"""Bit-exact integer golden vectors, and checks of FPGA and AI Engine hardware against them.

Every tensor is indexed row, column, channel.
"""

import copyreg
from pathlib import Path

from goldvec import _pickling
from goldvec._native import (
    Design,
    Detection,
    InputError,
    Layer,
    Model,
    Network,
    Rtl,
    Vectors,
    __version__,
    analyze,
    compare,
    cosim,
    deploy,
    draw,
    evaluate,
    explain,
    fit,
    generate,
    import_model,
    import_network,
    letterbox,
    plan,
    predict,
    quantize,
    read_image,
    read_probe,
    score,
    set_threads,
    shortcuts,
    show_progress,
    shrink,
    study,
    write_image,
    write_probe,
)
from goldvec.builder import ModelBuilder
from goldvec.result import Result

SHAPES = Path(__file__).parent / "shapes"
"""The bundled detector: shapes.cfg and its weights, and labelled pictures in calibration/ and samples/."""

copyreg.pickle(Model, _pickling.reduce_model)
copyreg.pickle(Vectors, lambda vectors: (Vectors, (vectors.path,)))

__all__ = [
    "SHAPES",
    "Design",
    "Detection",
    "InputError",
    "Layer",
    "Model",
    "ModelBuilder",
    "Network",
    "Result",
    "Rtl",
    "Vectors",
    "__version__",
    "analyze",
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
