"""Read the files of a feed's folder that are new, and forget those that have gone."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from warnd.core.errors import InputError
from warnd.core.text import counted, storable
from warnd.ingest.feeds.contract import Batch, Feed, Problem, PullContext
from warnd.ingest.feeds.folder_watch import FolderWatch


class FeedFolder(FolderWatch):
    """A feed's folder, which remembers when its receipts were last seen to cover every file."""

    _covered: tuple[int, str] | None = None

    def problems(self) -> list[Problem]:
        """List what is wrong with the folder itself."""
        if self.files or self.faults:
            return [*map(Problem.of, self.faults)]
        text = "no file matches this path. Check the path, or put files there."
        return [Problem(str(self.pattern), text, serious=False)]

    def removal(self, receipts: Mapping[str, str]) -> list[Batch]:
        """Give a batch that forgets the files which have gone, if any have."""
        gone = () if self.faults else receipts.keys() - map(storable, self.files)
        return [Batch("files removed", receipts=dict.fromkeys(gone), history=True)] if gone else []

    def is_covered(self, digest: str = "") -> bool:
        """Say whether nothing has changed since `note_covered`, with these settings."""
        return self._covered == (self.version, digest)

    def note_covered(self, digest: str = "") -> None:
        """Note that the stored receipts show every file as read, so that none need be compared."""
        self._covered = self.version, digest


def pull_folder(
    folder: FeedFolder,
    context: PullContext,
    digest: str,
    read: Callable[[Path, int], Batch],
    by_name: bool = False,
) -> Iterator[Batch | Problem]:
    """Read new and changed files, oldest first or `by_name`.

    `digest` stands for the settings. When it changes, every file is read again.
    """
    folder.look()
    yield from folder.problems()
    if folder.is_covered(digest):
        return
    yield from folder.removal(context.receipts)
    files = folder.files
    names = sorted(files) if by_name else files
    stamps = {name: f"{files[name].st_size} {files[name].st_mtime_ns} {digest}" for name in names}
    fresh = [
        name for name, stamp in stamps.items() if context.receipts.get(storable(name)) != stamp
    ]
    if not fresh:
        folder.note_covered(digest)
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
