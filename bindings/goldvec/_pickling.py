"""A model pickles as the bytes of its file, so a pickle keeps that format's digests and promises."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from goldvec._native import Model


def restore_model(contents: bytes) -> Model:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.h5")
        path.write_bytes(contents)
        return Model.load(path)


def reduce_model(model: Model) -> tuple[Callable[[bytes], Model], tuple[bytes]]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.h5")
        model.save(path)
        return restore_model, (path.read_bytes(),)
