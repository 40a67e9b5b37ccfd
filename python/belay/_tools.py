"""The tools of each framework, in the one form that the gate takes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from belay._errors import Error
from belay._schemas import Schema, options

Tool = dict[str, Any]

_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)\s*", re.ASCII)


def describe(tools: Iterable[Any]) -> Iterator[Tool]:
    """As MCP would list them. It imports no framework."""
    for tool in tools:
        if isinstance(tool, Mapping):
            listed = tool.get("function", tool)
            keys = ("inputSchema", "input_schema", "parameters")
            schema: Schema = next((listed[key] for key in keys if key in listed), {})
            yield _tool(listed["name"], schema, listed.get("annotations"))
        elif hasattr(tool, "tool_call_schema"):  # LangChain
            model = tool.tool_call_schema
            schema = model if isinstance(model, dict) else model.model_json_schema()
            yield _tool(tool.name, schema, tool.metadata)
        elif hasattr(tool, "params_json_schema"):  # The OpenAI Agents SDK
            hints = tool.mcp_annotations and tool.mcp_annotations.model_dump(by_alias=True)
            yield _tool(tool.name, tool.params_json_schema, hints)
        elif hasattr(tool, "tool_def"):  # Pydantic AI
            own = tool.tool_def.annotations
            hints = own and {"readOnlyHint": own.read_only, "openWorldHint": own.open_world}
            yield _tool(tool.name, tool.tool_def.parameters_json_schema, hints)
        elif hasattr(tool, "toolsets"):
            yield from describe(tool.toolsets)
        elif isinstance(getattr(tool, "tools", None), Mapping):
            yield from describe(tool.tools.values())
        elif callable(tool):
            from belay._functions import Function

            function = Function(tool)
            yield _tool(function.name, function.schema, None)
        else:
            raise Error(f"cannot read the parameters of a {type(tool).__name__}; list its tools")


def _tool(name: str, schema: Schema, hints: Mapping[str, Any] | None) -> Tool:
    known = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
    annotations = {hint: True for hint in known if hints and hints.get(hint) is True}
    schema = _with_numbers(schema)
    # A strict schema requires everything, and says with null that an argument is left out.
    required = [key for key in schema.get("required", []) if not _takes("null", key, schema)]
    return {
        "name": name,
        "inputSchema": schema | {"required": required},
        "annotations": annotations,
    }


def _takes(kind: str, name: str, schema: Schema) -> bool:
    forms = options(schema.get("properties", {}).get(name, {}), schema)
    return any(form.get("type") == kind for form in forms)


def _with_numbers(schema: Any) -> Any:
    """Pydantic lets a decimal be a number or a string of digits. To a policy it is a number."""
    if isinstance(schema, list):
        return [_with_numbers(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _with_numbers(each) for key, each in schema.items()}
    forms = schema.get("anyOf")
    if isinstance(forms, list) and any(form.get("type") == "number" for form in forms):
        schema["anyOf"] = [form for form in forms if form.get("type") != "string" or "enum" in form]
    return schema


def as_it_will_run(value: Any, schema: Schema, root: Schema) -> Any:
    """Arguments as the framework will pass them on: with their defaults, and numbers as numbers.

    A rule on `amount` would otherwise miss a call that leaves it to a default of 500.
    """
    forms = options(schema, root)
    kinds = [form.get("type") for form in forms]
    if isinstance(value, str):
        is_number = "string" not in kinds and ("number" in kinds or "integer" in kinds)
        return Decimal(value) if is_number and _NUMBER.fullmatch(value) else value
    for form in forms:
        if isinstance(value, list) and isinstance(form.get("items"), dict):
            return [as_it_will_run(item, form["items"], root) for item in value]
        if isinstance(value, Mapping) and "properties" in form and kinds.count("object") < 2:
            fields = form["properties"]
            defaults = {name: each["default"] for name, each in fields.items() if "default" in each}
            return {
                name: as_it_will_run(item, fields.get(name, {}), root)
                for name, item in {**defaults, **value}.items()
            }
    return value
