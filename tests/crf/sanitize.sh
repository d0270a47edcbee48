#!/bin/sh
# Builds the extension with AddressSanitizer and UBSan in a temporary folder, and runs the kernels'
# tests against that build. Needs Linux, GCC and the dev dependencies.
set -eu
cd "$(dirname "$0")/../.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R csrc configs lightdal tests setup.py pyproject.toml README.md LICENSE "$copy"
cd "$copy"
LIGHTDAL_SANITIZE=1 python setup.py --quiet build_ext --inplace --force

# Python is not built with the sanitizer, so its runtime must come first, and with it the C++
# runtime whose exceptions it intercepts. Python itself frees too little at exit to look for leaks.
LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)"
export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0 PYTHONPATH="$copy"
python -c "from lightdal.crf import _native; assert _native.__file__.startswith('$copy')"
python -m pytest -q --capture=sys tests/crf/test_crf_arguments.py tests/crf/test_crf_inference.py \
  tests/crf/test_crf_linear.py
