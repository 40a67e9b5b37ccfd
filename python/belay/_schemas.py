"""Holds the JSON Schema of a Python annotation to a type of the language."""

from typing import Any

from belay._values import kind_of

Schema = dict[str, Any]

_JSON_KINDS = {
    "bool": {"boolean"},
    "int": {"integer", "number"},
    "number": {"number"},
    "list": {"array"},
    "map": {"object"},
    "record": {"object"},
}


def options(schema: Schema, root: Schema) -> list[Schema]:
    """Each form that a value may take."""
    if "$ref" in schema:
        return options(root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}), root)
    forms = schema.get("anyOf") or schema.get("oneOf")
    return [each for form in forms for each in options(form, root)] if forms else [schema]


def misfit(ty: Any, schema: Schema, root: Schema, is_given: bool) -> str | None:
    """Why they differ. `is_given` says that Belay gives the value, and Python takes it."""
    kind, inner = kind_of(ty)
    forms = options(schema, root)
    if kind == "json" or any("type" not in form for form in forms):
        return None
    if kind == "optional":
        can_be_none = any(form["type"] == "null" for form in forms)
        if is_given and not can_be_none and "default" not in schema:
            return "it is optional in the agent, so allow None or give it a default"
        is_only_none = can_be_none and len(forms) == 1
        return None if is_only_none and not is_given else misfit(inner, schema, root, is_given)

    wanted = _JSON_KINDS.get("int" if kind == "number" and not is_given else kind, {"string"})
    alike = [form for form in forms if form["type"] in wanted]
    if kind == "duration" and is_given:
        alike = [form for form in alike if form.get("format") == "duration"]
    if not alike:
        theirs = " or ".join(str(form.get("format", form["type"])) for form in forms)
        return f"it is `{kind}` in the agent, and {theirs} in Python"
    problems = [_misfit_inside(kind, inner, form, root, is_given) for form in alike]
    return None if None in problems else problems[0]


def _misfit_inside(kind: str, inner: Any, form: Schema, root: Schema, is_given: bool) -> str | None:
    if kind == "enum" and is_given and "enum" in form:
        lacking = [choice for choice in inner if choice not in form["enum"]]
        return f"it may be {lacking[0]!r}, which the annotation lacks" if lacking else None
    if kind in ("list", "map"):
        item = form.get("items" if kind == "list" else "additionalProperties")
        return misfit(inner, item, root, is_given) if isinstance(item, dict) else None
    if kind == "record" and "properties" in form:
        return misfit_fields(inner, form, root, is_given)
    return None


def misfit_fields(fields: list[Any], form: Schema, root: Schema, is_given: bool) -> str | None:
    theirs = form.get("properties", {})
    declared = {field["name"]: field["type"] for field in fields}
    for name in form.get("required", []) if is_given else []:
        if name not in declared:
            return f"Python needs `{name}`, which the agent does not give"
    for name, ty in declared.items():
        if name in theirs:
            if problem := misfit(ty, theirs[name], root, is_given):
                return f"`{name}`: {problem}"
        elif not is_given and kind_of(ty)[0] != "optional":
            return f"the agent needs `{name}`, which Python does not give"
    return None
