import asyncio
import logging
import os
from decimal import Decimal

import belay
import pytest
from apps import read_mail, refund
from conftest import eventually, write

DESK = """belay 1
agent desk {
  policy "policies"
  fact pin: string { hidden }
  ledger refunded: sum args.amount on refund per principal.id over 24h
  hard daily "At most 200 a day" on refund: refunded + args.amount <= 200
  action refund(order: string, amount: number) { effect irreversible; via host }
  action look() -> { name: string, pin: string } { effect read; via host; provides pin = result.pin }
}"""
TOKENS = """
[[auth.tokens]]
env = "APP"
principal = { id = "app", roles = ["backend"] }
[[auth.tokens]]
env = "BOSS"
principal = { id = "boss", roles = ["approver"] }
"""
RULES = 'package belay.call\nask contains "Odd" if input.args.amount == 77'


@pytest.fixture(params=["here", "on a server"])
def gate(request, serve):
    write("policies/call.rego", RULES)
    write("desk.agent", DESK)
    return belay.Gate("desk.agent" if request.param == "here" else serve("desk.agent")[0])


def test_a_ledger_is_each_users_own_to_the_last_digit(gate):
    def asks(key, user, amount):
        return gate.session(key, user=user).ask("refund", {"order": key, "amount": amount}).rules

    assert asks("会话 #1/?", "ana", Decimal("199.999999999999999999")) == []
    assert asks("2", "ana", Decimal("0.000000000000000002")) == ["daily"]
    assert asks("2", "ana", Decimal("0.000000000000000001")) == []
    assert asks("2", "bo", 200) == []


def test_an_approval_can_change_the_call(gate):
    session = gate.session("t")
    call = session.ask("refund", {"order": "A", "amount": 77})
    assert (call.verdict, call.message, bool(call)) == ("ask", "Odd", False)
    gate.approve(call, args={"amount": 7})
    assert session.ask("refund", {"order": "A", "amount": 77}).rules == ["amended"]
    assert session.ask("refund", {"order": "A", "amount": 7}).allowed


def test_a_guarded_coroutine_gives_what_a_model_may_see(gate):
    @gate.guard
    async def look() -> dict:
        return {"name": "Ana", "pin": "73915"}

    assert asyncio.run(look()) == {"name": "Ana", "pin": "(hidden: pin)"}


def test_a_back_end_cannot_approve_for_an_approver(serve):
    write("policies/call.rego", RULES)
    write("belay.toml", TOKENS)
    tokens = {"APP": "a" * 40, "BOSS": "b" * 40}
    url, _ = serve(write("desk.agent", DESK), **tokens)
    app, boss = (belay.Gate(url, token=token) for token in tokens.values())
    session, args = app.session("t", user="ana"), {"order": "A", "amount": 77}
    with pytest.raises(belay.GateError, match="approver"):
        app.approve(session.ask("refund", args))
    boss.approve(session.ask("refund", args))
    assert session.ask("refund", args).allowed
    with pytest.raises(belay.GateError) as refused:
        belay.Gate(url).decide("refund", args)
    assert refused.value.status == 401


def test_policies_are_typed_against_the_tools():
    write("policies/call.rego", RULES.replace("amount", "amout"))
    with pytest.raises(belay.CompileError, match="did you mean `amount`") as raised:
        belay.Gate("policies", [refund, read_mail])
    (found,) = raised.value.diagnostics
    assert (found.file.endswith("policies/call.rego"), found.line) == (True, 2)


def test_a_bad_push_leaves_the_last_good_policies_and_is_logged(caplog):
    write("policies/call.rego", RULES)
    gate, args = belay.Gate("policies", [refund]), {"order": "A", "amount": 77}
    assert gate.decide("refund", args).verdict == "ask"
    with caplog.at_level(logging.WARNING, "belay"):
        write("policies/call.rego", RULES.replace("amount", "amout"))
        eventually(lambda: "amout" in caplog.text)
    assert gate.decide("refund", args).verdict == "ask"


def test_a_tool_is_a_write_unless_it_is_said_not_to_be_and_a_stranger_is_denied():
    write(
        "policies/call.rego",
        'package belay.call\ndeny contains "No" if input.action.effect != "read"',
    )
    for effects, verdict in (({}, "deny"), ({"read_mail": "read"}, "allow")):
        gate = belay.Gate("policies", [read_mail], effects=effects, store=":memory:")
        assert gate.decide("read_mail", {"id": "1"}).verdict == verdict
        assert gate.session("t").ask("wipe", {}).rules == ["unknown_action"]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: belay.Gate("polices"), "there is no polices"),
        (lambda: belay.Gate("policies", []), "needs the tools"),
        (lambda: belay.Gate("policies", [refund], effects={"refnd": "read"}), "no tool `refnd`"),
        (lambda: belay.Gate("policies", [refund], effects={"refund": "safe"}), "must be one of"),
        (lambda: belay.Gate("policies", [refund, 3]), "parameters of a int"),
        (lambda: belay.Gate("policies", [refund]).guard(read_mail), "typed without `read_mail`"),
        (lambda: belay.Gate("policies", [refund]).session(".."), "cannot be a session's key"),
    ],
)
def test_a_slip_is_named(make, words):
    write("policies/call.rego", RULES)
    with pytest.raises(belay.Error, match=words):
        make()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_fork_after_use_gets_an_error_and_does_not_hang(gate):
    gate.decide("look", {})
    if (child := os.fork()) == 0:
        try:
            gate.decide("look", {})
        except belay.GateError as error:
            os._exit(7 if "forked" in str(error) else 1)
        os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def test_a_guarded_function_gives_its_own_result_however_it_gives_it():
    write(
        "policies/result.rego",
        'package belay.result\ndeny contains "No" if input.result == "SECRET"',
    )
    gate, whole = belay.Gate("policies"), {1: 10**30, "at": Decimal("0.10")}

    async def later():
        return "SECRET"

    @gate.guard
    def large():
        return whole

    @gate.guard
    def lazy():
        yield from (1, 2)

    @gate.guard
    def wrapped():
        return later()

    assert large() is whole and list(lazy()) == [1, 2]
    with pytest.raises(belay.Denied):
        asyncio.run(wrapped())
    with pytest.raises(belay.Error, match="args"):
        belay.Gate("policies").guard(lambda *amounts: None)
