#!/bin/sh
# Installs the last commit into clean environments, and uses each from an empty folder:
#   tests/platforms/install.sh [wheel|sdist|git|no-compiler ...]
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
git clone --quiet "$root" clone
python3 -m venv tools
tools/bin/pip install --quiet build
tools/bin/python -m build --sdist --outdir dist clone > build.log

use() {
    lightdal fit --config bilingual.yaml
    test -s runs/bilingual/report.html
    lightdal bench

    echo "Maria Lindqvist flew from Stockholm to Lisbon." > news.txt
    lightdal tag --tagger shipped news.txt --out entities.csv
    grep "PER,Maria Lindqvist" entities.csv
    lightdal simulate --pool sample/nl --test sample/nl --strategies pal --budget 10 --seeds 1 \
        --out pal
    test -s pal/results.json

    lightdal init news --texts news.txt --labels PER,LOC,ORG
    mkfifo address
    lightdal serve news --port 0 > address &
    server=$!
    trap 'kill $server' EXIT
    read -r url < address
    python "$root/tests/platforms/open_page.py" "$url"
}

for source in ${*:-no-compiler wheel sdist git}; do
    echo "== $source"
    case $source in
    no-compiler)
        CC=absent CXX=absent tools/bin/pip wheel --no-deps dist/*.tar.gz 2>&1 |
            grep "needs GCC or Clang"
        continue
        ;;
    wheel)
        tools/bin/pip wheel --quiet --no-deps --wheel-dir dist ./clone
        package=$(ls "$scratch"/dist/*.whl)
        ;;
    sdist) package=$(ls "$scratch"/dist/*.tar.gz) ;;
    git) package=git+file://$root ;;
    *)
        echo "unknown source $source: choose from wheel, sdist, git, no-compiler" >&2
        exit 2
        ;;
    esac
    python3 -m venv --clear environment
    environment/bin/pip install --quiet --constraint clone/constraints.txt "$package"
    mkdir "$source"
    (
        cd "$source"
        PATH=$scratch/environment/bin:$PATH
        use
    )
done
