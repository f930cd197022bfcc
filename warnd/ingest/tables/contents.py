"""The bytes of a table's file, unpacked if it is gzipped, and within the limits of size."""

import gzip
import io
import re
import zlib
from pathlib import Path

from warnd.core.errors import InputError

MAX_BYTES = 2**30
MAX_SWELLING, _SMALL_BYTES = 200, 64 * 2**20  # a gzip file may swell more if it stays small
_GZIP = b"\x1f\x8b"
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[\[{\]])')


def read_content(path: Path) -> bytes:
    """Read a file's bytes, or raise an InputError if it is too large or cannot be read."""
    try:
        _refuse_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, str(error.strerror), "Check the path and its permissions.") from None


def is_json(content: bytes) -> bool:
    """Tell whether a file begins as JSON does."""
    return bool(_JSON_START.match(content))


def unpacked(content: bytes, name: str) -> bytes:
    """Unpack content that is gzipped, and return any other as it is."""
    if content.startswith(_GZIP):
        try:
            content = _gunzipped(content, name)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(name, f"a damaged gzip file ({error})", "Copy it again.") from None
    _refuse_size(len(content), name)
    return content


def _gunzipped(content: bytes, name: str) -> bytes:
    most = min(max(MAX_SWELLING * len(content), _SMALL_BYTES), MAX_BYTES)
    with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
        if stream.read(len(_GZIP)) == _GZIP:
            raise InputError(name, "a gzip file inside another", "Unpack it first.")
        # Measured first, so that a file past a limit never reaches memory.
        _refuse_size(size := stream.seek(most + 1), name)
        if size > most:
            cause = f"unpacks to more than the limit of {MAX_SWELLING} times its size"
            raise InputError(name, cause, "If it is a real table, unpack it first.")
        stream.seek(0)
        return stream.read(size + 1)  # to its end, where the checksum is


def _refuse_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        cause = f"holds more than the limit of {MAX_BYTES >> 20} MiB"
        raise InputError(name, cause, "Split it into several files.")
