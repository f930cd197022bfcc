"""Find the files that a path or a glob names, and read those that are new."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from warnd.core.errors import InputError
from warnd.core.text import counted, storable
from warnd.ingest.feeds.contract import Batch, Feed, Problem, PullContext

# Files that an editor or a transfer has not finished with.
_UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".tmp", ".crdownload", "~")
_CURE = "Check its permissions and, if it is a link, where it leads. Or remove it."

OnFault = Callable[[InputError], None]

# pathlib would be slower over thousands of gauges.
# ruff: noqa: PTH112, PTH114, PTH116, PTH118, PTH208


def matching_files(
    pattern: Path, on_fault: OnFault = lambda fault: None
) -> dict[str, os.stat_result]:
    """List the files that a path, folder or glob names, each with its status.

    They come oldest first, so that the newest has the last word. A name that cannot be followed, or
    a folder that cannot be listed, goes to `on_fault`.
    """
    # Brackets in the name of a real folder are not wildcards.
    existing = next(path for path in (pattern, *pattern.parents) if os.path.lexists(path))
    wildcards = pattern.relative_to(existing).parts or (("*",) if os.path.isdir(pattern) else ())
    files = []
    for name in _expand(str(existing), wildcards, set(), on_fault):
        if name.endswith(_UNFINISHED_SUFFIXES) or f"{os.sep}~$" in name:
            continue
        status = _status(name, on_fault)
        if status and stat.S_ISREG(status.st_mode):
            files.append((status, name))
        elif status and not stat.S_ISDIR(status.st_mode):
            cause = "this is a pipe or a device, not a file"
            on_fault(InputError(storable(name), cause, "Remove it, or narrow the path."))
    files.sort(key=lambda file: (file[0].st_mtime_ns, file[1]))
    return {name: status for status, name in files}


def _expand(
    path: str, wildcards: Sequence[str], searched: set[object], on_fault: OnFault
) -> Iterator[str]:
    """Yield the paths that match some wildcards.

    Unlike `glob`, it tells of closed folders, and does not follow links round in a circle.
    """
    if not wildcards:
        yield path
        return
    part, rest = wildcards[0], wildcards[1:]
    if not {"*", "?", "["} & set(part):
        yield from _expand(os.path.join(path, part), rest, searched, on_fault)
        return
    status = _status(path, on_fault)
    if not (status and stat.S_ISDIR(status.st_mode)):
        return
    if (search := (status.st_dev, status.st_ino, len(wildcards))) in searched:
        return
    searched.add(search)
    try:
        names = sorted(os.listdir(path))
    except OSError as error:
        on_fault(InputError(storable(path), str(error.strerror), _CURE))
        return
    if part == "**":
        yield from _expand(path, rest or ("*",), searched if rest else set(), on_fault)
        rest = wildcards
    for name in names:
        if fnmatchcase(name, part) and (part[0] == "." or name[0] != "."):
            yield from _expand(os.path.join(path, name), rest, searched, on_fault)


def _status(name: str, on_fault: OnFault) -> os.stat_result | None:
    try:
        return os.stat(name)
    except OSError as error:
        absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        if not absent or os.path.islink(name):
            on_fault(InputError(storable(name), str(error.strerror), _CURE))
        return None


def survey_folder(
    pattern: Path, receipts: Mapping[str, str], ignored_suffixes: tuple[str, ...] = ()
) -> tuple[dict[str, os.stat_result], list[Batch | Problem]]:
    """List a feed's files, with the folder's problems and a batch that forgets those now gone."""
    faults: list[InputError] = []
    found = matching_files(pattern, faults.append).items()
    files = {name: status for name, status in found if not name.endswith(ignored_suffixes)}
    outcomes: list[Batch | Problem] = [*map(Problem.of, faults)]
    if not (files or faults):
        text = "no file matches this path. Check the path, or put files there."
        outcomes.append(Problem(str(pattern), text, serious=False))
    if not faults and (gone := receipts.keys() - map(storable, files)):
        outcomes.append(Batch("files removed", receipts=dict.fromkeys(gone), history=True))
    return files, outcomes


def pull_folder(
    pattern: Path,
    context: PullContext,
    digest: str,
    read: Callable[[Path, int], Batch],
    by_name: bool = False,
) -> Iterator[Batch | Problem]:
    """Read new and changed files, oldest first or `by_name`.

    `digest` stands for the settings. When it changes, every file is read again.
    """
    files, outcomes = survey_folder(pattern, context.receipts)
    yield from outcomes
    names = sorted(files) if by_name else files
    stamps = {name: f"{files[name].st_size} {files[name].st_mtime_ns} {digest}" for name in names}
    fresh = [
        name for name, stamp in stamps.items() if context.receipts.get(storable(name)) != stamp
    ]
    for done, name in enumerate(fresh, 1):
        try:
            batch = read(Path(name), context.now_s)
        except InputError as error:
            yield Problem.of(error)
        except OSError as error:
            yield Problem.of(InputError(name, str(error.strerror), "Check its permissions."))
        except Exception as error:  # a fault of ours over one file must not stop the others
            yield Problem.of_crash(name, error)
        else:
            history = batch.history or context.period_s is not None
            origin, receipts = storable(batch.origin), {storable(name): stamps[name]}
            yield replace(batch, origin=origin, receipts=receipts, history=history)
        context.progress(done, len(fresh))


def probe_folder(pattern: Path, feed: Feed, now_s: int) -> list[str | Problem]:
    """Try a feed on every file of its folder, and say what was read and what was not."""
    outcomes = list(feed.pull(PullContext(now_s, {})))
    problems = [outcome for outcome in outcomes if isinstance(outcome, Problem)]
    files = len(outcomes) - len(problems)
    return [f"read {counted(files, 'file')} at {pattern}", *problems] if files else [*problems]
