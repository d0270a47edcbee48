"""Builds the C++ extensions. Everything else about the package is in pyproject.toml."""

import os
import shutil
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension, build_ext
from setuptools import setup
from setuptools.errors import PlatformError

NO_COMPILER = """lightdal's CRF is written in C++17 and needs GCC or Clang, but {}.
  Debian, Ubuntu: apt install g++ python3-dev
  Fedora:         dnf install gcc-c++ python3-devel
  macOS:          xcode-select --install
  Windows:        use WSL
The CC and CXX environment variables choose another compiler."""

# Multiply-adds are fused only where the source says so, which gives a sentence the same bits alone
# and in a batch. There is no -march: each ISA's file names its own target.
FLAGS = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-Wall", "-Wextra", "-pthread"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g1"]
extra = SANITIZERS if os.environ.get("LIGHTDAL_SANITIZE") else []


class BuildExtension(build_ext):
    def build_extensions(self) -> None:
        if self.compiler.compiler_type != "unix":
            raise PlatformError(NO_COMPILER.format("this platform's compiler is neither"))
        for program in (self.compiler.compiler_so[0], self.compiler.compiler_cxx[0]):
            if shutil.which(program) is None:
                raise PlatformError(NO_COMPILER.format(f"{program!r} was not found"))
        super().build_extensions()


def files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("csrc").glob(pattern))


def extension(name: str, sources: str) -> Pybind11Extension:
    return Pybind11Extension(
        name,
        files(sources),
        depends=files("**/*.hpp"),
        cxx_std=17,
        extra_compile_args=FLAGS + extra,
        extra_link_args=["-pthread", *extra],
    )


ParallelCompile("MAX_JOBS").install()
setup(
    ext_modules=[
        extension("lightdal.crf._native", "*.cpp"),
        extension("lightdal.encoders._int8", "int8/*.cpp"),
    ],
    cmdclass={"build_ext": BuildExtension},
)
