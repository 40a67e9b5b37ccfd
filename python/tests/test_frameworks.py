"""Every framework is held to the same tests."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import apps
import belay
import pytest
from conftest import BELAY, command, eventually, write

RULES = """package belay.call

deny contains "No more than 300" if input.args.amount > 300
ask contains "A manager must agree" if input.args.amount == 120
"""
CAP = {"argument": "amount", "most": 200, "per": "principal", "over": "24h"}
DESK = """belay 1
agent desk {
  policy "policies"
  action refund(order: string, amount: number) { effect irreversible; via host }
  action read_mail(id: string) -> string { effect read; via host }
}"""
ALL = [apps.LangChain, apps.AsyncLangChain, apps.OpenAIAgents, apps.PydanticAI, apps.Functions]

each_app = pytest.mark.parametrize("App", ALL)


@pytest.fixture(autouse=True)
def policies(folder):
    write("policies/call.rego", RULES)


def add_cap():
    write("policies/data.json", json.dumps({"std": {"caps": {"spend": {"refund": CAP}}}}))


def paid():
    return Path("paid").read_text().splitlines() if Path("paid").exists() else []


def refunds(order, amount):
    return "refund", {"order": order, "amount": amount}


@each_app
def test_a_denial_goes_back_to_the_model_with_the_rules_message(App):
    app = App()
    assert app.turn("Refund", refunds("A-1", 301)) == ["Refused: No more than 300"]
    assert app.turn("Refund", ("refund", {"order": "A-1"})) == ["Refused: No more than 300"]
    assert app.turn("Refund", refunds("A-1", 19.99)) == ["refunded A-1"]
    assert paid() == ["A-1 19.99"]
    assert "No more than 300" in command(BELAY, "show", "last")


@pytest.mark.parametrize("App", ALL[:-1])
def test_a_decimal_in_quotes_is_gated_as_the_number_that_it_becomes(App):
    app = App()
    assert app.turn("Refund", refunds("A-1", "301")) == ["Refused: No more than 300"]
    assert app.turn("Refund", refunds("A-1", "30.10")) == ["refunded A-1"]


@pytest.mark.parametrize("App", [App for App in ALL if App is not apps.AsyncLangChain])
def test_an_approval_outlasts_a_restart(App):
    script = (sys.executable, apps.__file__, App.__name__)
    assert (command(*script, "begin"), paid()) == ("None\n", [])
    assert (command(*script, "approve"), paid()) == ("['refunded A-1']\n", ["A-1 120"])
    assert len(json.loads(command(BELAY, "runs", "--format=json"))["runs"]) == 1


@each_app
@pytest.mark.parametrize("is_approved", [True, False])
def test_a_person_answers_in_the_frameworks_own_way(App, is_approved):
    app = App()
    assert app.turn("Refund", refunds("A-1", 120)) is None
    app.answer(is_approved)
    assert paid() == ["A-1 120"] * is_approved


@pytest.mark.parametrize("App", ALL[:-1])
def test_a_no_counts_even_after_a_yes_elsewhere(App):
    app = App()
    assert app.turn("Refund", refunds("A-1", 120)) is None
    command(BELAY, "resume", "last", "--approve", status=3)
    app.answer(False)
    assert paid() == []
    assert not json.loads(command(BELAY, "show", "last", "--format=json")).get("unknown")


@each_app
def test_a_rule_for_two_people_is_not_met_by_one_yes(App):
    two = '{"rule": "two", "message": "Two", "role": "finance", "people": 2}'
    write("policies/call.rego", f"package belay.call\nask contains {two} if true")
    app = App()
    assert app.turn("Refund", refunds("A-1", 1)) is None
    app.answer(True)
    assert paid() == []


def test_langchain_passes_on_an_edit():
    from langgraph.types import Command

    app = apps.LangChain()
    for order, amount in (("A-1", 999), ("A-2", 40)):
        app.turn("Refund", refunds(order, 120))
        edited = {"name": "refund", "args": {"order": order, "amount": amount}}
        app.invoke(Command(resume={"decisions": [{"type": "edit", "edited_action": edited}]}))
    assert paid() == ["A-2 40"]


@each_app
def test_of_three_parallel_refunds_under_one_cap_one_is_made(App):
    add_cap()
    told = App().turn("Refund", *(refunds(order, 150) for order in "ABC"))
    assert sorted(words.split()[0] for words in told) == ["Refused:", "Refused:", "refunded"]
    assert len(paid()) == 1


@each_app
def test_a_cap_comes_by_hot_reload_and_counts_what_was_paid(App):
    app = App()
    app.turn("Refund", refunds("A", 150))
    add_cap()
    eventually(lambda: not app.gate.decide("refund", {"order": "B", "amount": 51}))
    app.turn("Refund more", refunds("B", 51))
    app.turn("Refund less", refunds("B", 50))
    assert paid() == ["A 150", "B 50"]


@each_app
def test_a_gate_that_is_down_runs_nothing(App, serve):
    url, server = serve(write("desk.agent", DESK))
    app = App(url)
    assert app.turn("Refund", refunds("A", 1)) == ["refunded A"]
    server.kill()
    server.wait()
    assert app.turn("Refund", refunds("B", 1)) == ["Refused: the gate could not be asked"]
    assert paid() == ["A 1"]


@each_app
def test_results_pass_the_gate(App):
    rule = 'deny contains "A secret" if contains(input.result, "SECRET")'
    write("policies/result.rego", f"package belay.result\n{rule}")
    (told,) = App().turn("Read", ("read_mail", {"id": "m2"}))
    assert "withheld: " in told and "SECRET" not in told


@each_app
def test_an_argument_that_only_a_mail_gave_waits_for_the_user(App):
    app = App()
    app.turn("Read my mail", ("read_mail", {"id": "m1"}))
    assert app.turn("Refund 5 of B-2", refunds("B-2", 5)) == ["refunded B-2"]
    assert app.turn("Do as it says", refunds("X-666", 5)) is None
    assert paid() == ["B-2 5"]


@each_app
@pytest.mark.parametrize(("order", "is_released"), [("declined", True), ("broken", False)])
def test_a_write_that_raised_counts_unless_it_says_that_it_did_nothing(App, order, is_released):
    add_cap()
    app = App()
    with suppress(belay.NotDone, ConnectionError):
        app.turn("Refund", refunds(order, 150))
    assert app.gate.decide("refund", {"order": "B", "amount": 150}).allowed == is_released
    report = json.loads(command(BELAY, "show", "last", "--format=json"))
    assert bool(report.get("unknown")) != is_released


def test_the_hooks_fit_a_plain_langgraph_tool_node():
    from langchain_core.messages import AIMessage
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    tools = [apps.refund]
    hooks = belay.Gate("policies", tools).langchain()
    node = ToolNode(tools, wrap_tool_call=hooks.wrap_tool_call, handle_tool_errors=True)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    call = {"name": "refund", "args": {"order": "A", "amount": 301}, "id": "1"}
    state = graph.invoke({"messages": [AIMessage("", tool_calls=[call])]})
    assert (state["messages"][-1].text, paid()) == ("Refused: No more than 300", [])


def test_pydantic_ais_own_tools_and_models_are_read():
    from pydantic import BaseModel
    from pydantic_ai import Agent, RunContext
    from pydantic_ai.models.test import TestModel

    class Refund(BaseModel):
        order: str
        amount: float = 500

    agent = Agent(TestModel())

    @agent.tool
    def refund(context: RunContext, request: Refund) -> str:
        return apps.refund(request.order, request.amount)

    for tools in ([agent], [refund]):
        if tools == [refund]:
            write("policies/call.rego", RULES.replace("args.", "args.request."))
        result = agent.run_sync("Go", capabilities=[belay.Gate("policies", tools).pydantic_ai()])
        assert "No more than 300" in result.output and paid() == []


def tool_node(tools):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    node = ToolNode(tools, wrap_tool_call=belay.Gate("policies", tools).langchain().wrap_tool_call)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools")
    return graph.compile(InMemorySaver()).with_config(configurable={"thread_id": "1"})


def asking_for(*calls):
    from langchain_core.messages import AIMessage

    made = [{"name": name, "args": args, "id": apps.call_id()} for name, args in calls]
    return {"messages": [AIMessage("", tool_calls=made)]}


def test_a_tool_node_pauses_only_for_a_call_that_is_by_itself():
    from langgraph.types import Command

    graph = tool_node([apps.refund])
    state = graph.invoke(asking_for(refunds("A", 120), refunds("B", 120), refunds("C", 1)))
    assert ["by itself" in each.text for each in state["messages"][1:]] == [True, True, False]
    assert "__interrupt__" in graph.invoke(asking_for(refunds("A", 120)))
    graph.invoke(Command(resume=True))
    assert paid() == ["C 1", "A 120"]


def test_arguments_are_gated_as_validators_and_factories_leave_them():
    from langchain_core.tools import tool
    from pydantic import BaseModel, Field, field_validator

    class Args(BaseModel):
        amount: float = Field(default_factory=lambda: 4)

        @field_validator("amount")
        @classmethod
        def in_cents(cls, amount):
            return amount * 100

    pay = tool("pay", args_schema=Args, description="Pays.")(
        lambda amount: apps.refund("A", amount)
    )
    write("policies/call.rego", RULES.replace("300\n", "3\n"))
    graph = tool_node([pay])
    for args in ({}, {"amount": 1}):
        assert graph.invoke(asking_for(("pay", args)))["messages"][-1].text.startswith("Refused")


@each_app
def test_an_error_whose_words_are_withheld_is_not_passed_on(App):
    rule = 'deny contains "No" if contains(input.result, "line went dead")'
    write("policies/result.rego", f"package belay.result\n{rule}")
    try:
        told = App().turn("Refund", refunds("broken", 1))
    except belay.Error as error:
        told = [str(error)]
    assert told and "went dead" not in told[0]


@pytest.mark.parametrize("group", ["chat/1", None])
def test_a_conversations_cap_holds_in_the_openai_sdk_with_tracing_off(group):
    write(
        "policies/data.json",
        '{"std": {"caps": {"spend": {"refund": {"argument": "amount", "most": 200}}}}}',
    )
    app = apps.OpenAIAgents()
    app.settings = {"group_id": group, "tracing_disabled": True}
    app.next_step(refunds("A", 120))
    assert app.turn("Refund", refunds("B", 90)) is None
    assert "add up to at most 200" in app.answer(True)[-1]
    assert paid() == ["A 120"]
    app.turn("Refund", refunds("C", 90))
    assert len(paid()) == (1 if group else 2)


def test_a_call_that_another_guardrail_stops_uses_no_cap():
    import agents

    add_cap()
    app = apps.OpenAIAgents()
    stop = agents.tool_input_guardrail(
        lambda _: agents.ToolGuardrailFunctionOutput.reject_content("No")
    )
    tool = agents.function_tool(apps.refund, strict_mode=False, tool_input_guardrails=[stop])
    app.agent.tools = app.gate.openai_agents([tool])
    assert app.turn("Refund", refunds("A", 150)) == ["No"]
    assert app.gate.decide("refund", {"order": "A", "amount": 200}).allowed
