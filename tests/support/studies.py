"""What every study's folder must hold."""

import html
import json
import re
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from matplotlib.figure import Figure

BIBLIOGRAPHY = Path(__file__).parents[2] / "docs" / "bibliography.md"


def check_report(folder, command):
    """Check a report's paper, command, version, seed and figures; give its single variables."""
    page = html.unescape((folder / "report.html").read_text())
    results = json.loads((folder / "results.json").read_text())
    [row] = re.findall(rf"\| \[.*studies/{results['study']}\.md.*", BIBLIOGRAPHY.read_text())
    assert results["paper"] in row and results["paper"] in page
    assert command in page and f"warnd {version('warnd')}. The seed was {results['seed']}." in page
    figures = [path.name for path in (folder / "figures").glob("*")]
    assert len(figures) == page.count("<img ") and all(name in page for name in figures)
    assert "Best single variable" in page
    return results["best_single_variable"]


@contextmanager
def labelled_axes():
    """Fail on saving a figure with an axis that has no label, and shares none."""
    save = Figure.savefig

    def checked(figure, *values, **options):
        for axes in figure.axes:
            if axes.axison and axes.get_label() != "<colorbar>":
                across, up = axes.get_shared_x_axes(), axes.get_shared_y_axes()
                assert any(one.get_xlabel() for one in across.get_siblings(axes))
                assert any(one.get_ylabel() for one in up.get_siblings(axes))
        save(figure, *values, **options)

    with patch.object(Figure, "savefig", checked):
        yield
