import asyncio
import contextvars
import functools
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Literal

import belay
import pytest
from conftest import command, eventually, write
from pydantic import BaseModel, Field

SHOP = """belay 1
agent shop {
  policy "policies"
  input amount: number
  fact receipt: { id: string, paid: number }
  goal "Refund" { done: known(receipt) }
  output receipt
  action refund(amount: number = amount) -> { id: string, paid: number } {
    effect irreversible
    via host
    provides receipt = result
  }
}"""


@dataclass
class Receipt:
    id: str
    paid: Decimal


def shop(source=SHOP):
    write("policies/call.rego", 'package belay.call\nask contains "Odd" if input.args.amount == 77')
    return belay.load(write("shop.agent", source))


def paying(source=SHOP):
    agent, paid = shop(source), []

    @agent.action
    def refund(amount: Decimal) -> Receipt:
        paid.append(amount)
        return Receipt("R-1", amount)

    return agent, paid


@pytest.mark.parametrize("amount", ["0.1", "19.99", "1234567890123456789.123456789", "1E+3"])
def test_money_keeps_every_digit(amount):
    agent, paid = paying()
    run = agent.run(inputs={"amount": Decimal(amount)})
    assert (run.status, run.waiting) == ("finished", None)
    assert paid == [run.output["paid"]] == [run.facts["receipt"]["paid"]] == [Decimal(amount)]
    assert type(run.output["paid"]) is Decimal


def test_models_times_and_durations_convert_both_ways():
    class Stay(BaseModel):
        guest: str = Field(alias="客人")
        start: datetime
        length: timedelta
        rooms: list[Literal["a", "b"]]
        note: str | None = None

    ty = '{ 客人: string, start: time, length: duration, rooms: ["a" | "b"], note: string? }'
    agent = belay.load(
        write(
            "a.agent",
            f"""belay 1
            agent a {{
              input stay: {ty}
              fact longer: {ty}
              goal "g" {{ done: known(longer) }}
              output longer
              action extend(stay: {ty} = stay, by: duration? = null) -> {ty} {{
                effect read; via host; provides longer = result
              }}
            }}""",
        )
    )

    @agent.action("extend")
    async def add_a_day(stay: Stay, by: timedelta | None) -> Stay:
        return stay.model_copy(update={"length": stay.length + (by or timedelta(days=1))})

    start = datetime(2026, 1, 2, 3, 4, 5, 6, timezone(timedelta(hours=8)))
    stay = Stay(客人="安娜", start=start, length=timedelta(milliseconds=1500), rooms=["b"])
    longer = timedelta(days=1, milliseconds=1500)
    output = agent.run({"stay": stay}).output
    assert output == {"客人": "安娜", "start": start, "length": longer, "rooms": ["b"]}


class Other(BaseModel):
    id: str


def lacks(order_id: str): ...
def needs(amount: Decimal, reason: str): ...
def rounds(amount: int): ...
def gives_less(amount: float) -> Other: ...
def gives_nothing(amount: float) -> None: ...
def takes_a_thread(amount: threading.Thread): ...


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (
            lacks,
            r"test_agents.py:\d+: `lacks` does not fit the action `refund`: it has no parameter",
        ),
        (needs, "Python needs `reason`"),
        (rounds, "`amount`: it is `number` in the agent, and integer in Python"),
        (gives_less, "the agent needs `paid`"),
        (gives_nothing, "its result: it is `record` in the agent, and null"),
        (takes_a_thread, "cannot use the annotations of `takes_a_thread`"),
    ],
)
def test_a_signature_is_checked_when_it_is_given(function, words):
    with pytest.raises(belay.Error, match=words):
        shop().action("refund")(function)


def test_slips_are_named_before_anything_runs():
    agent = shop()
    with pytest.raises(belay.Error, match="no action `lacks` that is `via host`; it has refund"):
        agent.action(lacks)
    with pytest.raises(belay.Error, match="@agent.action"):
        agent.run({"amount": 1})
    agent, paid = paying()
    with pytest.raises(belay.Error, match="amount.*expected number"):
        agent.run({"amount": "one"})
    with pytest.raises(TypeError, match="no argument `approve`"):
        agent.run({"amount": 77}, approve=True)
    assert paid == []


def test_a_diagnostic_arrives_with_its_source():
    with pytest.raises(belay.CompileError, match=r"done: known\(reciept\)") as raised:
        shop(SHOP.replace("known(receipt)", "known(reciept)"))
    (found,) = raised.value.diagnostics
    assert (found.code, found.line, found.help) == ("unknown-name", 6, "did you mean `receipt`?")


