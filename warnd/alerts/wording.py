"""Putting drafts into words, with the operator's templates over the shipped ones."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import structlog
from babel.dates import get_day_names, get_month_names
from babel.support import LazyProxy
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template, nodes

from warnd.alerts.budget import MOST_WORDS, Room, count_words, fit, shortened
from warnd.alerts.older_layouts import with_worse_in_body, with_worse_in_subject
from warnd.alerts.sheets import Row, as_attachments
from warnd.charts import colours
from warnd.charts.mail import draw_chart
from warnd.charts.mail_map import MailMap, draw_map
from warnd.charts.site import Chart
from warnd.config.settings import Settings
from warnd.core import languages, numbers, times
from warnd.core.errors import InputError
from warnd.core.languages import _
from warnd.core.messages import Attachment, Message
from warnd.core.template_cache import TemplateCache

log = structlog.get_logger()

SHIPPED_TEMPLATES = Path(__file__).parent / "templates"
_SHIPPED_CACHE = TemplateCache(__file__)
_SUBJECT_WORDS, _SIGNATURE_WORDS = 70, 40


class Draft(NamedTuple):
    """A message before it is worded.

    It takes the templates KIND.subject.txt, KIND.txt and KIND.html, or where there is none,
    subject.txt, places.txt and places.html. Kinds that share a `layout` take its name for KIND.
    """

    at_s: int
    recipient: str
    kind: str
    level: int
    facts: dict[str, Any]
    places: tuple[str, ...] = ()
    image: Chart | bytes | None = None
    text_only: bool = False
    link: str = ""
    layout: str = ""
    may_be_empty: bool = False  # its text is only an addition to its subject
    language: str | None = None  # of a message that has no recipient
    map: MailMap | None = None  # the shipped layouts show it in place of the image
    sheets: Mapping[str, Sequence[Row]] = {}  # by name; attached if its text refers to them
    attachments: tuple[Attachment, ...] = ()  # attached in any case


class Writer:
    """Words drafts as messages.

    With `on_fault`, a fault in the operator's templates is passed to it, and the shipped ones are
    used. Without, the fault is raised.
    """

    def __init__(
        self, settings: Settings, on_fault: Callable[[InputError], None] | None = None
    ) -> None:
        self.settings, self.on_fault = settings, on_fault
        self._own_environment = cache(_make_environment)
        self._last_drawn: tuple[Chart | MailMap, object, bytes] | None = None

    def write(self, draft: Draft) -> Message:
        """Word a draft in its recipient's language, within the budget, and draw its picture."""
        recipient = self.settings.recipients.get(draft.recipient)
        language = recipient.language if recipient else draft.language
        own = self.settings.messages.templates
        with languages.in_language(language):
            if own is not None:
                try:
                    return self._write(draft, (own / language, own) if language else (own,))
                except Exception as error:  # whatever a template does, the alert must go out
                    if self.on_fault is None:
                        raise _template_fault(error, own) from None
                    self.on_fault(_template_fault(error, own))
            try:
                return self._write(draft, ())
            except Exception:
                if languages.current_language() == "en":
                    raise
                log.exception("a translation failed, so English is sent", language=language)
        with languages.in_language("en"):
            return self._write(draft, ())

    def _write(self, draft: Draft, folders: tuple[Path, ...]) -> Message:
        def template_for(own: str, general: str) -> Template:
            environment = self._environment(folders, general.endswith(".html"))
            return environment.select_template([f"{draft.layout or draft.kind}.{own}", general])

        # An operator's layout may call its picture a chart.
        has_map = bool(draft.map) and _is_shipped(template_for("html", "places.html"))
        settings, image = self.settings, draft.map if has_map else draft.image
        if isinstance(image, Chart | MailMap):
            image = None if draft.text_only else self._draw(image, folders)
        signature, mark = shortened(settings.messages.signature, _SIGNATURE_WORDS), ""
        if settings.is_standby and not draft.text_only:  # those are public, or add to a subject
            signature = " ".join([_("Sent by the standby."), signature]).strip()
            mark = _("[Standby]") + " "
        facts = {
            "kind": draft.kind,
            "at_s": draft.at_s,
            "recipient": draft.recipient,
            "signature": signature,
            "link": draft.link,
            "report_link": settings.public_url and f"{settings.public_url}/situation",
            "has_console": settings.web is not None,
            "has_map": has_map,
            "has_image": image is not None,
            **draft.facts,
        }
        told = draft.facts.get("in_full", ())

        def body(own: str, general: str) -> tuple[str, Room]:
            template, is_html = template_for(own, general), own == "html"
            most_words = MOST_WORDS - count_words(subject)
            text, room = fit(lambda room: template.render(facts, room=room), most_words, is_html)
            if _is_shipped(template):
                return text, room
            if not (text.strip() or draft.may_be_empty):
                raise ValueError(f"{template.name} gives an empty message")
            return with_worse_in_body(text, is_html, told, self._words(folders)), room

        subject = " ".join(template_for("subject.txt", "subject.txt").render(facts).split())
        subject = shortened(subject, _SUBJECT_WORDS)
        if folders:
            subject = with_worse_in_subject(subject, told, self._words(folders))
        subject = mark + subject.replace(mark, "")  # one that quotes another is marked once
        text, text_room = body("txt", "places.txt")
        html, html_room = ("", text_room) if draft.text_only else body("html", "places.html")
        sheets = draft.sheets if text_room.needs_sheet or html_room.needs_sheet else {}
        return Message(
            draft.at_s,
            draft.recipient,
            draft.kind,
            int(draft.level),
            subject,
            text.strip() + "\n",
            html,
            image,
            draft.link,
            draft.places,
            draft.attachments + as_attachments(sheets, settings.timezone),
        )

    def _draw(self, picture: Chart | MailMap, folders: tuple[Path, ...]) -> bytes | None:
        last, wording = self._last_drawn, (folders, languages.current_language())
        if last is None or last[0] is not picture or last[1] != wording:
            try:
                if isinstance(picture, Chart):
                    png = draw_chart(picture, self._words(folders))
                else:
                    png = draw_map(picture, self._words(folders, "briefing.words.txt"))
                last = self._last_drawn = picture, wording, png
            except Exception:
                if folders:
                    raise  # it may be the operator's words, so the shipped ones are tried next
                log.exception("a picture could not be drawn, so its message goes without")
                return None
        return last[2]

    def _words(self, folders: tuple[Path, ...], name: str = "words.txt") -> Any:
        return self._environment(folders, False).get_template(name).module

    def _environment(self, folders: tuple[Path, ...], html: bool) -> Environment:
        if folders:
            return self._own_environment(self.settings.timezone, html, folders)
        return shipped_environment(self.settings.timezone, html)


