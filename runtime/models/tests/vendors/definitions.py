"""Holds a request to its vendor's own definition. Each check raises if the request is not valid."""

import base64
import collections.abc
import json
import os
import re
import sys
import types
import typing
from functools import cache
from pathlib import Path

import botocore.auth
import botocore.awsrequest
import botocore.credentials
import botocore.session
import botocore.validate
import jsonschema
import typing_extensions
from anthropic.types import message_create_params as anthropic_params
from anthropic.types.beta import message_create_params as anthropic_beta_params
from google.genai import types as gemini
from libraries import Json, Request
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params

AWS_KEYS = botocore.credentials.Credentials("AKIDEXAMPLE", "an/aws+secret", "a-session-token")
# The fields of chat completions that other providers add, and that only they are sent back.
EXTENSIONS = ("reasoning_content", "extra_content")
WRAPPERS = (typing.Annotated, typing_extensions.Required, typing_extensions.NotRequired)


class Invalid(Exception):
    pass


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Invalid(problem)


@cache
def fields_of(shape: Json) -> dict[str, Json]:
    return typing_extensions.get_type_hints(shape, include_extras=True)


def conform(value: Json, shape: Json, place: str) -> None:
    """Holds JSON to a library's TypedDict. Unlike the library, it refuses an unknown field."""
    origin, parts = typing.get_origin(shape), typing.get_args(shape)
    if isinstance(shape, typing_extensions.TypeAliasType):
        conform(value, shape.__value__, place)
    elif origin in WRAPPERS:
        conform(value, parts[0], place)
    elif origin in (typing.Union, types.UnionType):
        conform_to_one(value, parts, place)
    elif origin in (typing.Literal, typing_extensions.Literal):
        require(value in parts, f"{place} is {value!r}, not one of {parts}")
    elif typing_extensions.is_typeddict(shape):
        conform_fields(value, fields_of(shape), place)
    elif origin in (dict, collections.abc.Mapping):
        require(isinstance(value, dict), f"{place} is not an object")
        for name, item in value.items():
            conform(item, parts[1], f"{place}.{name}")
    elif origin is not None:
        require(isinstance(value, list), f"{place} is not a list")
        for position, item in enumerate(value):
            conform(item, parts[0], f"{place}[{position}]")
    elif shape not in (object, typing.Any):
        kinds = (int, float) if shape is float else shape
        require(isinstance(value, kinds), f"{place} is not {shape}")


def conform_to_one(value: Json, shapes: Json, place: str) -> None:
    problems = []
    for shape in shapes:
        try:
            return conform(value, shape, place)
        except Invalid as problem:
            problems.append(str(problem))
    raise Invalid(" | ".join(problems)[:1000])


def conform_fields(value: Json, fields: dict[str, Json], place: str) -> None:
    require(isinstance(value, dict), f"{place} is not an object")
    for name, shape in fields.items():
        is_required = typing.get_origin(shape) is typing_extensions.Required
        require(name in value or not is_required, f"{place} lacks {name}")
    for name, item in value.items():
        require(name in fields, f"{place} has the unknown field {name}")
        conform(item, fields[name], f"{place}.{name}")


@cache
def openapi(name: str) -> Json:
    """A schema of OpenAI's OpenAPI document, if OPENAI_OPENAPI names a copy of it."""
    path = os.environ.get("OPENAI_OPENAPI")
    if not path:
        print(f"OPENAI_OPENAPI is not set, so {name} is held only to `openai`", file=sys.stderr)
        return jsonschema.Draft202012Validator({})
    # Its `oneOf`s overlap: a plain message matches two of them.
    document = json.loads(Path(path).read_text("utf-8").replace('"oneOf"', '"anyOf"'))
    return jsonschema.Draft202012Validator({**document, "$ref": f"#/components/schemas/{name}"})


def variant(module: Json, stem: str, body: Json) -> Json:
    return getattr(module, stem + ("Streaming" if body.get("stream") else "NonStreaming"))


def check_chat(body: Json, request: Request) -> None:
    for message in body["messages"]:
        for part in [message, *message.get("tool_calls", [])]:
            for extension in EXTENSIONS:
                part.pop(extension, None)
    conform(body, variant(completion_create_params, "CompletionCreateParams", body), "body")
    openapi("CreateChatCompletionRequest").validate(body)


def check_responses(body: Json, request: Request) -> None:
    conform(body, variant(response_create_params, "ResponseCreateParams", body), "body")
    openapi("CreateResponse").validate(body)
    require(body["store"] is False, "the response would be stored")


def check_anthropic(body: Json, request: Request) -> None:
    module = anthropic_beta_params if "anthropic-beta" in request.headers else anthropic_params
    conform(body, variant(module, "MessageCreateParams", body), "body")
    require("anthropic-version" in request.headers, "it names no version")


def check_gemini(body: Json, request: Request) -> None:
    """The library's types refuse unknown fields. It has none for the body as a whole."""
    shapes: Json = {
        "systemInstruction": gemini.Content,
        "contents": gemini.Content,
        "tools": gemini.Tool,
        "generationConfig": gemini.GenerationConfig,
    }
    for name, value in body.items():
        require(name in shapes, f"the body has the unknown field {name}")
        for item in value if isinstance(value, list) else [value]:
            shapes[name].model_validate_json(json.dumps(item))


@cache
def converse_shape(operation: str) -> Json:
    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    return service.operation_model(operation).input_shape


def decoded(value: Json, shape: Json) -> Json:
    """Decodes blobs, and checks the enums and patterns that botocore leaves to the service."""
    if shape.type_name == "structure" and not shape.is_document_type:
        require(set(value) <= set(shape.members), f"{shape.name} has an unknown field")
        return {name: decoded(item, shape.members[name]) for name, item in value.items()}
    if shape.type_name == "list":
        return [decoded(item, shape.member) for item in value]
    if shape.type_name == "blob":
        return base64.b64decode(value, validate=True)
    if shape.type_name == "string":
        require(not shape.enum or value in shape.enum, f"{value!r} is no {shape.name}")
        is_match = re.fullmatch(shape.metadata.get("pattern", "(?s).*"), value)
        require(is_match, f"{value!r} is no {shape.name}")
    return value


def check_converse(body: Json, request: Request) -> None:
    shape = converse_shape("ConverseStream" if request.path.endswith("-stream") else "Converse")
    botocore.validate.validate_parameters({"modelId": "m", **decoded(body, shape)}, shape)
    require(signature_of(request) in request.headers["authorization"], "the signature is wrong")


def signature_of(request: Request) -> str:
    """The signature that botocore gives the same request."""
    names = request.headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    url = f"http://{request.headers['host']}{request.path}"
    headers = {name: request.headers[name] for name in names}
    again = botocore.awsrequest.AWSRequest("POST", url, headers, request.body)
    again.context["timestamp"] = request.headers["x-amz-date"]
    signer = botocore.auth.SigV4Auth(AWS_KEYS, "bedrock", "us-east-1")
    to_sign = signer.string_to_sign(again, signer.canonical_request(again))
    return f"Signature={signer.signature(to_sign, again)}"


CHECKS = {
    "chat": check_chat,
    "responses": check_responses,
    "anthropic": check_anthropic,
    "gemini": check_gemini,
    "converse": check_converse,
}
