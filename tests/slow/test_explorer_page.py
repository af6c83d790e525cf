"""The explorer in a browser."""

import re
import shlex
import signal
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from processes import LOOPBACK, until

DICE = """
from cardlab.kit import Count, Whole, YesNo
OPTIONS = {"hand": Whole(3, 1, 9, "cards that are drawn")}
OUTCOMES = {"cards": Count("cards in hand"), "ace": YesNo("an ace is drawn")}
def play(table, rules, out):
    hand = table.deck()[: rules.hand]
    out.cards, out.ace = len(hand), any(card.rank == 1 for card in hand)
"""
X_RANGE = """() => {
    const view = [...Bokeh.index.all_views()].find(v => v.model.css_classes?.includes("histogram"))
    return [view.model.x_range.start, view.model.x_range.end]
}"""
X_TICKS = """() => {
    const view = [...Bokeh.index.all_views()].find(v => v.model.css_classes?.includes("histogram"))
    const {x_range, below} = view.model
    return below[0].ticker.get_ticks(x_range.start, x_range.end, x_range, NaN).major
}"""


def text(page, name):
    return page.locator(f".{name} .bk-clearfix")


def drag(page, name, share):
    box = page.locator(f".{name}").bounding_box()
    page.mouse.click(box["x"] + 2 + share * (box["width"] - 4), box["y"] + box["height"] - 9)


def test_the_explorer(start, store, cli, page):
    server = start("cardlab", "explore", "--port", 0)
    page.goto(server.says(r"http://\S+"))
    assert server.addresses() == {LOOPBACK}
    expect(text(page, "status")).to_contain_text("200 games.")
    expect(page.locator(".findings li")).to_have_count(5)
    expect(page.locator(".findings li").nth(2)).to_have_class("undecided")
    expect(text(page, "legend")).to_contain_text(
        re.compile(r"jokers=0: p1_rounds_won = .*R².*jokers=2")
    )

    drag(page, "games", 1)
    expect(text(page, "status")).to_contain_text("1,000,000 games. ")
    expect(page.locator(".findings li.undecided")).to_have_count(0)
    before = text(page, "table").inner_text()
    drag(page, "deck-joker_probability", 0.25)
    expect(text(page, "command")).to_contain_text("joker_probability=0.25")
    expect(text(page, "table")).not_to_have_text(before)
    expect(text(page, "status")).to_contain_text("1,000,000 games. ")

    page.get_by_role("button", name="Log this view").dblclick()
    expect(text(page, "logged")).to_contain_text("Logged as run")
    assert len(cli("runs", "--json").json["runs"]) == 1
    logged = cli("show", "last", "--json").json
    assert logged["digest"][:16] in text(page, "status").inner_text()
    command = shlex.split(text(page, "command").inner_text())
    assert start(*command, "resume=false", "--json").json["digest"] == logged["digest"]

    page.locator(".game-pickup select").select_option("p1_first")
    expect(text(page, "answer")).to_contain_text("were proved endless")
    expect(text(page, "logged")).to_be_empty()
    page.locator(".deck select").select_option("new_deck")
    expect(text(page, "message")).to_contain_text("its cards have no order")
    page.locator(".deck select").select_option("standard")
    page.locator(".game select").select_option("ride_the_bus")
    expect(text(page, "headline")).to_contain_text("32.358 (exact)")
    expect(text(page, "message")).to_be_empty()

    server.popen.send_signal(signal.SIGINT)
    assert (server.status, server.group()) == (130, [])


def test_it_follows_the_users_file(start, folder, page):
    (file := folder / "mine.py").write_text(DICE)
    page.goto(start("cardlab", "explore", "game=./mine.py", "--port", 0).says(r"http://\S+"))
    expect(text(page, "headline")).to_contain_text("“an ace is drawn” is 21.7")
    expect(page.get_by_text("cards that are drawn")).to_be_visible()
    file.write_text(DICE.replace("Whole(3", "Whole(5"))
    expect(text(page, "headline")).to_contain_text("“an ace is drawn” is 34.1")
    expect(page.locator(".game-hand")).to_contain_text("hand: 5")

    drag(page, "game-hand", 1)
    expect(text(page, "headline")).to_contain_text("“an ace is drawn” is 54.4")
    file.write_text(DICE.replace("def play(", "def play(("))
    expect(text(page, "message")).to_contain_text("mine.py, line 5")
    page.reload()
    expect(text(page, "message")).to_contain_text("mine.py, line 5")
    expect(page.locator(".game-hand")).to_contain_text("hand: 9")

    file.write_text(DICE.replace('"hand"', '"held"').replace("rules.hand", "rules.held"))
    expect(page.locator(".game-held")).to_contain_text("held: 3")
    expect(text(page, "notes")).to_contain_text("game.hand=9 is left out")
    page.locator(".outcome select").select_option("cards")
    expect(text(page, "headline")).to_contain_text(re.compile(r"cards in hand\W* is 3"))
    until(lambda: page.evaluate(X_TICKS) == [3])


