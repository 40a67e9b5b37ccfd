"""Writes the types of an agent's inputs, output and results: python -m belay.typegen FILE [AGENT]."""

import keyword
import sys
from typing import Any

import belay
from belay._values import kind_of

_HEAD = '''"""The types of the agent `{}`. `python -m belay.typegen` wrote this file."""

import datetime
import decimal
import typing

import typing_extensions as extensions
'''
_SCALARS = {
    "json": "typing.Any",
    "bool": "bool",
    "string": "str",
    "int": "int",
    "number": "decimal.Decimal",
    "time": "datetime.datetime",
    "duration": "datetime.timedelta",
}


class _Module:
    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}

    def annotation(self, ty: Any, name: str, is_input: bool = False) -> str:
        """`name` is what a record is to be called."""
        kind, inner = kind_of(ty)
        match kind:
            case "number" if is_input:
                return "decimal.Decimal | float"
            case "enum":
                return f"typing.Literal[{', '.join(map(repr, inner))}]"
            case "list":
                return f"list[{self.annotation(inner, name + 'Item', is_input)}]"
            case "map":
                return f"dict[str, {self.annotation(inner, name + 'Value', is_input)}]"
            case "optional":
                return f"{self.annotation(inner, name, is_input)} | None"
            case "record":
                return self.record(inner, name, is_input)
        return _SCALARS[kind]

    def record(self, fields: list[Any], name: str, is_input: bool) -> str:
        parts = {}
        for field in fields:
            written = self.annotation(field["type"], name + _title(field["name"]), is_input)
            may_be_absent = field.get("has_default") or kind_of(field["type"])[0] == "optional"
            parts[field["name"]] = (
                f"extensions.NotRequired[{written}]" if may_be_absent else written
            )
        while name in self.definitions:
            name += "_"
        if parts and all(key.isidentifier() and not keyword.iskeyword(key) for key in parts):
            body = "".join(f"    {key}: {written}\n" for key, written in parts.items())
            self.definitions[name] = f"class {name}(extensions.TypedDict):\n{body}"
        else:
            body = ", ".join(f"{key!r}: {written}" for key, written in parts.items())
            self.definitions[name] = f"{name} = extensions.TypedDict({name!r}, {{{body}}})\n"
        return name

    def define(self, name: str, ty: Any) -> None:
        if (written := self.annotation(ty, name)) != name:
            self.definitions[name] = f"{name}: typing.TypeAlias = {written}\n"


def _title(name: str) -> str:
    return "".join(filter(str.isalnum, name.title()))


def source(agent: belay.Agent[Any, Any]) -> str:
    interface, module = agent._interface, _Module()
    inputs = [each["field"] | {"has_default": "default" in each} for each in interface["inputs"]]
    module.record(inputs, "Inputs", is_input=True)
    module.define("Output", interface["output"])
    for action in interface["actions"]:
        name = _title(action["name"]).lstrip("0123456789") + "Result"
        if action["result"] != "json" and name not in module.definitions:
            module.define(name, action["result"])
    return "\n\n".join([_HEAD.format(_title(agent.name)), *module.definitions.values()])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit("usage: python -m belay.typegen FILE [AGENT] > agent_types.py")
    try:
        sys.stdout.buffer.write(source(belay.load(*sys.argv[1:])).encode())
    except belay.Error as error:
        sys.exit(str(error))
