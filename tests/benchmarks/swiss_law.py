"""Refit the shipped run-out law to the two Swiss inventories, and write it into the package."""

import json

from tests.support.data import reference
from warnd.maps.runout.estimates import SWISS_LAW
from warnd.research.runout.laws import fit_laws
from warnd.research.runout.slides import read_slides

CREDIT = (
    "Fitted by tests/benchmarks/swiss_law.py to shallow landslides of the canton of Bern "
    "(inventory by N. Hählen, 2023) and of the WSL's database, as published by Schaller and "
    "others (2025), NHESS 25, 467-491. It holds none of their records."
)


def fitted():
    """The pooled law, whose range is wide enough for each of the two inventories."""
    files = {name: reference(f"spatial/runout_switzerland/{name}.csv") for name in ("bern", "wsl")}
    slides, _ = read_slides(files)
    laws = fit_laws(slides)
    parts = ("coefficients", "margins", "extent")
    numbers = {part: getattr(laws, part)[-1].round(6).tolist() for part in parts}
    return {"credit": CREDIT, "slides": len(slides), "law": numbers}


if __name__ == "__main__":
    SWISS_LAW.write_text(json.dumps(fitted(), indent=1, ensure_ascii=False) + "\n", "utf-8")
