"""An inventory of past landslides, with the settings that say how it is to be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field

from warnd.config.fields import ZoneName, validate
from warnd.config.gauge_format import Name, Texts
from warnd.config.layers import LayerFormat
from warnd.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

InventorySource: TypeAlias = "InventoryFile | pd.DataFrame | str | Path"


class InventoryFormat(LayerFormat):
    """How an inventory is laid out. What is left unset is taken from the file, or asked for."""

    time_columns: Annotated[Texts, Field(max_length=6)] = ()
    site_column: Name | None = None  # "" for none
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    timezone: ZoneName | None = None  # of its clock, if that is not the sites'


class InventoryFile:
    """An inventory that needs settings, to give wherever a function takes landslides.

    Parameters
    ----------
    source
        A table, a GIS layer or a DataFrame.
    **settings
        How to read it, such as `encoding`, `date_order`, `time_columns` or `lat_column`.

    Examples
    --------
    >>> import warnd
    >>> slides = warnd.InventoryFile("slides.csv", encoding="cp1252", date_order="dmy")
    """

    option = ""  # the command's option for its settings; blank in Python

    def __init__(self, source: "pd.DataFrame | str | Path", **settings: Any) -> None:
        self.source = Path(source) if isinstance(source, str) else source
        self.form = validate(InventoryFormat, settings, "the inventory's settings")

    @classmethod
    def of(cls, source: "InventorySource") -> "InventoryFile":
        """Give a bare file or DataFrame the default settings."""
        return source if isinstance(source, InventoryFile) else cls(source)

    @classmethod
    def of_option(cls, option: str, keys: dict[str, str], path: str | Path) -> Self:
        """Make one whose settings a command's `option` gave, so that messages can name it."""
        file = cls(path)
        file.option, file.form = option, validate(InventoryFormat, keys, option)
        return file

    def __str__(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else "landslides"

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Add to a refusal that names a setting how to give it."""
        try:
            yield
        except InputError as error:
            if not any(f" {key}" in error.cure for key in InventoryFormat.model_fields):
                raise
            how = (
                f"{self.option} KEY=VALUE" if self.option else "warnd.InventoryFile(file, KEY=...)"
            )
            cure = f"{error.cure} Give a setting as {how}."
            raise InputError(error.where, error.cause, cure) from None
