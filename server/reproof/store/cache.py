"""The disposable SQLite cache of what the readers gave. No failure here stops a scan."""

from __future__ import annotations

import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from typing import Literal, NamedTuple

from reproof.model.errors import cause_of
from reproof.store import codec
from reproof.store.state import make_private, project_folder

CacheMode = Literal["auto", "read-only", "off", "rebuild"]

CACHE_MODES: tuple[CacheMode, ...] = ("auto", "read-only", "off", "rebuild")
FILE_NAME = "cache.sqlite"
DIAGNOSTICS = "diagnostics"

_SCHEMA = """CREATE TABLE IF NOT EXISTS readings (
    path BLOB, reader TEXT, salt TEXT, stamp TEXT, digest BLOB, facts BLOB, checksum INTEGER, written REAL,
    PRIMARY KEY (reader, path))"""


class Row(NamedTuple):
    stamp: str
    digest: bytes
    facts: bytes


class Cache:
    """`notices` says what went wrong with it, and `set_aside` where a corrupt one was moved."""

    def __init__(self, root: str, mode: CacheMode) -> None:
        self.mode = mode
        self.path = os.path.join(project_folder(root), FILE_NAME) if mode != "off" else ""
        self.notices: list[str] = []
        self.set_aside: str | None = None
        self._must_empty = mode == "rebuild"

    @property
    def is_written(self) -> bool:
        return self.mode in ("auto", "rebuild")

    def load(self, reader: str) -> dict[str, Row]:
        if self.mode in ("off", "rebuild") or not os.path.exists(self.path):
            return {}
        query = "SELECT path, stamp, digest, facts, checksum FROM readings WHERE reader = ? AND salt = ?"
        try:
            with closing(self._connect()) as connection:
                if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                    return {}
                rows = connection.execute(query, (reader, codec.salt())).fetchall()
            if any(zlib.crc32(row[3]) != row[4] for row in rows):
                raise sqlite3.DatabaseError("an entry does not match its checksum")
            return {os.fsdecode(row[0]): Row(*row[1:4]) for row in rows}
        except (sqlite3.Error, TypeError) as error:
            self.failed(error)
            return {}

    def save(self, rows: Mapping[tuple[str, str], Row], gone: Iterable[str] = ()) -> None:
        """Store rows by path and reader, and forget the paths that are gone."""
        gone = [(os.fsencode(path),) for path in gone]  # type: ignore[misc]
        if not self.is_written or not (rows or gone or self._must_empty):
            return
        salt, now = codec.salt(), time.time()
        values = [
            (os.fsencode(path), reader, salt, *row, zlib.crc32(row.facts), now) for (path, reader), row in rows.items()
        ]
        for _ in range(2):
            try:
                make_private(os.path.dirname(self.path))
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
                with closing(self._connect()) as connection, connection:
                    connection.execute("PRAGMA synchronous = OFF")
                    connection.execute("BEGIN IMMEDIATE")
                    connection.execute(_SCHEMA)
                    connection.execute("DELETE FROM readings WHERE ? OR salt != ?", (self._must_empty, salt))
                    connection.executemany("DELETE FROM readings WHERE path = ?", gone)
                    connection.executemany("INSERT OR REPLACE INTO readings VALUES (?,?,?,?,?,?,?,?)", values)
            except (sqlite3.Error, OSError) as error:
                if self.failed(error):
                    continue
            self._must_empty = False
            return

    def failed(self, error: Exception) -> bool:
        """Note a failure. True when the cache was corrupt and has been set aside, so that a new one can be made."""
        passing = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY)
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if isinstance(error, OSError) or code in (*passing, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR):
            self._note(f"the cache could not be used ({cause_of(error)})")
            return False
        if self.is_written:
            with suppress(OSError):
                folder = make_private(os.path.join(os.path.dirname(self.path), DIAGNOSTICS))
                target = os.path.join(folder, f"corrupt-cache-{time.time_ns()}.sqlite")
                os.replace(self.path, target)
                self.set_aside = target
                self._note(f"the cache was corrupt ({error}); it was set aside as {target} and rebuilt")
                return True
        self._note(f"the cache is corrupt ({error}) and was not used")
        return False

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=2, isolation_level=None)

    def _note(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
