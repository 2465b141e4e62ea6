"""A real `viraal label`, and a person's visit to its page."""

import contextlib
from pathlib import Path

import pytest
import requests
import yaml
from playwright.sync_api import expect

from tests.support import answers, free_port, wait_until

AXE = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"
SMALL_LAPTOP = {"width": 1280, "height": 680}
GLANCE_MS = 220  # the page takes no answer to a text that it has only just shown
PATIENCE_MS = 60_000

# Where a part of the message is drawn, found without the page's own arithmetic.
_BOXES = """(message, words) => {
  const walker = document.createTreeWalker(message, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const at = walker.currentNode.data.indexOf(words);
    if (at < 0) continue;
    const range = new Range();
    range.setStart(walker.currentNode, at);
    range.setEnd(walker.currentNode, at + words.length);
    const box = range.getClientRects()[0];
    return [box.x + box.width / 2, box.y + box.height / 2];
  }
}"""


class Server:
    def __init__(self, workspace):
        self.workspace, self.port = workspace, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._running = contextlib.ExitStack()

    def start(self, token="first-token-for-the-tests"):
        self.token = token
        command = ("viraal", "label", "--no-browser", "--port", self.port)
        serving = self.workspace.serving(*command, variables={"VIRAAL_TOKEN": token})
        self.process = self._running.enter_context(serving)
        wait_until(lambda: self.process.poll() is not None or answers(self.address))

    def configure(self, group, **values):
        path = self.workspace.root / "conf/local/parameters.yml"
        settings = yaml.safe_load(path.read_text())
        settings[group] = settings.get(group, {}) | values
        path.write_text(yaml.safe_dump(settings))

    def kill(self):
        self._running.close()

    @property
    def address(self):
        return f"{self.url}/?token={self.token}"

    def call(self, route, body=None, data=None, **query):
        reply = requests.request(
            "GET" if body is None and data is None else "POST",
            f"{self.url}/api/{route}",
            params=query,
            json=body,
            data=data,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=120,
        )
        assert reply.ok, reply.text
        return reply.json()

    def labels(self, **filters):
        return {row["text"]: row for row in self.call("labels", limit=200, **filters)["labels"]}

    def find(self, text):
        words = max(text.split(), key=len)
        hits = self.call("search", q=words, mode="words", n=200)["texts"]
        return next(hit for hit in hits if hit["text"] == text)

    def answer(self, annotator, labels):
        rows = [{"id": self.find(text)["id"], "intent": labels[text]} for text in labels]
        self.call("answers", {"annotator": annotator, "answers": rows})


class Visit:
    """One tab. `faults` gathers what the page must never do."""

    def __init__(self, server, context, faults):
        self.server, self.faults, self.page = server, faults, context.new_page()
        expect.set_options(timeout=PATIENCE_MS)
        page = self.page
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda log: "Content Security" in log.text and faults.append(log.text))
        page.on("request", lambda to: f"{server.url}/" in to.url or faults.append(to.url))
        self.message = page.get_by_role("application")
        self.banner = page.locator(".banner")

    def open(self, screen):
        self.page.goto(f"{self.server.address}#{screen}")
        return self

    def another(self, screen):
        return Visit(self.server, self.page.context, self.faults).open(screen)

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def glance(self):
        self.page.wait_for_timeout(GLANCE_MS)

    def read(self):
        """The message that is asked, once a person could have read it."""
        expect(self.message).to_be_focused()
        self.glance()
        return self.message.locator(".text").text_content()

    def answer(self, intent):
        text = self.read()
        self.type(f"{intent}\n\n")
        return text

    def saved(self):
        expect(self.page.get_by_role("banner")).to_contain_text("All saved")

    def drag(self, first, last):
        start, end = (self.message.evaluate(_BOXES, words) for words in (first, last))
        self.page.mouse.move(start[0] - 3, start[1])
        self.page.mouse.down()
        self.page.mouse.move(end[0] + 3, end[1], steps=2)
        self.page.mouse.up()

    def audit(self):
        """With axe, light and dark. Only colours differ between those."""
        if not AXE.exists():
            pytest.skip("needs axe-core: run `npm ci`")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text("utf-8") + ";0")
        for theme, options in [("dark", {"runOnly": ["color-contrast"]}), ("light", {})]:
            self.page.emulate_media(color_scheme=theme)
            found = self.page.evaluate(
                "async (options) => (await axe.run(options)).violations",
                options | {"resultTypes": ["violations"], "preload": False},
            )
            assert not [(theme, each["id"], each["nodes"][0]["html"]) for each in found]
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
