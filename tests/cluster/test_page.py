"""The page of sweeps, in a browser."""

import re
import signal
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from stylegrid import api
from tests.services import free_port, program

HOSTILE = '<img src=x onerror=alert(1)>  &"#?/' + "w" * 60
A_GUESS = re.compile("a second|a minute|left")


@pytest.fixture
def page():
    options = {"executable_path": program("chromium"), "args": ["--disable-background-networking"]}
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**options)
        yield browser.new_page(viewport={"width": 360, "height": 700})


def open_flower(rig, page, port):
    flower = rig.start("flower", "--port", port)
    flower.says("Flower is at")
    page.goto(f"http://127.0.0.1:{port}/")
    return flower


def reading_at(card, *keys):
    for key in keys:
        card.locator(".cells").press(key)
    return card.locator(".reading")


def test_the_page_follows_sweeps_with_hostile_names(rig, tunes, page):
    api.sweep(tunes, omega="2,3", name="earlier", db=rig.db, jobs=1, progress=False)
    rig.shut("first")
    grid = ("--omega", "whole,1-6", "--models", "6,a=first,r=raising", "--classifiers", "nn")
    rig.run("sweep", tunes, *grid, "--name", HOSTILE, "--detach")
    seen, port = [], free_port()
    page.on("request", lambda request: seen.append(request.url))
    page.on("pageerror", lambda error: seen.append(str(error)))
    open_flower(rig, page, port)
    expect(page.locator("article h2")).to_have_text([HOSTILE, "earlier"])
    card, earlier = page.locator("article").all()

    expect(earlier.locator(".x-ticks span")).to_have_text(["2", "3"])
    expect(earlier.locator(".y-ticks span")).to_have_text(["1", "2", "3"])
    results = api.results("earlier", db=rig.db).query("omega == 3 and delta == 1")
    mean = results.balanced_accuracy.mean()
    expect(earlier.locator(".values span")).to_have_count(5)
    earlier.locator(".cells").click(position={"x": 200, "y": 170})
    expect(earlier.locator(".reading")).to_have_text(f"ω = 3, δ = 1: {mean:.1%}")

    expect(card).to_contain_text("waits for a scheduler")
    empty = card.locator("canvas").screenshot()
    rig.start("scheduler")
    expect(card).to_contain_text("Waiting for a worker")
    rig.start("worker", "--jobs", 2)
    expect(card).to_contain_text("1 failed: descriptor raising raised ValueError")
    expect(card).to_contain_text("64 / 66 experiments")
    expect(card.locator(".progress")).to_contain_text("left")
    expect(page.locator("#workers")).to_contain_text("2 jobs")
    expect(card.get_by_role("link")).to_be_hidden()
    assert card.locator("canvas").screenshot() != empty
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    # One of its three experiments has a score.
    expect(reading_at(card, *["ArrowRight"] * 7)).to_have_text("Whole pieces: not finished")
    rig.open("first")
    expect(card.locator(".state")).to_have_text("ended with failures")
    expect(reading_at(card)).to_have_text("Whole pieces: experiments failed")

    card.get_by_role("link", name="Open the report").click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    page.go_back()
    page.get_by_role("link", name="Tasks").click()
    expect(page.locator("#tasks-table")).to_contain_text("sweep=<img src=x")
    assert all(url.startswith((f"http://127.0.0.1:{port}/", "data:", "blob:")) for url in seen)
    assert not [url for url in seen if url.endswith("/x")]


def test_no_outage_leaves_a_speed_or_a_time_left_on_a_card(rig, tunes, page, postgres):
    def is_old(mark, cause):
        expect(page.locator("body")).to_contain_text(cause)
        expect(card.locator(".old")).to_contain_text(re.compile(mark))
        assert not A_GUESS.search(card.locator(".progress").inner_text())

    def is_moving():
        expect(card.locator(".progress")).to_contain_text("left")
        expect(card.locator(".old")).to_be_hidden()

    # Longer than one wait for Redis.
    rig.env["STYLEGRID_LEASE"] = 7
    rig.shut("first")
    grid = ("--omega", "whole,1-6", "--models", "6,a=first", "--classifiers", "nn")
    rig.start("sweep", tunes, *grid)
    worker, port = rig.start("worker", "--jobs", 2), free_port()
    flower, card = open_flower(rig, page, port), page.locator("article")
    is_moving()

    rig.redis.process.send_signal(signal.SIGSTOP)
    # For longer than a lease, in which the scheduler must not seem to be missing.
    until = time.monotonic() + 10
    while time.monotonic() < until:
        assert "run it again" not in card.inner_text()
        time.sleep(0.2)
    is_old("No progress for 00:", "Lost redis://")
    rig.redis.process.send_signal(signal.SIGCONT)
    is_moving()

    worker.kill_all()
    flower.send_signal(signal.SIGSTOP)
    is_old(r"last updated \d+ s ago", "slow to answer")
    flower.send_signal(signal.SIGCONT)
    is_old("No progress for", "Waiting for a worker")

    postgres.stop()
    try:
        is_old(r"last updated \d+ s ago", "postgresql://")
    finally:
        postgres.start()
    expect(page.locator("#trouble")).to_be_hidden()

    flower.kill_all()
    is_old(r"last updated \d+ s ago", "does not answer")


def test_a_sweep_whose_experiments_all_failed_does_not_read_done(rig, tunes):
    rig.run("sweep", tunes, "--omega", "whole", "--models", "raising", "--broker", "", status=1)
    assert "(failed)" in rig.run("status")
