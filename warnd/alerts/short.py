"""A message cut down to fit an SMS."""

import re

from warnd.alerts.report import PlaceReport
from warnd.alerts.wording import Draft, Writer
from warnd.core.messages import Message

SMS_CHARACTERS = 160


def short_text(writer: Writer, message: Message, place: PlaceReport | None) -> str:
    """Fit a message to an SMS: the subject and time, the reasons that fit, and any link."""
    facts = {"news": message.kind, "place": place}
    draft = Draft(message.at_s, message.recipient, "short", message.level, facts, text_only=True)
    worded = writer.write(draft._replace(may_be_empty=True))
    ending, subject = f" {worded.subject}", message.subject
    if len(subject + ending) > SMS_CHARACTERS:
        subject = subject[: SMS_CHARACTERS - len(ending) - len("...")] + "..."
    text = subject + ending
    for sentence in re.split(r"(?<=\.) ", " ".join(worded.text.split())):
        if not sentence or len(f"{text} {sentence}") > SMS_CHARACTERS:
            break
        text += f" {sentence}"
    return f"{text}\n{message.link}" if message.link else text
