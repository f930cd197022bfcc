import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.station import at
from tests.support.stored import problems, set_gauge, stored_mm
from warnd.config.address_times import with_times
from warnd.core.times import iso

KEY = "a-key-that-must-not-leak"
KEYS = 'rain_column = "value"\nunit = "mm"\nheaders = { X-Api-Key = { env = "GAUGE_KEY" } }'


@contextmanager
def service(answer):
    """A server that keeps each request's query and key. A text answer is a redirect."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            requests.append((query, self.headers["X-Api-Key"]))
            reply = answer(query)
            self.send_response(302 if isinstance(reply, str) else 200)
            if isinstance(reply, str):
                self.send_header("Location", reply)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        Thread(target=web.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{web.server_port}/", requests
        finally:
            web.shutdown()


def hourly_pages(query):
    """1 mm in each hour of the period, ten rows to a page, with the key quoted back."""
    start_s, end_s = int(query["from"]), int(query["to"])
    starts_s = range(start_s, end_s - 3_599, 3_600)
    links = [{"rel": "next", "href": f"?from={start_s + 36_000}&to={end_s}"}] * (len(starts_s) > 10)
    return {
        "items": [{"time": iso(s), "value": 1} for s in starts_s[:10]],
        "links": links,
        "key": KEY,
    }


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("GAUGE_KEY", KEY)


def test_a_window_is_fetched_in_pages_and_an_outage_is_made_up(station):
    with service(hourly_pages) as (url, requests):
        place = f'url = "{url}?from={{start:%s}}&to={{end:%s}}"\nwindow = "1d"'
        set_gauge(station, KEYS, place)
        station.cycle(1, 0)
        assert stored_mm(station) == dict.fromkeys(range(1, 24), 1)
        station.restart()
        station.cycle(4, 0)
        assert stored_mm(station) == dict.fromkeys(range(1, 96), 1)
        station.command("ingest", "--from", "2024-02-28", "--to", "2024-03-01")
    assert [hour for hour in stored_mm(station) if hour < 96] == list(range(-48, 96))
    assert {key for _, key in requests} == {KEY}
    assert max(int(query["to"]) - int(query["from"]) for query, _ in requests) <= 86_400
    files = [file for file in station.folder.rglob("*") if file.is_file()]
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def test_the_key_reaches_no_other_host_and_no_message(station):
    with service(lambda _: {f"bad key {KEY}": "1"}) as (other, elsewhere):
        with service(lambda _: other) as (url, _):
            set_gauge(station, KEYS, f'url = "{url}"')
            station.cycle(1)
        assert elsewhere == [({}, None)]
        assert "bad key (secret)" in problems(station)
        with service(lambda _: {"items": [], "next": other}) as (url, _):
            set_gauge(station, KEYS, f'url = "{url}"')
            station.cycle(2)
        assert len(elsewhere) == 1
        assert "on another host" in problems(station)


def test_json_has_no_last_line_to_wait_for(station):
    set_gauge(station, 'unit = "mm"', 'path = "main.json"')
    rows = [{"date": "2024-03-01", "rain": 1}, {"date": "2024-03-02", "rain": 2}]
    station.write("main.json", json.dumps(rows[:1], indent=1) + "\n")
    station.cycle(1)
    station.write("main.json", json.dumps(rows, indent=1))
    station.cycle(2)
    assert stored_mm(station) == {0: 1, 24: 2}


def test_times_in_an_address():
    url = "{start}&{start:%d/%m/%Y %H:%M%z}&{end:%Y%m%d%HZ}"
    assert with_times(url, at(0, 2), at(1, 2), "America/Bogota") == (
        "2024-03-01T02:00:00Z&29/02/2024%2021:00-0500&2024030202Z"
    )
