import h5py
import numpy as np
import pytest
from harness import SHAPES, refusal, run
from PIL import Image

SAMPLE = SHAPES / "samples/shapes00.jpg"


def stored_pixels(shapes, picture):
    run("generate", shapes, picture, "-o", picture.with_suffix(".h5"))
    with h5py.File(picture.with_suffix(".h5")) as file:
        return file["cases"][picture.stem]["pixels"][()]


@pytest.mark.parametrize(
    ("mode", "suffix", "options"),
    [
        ("RGB", "jpg", {}),
        ("RGB", "JPG", {"progressive": True}),
        ("L", "jpeg", {}),
        ("CMYK", "jpg", {}),
        *((mode, "png", {}) for mode in ("RGB", "RGBA", "L", "LA", "1")),
        ("P", "png", {"transparency": 3}),
    ],
)
def test_pixels_equal_pillows(shapes, tmp_path, mode, suffix, options):
    path = tmp_path / f"picture.{suffix}"
    Image.open(SAMPLE).convert(mode).save(path, **options)
    np.testing.assert_array_equal(stored_pixels(shapes, path), Image.open(path).convert("RGB"))


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 1)])
def test_tiny_and_thin_sixteen_bit_pictures(shapes, tmp_path, size):
    Image.fromarray(np.full(size, 0xAB12, np.uint16)).save(tmp_path / "thin.png")
    np.testing.assert_array_equal(stored_pixels(shapes, tmp_path / "thin.png"), np.full((*size, 3), 0xAB))


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_truncated_picture_is_refused(shapes, tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    Image.open(SAMPLE).save(path)
    path.write_bytes(path.read_bytes()[:3000])
    assert f"cut.{suffix}: damaged" in refusal("detect", shapes, path)