def _is_shipped(template: Template) -> bool:
    return Path(template.filename or "").parent == SHIPPED_TEMPLATES


@cache
def shipped_environment(timezone: str, html: bool) -> Environment:
    """Return the shipped templates, compiled once, as that takes longer than a cycle."""
    return _make_environment(timezone, html, ())


def _make_environment(timezone: str, html: bool, folders: tuple[Path, ...]) -> Environment:
    # Escaping goes by what is being written, not by file name: both kinds import words.txt.
    environment = Environment(
        loader=_PhraseLoader([*folders, SHIPPED_TEMPLATES], encoding="utf-8-sig"),
        autoescape=html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=None if folders else _SHIPPED_CACHE,
    )
    add_filters(environment, timezone)
    environment.globals["_over"] = _over
    environment.globals["palette"] = colours
    return environment


class _PhraseLoader(FileSystemLoader):
    """Completes an operator's file of phrases with the shipped phrases that it lacks."""

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Any]:
        own, path, is_current = super().get_source(environment, template)
        shipped = SHIPPED_TEMPLATES / template
        if not (template.endswith("words.txt") and shipped.is_file()) or shipped.samefile(path):
            return own, path, is_current
        top = environment.parse(own, template, path).body
        names = [node.name for node in top if isinstance(node, nodes.Macro)]
        targets = (node.target for node in top if isinstance(node, nodes.Assign))
        names += [target.name for target in targets if isinstance(target, nodes.Name)]
        # As one template, the shipped phrases use the operator's names for levels and months.
        # The operator's text comes first, so that a fault in it keeps its line number.
        kept = "".join(f"{{% set _own_{name} = {name} %}}" for name in names)
        restored = "".join(f"{{% set {name} = _over({name}, _own_{name}) %}}" for name in names)
        return f"{own}\n{kept}{shipped.read_text('utf-8')}{restored}", path, is_current


def _over(shipped: Any, own: Any) -> Any:
    return shipped | own if isinstance(shipped, dict) and isinstance(own, dict) else own


def add_filters(environment: Environment, timezone: str) -> None:
    """Add the filters and the translating functions that words.txt needs to an environment."""
    environment.add_extension("jinja2.ext.i18n")
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_callables(  # type: ignore[attr-defined]
        languages.gettext, languages.ngettext, newstyle=True, pgettext=languages.pgettext
    )
    # What a template sets at its top is worked out once, and then serves every language.
    lazy = partial(LazyProxy, enable_cache=False)
    environment.globals.update(
        lazy_gettext=partial(lazy, languages.gettext),
        language=lazy(languages.current_language),
        month_names=lazy(
            lambda: _names(get_month_names, "abbreviated", languages.current_language())
        ),
        weekday_names=lazy(lambda: _names(get_day_names, "wide", languages.current_language())),
    )
    environment.filters.update(
        local=lambda at_s: times.local(at_s, timezone),
        span=lambda seconds: languages.translated(times.span(seconds)),
        figure=lambda value, *beside: languages.decimal(numbers.figure(value, *beside)),
        decimal=languages.decimal,
        translated=languages.translated,
    )


@cache
def _names(get_names: Callable[..., Any], width: str, language: str) -> list[str]:
    names = get_names(width, locale=language)
    return [names[number].removesuffix(".") for number in sorted(names)]


def _template_fault(error: Exception, folder: Path) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"{f.filename}, line {f.lineno}" for f in frames if f.filename.startswith(str(folder))]
    return InputError(lines[-1] if lines else folder, str(error), "Mend or remove the template.")
