"""How often the right tool is among the ten shown: python3 bench/recall.py [tune|held].

It needs `belay` on the PATH and bench/requirements.txt, and downloads the MiniLM embedding model.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from rig import GITHUB_TOOLS, ROOT, belay, github_agent, profile, serve
from tokenizers import Tokenizer

MINILM = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
TOKENIZER.enable_truncation(256)
TOKENIZER.no_padding()
SESSION = onnxruntime.InferenceSession(hf_hub_download(MINILM, "onnx/model.onnx"))
Shown = dict[str, list[str]]


def embed(text: str) -> list[float]:
    ids = numpy.array([TOKENIZER.encode(text).ids])
    given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    mean = SESSION.run(None, given)[0][0].mean(axis=0)
    return [float(part) for part in mean / numpy.linalg.norm(mean)]


def embeddings(_: str, body: dict[str, Any]) -> object:
    vectors = enumerate(map(embed, body["input"]))
    return {"data": [{"index": index, "embedding": vector} for index, vector in vectors]}


def nearest_by_minilm(requests: list[dict[str, Any]]) -> Shown:
    """The baseline: one vector for each tool's name and description."""
    tools = json.loads(GITHUB_TOOLS.read_text(encoding="utf-8"))["tools"]
    texts = (f"{tool['name'].replace('_', ' ')}: {tool['description']}" for tool in tools)
    vectors = numpy.array([embed(text) for text in texts])
    ranks = {each["request"]: (-vectors @ embed(each["request"])).argsort() for each in requests}
    return {request: [tools[at]["name"] for at in rank[:10]] for request, rank in ranks.items()}


def shown_for(requests: list[dict[str, Any]], with_vectors: bool) -> Shown:
    shown = {}

    def model(_: str, body: dict[str, Any]) -> object:
        names = [tool["function"]["name"] for tool in body["tools"]]
        shown[body["messages"][1]["content"]] = names[:10]
        return {"choices": [{"message": {"content": "Noted."}}]}

    with tempfile.TemporaryDirectory() as name:
        folder, url = Path(name), serve(model)
        github_agent(folder, 10)
        config = f'[servers.github]\nurl = "{url}"\n' + profile("default", url)
        config += profile("embeddings", serve(embeddings)) if with_vectors else ""
        (folder / "belay.toml").write_text(config, encoding="utf-8")
        cases = "".join(json.dumps({"message": each["request"]}) + "\n" for each in requests)
        (folder / "cases.jsonl").write_text(cases, encoding="utf-8")
        belay(folder, "eval", "github.agent", "cases.jsonl", "--keep", "--jobs", "1")
    return shown


def main(half: str = "held") -> None:
    lines = (ROOT / "bench" / "requests.jsonl").read_text(encoding="utf-8").splitlines()
    requests = [each for each in map(json.loads, lines) if each["half"] == half]
    print("| Recall by | Language | Requests | First label shown | Any label shown |")
    for label, shown in (
        ("MiniLM alone, without Belay", nearest_by_minilm(requests)),
        ("Text", shown_for(requests, with_vectors=False)),
        ("Text and MiniLM", shown_for(requests, with_vectors=True)),
    ):
        for language in ("en", "zh"):
            own = [each for each in requests if each["language"] == language]
            hits = [[tool in shown[each["request"]] for tool in each["tools"]] for each in own]
            first, either = sum(hit[0] for hit in hits), sum(map(any, hits))
            cells = f"{len(own)} | {first / len(own):.0%} | {either / len(own):.0%}"
            print(f"| {label} | {language} | {cells} |", flush=True)
            for each, hit in zip(own, hits, strict=True):
                if half == "tune" and not any(hit):
                    print(f"  missed {each['tools']}: {each['request']}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
