"""Reads feeds with none of dogged's code or libraries.

Prints a JSON object that gives, for each path, its records with every value as text.
"""
import csv
import gzip
import io
import json
import sqlite3
import sys
import xml.etree.ElementTree as xml

import pyarrow
import pyarrow.parquet


def read(path):
    if path.endswith(".parquet"):
        return pyarrow.parquet.read_table(path).to_pylist()
    if path.endswith(".sqlite"):
        db = sqlite3.connect(path)
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute("SELECT * FROM items")]
    if path.endswith(".zst"):
        data, path = pyarrow.input_stream(path, compression="zstd").read(), path[:-4]
    elif path.endswith(".gz"):
        data, path = gzip.open(path).read(), path[:-3]
    else:
        data = open(path, "rb").read()
    if path.endswith(".jsonl"):
        return [json.loads(line) for line in data.splitlines()]
    if path.endswith(".json"):
        return json.loads(data)
    if path.endswith(".xml"):
        return [{field.tag: field.text for field in item} for item in xml.fromstring(data)]
    delimiter = "\t" if path.endswith(".tsv") else ","
    return list(csv.DictReader(io.StringIO(data.decode(), newline=""), delimiter=delimiter, strict=True))


def as_text(record):
    return {name: str(value) for name, value in record.items() if value not in (None, "")}


json.dump({path: [as_text(record) for record in read(path)] for path in sys.argv[1:]}, sys.stdout)
