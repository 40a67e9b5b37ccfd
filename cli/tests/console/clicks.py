"""Clicks in an inbox while requests arrive and are taken by others. SEED sets the order."""

import os
import random
import re

from rig import chromium, shop

CLICKS = 500

# The inbox polls only when it is told to, so that the page always changes between rest and click.
HELD_POLLS = """{
  const later = setTimeout;
  let next, hasPolled;
  window.setTimeout = (work, ms) => ms === 1500 ? (next = work, hasPolled?.()) : later(work, ms);
  window.pollNow = async () => {
    if (!next) await new Promise((resolve) => (hasPolled = resolve));
    await new Promise((resolve) => { const work = next; [next, hasPolled] = [null, resolve]; work(); });
    while (document.querySelector("[aria-busy=true]")) await new Promise((resolve) => later(resolve, 5));
  };
}"""
UNDER = "([x, y]) => document.elementFromPoint(x, y)?.closest('section.card')?.textContent ?? ''"
# The middle of every deciding button in sight, and the same places in the card that comes next.
PLACES = """() => {
  const buttons = [...document.querySelectorAll("section.card form button")].map((it) => it.getBoundingClientRect());
  const cards = [...document.querySelectorAll("section.card")].map((it) => it.getBoundingClientRect());
  const middles = buttons.map((box) => [box.x + box.width / 2, box.y + box.height / 2]);
  const step = cards.length > 1 ? cards.at(-1).y - cards.at(-2).y : 0;
  const beyond = step ? middles.slice(-1).map(([x, y]) => [x, y + step]) : [];
  return [middles, beyond].map((places) => places.filter(([, y]) => y < innerHeight));
}"""

chance = random.Random(int(os.environ.get("SEED", "20")))
server, runs, waiting, rulings = shop(has_model=False), {}, [], []


def arrive():
    order = f"order-{len(runs)}-"
    runs[order] = server.start("refund", order=order, amount=chance.choice([5, 199]))
    waiting.append(order)


def order_in(text):
    return (re.findall(r"order-\d+-", text) or [None])[0]


with chromium() as opened:
    page = opened(server.url + "#/inbox", "cy", HELD_POLLS, viewport={"width": 800, "height": 4000})
    page.on("request", lambda sent: sent.method == "POST" and rulings.append(sent))
    clicks = decided = wrong = on_nothing = 0
    while clicks < CLICKS:
        if page.locator("section.card").count() > 7:
            page.evaluate("document.querySelector('.heading button')?.click()")
        while len(waiting) < 2:
            arrive()
        page.evaluate("pollNow()")
        on_buttons, beyond = page.evaluate(PLACES)
        x, y = chance.choice(beyond if beyond and chance.random() < 0.15 else on_buttons)
        page.mouse.move(x + 3, y)
        page.mouse.move(x, y)
        meant = order_in(page.evaluate(UNDER, [x, y]))
        on_nothing += meant is None

        for _ in range(min(chance.choice([1, 2, 3, 4]), CLICKS - clicks)):
            if chance.random() < 0.4 and len(waiting) < 5:
                arrive()
            if chance.random() < 0.15 and waiting:
                server.approve(runs[waiting.pop(chance.randrange(len(waiting)))], "ops")
            # Otherwise the page has yet to hear of it.
            if chance.random() < 0.8:
                page.evaluate("pollNow()")
            page.mouse.down()
            page.mouse.up()
            page.evaluate("pollNow()")
            clicks += 1
            while rulings:
                sent = rulings.pop()
                order = next(order for order, run in runs.items() if run["run"] in sent.url)
                wrong += order != meant
                if sent.response().ok:
                    waiting.remove(order)
                    decided += 1

    print(f"{clicks} clicks on {len(runs)} requests: {decided} decided, {wrong} went to another")
    assert wrong == 0, f"{wrong} of {clicks} clicks decided another request"
    assert decided > CLICKS / 5 and on_nothing > 0, (decided, on_nothing)
