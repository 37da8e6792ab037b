"""Every command and its Python form, on a usual job and on one ten times as large."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
from made_up_results import write_results
from workbench import SHAPES, Rows, Workbench, figure, measure

PRELUDE = "from goldvec import *; net = lambda: Network.darknet('net.cfg'); m = lambda: Model.load('model.h5')"
CASES = "20 cases"
PICTURES = "20 pictures"
LAYERS = "4 layers"
CHAIN = "2 dense layers"
JOBS = [
    (PICTURES, "quantize net.cfg --calibrate photos -o new.h5", "quantize(net(), 'photos').save('new.h5')"),
    ("4 layers of ONNX", "quantize deep.onnx -o new.h5", "import_model('deep.onnx').save('new.h5')"),
    (PICTURES, "generate model.h5 photos -o out.h5", "generate(m(), 'photos', 'out.h5')"),
    (
        "1,000 CSV rows",
        "generate dense.h5 rows.csv -o out.h5",
        "generate(Model.load('dense.h5'), 'rows.csv', 'out.h5')",
    ),
    (LAYERS, "generate deep.h5 --directed -o out.h5", "generate(Model.load('deep.h5'), None, 'out.h5', directed=True)"),
    *(
        (CASES, f"cosim vectors.h5 --target {name}", f"cosim(Vectors('vectors.h5'), '{name}')")
        for name in ("pl", "aie")
    ),
    (LAYERS, "cosim deep_vectors.h5 --target rtl", "cosim(Vectors('deep_vectors.h5'), 'rtl')"),
    (CASES, "export vectors.h5 -o out", "Vectors('vectors.h5').export('out')"),
    (LAYERS, "export deep.h5 -o out.onnx", "Model.load('deep.h5').save_onnx('out.onnx')"),
    (CASES, "compare vectors.h5 dump", "compare(Vectors('vectors.h5'), 'dump')"),
    (CASES, "coverage vectors.h5", "Vectors('vectors.h5').coverage()"),
    (CASES, "inspect vectors.h5", "Vectors('vectors.h5').inspect()"),
    (CASES, "explain vectors.h5 --layer 2 --at 0,0,0", "explain(Vectors('vectors.h5'), 2, channel=0, row=0, column=0)"),
    (
        CASES,
        "shrink vectors.h5 wrong.npy --layer 2 --case 0000 -o out.h5",
        "shrink(Vectors('vectors.h5'), 'out.h5', dump='wrong.npy', layer=2, case='0000')",
    ),
    (
        PICTURES,
        "detect model.h5 photos",
        "import glob; model = m(); [model.detect(each) for each in glob.glob('photos/*.jpg')]",
    ),
    (PICTURES, "eval model.h5 --dataset photos --float net.cfg", "evaluate(m(), 'photos', net())"),
    (PICTURES, "analyze model.h5 photos --float net.cfg", "analyze(m(), net(), 'photos')"),
    (PICTURES, "shortcuts net.cfg --calibrate few --dataset photos", "shortcuts(net(), 'few', 'photos')"),
    (LAYERS, "plan deep.h5 --device pynq-z2", "plan(Model.load('deep.h5'), 'pynq-z2')"),
    (CHAIN, "plan chain.h5 --device vek280", "plan(Model.load('chain.h5'), 'vek280')"),
    (LAYERS, "deploy deep.h5 --device pynq-z2 -o board", "deploy(Model.load('deep.h5'), 'pynq-z2', 'board')"),
    (CHAIN, "deploy chain.h5 --device vek280 -o project", "deploy(Model.load('chain.h5'), 'vek280', 'project')"),
    ("100 results", "fit results.csv", "fit('results.csv')"),
    (LAYERS, "bench deep.h5 --seconds 0.2", "Model.load('deep.h5').bench(seconds=0.2)"),
    ("(it has one size)", "probe -o out.h5", "write_probe('out.h5')"),
    ("(it has one size)", "study", "study()"),
]


def prepare(bench: Workbench, folder: Path, times: int) -> None:
    (folder / "photos").mkdir(parents=True)
    sources = sorted(SHAPES.glob("calibration/*.jpg"))
    for index in range(20 * times):
        for kind in ".jpg", ".txt":
            (folder / f"photos/{index:04}{kind}").symlink_to(sources[index % len(sources)].with_suffix(kind))
    (folder / "few").symlink_to(SHAPES / "samples")
    for kind in ".cfg", ".weights":
        (folder / f"net{kind}").symlink_to(SHAPES / f"shapes{kind}")
    for name, side, size, layers in ("deep", 16, 3, 4 * times), ("chain", 1, 1, 2 * times), ("dense", 1, 1, 4):
        cfg = (
            f"[net] width={side} height={side} channels=32 "
            + f"[conv] filters=32 size={size} pad=1 activation=relu " * layers
        )
        (folder / "made.cfg").write_text("\n".join(cfg.split()))
        for arithmetic in ["onnx"] * (name == "deep") + ["scaled"]:
            bench.command(
                "quantize",
                folder / "made.cfg",
                "--random-weights",
                1,
                "--arithmetic",
                arithmetic,
                "-o",
                folder / f"{name}.h5",
            )
            if arithmetic == "onnx":
                bench.command("export", folder / "deep.h5", "-o", folder / "deep.onnx")
    random = np.random.default_rng(0)
    np.savetxt(folder / "rows.csv", random.random((1000 * times, 32)), "%.5f", ",")
    np.save(folder / "one.npy", random.random((16, 16, 32)))
    write_results(folder / "results.csv", 100 * times)
    for command in [
        "quantize net.cfg --calibrate few -o model.h5",
        "generate model.h5 photos -o vectors.h5",
        "generate deep.h5 one.npy -o deep_vectors.h5",
        "export vectors.h5 -o export",
        # Verilator's build is cached.
        "cosim deep_vectors.h5 --target rtl --layer 0",
    ]:
        measure([bench.program.resolve(), *command.split()], folder)
    shutil.copytree(folder / "export", folder / "dump", dirs_exist_ok=True)
    np.save(folder / "wrong.npy", np.load(folder / "dump/0000/002_conv.npy") | 1)


def at_two_sizes(bench: Workbench) -> Rows:
    yield ["Command", "Usual job", "Seconds: usual, tenfold", "MB", "Python, seconds", "MB"]
    folders = [bench.folder / f"times{times}" for times in (1, 10)]
    for folder, times in zip(folders, (1, 10), strict=True):
        prepare(bench, folder, times)
    for job, line, code in filter(lambda entry: re.search(bench.pattern, entry[1]), JOBS):
        cells = []
        forms: list[list[str | Path]] = [
            [bench.program.resolve(), *line.split()],
            [sys.executable, "-c", f"{PRELUDE}; {code}"],
        ]
        for form in forms:
            cells += [
                ", ".join(map(figure, pair))
                for pair in zip(*(measure(form, folder) for folder in folders), strict=True)
            ]
        yield [
            f"`{' '.join([line.split()[0], *re.findall(r'--(?:target|device) [^ ]+|--directed|-o out.onnx', line)])}`",
            job,
            *cells,
        ]
