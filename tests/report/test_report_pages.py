import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import dome
from dome_orchestrator.report import figures, page_data
from dome_orchestrator.report.page import Picture, Stats, Table, write_page

MARKUP = "<img src=x onerror=alert(1)>$a_{$&amp;<!--<script>"


def embedded(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', report.read_text())[1])


def show(page, run):
    page.goto((run.folder / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")


def pixels(page):
    return page.evaluate("scene.toDataURL()")


def test_the_first_screen_says_whether_it_worked(page, faulty_run):
    show(page, faulty_run)
    expect(page.locator("header.bad h1")).to_contain_text("Missed max_mean_error")
    for part in (".stats", "#replay", "#error"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator("tr", has_text="min_availability")).to_contain_text("yes")
    expect(page.locator("table", has_text="Delivered")).to_contain_text(
        f"{faulty_run['messages']['sent']:,}"
    )
    expect(page.locator("#error .series")).to_have_count(6)
    expect(page.locator("#error .fault")).to_have_count(2)
    expect(page.locator("#trust .cell")).to_have_count(6 + 10)
    expect(page.locator("#error svg")).to_contain_text("Error (m)")


def test_the_replay_plays_and_seeks(page, faulty_run):
    show(page, faulty_run)
    start = pixels(page)
    page.fill("#slider", "40")
    expect(page.locator("#clock")).to_have_text("4.0 s")
    assert pixels(page) != start
    heard = "step => view.frames.list[step].robots.map(robot => robot.heard)"
    assert page.evaluate(heard, 40)[:4] == [[1], [0], None, [4]]
    assert page.evaluate(heard, 80)[:2] == [[], [2]]
    page.select_option("#camera", "whole")
    page.select_option("#speed", "64")
    page.click("#play")
    expect(page.locator("#clock")).to_have_text("11.9 s")
    expect(page.locator("#play")).to_have_text("Play")


def test_the_replay_draws_the_obstacles_and_the_views(page, tmp_path):
    show(page, dome.run("pursuit", set={"steps": 30}, engine="batch", out=tmp_path))
    page.fill("#slider", "20")
    assert page.evaluate("view.setting.views[0]") == [40, 1.5708]
    pictures = [pixels(page)]
    for name in ("obstacles", "views"):
        page.evaluate(f"view.setting.{name} = []")
        for step in ("19", "20"):
            page.fill("#slider", step)
        pictures.append(pixels(page))
    assert len(set(pictures)) == 3


def test_charts_save_as_svg_and_png(page, faulty_run):
    show(page, faulty_run)
    saved = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            page.locator("#error").get_by_text(kind).click()
        saved[kind] = download.value.path().read_bytes()
    assert "Error (m)" in ElementTree.fromstring(saved["SVG"]).itertext()
    assert saved["PNG"].startswith(b"\x89PNG")


def test_a_search_shows_its_map_and_scores(page, search_run):
    show(page, search_run)
    page.fill("#slider", "19")
    expect(page.locator("#ospa svg")).to_contain_text("OSPA (m)")
    shown = embedded(search_run.folder / "report.html")["update"]["search"]
    maps, last = shown["maps"], shown["scenes"][-1]
    assert len(last["targets"]) == 50
    assert page.evaluate("[...numbers.keys()]")[-1] in last["identities"]
    assert maps[0]["shades"] != maps[-1]["shades"]
    assert page.evaluate("view.update.search.maps.at(-1).picture.width") == 100


def test_a_lone_robot_on_a_3d_track_with_a_gap_and_markup_in_its_name(page, tmp_path):
    track = tmp_path / f"{MARKUP}.csv"
    times = [*range(30), *range(60, 90)]
    track.write_text("t,x,y,z\n" + "".join(f"{t / 10},{t / 5},0,{t / 50}\n" for t in times))
    run = dome.run(track=track, set={"swarm.robots": 1}, engine="batch", out=tmp_path / "run")
    show(page, run)
    expect(page.locator(".title")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    above = pixels(page)
    page.select_option("#plane", "2")
    assert pixels(page) != above
    page.fill("#slider", "45")
    assert page.evaluate("player.shown.target") is None


def test_the_charts_agree_with_the_telemetry(faulty_run):
    rows = pd.read_parquet(faulty_run.folder / "telemetry")
    world = pd.read_parquet(faulty_run.folder / "world").set_index("step")
    truth = world.reindex(rows.step + 10)[["x", "y"]].to_numpy()
    rows["error"] = np.hypot(*(rows[["social_ahead_x", "social_ahead_y"]].to_numpy() - truth).T)
    curves = embedded(faulty_run.folder / "report.html")["update"]["curves"]
    by_robot = rows.pivot(index="robot", columns="step", values="error").iloc[:, :110]
    np.testing.assert_allclose(np.array(curves["byRobot"]["means"], float), by_robot, atol=1e-3)
    assert curves["robotMeans"][0] == pytest.approx(faulty_run["robot_onboard_errors"], abs=1e-3)
    assert np.nansum(np.array(curves["trust"], float), axis=1) == pytest.approx([1] * 6, abs=0.01)


def test_a_large_run_is_thinned_but_its_means_are_not(page, tmp_path, monkeypatch):
    monkeypatch.setattr(page_data, "REPLAY_NUMBERS", 30_000)
    keys = {
        "steps": 320,
        "swarm": {"robots": 40, "topology": "radio"},
        "fusion": {"method": "dome"},
    }
    run = dome.run(keys, engine="batch", out=tmp_path)
    data = embedded(run.folder / "report.html")
    assert sum(len(part["step"]) for part in data["update"]["rows"]) < 30_000 / 10
    assert data["update"]["curves"]["robotMeans"][2] == pytest.approx(run["robot_errors"], abs=1e-3)
    show(page, run)
    expect(page.locator("#thinned")).to_contain_text("one step in")


@pytest.mark.parametrize("emptied", [False, True])
def test_a_killed_run_gets_a_report(page, faulty_run, tmp_path, emptied):
    folder = shutil.copytree(faulty_run.folder, tmp_path / "killed")
    for path in [folder / "summary.json", *(folder.glob("*/part-*") if emptied else ())]:
        path.unlink()
    record = faulty_run.record | {"status": "running", "steps": 0 if emptied else 50}
    if emptied:
        record["stored"] = {"telemetry": 0, "world": 0, "inputs": {}}
    (folder / "run.json").write_text(json.dumps(record))
    page.goto(dome.report(folder).as_uri())
    page.wait_for_selector("body[data-ready]")
    expect(page.locator("h1")).to_contain_text("did not finish")


def test_the_command_overwrites_nothing_of_the_users(faulty_run, tmp_path):
    command = [sys.executable, "-m", "dome", "report", faulty_run.folder, "--out", tmp_path / "a"]
    first = subprocess.run([*command, "--json"], capture_output=True, check=True)
    assert json.loads(first.stdout) == {"report": str(tmp_path / "a")}
    with pytest.raises(dome.BadInput, match="exists already"):
        dome.report(faulty_run, out=tmp_path / "a")
    with pytest.raises(dome.BadInput, match="not a run folder"):
        dome.report(tmp_path)


def test_a_report_that_cannot_be_written_does_not_lose_the_run(tmp_path, capsys):
    def block(done, total):
        (tmp_path / "report.html").mkdir(exist_ok=True)

    run = dome.run(set={"steps": 20}, out=tmp_path, progress=block)
    assert run["passed"]
    assert "the report was not written" in capsys.readouterr().err


def test_the_kit_keeps_names_as_text_and_saves_every_figure(page, tmp_path):
    series = [figures.Series(MARKUP, [1, 2, 4], [1, 10, 100], [0.5, 5, 50], [2, 20, 200])]
    drawn = [
        figures.box_plot({MARKUP: [1, 2, np.nan], "none": []}, "Loss", log=True),
        figures.lines(series, "Time (s)", "Error (m)", logy=True),
        figures.scatter(series, "w", "Error (m)", logx=True),
        figures.heat_map([[1, np.nan]], [MARKUP, 0.5], [6], "Drop", "Robots", "Loss"),
        figures.polar([MARKUP, "b", "c"], {"fit": [1, -1, 0.5]}),
    ]
    blocks = [MARKUP, Stats({MARKUP: MARKUP}), Table([MARKUP], [[MARKUP]], MARKUP)]
    blocks += [Picture("../same name", figure, MARKUP) for figure in drawn]
    page.goto(write_page(tmp_path / "report.html", MARKUP, MARKUP, blocks).as_uri())
    assert page.inner_text("main").count(MARKUP) == 8 + 5
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert len(list(tmp_path.glob("figures/*.png"))) == 5
    texts = [list(ElementTree.parse(svg).getroot().itertext()) for svg in tmp_path.glob("*/*.svg")]
    assert [MARKUP in text for text in texts] == [True] * 5