def test_a_link_holds_players_and_counts_and_a_view_is_pinned(start, new_page):
    words = ["game=crazy_eights", "game.players=4", "trials=500"]
    (page := new_page()).goto(start("cardlab", "explore", *words, "--port", 0).says(r"http://\S+"))
    expect(text(page, "status")).to_contain_text("500 games. ")
    expect(page.locator(".bots-4")).to_be_visible()
    expect(page.locator(".bots-5")).to_be_hidden()
    page.get_by_role("button", name="Pin this view").click()
    page.locator(".deck-count-8 input").fill("12")
    page.locator(".deck-count-8 input").press("Enter")
    expect(text(page, "headline")).to_contain_text(re.compile(r"Pinned.* this view is .* lower"))
    page.locator(".bots-2 select").select_option("long_suit")
    expect(text(page, "command")).to_contain_text(
        "deck.count.8=12 'bots=[random,long_suit,random]'"
    )
    expect(text(page, "status")).to_contain_text("500 games. ")

    (other := new_page()).goto(page.url)
    expect(text(other, "status")).to_have_text(text(page, "status").inner_text())
    expect(other.locator(".bots-2 select")).to_have_value("long_suit")
    other.locator(".deck select").select_option("pairs")
    expect(other).to_have_url(re.compile(r"deck=pairs&game.players=4&bots.2=long_suit&trials"))
    expect(other.locator(".game-players")).to_contain_text("players: 4")


def test_a_drag_does_not_freeze_the_axes(start, page):
    server = start("cardlab", "explore", "game=ride_the_bus", "game.start=2", "--port", 0)
    page.goto(server.says(r"http://\S+"))
    expect(text(page, "status")).to_contain_text("Exact")
    before, box = page.evaluate(X_RANGE), page.locator(".histogram").bounding_box()
    page.mouse.move(x := box["x"] + 200, y := box["y"] + 100)
    page.locator(".histogram .bk-tool-icon-pan").click()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 300, y, steps=8)
    page.mouse.up()
    until(lambda: page.evaluate(X_RANGE)[0] < before[0] - 5)
    drag(page, "game-start", 0.25)
    until(lambda: page.evaluate(X_RANGE)[0] > 5)


def test_on_a_phone_each_slider_is_on_screen_with_the_plot(start, new_page):
    (page := new_page(phone=True)).goto(
        start("cardlab", "explore", "--port", 0).says(r"http://\S+")
    )
    expect(text(page, "status")).to_contain_text("200 games.")
    assert page.evaluate("[visualViewport.scale, document.documentElement.scrollWidth]") == [1, 390]
    expect(page.locator(".deck-joker_probability")).to_be_in_viewport(ratio=1)
    for name in ("deck-joker_probability", "game-face_down", "deck-jokers"):
        page.locator(f".{name}").evaluate("part => part.scrollIntoView({block: 'end'})")
        slider, plot = (page.locator(f".{one}").bounding_box() for one in (name, "histogram"))
        assert 0 <= plot["y"] < plot["y"] + plot["height"] <= slider["y"] < 760
    ends = page.locator(".table td").evaluate_all(
        "all => all.map(td => td.getBoundingClientRect().right)"
    )
    assert 0 < max(ends) <= 390


X_LABELS = """() => {
    const view = [...Bokeh.index.all_views()].find(v => v.model.css_classes?.includes("histogram"))
    const axis = [...Bokeh.index.all_views()].find(v => v.model === view.model.below[0])
    return axis.compute_labels([0, 1]).items.map(label => label.text)
}"""


def test_an_edit_is_a_new_view_and_leaves_the_pin_alone(start, store, folder, page):
    (file := folder / "mine.py").write_text(DICE)
    page.goto(start("cardlab", "explore", "game=./mine.py", "--port", 0).says(r"http://\S+"))
    expect(text(page, "headline")).to_contain_text("is 21.7")
    until(lambda: page.evaluate(X_LABELS) == ["no", "yes"])
    (log := page.get_by_role("button", name="Log this view")).click()
    expect(text(page, "logged")).to_contain_text("Logged as run")
    page.reload()
    expect(text(page, "logged")).to_contain_text("Logged as run")
    expect(log).to_be_disabled()

    page.get_by_role("button", name="Pin this view").click()
    expect(text(page, "headline")).to_contain_text("Pinned: 21.7")
    file.write_text(DICE.replace("rules.hand]", "rules.hand + 2]"))
    expect(text(page, "headline")).to_contain_text(re.compile(r"34.1.*before the edit.: 21.7"))
    expect(text(page, "logged")).to_be_empty()
    expect(log).to_be_enabled()
    page.locator(".outcome select").select_option("cards")
    until(lambda: page.evaluate(X_LABELS) == ["0", "1"])


def test_a_bad_pin_and_an_absent_seat_spoil_no_view(start, page):
    url = start("cardlab", "explore", "game=go_fish", "trials=200", "--port", 0).says(r"http://\S+")
    page.goto(f"{url}?bots.3=steady&pin=%3Fgame%3Dwar%26deck%3Dnew_deck")
    expect(text(page, "status")).to_contain_text("The pinned view cannot be played")
    expect(text(page, "headline")).to_contain_text("questions asked")
    expect(text(page, "command")).not_to_contain_text("bots")
    page.locator(".game select").select_option("euchre")
    expect(text(page, "question")).to_contain_text("euchre")
    expect(text(page, "message")).to_be_empty()


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:9", "localhost:9", 101),  # through a tunnel
        ("LocalHost:9", "LocalHost:9", 101),
        ("localhost:9", "localhost:8", 403),
        ("example.org:9", "example.org:9", 403),
    ],
)
def test_only_its_own_page_may_talk_to_it(start, host, origin, status):
    url = start("cardlab", "explore", "game=ride_the_bus", "--port", 0).says(r"http://\S+")
    headers = {"Host": host, "Origin": f"http://{origin}", "Upgrade": "websocket"}
    headers |= {"Connection": "Upgrade", "Sec-WebSocket-Key": "a", "Sec-WebSocket-Version": "13"}
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", "/ws", headers=headers)
        assert connection.getresponse().status == status
