import re

from playwright.sync_api import expect, sync_playwright

from tests.cluster.rig import results_in
from tests.services import free_port, program, wait_until


def test_flower_shows_experiments_and_progress_but_no_password(rig, tunes):
    chromium, port = program("chromium"), free_port()
    rig.env["STYLEGRID_DB"] = rig.db.replace("stylegrid@", "stylegrid:w0rd@")
    rig.start("flower", "--port", port).says("Flower is at http://127.0.0.1:")
    wait_until(lambda: rig.redis.client.pubsub_numpat())
    rig.shut("first")
    rig.start("worker", "--jobs", 2)
    grid = ("--omega", "whole,3", "--delta", "2", "--models", "10,a=first", "--classifiers", "nn")
    scheduler = rig.start("sweep", tunes, *grid)
    wait_until(lambda: rig.status()["done"] == 3)
    (result,) = (one for one in results_in(rig.db) if one[:4] == (3, 2, "10", "nn"))

    with sync_playwright() as playwright:
        options = {"executable_path": chromium, "args": ["--disable-background-networking"]}
        page = playwright.chromium.launch(**options).new_page(base_url=f"http://127.0.0.1:{port}")
        rows = page.locator("#tasks-table tbody tr")

        def top_row():
            page.goto("/tasks", wait_until="networkidle")
            return rows.first.inner_text()

        wait_until(lambda: re.search(r"sweep\s+tunes\s+STARTED\s+3 / 4 done", top_row()))
        row = rows.filter(has_text="omega=3 delta=2 model=10 classifier=nn sweep=tunes")
        expect(row).to_contain_text(f"success rate {result.accuracy:.1%}")

        search = page.locator("input[type=search]")
        search.fill("sweep=tunes omega=3 model=10")
        search.press("Enter")
        expect(rows).to_have_count(1)
        search.fill("")
        search.press("Enter")

        running = rows.filter(has_text="omega=whole model=a classifier=nn").locator(
            "a[href^='/task/']"
        )
        worker = f"/worker/{rig.status()['workers'][0]['name']}"
        pages = {
            running.first.get_attribute("href"): "omega=whole",
            worker: "broker_url",
            "/broker": f"127.0.0.1:{rig.redis.port}",
        }
        for path, text in pages.items():
            wait_until(lambda path=path, text=text: text in page.goto(path).text())
            assert "w0rd" not in page.content()
            expect(page.get_by_role("button", name=re.compile("Terminate|Shut"))).to_have_count(0)

        rig.open("first")
        scheduler.ends()
        wait_until(lambda: re.search(r"SUCCESS\s+4 / 4 done", top_row()))
