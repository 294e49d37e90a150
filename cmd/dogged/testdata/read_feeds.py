"""Prints what the bazaar project has written to a folder, in a form that does not depend on the order of its pages."""

import hashlib
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

folder, batched = Path(sys.argv[1]), []
for path in sorted(folder.rglob("*.*")):
    name, data = path.relative_to(folder), path.read_bytes()
    if path.suffix == ".json":
        json.loads(data)
        lines = sorted((data.removesuffix(b"\n]") + b",").split(b"\n{"))
    elif path.suffix == ".xml":
        ElementTree.fromstring(data)
        lines = sorted(data.splitlines())
    elif path.suffix == ".csv":
        head, *rows = data.decode("utf-16" if path.stem == "reviews" else "utf-8").split("\r\n")
        lines = [data[:4], head, *sorted(rows)]
    elif path.name.startswith("batch-"):
        batched += data.splitlines(keepends=True)
        lines = [len(data.splitlines())]
    elif path.suffix == ".jsonl" or path.name == "state.txt":
        lines = sorted(data.splitlines(keepends=True))
    else:
        lines = [hashlib.sha256(data).hexdigest()]
    for line in lines:
        print(name, ascii(line))
for line in sorted(batched):
    print("batches", ascii(line))
