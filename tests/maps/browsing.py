"""Opening a page in Chromium with the network off, and reading it as a person would."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.programs import require_program

DESKTOP = {"viewport": {"width": 1100, "height": 750}}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
# Where on the screen the pixels of a colour are, in the layer of markers and zones.
_PIXELS = """(colour) => {
    const found = [];
    for (const tile of document.querySelectorAll("canvas.leaflet-tile")) {
        const { data, width } = tile.getContext("2d").getImageData(0, 0, tile.width, tile.height);
        const box = tile.getBoundingClientRect(), scale = box.width / width;
        for (let i = 0; i < data.length; i += 4) {
            if (data[i + 3] < 120 || colour.some((part, n) => Math.abs(data[i + n] - part) > 12)) continue;
            found.push([box.left + ((i / 4) % width) * scale, box.top + Math.floor(i / 4 / width) * scale]);
        }
    }
    return found;
}"""


@contextmanager
def chromium():
    require_program("Chromium", shutil.which("chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def opened(browser, path, device=DESKTOP, ready="body[data-ready]"):
    """The page must ask for nothing but itself, and log no error."""
    requests, errors = set(), []
    with browser.new_context(offline=True, **device) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.as_uri())
        page.wait_for_selector(ready)
        yield page
    assert (requests, errors) == ({path.as_uri()}, [])


def pixels(page, colour):
    return page.evaluate(_PIXELS, list(bytes.fromhex(colour[1:])))


def numbers(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


def find(page, text, kind):
    page.fill("#search", text)
    page.locator("#found > *").filter(has=page.get_by_text(kind, exact=True)).first.click()
