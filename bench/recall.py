"""How often the right tool is among the ten shown: python3 bench/recall.py [tune|held].

It needs `belay` on the PATH and bench/requirements.txt, and downloads two small embedding models.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from rig import ROOT, belay, github_agent, profile, serve
from tokenizers import Tokenizer

# Each with its ONNX file.
MODELS = {
    "MiniLM": "Xenova/all-MiniLM-L6-v2",
    "Multilingual MiniLM": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def embeddings(repository: str) -> str:
    """Serves a sentence-transformers model at /v1/embeddings."""
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.no_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(repository, "onnx/model.onnx"))

    def embed(text: str) -> object:
        ids = numpy.array([tokenizer.encode(text).ids])
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, given)[0][0].mean(axis=0).tolist()

    def answer(_: str, body: dict[str, Any]) -> object:
        vectors = enumerate(map(embed, body["input"]))
        return {"data": [{"index": index, "embedding": vector} for index, vector in vectors]}

    return serve(answer)


def shown_for(requests: list[dict[str, Any]], repository: str | None) -> dict[str, list[str]]:
    shown = {}

    def model(_: str, body: dict[str, Any]) -> object:
        names = [tool["function"]["name"] for tool in body["tools"]]
        shown[body["messages"][1]["content"]] = names[:10]
        return {"choices": [{"message": {"content": "Noted."}}]}

    with tempfile.TemporaryDirectory() as name:
        folder, url = Path(name), serve(model)
        github_agent(folder, 10)
        config = f'[servers.github]\nurl = "{url}"\n' + profile("default", url)
        config += profile("embeddings", embeddings(repository)) if repository else ""
        (folder / "belay.toml").write_text(config, encoding="utf-8")
        cases = "".join(json.dumps({"message": each["request"]}) + "\n" for each in requests)
        (folder / "cases.jsonl").write_text(cases, encoding="utf-8")
        belay(folder, "eval", "github.agent", "cases.jsonl", "--keep", "--jobs", "1")
    return shown


def main(half: str = "held") -> None:
    lines = (ROOT / "bench" / "requests.jsonl").read_text(encoding="utf-8").splitlines()
    requests = [each for each in map(json.loads, lines) if each["half"] == half]
    print("| Recall by | Language | Requests | First label shown | Any label shown |")
    for label, repository in {"Text alone": None, **MODELS}.items():
        shown = shown_for(requests, repository)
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
