import http.client
import json
import re
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

import dome
from dome_orchestrator.report.live.server import LiveServer

expect.set_options(timeout=60_000)


class Orders(list):
    def inject(self, kind, **keys):
        self.append((kind, keys))


def ask(server, path="/state", body=None, **headers):
    connection = http.client.HTTPConnection(*server.server_address, timeout=60)
    try:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def test_the_buttons_act_on_a_real_swarm(page, tmp_path):
    settings = [
        "--set=swarm.robots=3",
        "--set=steps=3000",
        "--set=network.drop=0",
        "--set=fusion.method=dome",
    ]
    command = [
        sys.executable,
        "-m",
        "dome",
        "run",
        "--live",
        "--json",
        "--out",
        tmp_path,
        *settings,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            page.goto(re.search(r"http://\S+", process.stderr.readline().decode())[0])
            listening = psutil.Process(process.pid).net_connections()
            assert {c.laddr.ip for c in listening if c.status == "LISTEN"} == {"127.0.0.1"}
            expect(page.locator("h1")).to_contain_text("mean error")

            def wait_until_shown(condition):
                while not page.evaluate(f"(robots => {condition})(player.shown.robots)"):
                    assert process.poll() is None
                    page.wait_for_timeout(50)

            page.fill("#other", "2")
            page.click("#cut")
            expect(page.locator("#answer")).to_contain_text("no link to 2; its links are to [1]")
            page.fill("#other", "1")
            page.click("#cut")
            expect(page.locator("#active button")).to_have_count(1)
            page.click("#lie")
            expect(page.locator("#active button")).to_have_count(2)
            page.fill("#robot", "2")
            page.click("#crash")
            expect(page.locator("#active button")).to_have_count(3)
            wait_until_shown("robots[1]?.heard.length === 0 && !robots[2]")
            page.get_by_text("Lift crash (robot 2)").click()
            expect(page.locator("#active button")).to_have_count(2)
            wait_until_shown("robots[2]")
        finally:
            process.send_signal(signal.SIGINT)
            summary = json.loads(process.communicate()[0])
    expect(page.locator("#crash")).to_be_disabled()
    faults = dome.open_run(summary["run"]).keys["faults"]
    assert [(fault["kind"], "until" in fault) for fault in faults] == [
        ("loss", False),
        ("liar", False),
        ("crash", True),
    ]
    assert summary["messages"]["dropped_by"]["loss"] > 0
    assert summary["report"] == str(tmp_path / "report.html")


def test_a_search_is_shown_too(page, search_run):
    with LiveServer() as server:
        page.goto(server.show(search_run.folder, Orders()).url)
        expect(page.locator("#answer")).to_contain_text("The run is over")
        expect(page.locator("#thinned")).to_contain_text("tracks")


def test_other_sites_and_orders_without_the_key_are_refused(faulty_run):
    orders = Orders()
    with LiveServer() as server:
        server.show(faulty_run.folder, orders)
        key, crash = {"X-Key": server.key}, '{"robot": 1}'
        for foreign in (
            {"Origin": "https://site.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": f"site.example:{server.server_address[1]}"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert ask(server, **key, **foreign)[0] == 403
            assert ask(server, "/crash", crash, **key, **foreign)[0] == 403
        assert ask(server, "/crash", crash)[0] == 403
        for bad in ("[]", "{", '{"robot": "1"}', '{"robot": -1}', " " * 2000 + crash):
            assert ask(server, "/crash", bad, **key)[0] == 400
        assert not orders
        assert ask(server, "/crash", crash, **key)[0] == 200
        assert server.key.encode() not in ask(server, "/")[1]
    assert orders == [("crash", {"robots": [1]})]


def test_browsers_that_never_read_hold_up_nobody(tmp_path):
    with LiveServer() as server, dome.start(set={"steps": 300}, out=tmp_path) as swarm:
        server.show(swarm.folder, swarm)
        with (
            socket.create_connection(server.server_address) as silent,
            socket.create_connection(server.server_address) as deaf,
        ):
            silent.sendall(b"GET /sta")
            deaf.sendall(b"GET /state HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert swarm.wait()["passed"]
            server.updates.wake()
            update = json.loads(ask(server)[1])
    assert update["over"]
    assert sum(len(part["step"]) for part in update["rows"]) == 6 * 300
    assert update["curves"]["robotMeans"][2] == pytest.approx(
        swarm.wait()["robot_errors"], abs=1e-3
    )


def test_a_busy_port_is_refused_before_anything_starts(tmp_path):
    with LiveServer() as taken, pytest.raises(dome.BadInput, match="cannot use port"):
        dome.run(live=True, port=taken.server_address[1], out=tmp_path)
    assert not list(tmp_path.iterdir())
