"""A run's page, the lists around it, and signing out."""

import json

from playwright.sync_api import expect
from rig import ASK, advised, button, chromium, example, model_picks, model_says, shop, sign_in

server, advisor = shop(), example("cache-advisor")
LONG = "很抱歉，这个订单的情况如下。" * 30 + "\nThe end."


def page_of(served, run, who="ana", first=None):
    return opened(f"{served.url}#/runs/{run['run']}", who, first)


def a_conversation_reads_as_one_and_keeps_what_is_typed():
    model_picks("look_up")
    model_says(LONG)
    run = server.start("chat", "我的订单呢？")
    page = page_of(server, run)
    thread, box = page.locator(".thread > *"), page.get_by_label("Message")
    expect(thread).to_have_count(3)
    expect(page.locator(".message")).to_have_text(["ana我的订单呢？", "chat" + LONG])
    expect(thread.nth(1).locator("summary")).to_have_text("1 call: look_up")

    box.fill("请退")
    page.reload()
    expect(box).to_have_value("请退")
    box.focus()
    page.keyboard.press("End")
    sent, keys = [], page.context.new_cdp_session(page)
    page.on("request", lambda it: it.method == "POST" and sent.append(it.post_data_json))
    keys.send("Input.imeSetComposition", {"text": "kuan", "selectionStart": 4, "selectionEnd": 4})
    keys.send(
        "Input.dispatchKeyEvent",
        {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13},
    )
    keys.send("Input.insertText", {"text": "款"})
    # Safari's Enter comes just after the composition.
    keys.send(
        "Input.dispatchKeyEvent",
        {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229},
    )

    held = []
    page.route("**/messages", lambda route: held.append(route), times=1)
    model_says("好的")
    page.keyboard.press("Enter")
    page.keyboard.type("and more")
    while not held:
        page.evaluate("0")
    held[0].continue_()
    expect(page.locator(".message").last).to_have_text("chat好的")
    expect(box).to_have_value("and more")
    assert sent == [{"message": "请退款"}], sent
    return run


def a_reply_is_shown_as_it_comes(run):
    page, streams = page_of(server, run), []
    expect(page.locator(".message")).to_have_count(4)
    page.route(lambda url: url.endswith("/events?drafts=true"), lambda route: streams.append(route))
    page.reload()

    def stream(*events):
        while not streams:
            page.evaluate("0")
        route = streams.pop()
        route.fulfill(body="".join(events), content_type="text/event-stream")
        return route.request.headers.get("last-event-id")

    def draft(text):
        return f"event: draft\ndata: {json.dumps({'text': text})}\n\n"

    def record(**event):
        return f"data: {json.dumps({'at': '2026-01-01T00:00:00Z', 'event': event})}\n\n"

    stream(
        record(type="started", agent="chat", principal={"id": "ana"}),
        draft("正"),
        draft("正在<b>查"),
    )
    expect(page.locator(".unfinished")).to_have_text("chat正在<b>查")
    assert stream(draft("")) == "0"
    expect(page.locator(".unfinished")).to_have_count(0)
    stream(draft("查到"), record(type="said", text="查到了"))
    expect(page.locator(".message")).to_have_text(["chat查到了"])


def a_correction_is_previewed_and_the_slider_reaches_the_result_before_it():
    # Notes each pause after which the stream would be opened again.
    counted = "{ const later = setTimeout; window.retries = 0; window.setTimeout = (work, ms) => (retries += ms === 700, later(work, ms)); }"
    page = page_of(advisor, advised(advisor), first=counted)
    expect(page.locator(".standing")).to_contain_text("redis_sentinel")
    assert (
        page.locator(".inputs").bounding_box()["y"] < page.locator(".standing").bounding_box()["y"]
    )
    expect(page.get_by_label("Message")).to_have_count(0)
    button(page, "Evidence").click()
    page.get_by_role("button", name="catalogue,").click()
    page.locator(".panel summary").click()
    expect(page.locator(".panel")).to_contain_text("p991ms")
    assert not any(raw in page.inner_text("main") for raw in ("$duration", '{"'))
    assert page.evaluate("retries") == 0

    page.get_by_role("button", name="sale_qps,").click()
    expect(page.locator(".panel label")).to_contain_text("a whole number")
    page.get_by_role("button", name="budget,").click()
    page.get_by_label("Right value").fill("300")
    button(page.locator(".panel"), "Preview").click()
    for words in (
        "affordable holds → fails",
        "result is discarded",
        'choose(cache: "redis_sentinel")',
    ):
        expect(page.locator(".panel .preview").first).to_contain_text(words)
    button(page, "Apply the change").click()
    expect(page.locator("h1")).to_contain_text("interrupted")
    expect(page.locator(".standing")).to_contain_text("last failure")

    page.get_by_label("Right value").fill("2,000")
    button(page.locator(".panel"), "Preview").click()
    button(page, "Apply the change").click()
    expect(page.locator("h1")).to_contain_text("finished")
    page.get_by_label("Add a constraint").fill("sizing.nodes <= 9")
    page.keyboard.press("Enter")
    button(page, "Apply the change").click()
    expect(button(page, "Lift user_1…")).to_be_visible()

    ending = page.locator(".round").evaluate_all(
        "all => all.findIndex((it) => it.textContent.startsWith('Resumed')) - 1"
    )
    page.get_by_role("slider").fill(str(ending))
    expect(page.locator(".slider output")).to_have_text("finished")
    expect(page.locator(".slider + div .standing")).to_contain_text("redis_sentinel")


