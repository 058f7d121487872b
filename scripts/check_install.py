"""Checks the gainwood that is installed in this Python, then runs the README's job in an empty folder."""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import import_module, metadata
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src"
SHIPPED = {".py", ".pxd", ".typed", ".html", ".css", ".js"}
EXTENSIONS = {".so", ".pyd"}
SLOW_WARNING = "installed without a C compiler"
TABLE = "examples/penguins.csv"


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"error: {problem}")


def check_files() -> None:
    """The install holds the source's files and extensions, with no generated C and no leftovers."""
    files = [Path(file) for file in metadata.files("gainwood") or [] if file.parts[0] == "gainwood"]
    installed = {file for file in files if file.suffix not in {".pyc", *EXTENSIONS}}
    expected = {path.relative_to(SOURCE) for path in SOURCE.glob("gainwood/**/*") if path.suffix in SHIPPED}
    require(expected <= installed, f"not installed: {sorted(map(str, expected - installed))}")
    require(installed <= expected, f"should not be installed: {sorted(map(str, installed - expected))}")


def check_kernels(state: str) -> None:
    """Every kernel that Python would import is "compiled", or every one is "plain"."""
    names = [".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in SOURCE.rglob("_[a-z]*.py")]
    require(names, f"no kernels were found in {SOURCE}")
    wrong = [
        name for name in names if str(import_module(name).__file__).endswith(".py") != (state == "plain")
    ]
    require(not wrong, f"these kernels are not {state}: {', '.join(sorted(wrong))}")
    print(f"{len(names)} kernels are {state}")


def readme_block(language: str) -> str:
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "README.md").read_text("utf-8"), re.M | re.S)[0]


def check_job(folder: Path, state: str) -> None:
    def run(*command: str | Path, fits: bool = False) -> str:
        environment = os.environ | {"PYTHONUTF8": "1"}
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=600
        )
        require(done.returncode == 0, f"{command} failed:\n{done.stderr}")
        expected = int(fits and state == "plain")
        require(done.stderr.count(SLOW_WARNING) == expected, f"expected {expected} warnings:\n{done.stderr}")
        return done.stdout

    shutil.copytree(ROOT / "examples", folder / "examples")
    gainwood = Path(sysconfig.get_path("scripts"), "gainwood")
    version = run(gainwood, "--version").strip()
    require(version == f"gainwood {metadata.version('gainwood')}", f"--version printed {version!r}")

    fit = gainwood, "fit", TABLE, "--target", "species", "-o", "model.json"
    if state == "plain":  # the default's search would take far too long
        tree = run(*fit, "-a", "c50", fits=True)
        require("c50 model of species" in tree and "-> Gentoo" in tree, f"fit printed no tree:\n{tree}")
    else:
        tree = run(*fit, fits=True)
        require(readme_block("text").startswith(tree), f"fit did not print the README's tree:\n{tree}")

    predictions = list(csv.reader(run(gainwood, "predict", "model.json", TABLE).splitlines()))
    require(len(predictions) == len((folder / TABLE).read_text("utf-8").splitlines()), "predict lost rows")
    require("Adelie" in predictions[1], f"the first prediction is {predictions[1]}")

    run(gainwood, "plot", "model.json", "--data", TABLE, "-o", "tree.png")
    require((folder / "tree.png").read_bytes().startswith(b"\x89PNG"), "plot wrote no picture")

    printed = run(sys.executable, "-c", readme_block("python"), fits=True)
    require("['Adelie' 'Adelie']" in printed, f"the Python example printed:\n{printed}")
    print(f"{version} runs the README's job")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", choices=["compiled", "plain"], default="compiled", help="what to expect")
    parser.add_argument("--only-kernels", action="store_true", help="check nothing else")
    options = parser.parse_args()
    check_kernels(options.kernels)
    if not options.only_kernels:
        check_files()
        with TemporaryDirectory() as folder:
            check_job(Path(folder), options.kernels)


if __name__ == "__main__":
    main()
