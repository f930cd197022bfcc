"""Promise 11 at one site: when a standing warning must be told again, and when it may be."""

from tests.simulation.model import WARNING_UM


class Told:
    """The values of a standing warning as they were last told.

    An alert shows several days, so each value is known only to lie between `least` and `most`.
    """

    def __init__(self, view):
        self.first_day, self._grown_days = view.uncleared.start, []
        self.note_told(view)

    def note_told(self, view, keeping_earlier=False):
        least_um = _highest_um(view, view.judged)
        most_um = _highest_um(view, [*self._grown_days, *view.uncleared])
        if keeping_earlier:
            least_um = {name: min(um, self._least_um[name]) for name, um in least_um.items()}
            most_um = {name: max(um, self._most_um[name]) for name, um in most_um.items()}
        self._least_um, self._most_um, self._days = least_um, most_um, view.judged
        self._shown = [
            (day, name)
            for day in [*self._grown_days, *view.judged]
            for name, um in view.values_um.get(day, {}).items()
            if um >= least_um[name]
        ]

    def must_be_told(self, view, earlier):
        """Rain that comes late counts, if it fell since the days that were told."""
        late = [day for day in view.wetter_days(earlier) if day >= self._days.start]
        return bool(_grown(view, [*late, *view.judged], self._most_um)) and not (
            view.is_open or view.is_ancient
        )

    def may_be_told(self, view):
        """A value that was told, and then corrected, is measured from as corrected."""
        for day, name in self._shown:
            if day in view.values_um:
                self._least_um[name] = min(self._least_um[name], view.values_um[day][name])
        self._grown_days = _grown(view, range(self.first_day, view.judged.stop), self._least_um)
        return bool(self._grown_days)


def _highest_um(view, days):
    values = [view.values_um[day] for day in days if day in view.values_um]
    return {name: max((one.get(name, 0) for one in values), default=0) for name in WARNING_UM}


def _grown(view, days, told_um):
    return [
        day
        for day in days
        for name, um in view.values_um.get(day, {}).items()
        if um >= WARNING_UM[name] and 2 * um >= 3 * told_um[name]
    ]
