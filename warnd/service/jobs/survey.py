"""The survey of the maps, run beside the cycles so that a large one delays no alert."""

from collections import defaultdict
from collections.abc import Iterator

from warnd.core.units import DAY_S
from warnd.ingest.feeds.contract import Problem
from warnd.maps.survey import Survey
from warnd.service.jobs.job import Job, JobContext
from warnd.store.database import Store


class SurveyJob(Job):
    """Finds each place's susceptibility and what is at stake there, and lists the faults."""

    name = "maps"
    every_s = DAY_S  # only its first run under each version of the settings has work to do

    def __init__(self, survey: Survey) -> None:
        self.survey = survey

    def run(self, store: Store, context: JobContext) -> Iterator[str | Problem]:
        """Finish the survey. Places that share a fault share one problem."""
        self.survey.finish()
        places = defaultdict(list)
        for place_id, fault in self.survey.map_faults.items():
            places[fault].append(place_id)
        for fault, (first, *others) in places.items():
            more = f" and {len(others):,} more" if others else ""
            yield Problem(f"the susceptibility of {first}{more}", fault)
        for key, fault in self.survey.consequence_faults.items():
            yield Problem(key, fault)
        if count := len(self.survey.susceptibility):
            yield f"{count:,} places are on a susceptibility map"
