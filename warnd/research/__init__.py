"""The five studies, each of which repeats a paper's method on your data and tests the outcome.

========================  ===========================================================
`study_thresholds`        Rainfall thresholds, from rain and dated landslides
`study_susceptibility`    Which ground is prone to slide, from a DEM and an inventory
`study_transfer`          The same for an area with no inventory, from areas like it
`study_seismic`           The chance of a landslide after an earthquake
`study_runout`            How far debris travels
========================  ===========================================================

They need no settings file or database, and `warnd research` runs the same functions. Each is
imported when it is first used, and asks for the "research" extra only when it is called.

Each study is a package: start at its `run.py`. They share `tables` (input), `result` (output),
`provenance` (the paper, command and figures of a report), `single_variable` (the models'
yardstick) and `effects` (what a model makes of each feature).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warnd.research.result import StudyResult
    from warnd.research.runout.run import study_runout
    from warnd.research.seismic.run import study_seismic
    from warnd.research.susceptibility.run import study_susceptibility
    from warnd.research.thresholds.run import study_thresholds
    from warnd.research.transfer.run import study_transfer

__all__ = [
    "StudyResult",
    "study_runout",
    "study_seismic",
    "study_susceptibility",
    "study_thresholds",
    "study_transfer",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "StudyResult":
        return import_module(f"{__name__}.result").StudyResult
    from warnd.analysis.interface import in_python_words
    from warnd.research.provenance import reporting_its_call

    study = getattr(import_module(f"{__name__}.{name.removeprefix('study_')}.run"), name)
    # The commands import a study from its `run`, where its errors name their options.
    return globals().setdefault(name, in_python_words()(reporting_its_call(study)))
