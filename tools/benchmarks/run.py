"""Times goldvec and its peers in turn, and prints medians and ratios as Markdown tables."""

import argparse
import logging
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import engine_table
import import_table
import onnxruntime
import scaling_table
import simulator_table
import width_table
import workflow_table
from workbench import Workbench

TABLES = {
    "engine": engine_table.against_onnx_runtime,
    "context": engine_table.against_other_runtimes,
    "python": engine_table.python_against_cpp,
    "widths": width_table.sixteen_against_eight,
    "events": width_table.many_events,
    "simulators": simulator_table.against_simulators,
    "imports": import_table.against_own_runtimes,
    "commands": workflow_table.whole_commands,
    "scaling": scaling_table.at_two_sizes,
    "eval": workflow_table.evaluation,
}


def main() -> None:
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument(
        "--networks", default="", help="only the networks, or scaling's commands, that match this expression"
    )
    parser.add_argument("--seconds", type=float, default=1.5, help="for each figure (1.5)")
    parser.add_argument("--program", type=Path, default=Path("build/goldvec"))
    arguments = parser.parse_args()
    data = Path(os.environ["GOLDVEC_DATA"]) if "GOLDVEC_DATA" in os.environ else None
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    with TemporaryDirectory() as folder:
        bench = Workbench(arguments.program, Path(folder), data, arguments.seconds, arguments.networks)
        print(*cpu[:1], f"{bench.cores} cores", f"ONNX Runtime {onnxruntime.__version__}", sep=", ")
        if data is None:
            print("GOLDVEC_DATA is not set, so only the built-in networks and bundled pictures are used.")
        for name in arguments.tables:
            print(f"\n## {name}\n")
            rows = TABLES[name](bench)
            heading = next(rows)
            for row in (heading, ["---"] * len(heading)):
                print("|", " | ".join(row), "|")
            for row in rows:
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
