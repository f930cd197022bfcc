"""One pull of a satellite feed: find what is missing, and fetch it, newest and best first."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from warnd.core.errors import InputError
from warnd.core.times import utc_text
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds.cells import cell_source
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.earthdata.archive import AllowanceSpent, Archive
from warnd.ingest.feeds.earthdata.cmr import Granule, GranuleCatalogue
from warnd.ingest.feeds.earthdata.login import LoginError
from warnd.ingest.feeds.earthdata.products import Collection, Extract
from warnd.ingest.feeds.http import TransferError
from warnd.ingest.feeds.ledger import Cohort
from warnd.ingest.feeds.spans import Span, gaps, merged, newest_first, total_s

Chain = Sequence[Collection]  # best first; each is needed only where those before it have nothing

RECENT_S = 7 * DAY_S  # fetched first, and watched for reprocessed granules
MAX_FAILED_TRANSFERS = 3  # in a row, after which a collection waits for the next pull
MAX_BAD_GRANULES = 24
MAX_BAD_NEW_GRANULES = 3  # of a version that warnd does not know, as each is fetched whole
EMPTY_DAYS = 16  # two of SMAP's cycles of orbits; with no value in these, a product is only sampled
SAMPLE_EVERY_DAYS = 7
_SLICE_S = 366 * DAY_S
_GRANULES_WORTH_A_SEARCH = 100


@dataclass
class Pull:
    """One pull from NASA, with its count of each collection's failures."""

    context: PullContext
    chains: Sequence[Chain]
    cohorts: Sequence[Cohort]
    catalogue: GranuleCatalogue
    archive: Archive
    _failed: set[Collection] = field(default_factory=set)
    _failed_transfers: Counter[Collection] = field(default_factory=Counter)
    _bad_granules: Counter[Collection] = field(default_factory=Counter)

    def run(self) -> Iterator[Batch | Problem]:
        """Fetch the missing granules, recent ones first, and report products that have none.

        A fault that would defeat every further request is raised.
        """
        start_s = min(self._period(cohort)[0] for cohort in self.cohorts)
        end_s = self._period(self.cohorts[0])[1]
        recent = max(start_s, end_s - RECENT_S), end_s
        for span in [recent, *newest_first((start_s, recent[0]), _SLICE_S)]:
            for chain in self.chains:
                for count in range(len(chain)):
                    yield from self._fill(chain[count], chain[:count], span, span is recent)
        for chain in filter(self._failed.isdisjoint, self.chains):
            asked = self.context.period_s
            absences = self._unserved(chain, asked) if asked else self._overdue(chain, start_s)
            yield from map(Problem.of, absences)
        for chain in self.chains:
            yield from self._remarks(chain)

    def _period(self, cohort: Cohort) -> Span:
        return cohort.period(self.context, self.archive.settings.first_pull)

    def _missing(self, cohort: Cohort, collections: Chain, span: Span) -> list[Span]:
        start_s, end_s = self._period(cohort)
        wanted = max(span[0], start_s), min(span[1], end_s)
        return gaps(wanted, cohort.covered(*map(str, collections)))

    def _fill(
        self, collection: Collection, better: Chain, span: Span, recheck: bool
    ) -> Iterator[Batch | Problem]:
        enough = better if recheck else [*better, collection]
        holes = [hole for cohort in self.cohorts for hole in self._missing(cohort, enough, span)]
        for hole in reversed(merged(holes, _GRANULES_WORTH_A_SEARCH * collection.length_s)):
            if self._given_up(collection):
                return
            for granule in self.catalogue.granules(collection, hole):
                lacking = self._lacking(collection, better, granule)
                if lacking and not self._given_up(collection):
                    yield from self._fetch(collection, granule, lacking)

    def _lacking(self, collection: Collection, better: Chain, granule: Granule) -> list[Cohort]:
        is_sample = granule.span[0] // DAY_S % SAMPLE_EVERY_DAYS == 0
        return [
            cohort
            for cohort in self.cohorts
            if not cohort.has(str(collection), granule.revision, granule.span)
            and self._missing(cohort, better, granule.span)
            and (is_sample or not _never_yields(collection, cohort))
        ]

    def _given_up(self, collection: Collection) -> bool:
        most_bad = MAX_BAD_GRANULES if collection.known_layout else MAX_BAD_NEW_GRANULES
        return (
            self._failed_transfers[collection] >= MAX_FAILED_TRANSFERS
            or self._bad_granules[collection] >= most_bad
        )

    def _fetch(
        self, collection: Collection, granule: Granule, cohorts: Sequence[Cohort]
    ) -> Iterator[Batch | Problem]:
        cells = [cell for cohort in cohorts for cell in cohort.cells]
        try:
            extract = self.archive.fetch(collection, granule, cells)
        except LoginError:
            raise
        except InputError as error:
            yield from self._note_failure(collection, error)
            return
        self._failed_transfers[collection] = self._bad_granules[collection] = 0
        for cohort in cohorts:
            yield self._batch(collection, granule, cohort, extract)
        self._show_progress()

    def _note_failure(self, collection: Collection, error: InputError) -> Iterator[Problem]:
        if isinstance(error, TransferError) and error.status == 429:
            raise error
        if isinstance(error, AllowanceSpent):
            self._failed_transfers[collection] = MAX_FAILED_TRANSFERS
        elif isinstance(error, TransferError) and error.status != 404:
            self._failed_transfers[collection] += 1
        else:
            self._bad_granules[collection] += 1
        if collection not in self._failed:
            self._failed.add(collection)
            yield Problem.of(error, collection.short_name)

    def _batch(
        self, collection: Collection, granule: Granule, cohort: Cohort, extract: Extract
    ) -> Batch:
        cells = set(cohort.cells)
        readings = {
            cell_source(*key): one for key, one in extract.readings.items() if key[1] in cells
        }
        if collection.why_empty and not cohort.covered(f"{collection} gave"):
            cohort.record(f"{collection} {'gave' if readings else 'empty'}", "", granule.span)
        receipts = cohort.record(str(collection), granule.revision, granule.span)
        was_published = max(granule.published_s, granule.span[1]) <= (cohort.began_s or 0)
        return Batch(
            granule.name, readings, receipts, self.context.period_s is not None or was_published
        )

    def _show_progress(self) -> None:
        whole_s = left_s = 0
        for chain, cohort in product(self.chains, self.cohorts):
            period = self._period(cohort)
            whole_s += total_s([period])
            left_s += total_s(self._missing(cohort, chain, period))
        self.context.progress((whole_s - left_s) // HOUR_S, whole_s // HOUR_S)

    def _remarks(self, chain: Chain) -> Iterator[Problem]:
        """Say which products are now taken from a newer version, or are only being sampled."""
        for one in chain:
            if (
                one.newer_versions
                and not one.known_layout
                and any(cohort.covered(str(one)) for cohort in self.cohorts)
            ):
                text = f"version {one.version} is now read where the one before has nothing, and "
                text += "may be wetter or drier. Once it covers your record, set "
                text += f'{one.setting} = "{one.version}", load the history and calibrate again.'
                yield Problem(f"{one.short_name}'s new version", text, serious=False)
            if all(_never_yields(one, cohort) for cohort in self.cohorts):
                text = "it has had no value at any site, so only one day in "
                text += f"{SAMPLE_EVERY_DAYS} is fetched until it has. {one.why_empty}."
                yield Problem(str(one), text, serious=False)

    def _unserved(self, chain: Chain, period: Span) -> Iterator[InputError]:
        if self._has_none(chain, period):
            when = f"from {utc_text(period[0])} to {utc_text(period[1] - 1)}"
            yield absence(self.catalogue, chain[0], when)

    def _overdue(self, chain: Chain, first_s: int) -> Iterator[InputError]:
        """Yield an error for each collection that has had no granule lately.

        A retired version is no error to the catalogue: it just lists nothing.
        """
        now_s = self.context.now_s
        for count, collection in enumerate(chain, 1):
            age_s = collection.overdue_s or math.inf
            since_s = now_s - age_s
            if since_s >= first_s and self._has_none(chain[:count], (int(since_s), now_s)):
                yield absence(self.catalogue, collection, f"in the last {age_s // HOUR_S} hours")

    def _has_none(self, collections: Chain, span: Span) -> bool:
        covered = [
            part for cohort in self.cohorts for part in cohort.covered(*map(str, collections))
        ]
        return gaps(span, covered) == [span]


def _never_yields(collection: Collection, cohort: Cohort) -> bool:
    empty_s = total_s(cohort.covered(f"{collection} empty"))
    return empty_s >= EMPTY_DAYS * DAY_S and not cohort.covered(f"{collection} gave")


def absence(catalogue: GranuleCatalogue, collection: Collection, which: str) -> InputError:
    """Make the error for a collection with no granule; `which` says for what time."""
    cure = f"The product may be late, out of range or retired. Check {collection.setting}."
    if others := [each for each in catalogue.versions(collection) if each != collection.version]:
        cure += f" NASA also lists version {', '.join(others)}."
    cause = f"the catalogue has no granule of version {collection.version} {which}"
    return InputError(collection.short_name, cause, cure)