def test_an_approval_is_for_the_wait_that_was_seen():
    run = paying()[0].run({"amount": 77})
    assert (run.status, run.waiting.kind, run.waiting.args) == (
        "waiting",
        "approval",
        {"amount": 77},
    )
    agent, paid = paying()
    assert agent.resume(run, approve=True).status == "finished"
    with pytest.raises(belay.Error):
        agent.resume(run, approve=True)
    assert paid == [77]
    with pytest.raises(belay.Error, match="is a run of `shop`, not of `other`"):
        paying(SHOP.replace("agent shop", "agent other"))[0].resume(run.id)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("error", [belay.NotDone("no"), ValueError("boom"), SystemExit(1)])
def test_an_exception_in_a_write_means_that_it_may_have_happened(error, is_async):
    agent, keys = shop(), []

    def refund(amount):
        keys.append(belay.current_call().idempotency_key)
        raise error

    async def later(amount):
        refund(amount)

    agent.action("refund")(later if is_async else refund)
    run = agent.run({"amount": 5})
    assert len(keys) == 1
    if isinstance(error, belay.NotDone):
        assert (run.status, "unknown" in run.report) == ("interrupted", False)
    else:
        assert run.waiting.kind == "outcome"
        assert agent.resume(run, happened=True, answer=Receipt("R-9", 5)).output["id"] == "R-9"


def test_a_function_that_hangs_is_timed_out():
    agent, is_over = shop(SHOP.replace("via host", "via host; timeout 100ms")), threading.Event()
    agent.action("refund")(lambda amount: is_over.wait())
    assert agent.run({"amount": 5}).waiting.kind == "outcome"
    is_over.set()


def test_a_stream_tells_each_event_and_then_the_run():
    agent, _ = paying()
    events = list(agent.stream({"amount": 5}))

    async def gathered():
        return [event async for event in agent.astream({"amount": 5})]

    assert [each.type for each in events] == [each.type for each in asyncio.run(gathered())]
    assert (events[0].type, events[-1].run.status) == ("started", "finished")
    assert "refund(amount: 5)" in "".join(event.text for event in events)


def test_two_hundred_runs_are_at_work_at_once_on_the_callers_loop_and_context():
    agent, who = shop(), contextvars.ContextVar("who")

    async def main():
        arrived, all_here = [], asyncio.Event()

        @agent.action
        async def refund(amount: Decimal) -> Receipt:
            arrived.append(amount)
            if len(arrived) == 200:
                all_here.set()
            await all_here.wait()
            return Receipt(who.get(), amount)

        async def one(n):
            who.set(str(n))
            return await agent.arun({"amount": n + 100})

        return await asyncio.gather(*map(one, range(200)))

    assert [run.output["id"] for run in asyncio.run(main())] == [str(n) for n in range(200)]


def test_a_cancelled_run_can_be_resumed_at_once_and_repeats_no_write():
    agent, seen = shop(), []

    async def main():
        begun = asyncio.Event()

        @agent.action
        async def refund(amount):
            begun.set()
            try:
                await asyncio.Future()
            finally:
                seen.append("cancelled")

        task = asyncio.create_task(agent.arun({"amount": 5}))
        await begun.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await agent.aresume("last")

    assert (asyncio.run(main()).waiting.kind, seen) == ("outcome", ["cancelled"])


def test_ctrl_c_leaves_a_run_that_can_be_resumed():
    agent, paid = paying()
    script = """
import belay, pathlib, time
agent = belay.load("shop.agent")
agent.action("refund")(lambda amount: (pathlib.Path("begun").touch(), time.sleep(600)))
try:
    agent.run({"amount": 5})
except KeyboardInterrupt as stop:
    print(stop.run_id)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        eventually(Path("begun").exists)
        process.send_signal(signal.SIGINT)
        run = agent.resume(process.communicate()[0].decode().strip())
    assert (run.waiting.kind, paid, process.returncode) == ("outcome", [], 0)
    assert (agent.resume(run, happened=False).status, paid) == ("finished", [5])


@pytest.mark.parametrize(
    "ending", ["next(e for e in stream if e.type == 'sent')", "time.sleep(0.2)"]
)
def test_a_process_ends_cleanly_while_a_function_is_at_work(ending):
    shop()
    script = f"""
import belay, threading, time
agent = belay.load("shop.agent")
@agent.action
def refund(amount):
    while True:
        time.sleep(0.001)
threading.Thread(target=agent.run, args=({{"amount": 1}},), daemon=True).start()
stream = agent.stream({{"amount": 2}})
{ending}
"""
    command(sys.executable, "-c", script, timeout=60)


def test_partials_objects_and_methods_get_their_annotations():
    class Shop:
        def refund(self, amount: Decimal, lock: threading.Lock = None) -> Receipt:  # noqa: RUF013
            return Receipt(type(amount).__name__, amount)

        def __call__(self, amount: Decimal) -> Receipt:
            return self.refund(amount)

    for function in (Shop(), functools.partial(Shop().refund, lock=threading.Lock())):
        agent = shop()
        agent.action("refund")(function)
        assert agent.run({"amount": 0.5}).output["id"] == "Decimal"
    with pytest.raises(belay.Error, match="it is a method"):
        shop().action("refund")(Shop.__call__)
