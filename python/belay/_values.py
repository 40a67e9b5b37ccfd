"""Python's values as JSON with every digit, and back."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

_encode = json.JSONEncoder(allow_nan=False).encode
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


def dumps(value: object) -> str:
    """Pydantic and `json` would write a decimal as a string, or round it."""
    if value is None or type(value) in (str, int, float, bool):
        return _encode(value)
    if isinstance(value, Decimal):
        return format(value, "f") if value.is_finite() else _encode(float(value))
    if isinstance(value, Mapping):
        pairs = (f"{_encode(_key(key))}:{dumps(item)}" for key, item in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, (list, tuple, set, frozenset)):
        return "[" + ",".join(map(dumps, value)) + "]"
    return dumps(_plainer(value))


def _key(key: object) -> str:
    return str(key.value if isinstance(key, Enum) else key)


def _plainer(value: object) -> object:
    import pydantic
    import pydantic_core

    if isinstance(value, Enum):
        return value.value
    if isinstance(value, timedelta):
        return f"{Decimal(value // timedelta(microseconds=1)) / 1_000_000:f}s"
    if isinstance(value, pydantic.BaseModel):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    return pydantic_core.to_jsonable_python(value)


def loads(text: str) -> Any:
    """A number is a float, unless that would round it."""
    return json.loads(text, parse_float=_number, object_hook=_untagged)


def _number(digits: str) -> float | Decimal:
    exact = Decimal(digits)
    return float(digits) if Decimal(repr(float(digits))) == exact else exact


def _untagged(fields: dict[str, Any]) -> object:
    digits = fields.get("$number")
    if len(fields) == 1 and isinstance(digits, str) and digits.lstrip("-")[:1].isdigit():
        return Decimal(digits)
    return fields


def kind_of(ty: Any) -> tuple[str, Any]:
    """A type of the IR, as its kind and what is inside it."""
    return (ty, None) if isinstance(ty, str) else next(iter(ty.items()))


def revive(value: Any, ty: Any) -> Any:
    """Gives a `number` as a decimal, a `time` as a datetime and a `duration` as a timedelta."""
    kind, inner = kind_of(ty)
    match kind, value:
        case "optional", _:
            return revive(value, inner)
        case "number", int() | float():
            return Decimal(str(value))
        case "time", str():
            import pydantic

            return pydantic.TypeAdapter(datetime).validate_python(value)
        case "duration", str():
            unit = value.lstrip("-0123456789")
            return timedelta(seconds=int(value.removesuffix(unit)) * _SECONDS[unit])
        case "list", list():
            return [revive(item, inner) for item in value]
        case "map", dict():
            return {key: revive(item, inner) for key, item in value.items()}
        case "record", dict():
            types = {field["name"]: field["type"] for field in inner}
            return {key: revive(item, types.get(key, "json")) for key, item in value.items()}
    return value
