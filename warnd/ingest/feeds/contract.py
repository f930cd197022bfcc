"""What the service asks of a feed, and what a feed gives back."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

from warnd.core.errors import InputError
from warnd.core.forecasts import ForecastRain
from warnd.core.readings import Readings
from warnd.core.text import storable


@dataclass(frozen=True)
class PullContext:
    """What a feed is told for one pull: the time, what it has fetched, and what is wanted."""

    now_s: int
    receipts: Mapping[str, str]  # what this feed's earlier batches asked to have remembered
    period_s: tuple[int, int] | None = None  # history to fetch; None for whatever is new
    progress: Callable[[int, int], None] = lambda done, total: None
    # By a gauge's name: the settings by which its stored readings were read, and their sources.
    setup_of: Callable[[str], str | None] = lambda gauge: None
    sources_of: Callable[[str], Collection[str]] = lambda gauge: ()


@dataclass(frozen=True)
class Batch:
    """One file, granule or reply. Its readings and receipts are stored in one transaction."""

    origin: str  # the file's or granule's name, with its version; never a secret
    readings: Mapping[str, Readings] = field(default_factory=dict)  # by source name
    receipts: Mapping[str, str | None] = field(default_factory=dict)  # None forgets one
    history: bool = False  # a backfill, as opposed to new readings
    written_s: float | None = None  # when a file was last changed
    copied: bool = False  # a gauge's table, which may be an old copy
    summed: bool = False  # its periods add up tips, and the first and last may lack some
    only_tips: bool = False  # its dry periods are those that have no row
    forecasts: Mapping[str, Sequence[ForecastRain]] = field(default_factory=dict)  # by source name


@dataclass(frozen=True)
class Problem:
    """Something for the operator to mend. It stands until a pull no longer reports it."""

    subject: str  # a file, a service or a token
    text: str  # the cause and the cure
    serious: bool = True  # False for a remark that stops nothing
    crash: Exception | None = field(default=None, compare=False)  # for the log

    def __post_init__(self) -> None:
        for part in ("subject", "text"):  # either may hold a file's name
            object.__setattr__(self, part, storable(getattr(self, part)))

    @classmethod
    def of_crash(cls, subject: str, error: Exception) -> Self:
        """Make a problem from any exception.

        Another library's message is not repeated, as it may quote a secret.
        """
        if isinstance(error, InputError):
            return cls.of(error, subject)
        reason = getattr(error, "strerror", None) or type(error).__name__
        cure = "It is tried again at the next pull. If this stays, look in the service's log."
        return cls(subject, f"it could not be read ({reason}). {cure}", crash=error)

    @classmethod
    def of(cls, error: InputError, subject: str = "", *, serious: bool = True) -> Self:
        """Make a problem from an InputError.

        `subject` says what was being done, where the error's own place does not.
        """
        subject = subject or error.where
        return cls(subject, str(error).removeprefix(f"{subject}: "), serious)

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}"


class Feed(Protocol):
    """A source of readings, which the service pulls at regular times."""

    name: str
    every_s: int  # how often the service pulls it

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Fetch what the receipts do not show as fetched. Feeds never touch the database."""


class ProbedFeed(Feed, Protocol):
    """A feed that can be tried without a whole pull. A gauge is tried by reading its table."""

    def probe(self, now_s: int) -> list[str | Problem]:
        """Say what works and what does not, for `warnd check --feeds`."""
