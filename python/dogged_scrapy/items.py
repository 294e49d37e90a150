"""Turns an item that has passed the pipelines into what the store keeps."""

from __future__ import annotations

import json
from typing import Any

from itemadapter import ItemAdapter
from scrapy.settings import BaseSettings
from scrapy.utils.serialize import ScrapyJSONEncoder

from .errors import warn_once
from .feeds import Feeds
from .pipe import Message

# dogged's own outputs add these to each record, so an item's field of such a name gets another underscore there.
_RESERVED = {"_type", "_key", "_url", "_window", "_observed_at", "_revision", "_version", "_change"}


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        if isinstance(o, bytes):
            return o.decode("utf-8", "replace")
        try:
            return super().default(o)
        except TypeError:
            return str(o)


class Items:
    def __init__(self, settings: BaseSettings, feeds: Feeds) -> None:
        self._feeds = feeds
        self._encoder = _Encoder(skipkeys=True)
        self._decoder = json.JSONDecoder(parse_constant=lambda _: None)  # JSON has no NaN
        setting = settings["DOGGED_ITEM_KEY"]
        is_by_class = isinstance(setting, (dict, BaseSettings)) or isinstance(setting, str) and setting.startswith("{")
        self._key_by_class = settings.getdict("DOGGED_ITEM_KEY") if is_by_class else {}
        self._key = [] if is_by_class else settings.getlist("DOGGED_ITEM_KEY")
        self._key_text = json.dumps(self._key_by_class, sort_keys=True) if self._key_by_class else ",".join(self._key)

    def format_state(self) -> Message:
        """Returns the state that tells later runs how this run's items were stored."""
        return {"items": {"key": self._key_text, "feeds": self._feeds.shapes()}}

    def mismatch(self, opened: Message) -> str:
        """Returns a refusal if the window has items in another format. It warns if only the window before has another key."""
        name, earlier, before = opened["crawl"], opened["state"].get("items"), opened["state_before"].get("items")
        if earlier and opened["totals"]["items"]:
            start_over = (
                f"To crawl again from the start, run dogged refresh {name}{' --force' * bool(opened['totals']['pending'])} first"
            )
            if earlier["key"] != self._key_text:
                return f"{self._describe_keys(f'crawl {name}', earlier['key'])}; keep to that. {start_over}"
            if difference := self._feeds.difference(earlier["feeds"]):
                return (
                    f"crawl {name} has items from a run that {difference}, so this run's feed would lack them; "
                    f"keep that run's feeds, and write other files with dogged export {name} -o FILE. {start_over}"
                )
        if before and before["key"] != self._key_text:
            keys = self._describe_keys(f"window {opened['before']}", before["key"])
            warn_once("%s, so dogged export --changes will list every item as added and removed.", keys)
        return ""

    def _describe_keys(self, owner: str, earlier: str) -> str:
        now, then = repr(self._key_text) if self._key_text else "not set", f"the key {earlier!r}" if earlier else "no key"
        return f"DOGGED_ITEM_KEY is {now}, but {owner} has items with {then}"

    def message(self, item: Any) -> Message:
        adapter = ItemAdapter(item)
        values = {}
        for name, value in adapter.items():
            serializer = adapter.get_field_meta(name).get("serializer")
            values[f"_{name}" if name in _RESERVED else name] = serializer(value) if serializer else value
        fields = self._decoder.decode(self._encoder.encode(values))
        kind = "item" if type(item) is dict else type(item).__name__
        message = {"type": kind, "key": self._key_of(kind, fields), "fields": fields}
        if rendered := self._feeds.render(item):
            message["rendered"] = rendered
        return message

    def _key_of(self, kind: str, fields: Message) -> str:
        """Joins the fields as a spider file's key does. An item that lacks one is known by its page and its place there."""
        names = self._key_by_class.get(kind, self._key)
        values = [fields.get(name) for name in ([names] if isinstance(names, str) else names)]
        if None in values:
            warn_once(
                "An item lacks a field of its key %s (DOGGED_ITEM_KEY), so it is known by its page and its place there.", names
            )
            return ""
        parts = [value if isinstance(value, str) else json.dumps(value) for value in values]
        if len(parts) > 1:
            parts = [part.replace("\\", "\\\\").replace("|", "\\|") for part in parts]
        return "|".join(parts).replace("\0", "\\0")