def a_cancelled_run_says_so_and_not_its_last_failure():
    run = advisor.start("cache_advisor", facts={"sale_qps": 150_000}, service="orders", budget=10)
    page = page_of(advisor, run)
    expect(page.get_by_text("last failure")).to_be_visible()
    button(page, "Cancel run").click()
    expect(page.locator("h1")).to_contain_text("cancelled")
    expect(page.locator(".standing")).to_have_text("CancelledCancelled by ana")
    expect(page.locator("main form")).to_have_count(0)


def a_cured_failure_is_not_the_reason_for_a_later_stop():
    run = advised(advisor)
    assert any(each["root_cause"] for each in run["corrections"])
    page = page_of(advisor, run)
    expect(page.locator(".standing")).to_contain_text("Result")
    stopped = advisor.api("ana", f"runs/{run['run']}/answers?wait=60", {"dispute": ["sale_qps"]})
    assert stopped["status"] == "waiting"
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_accessible_name(
        "Your answer a whole number · at least 1"
    )
    expect(page.get_by_text("last failure")).to_have_count(0)


def a_start_whose_answer_was_lost_makes_one_run():
    page = opened(advisor.url, "bo")
    page.get_by_text("Start a run").click()
    page.get_by_label("service").fill("orders")
    page.route("**/v1/runs?text=true", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")
    button(page, "Start").click()
    expect(page.locator(".inputs")).to_contain_text("orders")
    assert len(advisor.api("bo", "runs")["runs"]) == 1


def lists_keep_their_place_until_their_user_signs_out():
    server.start("refund", order="other", amount=1)
    page = opened(server.url, "ana")
    page.get_by_label("Search").fill("退款 订单")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").click()
    page.get_by_label("Message").fill("private words")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("退款 订单")
    page.get_by_role("link", name="Overview").click()
    page.get_by_label("The last").select_option("7d")
    page.reload()
    expect(page.get_by_label("The last")).to_have_value("7d")

    page.route(
        "**/v1/runs?*",
        lambda route: route.fulfill(status=401, json={"detail": "it has expired"}),
        times=1,
    )
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_role("alert")).to_have_text(
        "Your token has expired. Sign in with a new one."
    )
    sign_in(page, "ana")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").click()
    expect(page.get_by_label("Message")).to_have_value("private words")
    button(page, "Sign out ana").click()
    left = page.evaluate(
        "[location.hash, document.title, document.body.innerText, ...Object.values(sessionStorage)].join()"
    )
    assert not any(trace in left for trace in ("ana", "run_", "chat", "private", "退款")), left


def an_admin_rolls_the_policies_back():
    page = opened(server.url + "#/policies", "ops")
    first = server.api("ops", "policy")["revision"]
    expect(page.get_by_text(first)).to_have_count(2)
    (server.folder / "policies/rules.rego").write_text(ASK.replace("each", "every"))
    button(page, "Roll back to this").click()
    expect(button(page, "Lift the pin")).to_be_visible()
    assert server.api("ops", "policy")["revision"] == first
    button(page, "Lift the pin").click()
    expect(button(page, "Roll back to this")).to_have_count(1)
    expect(button(page, "Lift the pin")).to_have_count(0)


with chromium() as opened:
    a_reply_is_shown_as_it_comes(a_conversation_reads_as_one_and_keeps_what_is_typed())
    a_correction_is_previewed_and_the_slider_reaches_the_result_before_it()
    a_cancelled_run_says_so_and_not_its_last_failure()
    a_cured_failure_is_not_the_reason_for_a_later_stop()
    a_start_whose_answer_was_lost_makes_one_run()
    lists_keep_their_place_until_their_user_signs_out()
    an_admin_rolls_the_policies_back()
