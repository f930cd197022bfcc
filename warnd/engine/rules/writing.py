"""Rule packs as TOML that people can read and edit."""

import json
import textwrap
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from warnd.engine.rules.pack import Pack, parse_pack
from warnd.engine.rules.pack_file import FORMAT

_WIDTH = 96


def write_pack(path: Path, content: Mapping[str, Any], comment: str = "") -> Pack:
    """Write a pack with the keys of `PackFile`, having first checked that it loads."""
    pack = compose_pack(path, content, comment)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(pack.text, encoding="utf-8")
    return pack


def compose_pack(
    path: Path, content: Mapping[str, Any], comment: str = "", table_content: bytes | None = None
) -> Pack:
    """Make a pack with the keys of `PackFile`, as if read from `path`, and write nothing.

    `table_content` is that of its `sites_file`.
    """
    lines = [f"# {line}" for line in textwrap.wrap(comment, _WIDTH)]
    content = {"format": FORMAT, **content}
    tables = {key: value for key, value in content.items() if isinstance(value, Mapping)}
    lines += _pairs({k: v for k, v in content.items() if k not in tables and k != "scenarios"})
    for name, table in tables.items():
        lines += ["", f"[{name}]", *_pairs(table)] if table else []
    for scenario in content.get("scenarios", ()):
        lines += ["", "[[scenarios]]", *_pairs(scenario)]
    return parse_pack("\n".join(lines) + "\n", path, table_content)


def _pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value: Any) -> str:
    match value:
        case str() if len(value) > _WIDTH:
            lines = textwrap.wrap(value, _WIDTH, break_long_words=False, break_on_hyphens=False)
            return '"""\\\n' + " \\\n".join(f"  {_toml(line)[1:-1]}" for line in lines) + '"""'
        case str() | bool():
            return json.dumps(value, ensure_ascii=False)
        case date():
            return value.isoformat()
        case Mapping():
            return "{ " + ", ".join(_pairs(value)) + " }"
        case [list(), *_]:
            rows = " ".join(_toml(row).replace(" ", "") + "," for row in value)
            return "[\n" + textwrap.indent(textwrap.fill(rows, _WIDTH), "  ") + "\n]"
        case list() | tuple():
            return "[" + ", ".join(map(_toml, value)) + "]"
    return str(value)
