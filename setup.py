"""Compiles the kernels: every module named _*.py. Without a C compiler they run as plain Python."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

SOURCE = Path("src")
SHARED = "gainwood._cython_support"  # memoryview support, compiled once instead of in each kernel
CHECKED = bool(os.environ.get("GAINWOOD_BOUNDS_CHECKS"))
# Toolchains export CFLAGS with -O2 unasked, so only a deliberate -O0 wins over -O3.
LEVEL = "-O0" if "-O0" in os.environ.get("CFLAGS", "").split() else "-O3"
# Fused multiply-adds would make trees depend on the processor.
FLAGS = [] if sys.platform == "win32" else [LEVEL, "-g0", "-ffp-contract=off", "-fno-math-errno"]
DIRECTIVES = {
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
}


def kernels() -> list[Extension]:
    sources = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts): path.as_posix()
        for path in sorted(SOURCE.rglob("_[a-z]*.py"))
    }
    sources[SHARED] = "build/_cython_support.c"  # Cython writes it
    return [
        Extension(name, [path], extra_compile_args=FLAGS, optional=True) for name, path in sources.items()
    ]


class BuildKernels(build_ext):
    """Translates to C only when there is something to compile: not for metadata or an sdist."""

    def build_extensions(self) -> None:
        if not self.compiler_works():
            self.warn("no C compiler or no Python headers: the kernels stay plain Python")
            return
        translated = cythonize(
            self.extensions,
            build_dir=self.get_finalized_command("build").build_base,
            include_path=[str(SOURCE)],
            shared_utility_qualified_name=SHARED,
            compiler_directives=DIRECTIVES,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
            extension.optional = False  # a plain kernel cannot call the C functions of a compiled one
        super().build_extensions()

    def compiler_works(self) -> bool:
        with TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <Python.h>\n")
            try:
                self.compiler.compile([str(probe)], output_dir=folder)
            except (BaseError, CCompilerError):
                return False
        return True


with TemporaryDirectory() as fresh:
    setup(
        ext_modules=kernels(),
        cmdclass={"build_ext": BuildKernels},
        options={
            # A wheel takes all that its build folder holds, an earlier build's modules included.
            "build": {"build_base": fresh if "bdist_wheel" in sys.argv else "build"},
            "build_ext": {"parallel": os.cpu_count()},
        },
    )
