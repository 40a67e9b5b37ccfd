"""Prints each model reply in pydantic-ai's cassettes, with what its vendor's library reads in it.

    recorded.py CLONE

The cassettes are read from the clone's objects at HEAD, so it needs no work tree.
"""

import base64
import json
import logging
import subprocess
import sys
import warnings
from collections.abc import Iterator
from urllib.parse import urlparse

import yaml
from libraries import Json, Reader, Reply

# The end of a request's path, with the protocol that it belongs to.
PATHS = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "anthropic",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
    "/converse": "converse",
    "/converse-stream": "converse",
}


def cassettes(clone: str) -> Iterator[tuple[str, Json]]:
    git = ["git", "-C", clone]
    listing = subprocess.check_output([*git, "ls-tree", "-rz", "HEAD", "tests"], text=True)
    for entry in listing.rstrip("\0").split("\0"):
        about, path = entry.split("\t")
        if "/cassettes/" not in path or not path.endswith(".yaml"):
            continue
        blob = subprocess.run(
            [*git, "cat-file", "blob", about.split()[2]], capture_output=True, check=False
        )
        if blob.returncode != 0:
            print(f"the clone lacks {path}", file=sys.stderr)
        elif any(end.encode() in blob.stdout for end in PATHS):
            yield path, yaml.load(blob.stdout, Loader=yaml.CSafeLoader)


def reply_of(response: Json) -> Reply:
    if "parsed_body" in response:
        body = json.dumps(response["parsed_body"])
    else:
        body = response["body"]["string"]
    headers = {name.lower(): values[0] for name, values in response["headers"].items()}
    data = body if isinstance(body, bytes) else body.encode()
    return Reply(response["status"]["code"], headers["content-type"], data)


def exchanges(cassette: Json) -> Iterator[tuple[int, str, Reply]]:
    interactions = cassette.get("interactions", []) if isinstance(cassette, dict) else []
    for number, interaction in enumerate(interactions):
        request = interaction.get("request", {})
        path = urlparse(request.get("uri", "")).path
        for end, protocol in PATHS.items():
            if path.endswith(end) and request["method"] == "POST":
                yield number, protocol, reply_of(interaction["response"])


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    reader = Reader(strict=False)
    for path, cassette in cassettes(sys.argv[1]):
        for number, protocol, reply in exchanges(cassette):
            try:
                expected = reader.read(protocol, reply)
            except Exception as error:  # noqa: BLE001 (each library has its own)
                expected = {"error": f"{type(error).__name__}: {error}"[:200]}
            recording = {
                "place": f"{path.rsplit('/cassettes/', 1)[1]}#{number}",
                "protocol": protocol,
                "status": reply.status,
                "content_type": reply.content_type,
                "body": base64.b64encode(reply.body).decode(),
                "expected": expected,
            }
            print(json.dumps(recording))


if __name__ == "__main__":
    main()
