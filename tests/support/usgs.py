"""A stand-in for the USGS earthquake catalogue, on loopback."""

import json
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

from tests.support.earthquakes import grid_xml


class Usgs:
    def __init__(self):
        self.events, self.deleted, self.files, self.requests = {}, set(), {}, []
        self.status = None  # answer everything with this
        self._revisions = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.usgs = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, event_id, time_s, pgv=30.0, aliases=(), mag=6.8, at=(101.4, 4.6), **grid):
        """Add or revise an earthquake. With `pgv` None, it has no ShakeMap."""
        self._revisions += 1
        updated_ms = time_s * 1000 + self._revisions
        path = f"/product/shakemap/{event_id}/{updated_ms}/download/grid.xml"
        shakemaps = []
        if pgv is not None:
            self.files[path] = grid_xml(pgv, time_s=time_s, **grid)
            contents = {"download/grid.xml": {"url": self.url + path}}
            shakemaps.append({"source": "us", "code": event_id, "status": "UPDATE"})
            shakemaps[0] |= {"updateTime": updated_ms, "preferredWeight": 1, "contents": contents}
        for alias in aliases:
            self.events.pop(alias, None)
        self.deleted.discard(event_id)
        self.events[event_id] = {
            "id": event_id,
            "geometry": {"coordinates": [*at, 12]},
            "properties": {
                "mag": mag,
                "place": "Synthetic hills",
                "time": time_s * 1000,
                "updated": updated_ms,
                "ids": f",{','.join([event_id, *aliases])},",
                "products": {"shakemap": shakemaps},
            },
        }
        return path

    def delete(self, event_id):
        self.deleted |= set(self.events.pop(event_id)["properties"]["ids"].split(","))

    def downloads(self):
        return sum(path.endswith("grid.xml") for path in self.requests)

    def answer(self, address):
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query))
        self.requests.append(path)
        if self.status:
            return self.status, b""
        if path != "/fdsnws/event/1/query":
            return (200, self.files[path]) if path in self.files else (404, b"")
        if "eventid" not in query:
            return self._search(query)
        for event in self.events.values():
            if f",{query['eventid']}," in event["properties"]["ids"]:
                return 200, json.dumps(_shown(event, query)).encode()
        return 409 if query["eventid"] in self.deleted else 404, b""

    def _search(self, query):
        start_s = datetime.fromisoformat(query["starttime"]).replace(tzinfo=UTC).timestamp()
        found = [
            event | {"properties": event["properties"] | {"products": {}}}
            for event in self.events.values()
            if event["properties"]["time"] >= start_s * 1000
            and event["properties"]["mag"] >= float(query["minmagnitude"])
        ][int(query["offset"]) - 1 :][: int(query["limit"])]
        return (200, json.dumps({"features": found}).encode()) if found else (204, b"")


def _shown(event, query):
    """Leave out the deleted products, unless they were asked for."""
    if query.get("includedeleted") == "true" or "products" not in event["properties"]:
        return event
    products = {
        kind: [one for one in listed if one.get("status") != "DELETE"]
        for kind, listed in event["properties"]["products"].items()
    }
    kept = {kind: listed for kind, listed in products.items() if listed}
    return event | {"properties": event["properties"] | {"products": kept}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.usgs.answer(self.path)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
