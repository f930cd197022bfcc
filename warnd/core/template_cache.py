"""Shipped templates, compiled once and kept on disk, as compiling takes longer than rendering."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket, BytecodeCache

from warnd.core.caches import cache_roots, installed_version
from warnd.core.files import replacing

_CHECKSUM_BYTES = 32


class TemplateCache(BytecodeCache):
    """Jinja's own cache trusts a damaged file, and overlooks a change of options. This does not.

    `source` is the file of the module that sets up the environment. Where nothing can be written,
    each process compiles afresh.
    """

    def __init__(self, source: str) -> None:
        self._source = Path(source)
        versions = f"{installed_version()} {jinja2.__version__}"
        self._made_by = versions.encode() + self._source.read_bytes()

    def load_bytecode(self, bucket: Bucket) -> None:
        """Fill a bucket from the first sound file. Jinja checks that its template is the same."""
        for path in self._paths(bucket):
            with suppress(OSError):
                content = path.read_bytes()
                if content[:_CHECKSUM_BYTES] == self._checksum(content[_CHECKSUM_BYTES:]):
                    bucket.bytecode_from_string(content[_CHECKSUM_BYTES:])
            if bucket.code:
                return

    def dump_bytecode(self, bucket: Bucket) -> None:
        """Keep a bucket in the first place that can be written."""
        code = bucket.bytecode_to_string()
        for path in self._paths(bucket):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as draft:
                    draft.write_bytes(self._checksum(code) + code)
                return

    def _paths(self, bucket: Bucket) -> list[Path]:
        name = f"{bucket.key}.{'escaped' if bucket.environment.autoescape else 'plain'}"
        return [root / "jinja" / name for root in cache_roots(self._source)]

    def _checksum(self, code: bytes) -> bytes:
        return sha256(self._made_by + code).digest()
