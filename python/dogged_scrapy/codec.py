"""Turns requests and other values into JSON and back. Only what JSON cannot hold exactly is pickled."""

from __future__ import annotations

import base64
import math
import pickle
from typing import Any

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

_SCALARS = (str, int, bool, type(None))


class NotStorable(Exception):
    pass


def _is_plain(value: Any, depth: int = 0) -> bool:
    kind = type(value)
    if kind in _SCALARS:
        return True
    if depth > 32:  # it may contain itself
        return False
    if kind is dict:
        return all(type(key) is str and _is_plain(member, depth + 1) for key, member in value.items())
    if kind is list:
        return all(_is_plain(member, depth + 1) for member in value)
    return kind is float and math.isfinite(value)


def _copy(value: Any) -> Any:
    if type(value) is dict:
        return {key: _copy(member) for key, member in value.items()}
    return [_copy(member) for member in value] if type(value) is list else value


def encode(values: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy of the values that later changes to them do not reach."""
    plain, others = {}, {}
    for name, value in values.items():
        if _is_plain(value):
            plain[name] = _copy(value)
        else:
            others[name] = value
    if others:
        try:
            pickled = pickle.dumps(others, protocol=4)
            pickle.loads(pickled)  # an exception with arguments of its own, for one, fails only here
        except Exception as error:
            raise NotStorable(f"its {' or '.join(others)} cannot be pickled: {error}") from error
        plain["_pickled"] = base64.b64encode(pickled).decode()
    return plain


def decode(encoded: dict[str, Any]) -> dict[str, Any]:
    values = dict(encoded)
    if pickled := values.pop("_pickled", None):
        values.update(pickle.loads(base64.b64decode(pickled)))
    return values


def name_of(method: Any, spider: Spider) -> str | None:
    if method is None or isinstance(method, str):
        return method
    name = getattr(method, "__name__", "")
    if getattr(spider, name, None) == method:
        return name
    for name in dir(type(spider)):  # a decorator may have changed the function's name
        if getattr(type(spider), name, None) is getattr(method, "__func__", method):
            return name
    raise NotStorable(f"its callback or errback {getattr(method, '__qualname__', method)} is no method of the spider")


# These need not be stored. A subclass of Request may have other defaults, and so has everything stored.
_DEFAULTS = {name: value for name, value in Request("data:,").to_dict().items() if name != "url"}
_USUAL_ATTRIBUTES = set(getattr(Request("data:,"), "__dict__", ()))


def encode_request(request: Request, spider: Spider) -> dict[str, Any]:
    methods = request.callback, request.errback
    try:  # to_dict would find each name by inspecting the whole spider
        request.callback, request.errback = (name_of(method, spider) for method in methods)  # type: ignore[assignment]
        values = request.to_dict()
    finally:
        request.callback, request.errback = methods
    if type(request) is Request:
        values = {name: value for name, value in values.items() if name not in _DEFAULTS or value != _DEFAULTS[name]}
    if "headers" in values:
        values["headers"] = {
            name.decode("latin-1"): [value.decode("latin-1") for value in lines] for name, lines in values["headers"].items()
        }
    if "body" in values:
        values["body"] = values["body"].decode("latin-1")
    attributes = getattr(request, "__dict__", {})
    if names := attributes.keys() - _USUAL_ATTRIBUTES:  # to_dict leaves out those of SeleniumRequest, for example
        values["_attributes"] = {name: attributes[name] for name in names}
    encoded = encode(values)
    if not type(request).__module__.startswith("scrapy."):
        try:
            decode_request(_copy(encoded), spider)
        except Exception as error:
            raise NotStorable(f"its class {type(request).__name__} cannot be built from what is stored: {error}") from error
    return encoded


def decode_request(encoded: dict[str, Any], spider: Spider) -> Request:
    values = decode(encoded)
    if "headers" in values:
        values["headers"] = {
            name.encode("latin-1"): [value.encode("latin-1") for value in lines] for name, lines in values["headers"].items()
        }
    if "body" in values:
        values["body"] = values["body"].encode("latin-1")
    request = request_from_dict(values, spider=spider)
    if "_attributes" in values:
        vars(request).update(values["_attributes"])
    return request
