"""The manual's programs do what it says."""

import re
import sys

import apps
import pytest
from conftest import BELAY, ROOT, command, write


def blocks(page):
    """Each fenced block's language, file name and text. Those with a name are saved."""
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(r'^```(\w+)(?: title="(.*)")?\n((?s:.*?))^```', text, re.MULTILINE)
    for _, name, content in found:
        name and write(name, content)
    return found


@pytest.mark.parametrize(
    "page", ["README.md", "README.zh-CN.md", "docs/python.md", "docs/frameworks.md"]
)
def test_the_first_program_prints_what_the_page_shows(page):
    shown = next(content for language, _, content in blocks(page) if language == "text")
    assert command(sys.executable, "main.py") == shown
    assert "refund" in command(BELAY, "show", "last")


def test_each_framework_gains_the_gate_in_an_import_and_two_lines():
    import agents
    import pydantic_ai
    from agents.testing import ScriptedModel
    from langchain.agents import create_agent
    from langchain_core.language_models import FakeListChatModel
    from langgraph.checkpoint.memory import InMemorySaver

    snippets = [
        text
        for language, name, text in blocks("docs/frameworks.md")
        if language == "python" and not name
    ]
    scopes = [
        {
            "create_agent": create_agent,
            "InMemorySaver": InMemorySaver,
            "model": FakeListChatModel(responses=[]),
        },
        {
            "Agent": agents.Agent,
            "model": ScriptedModel(),
            "tools": [agents.function_tool(apps.refund, strict_mode=False)],
        },
        {
            "Agent": pydantic_ai.Agent,
            "DeferredToolRequests": pydantic_ai.DeferredToolRequests,
            "model": "test",
        },
        {},
    ]
    for snippet, scope in zip(snippets, scopes, strict=True):
        scope.setdefault("tools", [apps.refund, apps.read_mail])
        exec("import belay\n" + snippet, scope)  # noqa: S102
        # The last one shows options, and adds the gate to no framework.
        assert snippet.count("\n") <= 2 or snippet is snippets[-1]
        assert not scope["gate"].decide("refund", {"order": "G-1", "amount": 1})
