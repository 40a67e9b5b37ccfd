"""Every single fault of each kind that can be planted in one example, found from its text alone."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

STAGES = ["start", "offer", "model", "call", "result", "replan", "finish"]
COMPARED = r"(?:==|!=|<=|>=|<|>) "
OTHER_TYPE = {"int": "string", "number": "string", "bool": "string", "string": "int"}


@dataclass(frozen=True)
class Fault:
    kind: str
    file: Path
    text: str
    what: str


@dataclass
class Source:
    file: Path
    text: str
    rng: random.Random

    def __post_init__(self) -> None:
        comment = "#" if self.file.suffix == ".rego" else "//"
        tokens = rf'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|\(/.*?/\)|{comment}.*'

        def blank(found: re.Match[str], keep: str) -> str:
            return found[0] if found[0].startswith(keep) else re.sub(r".", " ", found[0])

        # The same offsets as the text: without comments, and without strings too.
        self.spoken = re.sub(tokens, lambda found: blank(found, '"'), self.text)
        self.code = re.sub(tokens, lambda found: blank(found, "\0"), self.text)

    def swap(self, kind: str, span: tuple[int, int], new: str) -> Fault:
        line = self.text.count("\n", 0, span[0]) + 1
        what = f"{self.file.name}:{line}: {self.text[slice(*span)].strip()!r} -> {new!r}"
        return Fault(kind, self.file, self.text[: span[0]] + new + self.text[span[1] :], what)

    def misspell(self, kind: str, found: re.Match[str]) -> Fault:
        word = slip = found[1]
        while slip == word or re.search(rf"\b{slip}\b", self.text):
            at = self.rng.randrange(len(word))
            slip = self.rng.choice(
                [
                    word[:at] + word[at + 1 :],
                    word[:at] + word[at] + word[at:],
                    word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :],
                ]
            )
            slip = slip if slip[:1].isalpha() else word
        return self.swap(kind, found.span(1), slip)

    def retype_literals(self) -> Iterator[Fault]:
        for found in re.finditer(COMPARED + r"(\d\w*)", self.code):
            yield self.swap("wrong type", found.span(1), f'"{found[1]}"')
        for found in re.finditer(COMPARED + r'("\w+")', self.spoken):
            yield self.swap("wrong type", found.span(1), "7")


def in_agent(source: Source) -> Iterator[Fault]:
    code, spoken = source.code, source.spoken
    facts = set(re.findall(r"^\s*fact (\w+)", code, re.MULTILINE))
    values = facts | set(re.findall(r"^\s*input (\w+)", code, re.MULTILINE))
    actions = set(re.findall(r"action (\w+)", code))
    choices = set(re.findall(r'"(\w+)" \||\| "(\w+)"', spoken))
    for found in re.finditer(r"(?<=[\w\])])\.([a-z]\w*)", code):
        yield source.misspell("field", found)
    for found in re.finditer(r"(?<![.\w#])([a-z]\w*)\b(?![:(])", code):
        before = code[: found.start()].split()[-1:]
        if before and before[0] in ("fact", "input", "step", "checkpoint", "agent", "hard"):
            continue
        if found[1] in values:
            yield source.misspell("fact", found)
    for line in re.finditer(r"\b(?:using|undo|on|before|fallback|probe) [\w, ]+", code):
        for found in re.compile(r"(\w+)").finditer(code, *line.span()):
            if found[1] in actions:
                yield source.misspell("action", found)
    for found in re.finditer(COMPARED + r'"(\w+)"', spoken):
        if any(found[1] in pair for pair in choices):
            yield source.misspell("enum value", found)
    yield from source.retype_literals()
    for found in re.finditer(r"(?:fact|input) \w+(?:\[.*?\])?: (int|number|bool|string)\b", code):
        yield source.swap("wrong type", found.span(1), OTHER_TYPE[found[1]])
    for fact in sorted(facts):
        provides = rf"^ *provides (?:verified )?{fact}\b(?:.*\[\n.*\n *\]|.*)\n"
        text = re.sub(provides, "", source.text, flags=re.MULTILINE)
        yield Fault("removed provider", source.file, text, f"{source.file.name}: {fact}")
    for found in re.finditer(
        r"^ *(?:requires|hard|policy) .*(?:(?<=:)\n.*)?\n", spoken, re.MULTILINE
    ):
        yield source.swap("removed guard", found.span(), "")


def in_rego(source: Source, agent: str) -> Iterator[Fault]:
    names = set(re.findall(r"action (\w+)", agent)) | set(re.findall(r"#(\w+)", agent))
    for found in re.finditer(r"(?<=[\w\]])\.([a-z]\w*)\b(?!\()", source.code):
        before = source.code[: found.start()].rsplit("\n", 1)[-1]
        if not before.startswith("package"):
            is_fact = before.endswith(("input.facts", "input.inputs"))
            yield source.misspell("fact" if is_fact else "field", found)
    for found in re.finditer(r'"(\w+)"', source.spoken):
        before = source.spoken[: found.start()].rsplit("\n", 1)[-1]
        is_tested = re.search(r"(==|!=) $| in \{[^}]*$", before)
        if is_tested or source.spoken.startswith(" in ", found.end()):
            yield source.misspell("action" if found[1] in names else "enum value", found)
    yield from source.retype_literals()
    for found in re.finditer(r"^package belay\.(\w+)", source.code, re.MULTILINE):
        yield source.misspell("wrong stage", found)
        for stage in STAGES:
            if stage != found[1]:
                yield source.swap("wrong stage", found.span(1), stage)


def faults(example: Path, rng: random.Random) -> Iterator[Fault]:
    agent = next(example.glob("*.agent"))
    # Tests would add easy faults, and would give others away.
    text = agent.read_text(encoding="utf-8").split("\ntest ")[0]
    yield from in_agent(Source(agent, text, rng))
    for file in sorted(example.glob("policies/*.rego")):
        if not file.stem.endswith("_test"):
            yield from in_rego(Source(file, file.read_text(encoding="utf-8"), rng), text)
