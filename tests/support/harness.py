"""Runs the command line."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GOLDVEC_BUILD", ROOT / "build")).resolve()
SHAPES = ROOT / "tools/shapes"
FORMAT_1 = ROOT / "vectors/format1"
# For tools that are not ours, some of which hang with a sanitizer loaded.
WITHOUT_PRELOAD = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def run(*arguments, status=0, program=BUILD / "goldvec", **options):
    result = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, errors="replace", **options
    )
    assert status is None or result.returncode == status, result.stdout[-3000:] + result.stderr
    return result


def ask(*arguments, **options):
    """The command's JSON answer."""
    return json.loads(run(*arguments, "--json", **options).stdout)


def refusal(*arguments, **options):
    """The one line with which the command rejects bad input."""
    result = run(*arguments, status=2, **options)
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def with_room(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def make_vectors(folder, network, *options, pictures=(SHAPES / "samples/shapes00.jpg",), generate=()):
    run("quantize", network, *options, "-o", folder / "model.h5")
    run("generate", folder / "model.h5", *pictures, *generate, "-o", folder / "vectors.h5")
    return folder / "vectors.h5"


def failing(report):
    return [layer["name"] for layer in report["layers"] if layer["mismatches"]]


def dump_of(vectors, folder, *options):
    """What a faultless device would write: a copy of an export, which itself is no dump."""
    with TemporaryDirectory() as export:
        run("export", vectors, *options, "-o", export)
        return shutil.copytree(export, folder, copy_function=shutil.copy, dirs_exist_ok=True)
