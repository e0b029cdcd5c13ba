"""How large an HTML report is, and how soon it can be used. It needs Chromium on the PATH.

Usage: html_report.py [REVIEWS]

The runs are made up from real mutants and witnesses. Exits 1 if a target is missed.
"""

import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

from playwright.sync_api import Browser

from critique.records import Item, Review

import harness
from browser import chromium
from report_speed import Material, journal

MOST_MEGABYTES, MOST_SECONDS = 10, 2
REASON_LENGTH = 300
LOADS = 3


class Wordy(Material):
    """Each review has a reason of its own. With `unlike`, no two items have a line or a witness in common."""

    unlike = False

    def items(self, count: int) -> Iterator[Item]:
        for item in super().items(count):
            bug, shift = item.corruption, item.sql.index("\n") + 1  # past the comment that Material adds
            edits = [e.model_copy(update={"start": e.start + shift, "end": e.end + shift}) for e in bug.edits]
            fields = {"corruption": bug.model_copy(update={"edits": tuple(edits)})}
            if self.unlike:
                texts = item.sql, item.original, bug.witness.setup
                sql, original, setup = (text.replace("\n", f" -- {item.id[-4:]}\n") for text in texts)
                witness = bug.witness.model_copy(update={"setup": setup})
                bug = bug.model_copy(update={"edits": (), "witness": witness})
                fields = {"sql": sql, "original": original, "corruption": bug}
            yield item.model_copy(update=fields)

    def review(self, item: Item, critic: str, repeat: int) -> Review:
        review = super().review(item, critic, repeat)
        words = Random(f"{item.id} {critic} {repeat}").choices(review.reason.split(), k=REASON_LENGTH)
        reason = " ".join(words)[:REASON_LENGTH]
        reply = review.reply.model_copy(update={"text": f"{review.verdict}\nReason: {reason}"})
        return review.model_copy(update={"reason": reason, "reply": reply})


def seconds_to_use(browser: Browser, file: Path) -> tuple[float, float]:
    """From asking for the file until it is filtered and a miss is open: clock and CPU time."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    started = time.perf_counter()
    page.goto(file.as_uri())
    page.select_option("#critic", index=1)
    page.locator(".item > summary").first.click()
    page.wait_for_selector(".story .voice")
    seconds = time.perf_counter() - started
    metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
    page.close()
    return seconds, metrics["ProcessTime"]


def cut(file: Path) -> str:
    """As the page tells it."""
    notices = re.findall(r"leaves out \D*([\d,]+) item.*?: ([\d,]*)", file.read_bytes().decode())
    items, missed = (sum(int(notice[n].replace(",", "") or 0) for notice in notices) for n in (0, 1))
    return f"{items:,}, of which {missed:,} missed" if items else "none"


def main(reviews: int = 10_000) -> int:
    met = True
    with tempfile.TemporaryDirectory() as folder:
        material = Wordy(Path(folder))
        run, file = Path(folder, "run.jsonl"), Path(folder, "report.html")
        harness.heading(f"{reviews:,} reviews of", "Size", "Usable after", "The tab's CPU", "Items cut")
        with chromium() as browser:
            for repeats, unlike in ((5, False), (1, False), (1, True)):
                material.unlike = unlike
                journal(material, run, reviews, critics=2, repeats=repeats)
                file.write_bytes(harness.critique("report", run, "--format", "html").out.encode())
                megabytes = file.stat().st_size / 1e6
                seconds, cpu = sorted(seconds_to_use(browser, file) for _ in range(LOADS))[LOADS // 2]
                name = f"{reviews // (2 * repeats):,} items" + " with no line in common" * unlike
                harness.row(name, f"{megabytes:.1f} MB", f"{seconds:.1f} s", f"{cpu:.1f} s", cut(file))
                met &= megabytes < MOST_MEGABYTES and seconds < MOST_SECONDS
    return not met


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
