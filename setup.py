"""Compiles the kernels: every module named _*.py. Without a C compiler they run as plain Python."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("src")
SHARED = "gainwood._cython_support"  # memoryview support, compiled once instead of in each kernel
CHECKED = bool(os.environ.get("GAINWOOD_BOUNDS_CHECKS"))
# Fused multiply-adds would make trees depend on the processor.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]


def kernels() -> list[Extension]:
    paths = sorted(SOURCE.rglob("_[a-z]*.py"))
    extensions = [
        Extension(".".join(path.relative_to(SOURCE).with_suffix("").parts), [path.as_posix()])
        for path in paths
    ]
    extensions.append(Extension(SHARED, ["build/_cython_support.c"]))
    for extension in extensions:
        extension.extra_compile_args = FLAGS
    Path("build").mkdir(exist_ok=True)
    extensions = cythonize(
        extensions,
        build_dir="build",
        include_path=[str(SOURCE)],
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "annotation_typing": False,  # the .pxd files hold the C types, and locals are inferred
            "infer_types": True,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "cpow": True,
            "auto_pickle": False,
            "binding": False,
        },
    )
    for extension in extensions:
        extension.optional = True
    return extensions


setup(ext_modules=kernels(), options={"build_ext": {"parallel": os.cpu_count()}})
