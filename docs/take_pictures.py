"""Takes the tutorial's pictures, in Chromium: python docs/take_pictures.py

The page runs on the demo's texts, and the demo's own labels stand in for a person.
"""

import io
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.project.workspace import create_workspace

IMAGES = Path(__file__).parent / "images"
NAME = "Ana"


def take(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(500)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    few_colours = picture.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
    few_colours.save(IMAGES / f"page_{name}.png", optimize=True)


def walk(page: Page, address: str, chats: Path, gold: dict[str, Utterance]) -> None:
    origin, token = address.split("/?token=")

    def call(route: str, body: dict[str, Any] | None = None) -> Any:
        headers, method = {"Authorization": f"Bearer {token}"}, "GET" if body is None else "POST"
        url = f"{origin}/api/{route}"
        return page.request.fetch(url, method=method, headers=headers, data=body, timeout=0).json()

    def answer(n: int) -> None:
        for _ in range(n // 10):
            rows = {
                q["id"]: gold[q["text"]] for q in call(f"next?annotator={NAME}&n=10")["questions"]
            }
            answers = [
                {"id": id, "intent": row.intent, "slots": [asdict(s) for s in row.slots or ()]}
                for id, row in rows.items()
            ]
            call("answers", {"annotator": NAME, "answers": answers})
            while call("status")["learning"]:
                time.sleep(0.2)

    def train() -> None:
        call("train", {})
        while call("status")["training"]["state"] == "running":
            time.sleep(1)

    def go(screen: str) -> None:
        page.get_by_role("navigation").get_by_role("link", name=screen).click()

    page.goto(address)
    page.locator("input[type=file]").set_input_files(chats)
    page.get_by_role("button", name="Add these messages").click()
    page.get_by_text("to learn from").wait_for()

    go("Discover")
    page.get_by_label("Your name").fill(NAME)
    page.keyboard.press("Enter")
    for n_named in range(4):
        first = page.locator(".checklist .text").first.inner_text()
        for row in page.locator(".checklist label").all():
            row.set_checked(gold[row.inner_text()].intent == gold[first].intent)
        page.keyboard.type(f"{gold[first].intent}\n", delay=30)
        if n_named < 3:
            page.wait_for_timeout(500)
            page.keyboard.press("Enter")
            page.wait_for_timeout(500)
    page.locator(".news p").wait_for(state="detached")
    take(page, "discover")

    for n in (50, 80):
        answer(n)
        train()
    go("Progress")
    page.get_by_label("A message to try").fill("send 20 euros to Anna tomorrow")
    page.keyboard.press("Enter")
    page.locator(".tried .text").wait_for()
    page.get_by_role("button", name="Everything right").click()
    take(page, "progress")

    go("Label")
    page.get_by_role("application").wait_for()
    while page.locator(".message mark").count() < 2:  # for a picture with slots
        page.wait_for_timeout(500)
        page.keyboard.press("Space")
        page.wait_for_timeout(500)
    take(page, "label")

    go("Search")
    page.get_by_role("searchbox").fill("I was charged twice")
    page.keyboard.press("Enter")
    for row in range(5):
        page.locator(".checklist label").nth(row).check()
    page.keyboard.type("dispute\n")
    take(page, "search")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        root, chats = Path(folder) / "helpdesk", Path(folder) / "chats.txt"
        create_workspace(root)
        (root / "conf/local/parameters.yml").write_text("labelling: {train: false}")
        rows = read_corpus(root / "data/01_raw/demo/train.jsonl")[:1000]
        gold = {row.text: row for row in rows}
        chats.write_text("\n".join(gold), "utf-8")
        command = [Path(sys.executable).with_name("viraal"), "label", "--no-browser", "--port", "0"]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
            try:
                words = (word for line in server.stdout for word in line.split())
                address = next(word for word in words if "?token=" in word)
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--disable-gpu"]
                )
                page = browser.new_page(
                    viewport={"width": 1200, "height": 700}, reduced_motion="reduce"
                )
                page.set_default_timeout(600_000)
                walk(page, address, chats, gold)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
