"""What an approver meets in the inbox."""

from playwright.sync_api import expect
from rig import button, chromium, model_picks, model_says, shop

server = shop()


def card_of(run):
    return page.locator(".request", has_text=run["run"])


def a_card_stays_under_the_pointer_and_a_second_click_does_nothing():
    small = server.start("refund", order="small", amount=5)
    button(card_of(small), "Approve").hover()
    place = card_of(small).bounding_box()
    large = server.start("refund", order="large", amount=199)
    expect(card_of(large)).to_be_visible()
    below = card_of(large).bounding_box()
    for _ in range(2):
        page.mouse.down()
        page.mouse.up()
        expect(card_of(small)).to_contain_text("Approved by ops (you)")
    assert [card_of(small).bounding_box(), card_of(large).bounding_box()] == [place, below]
    assert [server.report(run)["status"] for run in (small, large)] == ["finished", "waiting"]
    return large


def rejecting_what_another_has_approved_says_who_did(run):
    def come_second(route):
        server.approve(run)
        route.continue_()

    page.route("**/v1/approvals/*", come_second, times=1)
    button(card_of(run), "Reject").click()
    expect(card_of(run)).to_contain_text("yours changed nothing")
    expect(card_of(run)).to_contain_text("Approved by cy")
    expect(card_of(run)).not_to_contain_text("Rejected")


def arguments_are_explained_and_can_be_changed_with_a_reason():
    model_picks("look_up")
    model_picks("pay", amount=40, note="goodwill")
    run = server.start("chat", "Refund 40 please")
    card = card_of(run)
    for words in ("for ana", "amount40 from the user", "goodwill written by the model", "paid80"):
        expect(card).to_contain_text(words)
    card.get_by_text("Edit the arguments").click()
    card.get_by_label("amount").fill("thirty")
    button(card, "Approve with changes").click()
    expect(card.get_by_role("alert")).to_contain_text("`amount`")
    card.get_by_label("amount").fill("３０")
    card.get_by_label("Reason").fill("Half was used")
    card.get_by_label("Reason").press("Enter")
    assert server.report(run)["status"] == "waiting"
    model_says("Refunded 30")
    button(card, "Approve with changes").click()
    expect(card).to_contain_text("Changed to amount: 30 · “Half was used”")
    assert server.report(run)["waiting"]["prompt"] == "Refunded 30"
    assert server.api("ops", "policy/ledgers")["ledgers"][0]["totals"][0]["total"] == "30"


def sixty_can_be_reached_and_an_unknown_outcome_comes_first():
    many = [server.start("refund", order=f"bulk {number}", amount=1) for number in range(60)]
    run = server.start("wire")
    expect(button(page, "1 unknown outcome")).to_be_visible()
    page.reload()
    expect(page.locator(".tally")).to_contain_text("61 waiting")
    expect(page.locator(".request").first).to_contain_text(run["run"])
    button(page, "Show 11 more").click()
    expect(page.locator(".request")).to_have_count(61)
    for each in (many[0], many[-1]):
        expect(button(card_of(each), "Approve")).to_be_visible()
    return run


def an_unknown_outcome_outlasts_a_message_and_asks_for_its_result(run):
    card = card_of(run)
    card.get_by_label("fee").fill("2")
    stopped = server.api("ana", f"runs/{run['run']}/messages?wait=60", {"message": "Any news?"})
    assert stopped["status"] == "interrupted"
    page.reload()
    expect(card.get_by_label("fee")).to_have_value("2")
    button(card, "It happened").click()
    expect(card.locator("input:invalid")).to_be_focused()
    assert server.report(run) == stopped
    page.keyboard.type("T-7")
    button(card, "It happened").click()
    expect(card).to_contain_text("It happened, says ops")
    assert server.report(run)["facts"]["transfer"]["value"] == "T-7"


def an_owner_is_offered_only_what_can_work():
    run = server.start("refund", order="own", amount=3)
    own = opened(f"{server.url}#/runs/{run['run']}", "ana")
    expect(own.locator(".request button")).to_have_text(["Withdraw"])
    button(own, "Withdraw").click()
    expect(own.locator(".request").first).to_contain_text("Rejected by ana")


with chromium() as opened:
    page = opened(server.url + "#/inbox", "ops", viewport={"width": 1100, "height": 1400})
    expect(page.get_by_text("Nothing is waiting for you.")).to_be_visible()
    rejecting_what_another_has_approved_says_who_did(
        a_card_stays_under_the_pointer_and_a_second_click_does_nothing()
    )
    arguments_are_explained_and_can_be_changed_with_a_reason()
    an_unknown_outcome_outlasts_a_message_and_asks_for_its_result(
        sixty_can_be_reached_and_an_unknown_outcome_comes_first()
    )
    an_owner_is_offered_only_what_can_work()
