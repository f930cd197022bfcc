"""A synthetic network of gauges, each with a site, for the benchmarks."""

from datetime import UTC, datetime

import numpy as np

SETTINGS = """
sites_file = "sites.csv"
[maildir]
path = "mail"
[recipients.duty]
email = "duty@example.org"
[gauges.net]
path = "rain/*.csv"
gauge_column = "gauge"
"""


def lay_out(folder, sites, gauges=None):
    """Each site has a gauge of its own or, with fewer `gauges`, takes the next of those."""
    (folder / "rain").mkdir(parents=True)
    (folder / "warnd.toml").write_text(SETTINGS)
    rows = (
        f"s{n},Site {n},{n % 100 / 20},{n // 100 / 20},net/g{n % (gauges or sites)},ft185,duty\n"
        for n in range(sites)
    )
    (folder / "sites.csv").write_text("id,name,lat,lon,rain,rules,notify\n" + "".join(rows))
    return folder / "warnd.toml"


def write_rain(path, gauges, steps, unit="D", ago=0, seed=0):
    """So many days ("D") or hours ("h") of a humid climate, ending `ago` steps before now."""
    now = np.datetime64(datetime.now(UTC).replace(tzinfo=None), unit)
    times = now - ago - np.arange(steps, 0, -1)
    stamps = np.datetime_as_string(times, "D" if unit == "D" else "m").tolist()
    season = 1 + 0.6 * np.sin(times.astype("datetime64[D]").astype(int) * 2 * np.pi / 365.25)
    random, scale_mm = np.random.default_rng(seed), 19 if unit == "D" else 0.8
    with path.open("w") as stream:
        stream.write(f"gauge,{'date' if unit == 'D' else 'time'},rain_mm\n")
        for gauge in range(gauges):
            rain_mm = random.gamma(0.7, scale_mm, steps) * season * (random.random(steps) < 0.45)
            values = rain_mm.round(1).tolist()
            stream.writelines(f"g{gauge},{t},{mm}\n" for t, mm in zip(stamps, values, strict=True))
