#!/bin/sh
# Checks the kernels beyond this compiler and CPU: tests/platforms/kernels.sh [CHECK...]
#
#   sanitize  the kernels' tests under AddressSanitizer and UBSan (Linux, GCC)
#   clang     the CRF's tests on an extension built by Clang
#   no-avx    the installed extension on an emulated x86-64 CPU without AVX
#   aarch64   the kernels cross-compiled for NEON, and emulated
#
# On Debian the last three need: apt install clang qemu-user g++-aarch64-linux-gnu
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
kernel_tests="tests/crf/test_crf_arguments.py tests/crf/test_crf_inference.py tests/crf/test_crf_linear.py"
int8_tests=tests/encoders/test_int8.py

build_a_copy() {
    copy=$(mktemp -d "$scratch/XXXXXX")
    cp -R csrc configs lightdal tests setup.py pyproject.toml README.md LICENSE "$copy"
    cd "$copy"
    env "$@" python setup.py --quiet build_ext --inplace --force
    export PYTHONPATH="$copy"
}

test_the_copy() {
    python -c "from lightdal.crf import _native; assert _native.__file__.startswith('$copy')"
    python -m pytest -q --capture=sys "$@"
}

for check in ${*:-sanitize clang no-avx aarch64}; do (
    echo "== $check"
    cd "$root"
    case $check in
    sanitize)
        build_a_copy LIGHTDAL_SANITIZE=1
        # Python is not built with the sanitizer, so its runtime must come first, and with it the
        # C++ runtime whose exceptions it intercepts. Python frees too little to look for leaks.
        LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)"
        export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0
        test_the_copy $kernel_tests $int8_tests
        ;;
    clang)
        build_a_copy CC=clang CXX=clang++
        test_the_copy $kernel_tests $int8_tests
        ;;
    no-avx)
        export OPENBLAS_CORETYPE=Nehalem # NumPy's BLAS misjudges the emulated CPU.
        emulated="qemu-x86_64 -cpu Nehalem $(python -c 'import sys; print(sys.executable)')"
        $emulated -c "from lightdal import crf; assert crf.isa() == 'baseline'"
        $emulated -m pytest -q $kernel_tests -k "enumeration or emit or refit"
        ;;
    aarch64)
        aarch64-linux-gnu-g++ -std=c++17 -O3 -ffp-contract=off -Wall -Wextra -pthread -static \
            $(ls csrc/*.cpp | grep -v bindings) tests/platforms/kernels.cpp -o "$scratch/kernels"
        qemu-aarch64 "$scratch/kernels"
        ;;
    *)
        echo "unknown check $check: choose from sanitize, clang, no-avx, aarch64" >&2
        exit 2
        ;;
    esac
) done
