"""Installs the last commit in every supported way, each in a fresh environment, and checks each install.

check_install.py checks the installed files and kernels, and runs the README's job. The jobs install:

    oldest        The lower bound of each build requirement, dependency and the dask and onnx extras, on the
                  first Python. It also runs the sdist's tests, except those that compare with scikit-learn's
                  current trees.
    sdist         The sdist.
    wheel         A wheel built from the sdist.
    git           A git+file:// URL.
    no-compiler   The sdist with no C compiler. The kernels must be plain Python, and a fit must warn once.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
JOBS = ("oldest", "sdist", "wheel", "git", "no-compiler")
PROMISED_EXTRAS = ("dask", "onnx")
# These hold CART to scikit-learn's current trees; its old ones differ on gaps and on absolute error.
NEED_NEWEST = "tests/estimators/test_same_as_scikit_learn.py"


def run(*command: str | Path, cwd: Path, **variables: str) -> None:
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=cwd, env=inherited | variables, check=True, timeout=3600)


class Environment:
    """A new virtual environment, whose commands run in the folder that holds it."""

    def __init__(self, python: str, folder: Path) -> None:
        self.folder = folder
        self.python = folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
        run(python, "-m", "venv", folder / "venv", cwd=ROOT)

    def run(self, *arguments: str | Path, **variables: str) -> None:
        run(self.python, *arguments, cwd=self.folder, **variables)

    def install(self, *arguments: str | Path, **variables: str) -> None:
        self.run("-m", "pip", "install", "--quiet", "--no-compile", *arguments, **variables)


@dataclass(frozen=True)
class Release:
    repository: Path
    sdist: Path
    unpacked: Path


def make_release(folder: Path) -> Release:
    repository = folder / "repository"
    run("git", "clone", "--quiet", ROOT, repository, cwd=folder)
    builder = Environment(sys.executable, folder)
    builder.install("build")
    builder.run("-m", "build", "--quiet", "--sdist", "--outdir", folder, repository)
    (sdist,) = folder.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        archive.extractall(folder, filter="data")
    return Release(repository, sdist, folder / sdist.name.removesuffix(".tar.gz"))


def oldest_requirements(pyproject: Path) -> list[str]:
    """Pin each direct requirement, the build's included, to its lower bound."""
    settings = tomllib.loads(pyproject.read_text("utf-8"))
    requirements = [*settings["build-system"]["requires"], *settings["project"]["dependencies"]]
    for extra in PROMISED_EXTRAS:
        requirements += settings["project"]["optional-dependencies"][extra]
    if unbounded := [requirement for requirement in requirements if ">=" not in requirement]:
        raise ValueError(f"no lower bound: {', '.join(unbounded)}")
    return sorted({requirement.replace(">=", "==") for requirement in requirements})


def check(job: str, environment: Environment, release: Release) -> None:
    pyproject = release.unpacked / "pyproject.toml"
    match job:
        case "oldest":
            tools = tomllib.loads(pyproject.read_text("utf-8"))["project"]["optional-dependencies"]["test"]
            environment.install(*oldest_requirements(pyproject), *tools)
            environment.install("--no-build-isolation", release.sdist)
        case "sdist":
            environment.install(release.sdist)
        case "wheel":
            environment.run("-m", "pip", "wheel", "--quiet", "--no-deps", release.sdist)
            environment.install(*environment.folder.glob("*.whl"))
        case "git":
            environment.install(f"git+{release.repository.as_uri()}")
        case "no-compiler":
            environment.install(release.sdist, CC="no-such-compiler")
    kernels = "plain" if job == "no-compiler" else "compiled"
    environment.run(release.repository / "scripts" / "check_install.py", "--kernels", kernels)
    if job == "oldest":  # from the sdist, which shows too that it holds all that its tests need
        run(
            environment.python, "-m", "pytest", "-q", "-n", "2", "--ignore", NEED_NEWEST, cwd=release.unpacked
        )


def passes(job: str, python: str, release: Release) -> bool:
    print(f"\n== {job} on {python}", flush=True)
    start = time.monotonic()
    with TemporaryDirectory() as folder:
        try:
            check(job, Environment(python, Path(folder)), release)
        except (subprocess.SubprocessError, OSError) as error:
            print(f"FAILED: {error}", flush=True)
            return False
    print(f"passed in {time.monotonic() - start:.0f} s", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON", help='oldest first: "oldest" uses only that')
    parser.add_argument("--only", action="append", choices=JOBS, help="run this job alone; may be repeated")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        release = make_release(Path(folder))
        failed = [
            f"{job} on {python}"
            for job in options.only or JOBS
            for python in (options.pythons[:1] if job == "oldest" else options.pythons)
            if not passes(job, python, release)
        ]
    if failed:
        sys.exit(f"\nFailed: {'; '.join(failed)}")
    print("\nAll passed")


if __name__ == "__main__":
    main()
