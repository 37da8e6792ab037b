import io

import h5py
import numpy as np
import pytest
from harness import SHAPES, refusal, run
from PIL import ExifTags, Image, ImageOps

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


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(shapes, tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.open(SAMPLE).resize((50, 30)).save(path := tmp_path / f"turned.{suffix}", exif=exif)
    np.testing.assert_array_equal(stored_pixels(shapes, path), ImageOps.exif_transpose(Image.open(path)))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_lacks_part_of_its_scans_is_refused_though_it_ends_well(shapes, tmp_path, progressive):
    Image.open(SAMPLE).save(saved := io.BytesIO(), "jpeg", progressive=progressive)
    data = saved.getvalue().replace(*QUIRKS["stray bytes"], 1)
    end = data.rfind(b"\xff\xda") if progressive else len(data) - 900
    (tmp_path / "cut.jpg").write_bytes(data[:end] + b"\xff\xd9")
    assert "cut.jpg: damaged JPEG" in refusal("detect", shapes, tmp_path / "cut.jpg")


QUIRKS = {
    "stray bytes": (b"\xff\xdb", b"\0\0\xff\xdb"),
    "JFIF version": (b"JFIF\0\1", b"JFIF\0\2"),
    "scan parameters": (b"\3\x11\0\x3f\0", b"\3\x11\0\0\0"),
    "4:4:1 sampling": (b"\3\1\x22\0", b"\3\1\x14\0"),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_cameras_quirk_is_read_and_hides_no_truncation(shapes, tmp_path, quirk):
    # The comment stands for a thumbnail, which has an end marker of its own.
    Image.open(SAMPLE).resize((128, 128)).save(saved := io.BytesIO(), "jpeg", comment=b"\xff\xd9")
    data = saved.getvalue().replace(*QUIRKS[quirk], 1)
    assert data != saved.getvalue()
    (path := tmp_path / "quirk.jpg").write_bytes(data + b"a trailer")
    np.testing.assert_array_equal(stored_pixels(shapes, path), Image.open(path))
    path.write_bytes(data[:-500])
    assert "quirk.jpg: damaged JPEG" in refusal("detect", shapes, path)
