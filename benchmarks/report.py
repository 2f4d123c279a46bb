"""What a report costs to write, how large it is, and how soon it opens in Chromium.

It also times export, and a swarm with and without a client that keeps asking for the whole replay.
"""

import shutil
import statistics
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

from playwright.sync_api import sync_playwright

import dome
from dome_orchestrator.report.live.server import LOOPBACK, LiveServer

RUNS = {
    "the paper's run": {},
    "100 times the robots": {"swarm.robots": 600},
    "100 times the steps": {"steps": 140_000},
}
ONLY_LOOPBACK = ["--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"]


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def open_page(browser, path):
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    seconds = time.perf_counter() - start
    page.close()
    return seconds


def steps_per_second(folder, watched):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with LiveServer() as view, dome.start("paper", set={"steps": 3000}, out=folder) as swarm:
        view.show(swarm.folder, swarm)

        def watch():
            while watched and not swarm.is_over(after=0.3):
                direct.open(view.url.replace("/?", "/state?")).read()

        watcher = threading.Thread(target=watch)
        watcher.start()
        watcher.join()
    return swarm.wait()["steps_per_second"]


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=ONLY_LOOPBACK
        )
        for index, (name, keys) in enumerate(RUNS.items()):
            out = Path(folder) / str(index)
            run = dome.run("paper", set=keys, engine="batch", out=out, report=False)
            writing, path = timed(dome.report, run)
            opening = statistics.median(open_page(browser, path) for _ in range(3))
            megabytes = path.stat().st_size / 1e6
            print(f"{name:22} write {writing:.2f} s, {megabytes:4.1f} MB, open {opening:.2f} s")
            for kind in ("csv", "mcap") if not keys else ():
                print(f"{'':22} export as {kind} {timed(dome.export, run, format=kind)[0]:.2f} s")
        browser.close()
        pairs = [[steps_per_second(folder, watched) for watched in (False, True)] for _ in range(3)]
        alone, watched = map(statistics.median, zip(*pairs, strict=True))
        print(f"steps a second: {alone:,.0f} alone, {watched:,.0f} watched")


if __name__ == "__main__":
    main()
