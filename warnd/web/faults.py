"""What a form says when it cannot act: a cure that works on that page, or a question."""

import re

from flask import request

from warnd.core.errors import InputError
from warnd.core.languages import N_, _, translated
from warnd.web.context import console

_LABELS = {
    "why": N_("Reason"),
    "level": N_("Level"),
    "lat and lon": N_("Latitude and longitude"),
}
# The actions give cures for the command line. The first pattern that one has is its cure here.
_CURES = {
    r"warnd (correct|landslide) --list": N_("Find it in the Log, and press Undo beside it."),
    r"undo it first": N_(
        "If this is another one, give its time or its position. "
        "To change that one, undo it in the Log."
    ),
    r"warnd status": N_("Press Cancel to see how it stands now."),
    r"Start the service": N_("Ask whoever looks after warnd to start the service, and try again."),
    r"Name one of its sites": N_("Press Cancel, and open one of its sites."),
    r"a site's rain": N_(
        "Open the site's page, and press the button there: it fills in the gauge."
    ),
    r'as in "2024-03-05" or': N_("Choose the date, and check its year."),
    r"at which it starts too": N_("Fill in From as well, or leave Lasting empty for a whole day."),
    r"give the date alone": N_("Leave From empty for a whole day, or fill in Lasting as well."),
    r"\b([Ss]et [a-z]|settings?\b|date_order\b)": N_(
        "Save the sheet with the same columns, dates and unit as this gauge's other files, "
        "and choose it again. Or else type its readings."
    ),
}


class Question(InputError):
    """A doubt that the officer settles by choosing one of some answers, for a field of the form."""

    def __init__(
        self, where: str, cause: str, cure: str, field: str, answers: dict[str, str]
    ) -> None:
        """`answers` gives the words for each value."""
        super().__init__(where, cause, cure)
        self.field, self.answers = field, answers


def require_answer(question: Question) -> str:
    """Give the form's answer to a question, or raise it.

    An answer's value names what was asked about, so it lapses if that is changed.
    """
    if (answer := request.form.get(question.field)) not in question.answers:
        raise question
    return answer


def on_page(fault: InputError) -> str:
    """Word a fault for a page, whose reader has no command line and cannot edit the settings."""
    cure = next(
        (own for pattern, own in _CURES.items() if re.search(pattern, fault.cure)), fault.cure
    )
    is_file = fault.where == str(console.settings.path)
    where = _("Gauge") if is_file else _LABELS.get(fault.where, fault.where)
    return str(InputError(*map(translated, (where, fault.cause, cure))))
