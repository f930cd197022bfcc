"""Running SQL: statements, queries and transactions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

Record = TypeVar("Record")


class Connection:
    """An open database of any format. It is all of a `Store` that an upgrade may rely on."""

    path: Path
    _connection: sqlite3.Connection

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        """Run one SQL statement, and return its cursor."""
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Any) -> None:
        """Run one SQL statement for each row of parameters."""
        self._connection.executemany(sql, rows)

    def execute_script(self, script: str) -> None:
        """Run several SQL statements. Python's own `executescript` would end the transaction."""
        statement = ""
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.execute(statement)
                statement = ""

    def insert(self, sql: str, *parameters: Any) -> int:
        """Insert one row and return its id. SQLite has RETURNING only from 3.35."""
        row_id = self.execute(sql, *parameters).lastrowid
        assert row_id is not None
        return row_id

    def value(self, sql: str, *parameters: Any) -> Any:
        """Run a query, and return the first column of its first row, or None."""
        row = self.execute(sql, *parameters).fetchone()
        return None if row is None else row[0]

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        """Run a query, and return the first column of every row."""
        return [row[0] for row in self.execute(sql, *parameters)]

    def one(self, record: Callable[..., Record], sql: str, *parameters: Any) -> Record | None:
        """Run a query, and make a record of its first row, or return None."""
        row = self.execute(sql, *parameters).fetchone()
        return None if row is None else record(*row)

    def all(self, record: Callable[..., Record], sql: str, *parameters: Any) -> list[Record]:
        """Run a query, and make a record of each row."""
        return [record(*row) for row in self.execute(sql, *parameters)]

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """Run a block all or nothing, on one view of the data. Within another, it joins that."""
        if self._connection.in_transaction:
            yield
            return
        # A writer takes its lock at the start, as a reader cannot wait to become one.
        self.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self.execute("COMMIT")
        finally:
            self._connection.rollback()
