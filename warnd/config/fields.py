"""The kinds of value that settings files hold, and how a file's faults are reported."""

import difflib
import os
import re
import tomllib
from datetime import time
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from warnd.core.errors import InputError
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

MAX_TOML_BYTES = 32 * 2**20
MAX_KEY_PARTS = 32
SYSTEM_CREDENTIALS = Path("/etc/warnd/credentials")
_LONGEST_DAYS = 36_500
_UNITS_S = {"s": 1, "m": MINUTE_S, "h": HOUR_S, "d": DAY_S}
_SPAN = re.compile(r"(\d+(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)")
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"[\n\[{{,](?:{_KEY_PART}){{{MAX_KEY_PARTS}}}")
# What a word processor, a web page or Windows leaves in a line, and its cure.
_TYPING_MISTAKES = (
    (r"[\u2018\u2019\u201c\u201d]", 'Type its curly quotes again as plain ones: ".'),
    (r"[\xa0\u200b\u202f\u3000]", "It holds a space that is not a plain one. Type it again."),
    (r"\\", "Write a path with /, not a backslash."),
    (r"= *-?\d+,\d", "Write decimals with a point."),
    (r"= *\[? *\d*[^\W\d]", 'Put "quotes" around text. Write true and false in small letters.'),
)


def suggest(word: str, choices: Any) -> str:
    """Give a "Did you mean" sentence for the nearest of `choices`, or "" if none is near."""
    nearest = difflib.get_close_matches(word, list(choices), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""


class Section(BaseModel):
    """A table of a settings file, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.__pydantic_fields__:
                known = cls.__pydantic_fields__
                hint = suggest(key, known) or f" The keys here are {', '.join(known)}."
                raise ValueError(f'unknown key "{key}".{hint}')
        return table


def parse_duration_s(text: Any) -> int:
    """Convert a length of time such as "90m", "2 days" or "1h 30m" to seconds."""
    words = str(text).strip().lower()
    if words == "0":
        return 0
    if not re.fullmatch(rf"(?:{_SPAN.pattern}\s*)+", words):
        raise ValueError('not a length of time. Write it with its unit, as in "90m", "6h" or "2d"')
    seconds = sum(float(count) * _UNITS_S[unit[0]] for count, unit in _SPAN.findall(words))
    if seconds > _LONGEST_DAYS * DAY_S:
        raise ValueError(f"longer than the limit of {_LONGEST_DAYS:,} days. Shorten it")
    return round(seconds)


def _dumped_duration(seconds: int, info: SerializationInfo) -> int | str:
    """Give a length of time its unit, if it is to be read again as a setting."""
    return f"{seconds}s" if info.round_trip else seconds


def _clock_time(text: Any) -> Any:
    if isinstance(text, time):
        return text
    if not re.fullmatch(r"\d\d?:\d\d(:00)?", str(text)):
        raise ValueError('not a time of day. Write it as in "08:00"')
    return time(hour=int(text.split(":")[0]), minute=int(text.split(":")[1]))


def _zone_name(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'unknown time zone "{name}".{_zone_hint(name)}') from None
    return name


@lru_cache(maxsize=64)
def _zone_hint(name: str) -> str:
    """Suggest the time zone that was meant.

    It searches the disk, and the same slip may be in every gauge.
    """
    zones, word = sorted(available_timezones()), f"/{name}".lower().replace(" ", "_")
    meant = [zone for zone in zones if f"/{zone}".lower().endswith(word)]
    if meant:
        return f' Did you mean "{min(meant, key=len)}"?'
    return suggest(name, zones) or ' Use a name such as "Asia/Kuala_Lumpur".'


def _from_settings_folder(path: Path, info: ValidationInfo) -> Path:
    if re.search(r"[\0-\x1f]", str(path)):
        raise ValueError("this path holds a control character. Write it with /, not a backslash")
    return path_from((info.context or {}).get("folder", Path()), path)


def path_from(folder: Path, path: str | Path) -> Path:
    """Resolve a path that is written in the settings: from `folder`, with "~" expanded."""
    return Path(folder, os.path.expanduser(path))  # noqa: PTH111, as Path's raises for "~name"


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Item = TypeVar("Item")
Many = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
Seconds = Annotated[int, BeforeValidator(parse_duration_s), PlainSerializer(_dumped_duration)]
ClockTime = Annotated[time, BeforeValidator(_clock_time)]
ZoneName = Annotated[str, AfterValidator(_zone_name)]
RelativePath = Annotated[Path, AfterValidator(_from_settings_folder)]


class Secret(Section):
    """Where a secret is kept: `{ file = … }`, `{ env = … }` or `{ credential = … }`."""

    file: RelativePath | None = None
    env: str | None = None
    credential: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_plain_text(cls, value: Any) -> Any:
        if isinstance(value, str):
            raise ValueError(
                'a secret does not belong in the settings. Write { file = "PATH" }, '
                '{ env = "NAME" } or, under systemd, { credential = "NAME" }'
            )
        return value

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("give exactly one of file, env and credential")
        return self

    def reveal(self) -> str:
        """Read the secret now, so that a new one takes effect without a restart."""
        if self.env is not None:
            if self.env not in os.environ:
                raise InputError(
                    f"${self.env}", "this variable is not set", "Put the secret in it."
                )
            return os.environ[self.env]
        return read_text(self.file or _credential_file(str(self.credential))).strip()


def _credential_file(name: str) -> Path:
    """Find a credential: the copy that systemd made at the start, unless it has been renewed since.

    One that the unit does not load is read where `warnd check` found it.
    """
    loaded = Path(os.environ.get("CREDENTIALS_DIRECTORY", SYSTEM_CREDENTIALS), name)
    original = SYSTEM_CREDENTIALS / name
    if not os.access(loaded, os.F_OK):
        return original
    if os.access(original, os.R_OK) and original.stat().st_size:
        # Unlike the time of writing, st_ctime also moves when an older file is put in its place.
        return original if original.stat().st_ctime >= loaded.stat().st_mtime else loaded
    return loaded


def read_text(path: Path) -> str:
    """Read a small UTF-8 file, or raise an InputError that says why not."""
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise InputError(path, f"larger than the limit of {MAX_TOML_BYTES >> 20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(path, str(error.strerror), "Check the path and its permissions.") from None
    except UnicodeDecodeError:
        raise InputError(path, "not UTF-8 text", "Save it as UTF-8.") from None


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    """Parse the TOML that was read from `path`, with a cure for the usual typing mistakes."""
    if _DEEP_KEY.search(f"\n{text}"):  # tomllib's time and memory grow with its square
        raise InputError(path, f"a key has more than the limit of {MAX_KEY_PARTS} dotted parts")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, f"not valid TOML: {error}", _cure_for(error, text)) from None
    except (ValueError, RecursionError):
        raise InputError(path, "not valid TOML: a value is too long or too deeply nested") from None


def _cure_for(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Say how to mend a line of faulty TOML. The line is not quoted, as it may hold a secret."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1].partition("#")[0] if place else ""
    return next(
        (cure for sign, cure in _TYPING_MISTAKES if re.search(sign, line)), "Mend that line."
    )


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], table: Any, where: str | Path, folder: Path = Path()) -> Model:
    """Build `model`, or name the first key at fault. Relative paths start from `folder`."""
    try:
        return model.model_validate(table, context={"folder": folder})
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            cause = "this key is needed. Add it"
        raise InputError(f"{where}, {key}" if key else where, cause) from None
