"""The SQLite file of a class: its transactions, and what its failures mean."""

import asyncio
import contextlib
import sqlite3
import threading
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from . import schema
from .schema import FORMAT_VERSION

FILE_NAME = "classroom.sqlite"
#: The variable that tells a kernel the folder of its class.
FOLDER_VARIABLE = "CATLIB_CLASSROOM"
#: Set in the kernel of a student whom the teacher has let into the dashboard.
GUEST_VARIABLE = "CATLIB_GUEST"
_LOCK_WAIT_SECONDS = 20

_SETTINGS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    # Deleting the journal is what commits, and only EXTRA waits for that to reach the disk.
    "synchronous = EXTRA",
    # On macOS an ordinary sync leaves the data in the drive's own cache.
    "fullfsync = ON",
)
_FOREIGN = "is not a catlib database, and was left as it is. Choose another folder."
_READ_ONLY = "cannot be written: the disk, folder or file is read-only."
_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot be written: the disk is full.",
    sqlite3.SQLITE_IOERR: "cannot be used: the disk is full or failing.",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: it is missing, or the disk is read-only or full.",
    sqlite3.SQLITE_BUSY: "is locked by another program.",
    sqlite3.SQLITE_NOTADB: _FOREIGN,
    sqlite3.SQLITE_CORRUPT: "is damaged.",
}


class DatabaseError(OSError):
    """The database cannot be used. The message has no path, since students see it too."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The class's {FILE_NAME} {cause}")


class Database:
    """The database in `folder`, or with None one in memory. An older format is brought up to date.

    Parameters
    ----------
    create : make the folder and the file if they are missing
    copy : work on a copy in memory, and leave the file as it is
    """

    def __init__(self, folder: Path | None, *, create: bool = False, copy: bool = False) -> None:
        self._lock = threading.RLock()
        address = ":memory:"
        if folder is not None:
            path = folder.resolve() / FILE_NAME
            if create:
                _make_folder(folder)
            elif not path.is_file():
                raise FileNotFoundError(f"There is no class in {folder}: it has no {FILE_NAME}.")
            # As a URI, a Windows network path would name a host, which SQLite refuses.
            address = str(path)
        with _explained():
            self._connection = _connect(":memory:" if copy else address)
            if copy:
                with contextlib.closing(_connect(address)) as original:
                    original.backup(self._connection)
        create = create or folder is None
        with self.transaction(write=create) as connection:
            if create and not connection.execute("SELECT * FROM sqlite_master").fetchone():
                schema.create(connection)
            outdated = _format(connection) < FORMAT_VERSION
        if outdated:
            with self.transaction(write=True) as connection:
                # Another process may have done it meanwhile.
                if _format(connection) < FORMAT_VERSION:
                    schema.migrate(connection)

    def run(self, statement: str, values: Any = ()) -> list[sqlite3.Row]:
        """The rows of a statement. Outside a `transaction`, it is one by itself."""
        with self._lock, _explained():
            return self._connection.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk when the outermost one ends. Writers take turns."""
        connection = self._connection
        with self._lock, _explained():
            if not connection.in_transaction:
                with connection:
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection
                return
            connection.execute("SAVEPOINT part")
            try:
                yield connection
            except BaseException:
                # A full disk ends the whole transaction, and its savepoints with it.
                if connection.in_transaction:
                    connection.execute("ROLLBACK TO part")
                raise
            finally:
                if connection.in_transaction:
                    connection.execute("RELEASE part")

    @contextlib.asynccontextmanager
    async def group(self) -> AsyncIterator[None]:
        """One commit for many transactions. Only the waits for the lock and the disk use a thread.

        In a thread, each statement would wait for a busy event loop to give up Python's lock.
        """
        with _explained():
            await asyncio.to_thread(self._connection.execute, "BEGIN IMMEDIATE")
            try:
                yield
                await asyncio.to_thread(self._connection.commit)
            except Exception:
                self._connection.rollback()
                raise

    @contextlib.contextmanager
    def write_ahead(self) -> Iterator[None]:
        """For a server: a commit is one write, and no reader holds it up.

        Afterwards the one file is the whole of the data again, unless another program has it open.
        """
        self.run("PRAGMA journal_mode = WAL")
        # A connection opens the log only when it reads, and cannot remove one that it never opened.
        self.revision()
        try:
            yield
        finally:
            with contextlib.suppress(sqlite3.Error):
                self._connection.execute("PRAGMA busy_timeout = 1000")
                self._connection.execute("PRAGMA journal_mode = DELETE")

    def revision(self) -> tuple[int, int]:
        """A value that changes whenever any process writes."""
        return self.run("PRAGMA data_version")[0][0], self._connection.total_changes

    def check_writable(self) -> None:
        self.run(f"PRAGMA user_version = {FORMAT_VERSION}")

    def rebuild(self) -> None:
        """Write the file afresh. Rows that once moved between pages leave copies in the gaps."""
        self.run("VACUUM")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(
            f"The folder {folder} cannot be made: {error.strerror}. Is the disk read-only or full?"
        ) from None


def _connect(address: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        address, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    connection.row_factory = sqlite3.Row
    for setting in _SETTINGS:
        connection.execute(f"PRAGMA {setting}")
    return connection


def _format(connection: sqlite3.Connection) -> int:
    if connection.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
        raise DatabaseError(_FOREIGN)
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if not 1 <= version <= FORMAT_VERSION:
        raise DatabaseError(
            f"has format {version}, and this catlib reads formats 1 to {FORMAT_VERSION}. "
            "It was left as it is. Upgrade catlib, or choose another folder."
        )
    return version


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        # The low byte of an extended result code is its kind.
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if cause is None:
            raise
        raise DatabaseError(cause) from error
