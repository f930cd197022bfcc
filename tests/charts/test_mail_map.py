from itertools import combinations
from types import SimpleNamespace

from PIL.ImageDraw import ImageDraw

from warnd.charts.mail_map import MailMap, MapSite, draw_map


def test_no_name_covers_a_number_or_the_scale(monkeypatch):
    boxes, write = {}, ImageDraw.text

    def noting(pen, at, text, fill, font, anchor, **more):
        boxes[text] = pen.textbbox(at, text, font, anchor)
        write(pen, at, text, fill, font, anchor, **more)

    monkeypatch.setattr(ImageDraw, "text", noting)
    places = [(0, 0, None), (0.03, 0.01, 1), (0.045, 0.015, 2), (0.08, 0.04, 3)]
    sites = [
        MapSite(lon, lat, f"The road at km {n}", "warning", False, False, number)
        for n, (lon, lat, number) in enumerate(places)
    ]
    draw_map(MailMap(sites, [], []), SimpleNamespace(map_key=str))
    assert "The road at km 0" in boxes
    for a, b in combinations(boxes.values(), 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
