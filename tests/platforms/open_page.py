"""For install.sh: the installed page serves each of its files, and offers a sentence."""

import sys
from pathlib import Path
from urllib.request import urlopen

STATIC = Path(__file__).parents[2] / "lightdal/project/page/static"

address = sys.argv[1]
base = address.replace("?token=", "")
assert b"<title>lightdal</title>" in urlopen(address).read()
for file in (path for path in STATIC.rglob("*") if path.is_file()):
    assert urlopen(f"{base}/static/{file.relative_to(STATIC)}").read() == file.read_bytes(), file
assert b"Lindqvist" in urlopen(f"{base}/api/offer", b'{"name": "check"}').read()
print("The page works.")
