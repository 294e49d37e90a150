"""Has Scrapy's own exporters write each item separately, so that dogged only has to join the bytes."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Callable, Mapping
from typing import Any

from itemadapter import ItemAdapter
from scrapy.exporters import BaseItemExporter, CsvItemExporter, JsonItemExporter, JsonLinesItemExporter, XmlItemExporter

from .pipe import Message

Factory = Callable[[io.BytesIO], Any]


def is_known(exporter: type[BaseItemExporter]) -> bool:
    """Reports whether an exporter writes documents as one of Scrapy's does. It may differ in its options and serializers."""
    methods = ("start_exporting", "export_item", "finish_exporting", "_write_headers_and_set_fields_to_export")
    return any(
        issubclass(exporter, known) and all(getattr(exporter, name, None) is getattr(known, name, None) for name in methods)
        for known in (JsonItemExporter, JsonLinesItemExporter, XmlItemExporter, CsvItemExporter)
    )


def _text(data: bytes) -> str:
    """Returns a string with a character for each byte, which is how bytes go over the pipe."""
    return data.decode("latin-1")


class Document:
    """JSON, JSON Lines or XML: a head, records with a separator between them, and a tail."""

    def __init__(self, make: Factory) -> None:
        self._file = io.BytesIO()
        self._exporter = make(self._file)
        head = self._written_by(self._exporter.start_exporting)
        first, second = (self._written_by(self._exporter.export_item, {}) for _ in range(2))
        self._separator = second[: len(second) - len(first)]

        ended = io.BytesIO()
        other = make(ended)
        other.start_exporting()
        other.finish_exporting()
        self.layout: Message = {"head": head, "separator": self._separator, "tail": _text(ended.getvalue())[len(head) :]}

    def _written_by(self, write: Callable[..., Any], *args: Any) -> str:
        self._file.seek(0)
        self._file.truncate()
        write(*args)
        return _text(self._file.getvalue())

    def render(self, item: Any) -> str:
        return self._written_by(self._exporter.export_item, item)[len(self._separator) :]


class Table:
    """CSV. A file's columns are those of its first item, which is not known yet, so the cells are rendered one by one."""

    def __init__(self, make: Factory) -> None:
        self._exporter = exporter = make(io.BytesIO())
        self._dialect = dialect = exporter.csv_writer.dialect
        self._line = io.StringIO()
        self._writer = csv.writer(self._line, dialect)
        self._encoder = codecs.getincrementalencoder(exporter.encoding)(exporter.stream.errors)
        self.layout: Message = {"head": self._encode("")}  # a byte order mark comes with the first call
        if exporter.include_headers_line:
            self.layout["table"] = {
                "delimiter": self._encode(dialect.delimiter),
                "line_end": self._encode(dialect.lineterminator),
                "empty_cell": self._cell(""),
                "empty_row": self._encode(self._row([""]) if dialect.quoting != csv.QUOTE_NONE else dialect.lineterminator),
            }

    def _encode(self, text: str) -> str:
        return _text(self._encoder.encode(text))

    def _row(self, values: list[Any]) -> str:
        self._line.seek(0)
        self._line.truncate()
        self._writer.writerow(self._exporter._build_row(values))
        return self._line.getvalue()

    def _cell(self, value: Any) -> str:
        twice = self._row([value, value])  # an empty cell that is alone in its row would be quoted
        return self._encode(twice[: (len(twice) - len(self._dialect.lineterminator)) // 2])

    def render(self, item: Any) -> str | dict[str, str]:
        exporter = self._exporter
        chosen = exporter.fields_to_export
        if exporter.include_headers_line and not chosen:
            exporter.fields_to_export = ItemAdapter(item).field_names()
        try:
            serialize = getattr(exporter, "get_serialized_fields", None) or exporter._get_serialized_fields
            fields = list(serialize(item, default_value="", include_empty=True))
        finally:
            exporter.fields_to_export = chosen
        if not exporter.include_headers_line:
            return self._encode(self._row([value for _, value in fields]))
        return {self._cell(name): self._cell(value) for name, value in fields}

    def has_repeated_headers(self) -> bool:
        chosen = self._exporter.fields_to_export or ()
        headers = list(chosen.values() if isinstance(chosen, Mapping) else chosen)
        return len(set(headers)) < len(headers)
