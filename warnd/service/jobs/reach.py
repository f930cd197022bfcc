"""Each site's reach, worked out beside the cycles and stored, so that scoring opens no file."""

from collections import defaultdict
from collections.abc import Iterator

import structlog

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.text import first_few
from warnd.core.units import HOUR_S
from warnd.ingest.feeds.contract import Problem
from warnd.maps.runout.result import NO_SOURCE
from warnd.maps.runout.site import SiteReaches
from warnd.service.jobs.job import Job, JobContext
from warnd.service.sites.records import REACH
from warnd.service.sites.watchlist import Watchlist
from warnd.store.database import Store
from warnd.store.feeds import receipts_of, save_receipts

log = structlog.get_logger()

_NOT_KNOWN = N_("How far debris could travel is not known: `warnd check` says why.")
_NOT_GIVEN = N_("No reach is given: %(reason)s.", reason=NO_SOURCE)


class ReachJob(Job):
    """Stores, as a receipt for each site, the sentence that its alerts say of its reach."""

    name = REACH
    every_s = HOUR_S  # it costs little unless a file has changed
    head_start_s = 20

    def __init__(self, watchlist: Watchlist) -> None:
        self.settings = watchlist.settings
        self.sites = [site for site in watchlist.sites.values() if site.settings.reach]

    def run(self, store: Store, context: JobContext) -> Iterator[str | Problem]:
        """Work out each site's reach, and store the sentences that have changed."""
        known, stored = 0, receipts_of(store, self.name)
        reaches, faulty = SiteReaches(self.settings), defaultdict(list)
        for done, site in enumerate(self.sites):
            context.progress(done, len(self.sites))
            try:
                reach = reaches.of(site.settings)
                sentence = reach.remark if reach else _NOT_GIVEN
                known += 1
            except Exception as error:  # one site's fault must not hide the others
                if not isinstance(error, InputError):
                    log.exception("a reach could not be worked out", site=site.id)
                sentence = _NOT_KNOWN
                faulty[str(error)].append(site.id)
            if stored.get(site.id) != sentence:
                save_receipts(store, self.name, {site.id: sentence})
        for fault, sites in faulty.items():
            yield Problem(f"the reach of {first_few(sites)}", fault)
        yield f"known at {known:,} of {len(self.sites):,} sites"
