"""Whether the service is doing its work."""

from typing import NamedTuple

from warnd.core import times
from warnd.core.languages import _, decimal, ngettext, translated
from warnd.service.standby.state import Pair, read_pair
from warnd.store import decisions, outbox
from warnd.store.marks import Marks
from warnd.web.context import console, request_store


class ServiceHealth(NamedTuple):
    """When the service last scored, and whether its cycles and deliveries are going through."""

    now_s: int
    scored_s: int | None
    cycles_stalled: bool
    deliveries: outbox.Trouble
    has_fault: bool  # which may let cycles go on, though no reading can be stored
    pair: Pair | None

    @property
    def faults(self) -> list[str]:
        """A sentence for each thing that is wrong, fit for anyone to read."""
        faults = []
        if self.scored_s is None:
            faults.append(_("No site has been scored yet."))
        elif decisions.is_overdue(self.scored_s, self.now_s):
            span = translated(times.span(self.now_s - self.scored_s))
            faults.append(_("No site has been scored for %(span)s.") % {"span": span})
        if self.has_fault:  # its own words may name files, and anyone can read these
            faults.append(_('The service cannot store readings or score. "warnd status" says why.'))
        unwarned = self.deliveries.unwarned
        if unwarned:
            text = ngettext(
                "A warning has not reached %(count)s address.",
                "A warning has not reached %(count)s addresses.",
                unwarned,
            )
            faults.append(text % {"count": decimal(f"{unwarned:,}")})
        if others := self.deliveries.addresses - unwarned:
            if unwarned:
                text = ngettext(
                    "Messages are not reaching %(count)s more address.",
                    "Messages are not reaching %(count)s more addresses.",
                    others,
                )
            else:
                text = ngettext(
                    "Messages are not reaching %(count)s address.",
                    "Messages are not reaching %(count)s addresses.",
                    others,
                )
            faults.append(text % {"count": decimal(f"{others:,}")})
        return faults


def service_health() -> ServiceHealth:
    """Read the service's health from the store."""
    store, now_s = request_store(), console.clock()
    scored_s, has_fault = decisions.last_cycle_s(store), bool(Marks(store.path.parent).fault())
    stalled = has_fault or decisions.is_overdue(scored_s, now_s)
    pair = read_pair(store, console.settings, now_s)
    return ServiceHealth(now_s, scored_s, stalled, outbox.trouble(store, now_s), has_fault, pair)
