import os
import sys
from pathlib import Path

import pytest

# The tests already run one to a core.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
pytest.register_assert_rewrite("harness", "onnx_files")

from harness import BUILD, SHAPES, make_vectors  # noqa: E402

# The package under test is the built one, here and in the processes that tests start.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")
os.environ["GOLDVEC_CACHE"] = str(BUILD / "cache")

EVERY_LAYER = """
[net] width=36 height=20 channels=3
[convolutional] filters=12 size=3 pad=1 batch_normalize=1 activation=leaky
[convolutional] filters=12 groups=12 size=5 pad=1 activation=linear
[dropout]
[shortcut] from=0 activation=leaky
[reorg] stride=2
[route] layers=0 groups=2 group_id=1
[maxpool] size=3 stride=2
[route] layers=-1,-3
[convolutional] filters=10 groups=2 size=3 stride=2 pad=1 activation=mish
[upsample] stride=2
[convolutional] filters=7 size=2 activation=swish
[convolutional] filters=9 activation=relu
[convolutional] filters=5 activation=logistic
[avgpool]
[softmax]
"""


@pytest.fixture(scope="session")
def data():
    """The folder of outside models and pictures."""
    if "GOLDVEC_DATA" not in os.environ:
        (pytest.fail if "GOLDVEC_NO_SKIP" in os.environ else pytest.skip)("GOLDVEC_DATA is not set")
    return Path(os.environ["GOLDVEC_DATA"]).resolve()


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Vectors of the bundled detector for one picture, beside its model.h5."""
    return make_vectors(tmp_path_factory.mktemp("shapes"), SHAPES / "shapes.cfg", "--calibrate", SHAPES / "calibration")


@pytest.fixture(scope="session")
def every_layer(tmp_path_factory):
    """A cfg with every kind of layer and activation, on unequal sides."""
    path = tmp_path_factory.mktemp("cfg") / "every.cfg"
    path.write_text("\n".join(EVERY_LAYER.split()))
    return path
