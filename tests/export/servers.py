"""Database servers for one run: each in a new folder, on a Unix socket there, with no network."""

import io
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

#: The servers refuse to run as root.
USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
_MOST_SECONDS = 600
_FIRST_TAG = b'<resultset xmlns:xsi="xsi">'


class DatabaseError(Exception):
    pass


class Server:
    """A subclass says how to start the server, how to quote, and how to `run` a script."""

    def __init__(self, folder):
        self.folder = folder

    @classmethod
    @contextmanager
    def started(cls):
        """Skip the test if the server is not installed."""
        if os.name != "posix":
            pytest.skip("The servers need a Unix socket.")
        with tempfile.TemporaryDirectory() as folder:
            shutil.chown(folder, USER or os.geteuid())
            server = cls(Path(folder))
            command = server.prepare()
            with (server.folder / "log").open("wb") as log:
                server.process = subprocess.Popen(
                    command, stdout=log, stderr=log, user=USER, cwd=folder, env={}
                )
            try:
                server.wait_until_ready()
                yield server
            finally:
                server.process.send_signal(cls.STOP)
                server.process.wait()

    def wait_until_ready(self):
        deadline = time.monotonic() + _MOST_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                return self.run(self.FIRST_SCRIPT)
            except DatabaseError:
                time.sleep(0.2)
        raise DatabaseError((self.folder / "log").read_text(errors="replace"))

    def call(self, *command, script=""):
        done = subprocess.run(
            command,
            input=script.encode(),
            capture_output=True,
            user=USER,
            cwd=self.folder,
            env={},
            timeout=_MOST_SECONDS,
        )
        if done.returncode:
            raise DatabaseError(done.stderr.decode(errors="replace")[-2000:])
        return done.stdout

    def name(self, name):
        return self.QUOTE + name.replace(self.QUOTE, 2 * self.QUOTE) + self.QUOTE

    def table(self, columns, types=(), name="data"):
        """Return a script that makes a table. `types` has that of each column that is not text."""
        types, table = dict(types), self.name(name)
        declared = ", ".join(f"{self.name(x)} {types.get(x, self.TEXT)}" for x in columns)
        rows = zip(*columns.values(), strict=True)
        values = ", ".join(f"({', '.join(map(self.literal, row))})" for row in rows)
        return (
            f"DROP TABLE IF EXISTS {table} CASCADE; CREATE TABLE {table} ({declared}); "
            f"INSERT INTO {table} VALUES {values};\n"
        )

    def score(self, query, columns, types=()):
        return self.run(self.table(columns, types) + query)


def _with_numbers(frame):
    """The clients print all as text. Columns go by place, as two may share a name."""
    for place, title in enumerate(frame.columns):
        if "P(" in title:
            frame.isetitem(place, frame.iloc[:, place].map(lambda text: float(text or "nan")))
    return frame


class PostgreSQL(Server):
    DIALECT, QUOTE, TEXT = "postgresql", '"', "text"
    FIRST_SCRIPT, STOP = "SELECT 1", getattr(signal, "SIGQUIT", None)

    def prepare(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not (initdb := shutil.which("initdb") or next(reversed(debian), None)):
            pytest.skip("PostgreSQL is not installed; on Debian it is postgresql.")
        self.programs = Path(initdb).resolve().parent
        self.call(initdb, "--no-sync", "--locale=C", "-E", "UTF8", "db")
        return [self.programs / "postgres", "-D", "db", "-F", "-h", "", "-k", self.folder]

    def run(self, script):
        """Return what the script's one SELECT gives."""
        options = "-qX", "--csv", "-v", "ON_ERROR_STOP=1", "-h", self.folder, "-d", "postgres"
        script = f"SET client_encoding = 'UTF8'; {script}"
        if printed := self.call(self.programs / "psql", *options, script=script):
            cells = pd.read_csv(io.BytesIO(printed), header=None, dtype=str, na_filter=False)
            return _with_numbers(pd.DataFrame(cells[1:].to_numpy(), columns=list(cells.iloc[0])))

    def literal(self, cell):
        return "NULL" if cell is None else "'" + str(cell).replace("'", "''") + "'"


class MariaDB(Server):
    #: As is usual there, texts are equal whatever their case, their accents and their last blanks.
    DIALECT, QUOTE, TEXT = "mariadb", "`", "text COLLATE utf8mb4_general_ci"
    FIRST_SCRIPT, STOP = (
        "CREATE DATABASE test CHARACTER SET utf8mb4",
        getattr(signal, "SIGKILL", None),
    )
    #: Strict modes turn a warning into an error when a result is stored.
    MODE = "TRADITIONAL"

    def prepare(self):
        server = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
        self.client = shutil.which("mariadb")
        if not (server and self.client):
            pytest.skip("MariaDB is not installed; on Debian it is mariadb-server.")
        # With no accounts, the server needs no tables of its own. The folder is closed to others.
        self.call(shutil.which("mkdir"), "db")
        return [server, *self.options(), "--skip-grant-tables", "--innodb-log-file-size=8M"]

    def options(self):
        return [
            *("--no-defaults", "--skip-networking", f"--socket={self.folder}/socket"),
            *(f"--datadir={self.folder}/db", f"--tmpdir={self.folder}"),
            *("--innodb-flush-log-at-trx-commit=0", f"--sql-mode={self.MODE}"),
        ]

    def run(self, script):
        """Return what the script's one SELECT gives."""
        options = ["--no-defaults", "--protocol=socket", f"--socket={self.folder}/socket"]
        options += ["--user=root", "--xml", "--default-character-set=utf8mb4"]
        options += ["test"] * (script != self.FIRST_SCRIPT)
        if printed := self.call(self.client, *options, script=script):
            # The first tag repeats the statement, which need not be valid in XML.
            xml = _FIRST_TAG + printed[printed.index(b"<row>") :]
            rows = ElementTree.fromstring(xml.replace(b"\1", b"1"))  # a BIT is printed as a byte
            titles = [field.get("name") for field in rows[0]]
            cells = [[field.text or "" for field in row] for row in rows]
            return _with_numbers(pd.DataFrame(cells, columns=titles))

    def literal(self, cell):
        if isinstance(cell, str):
            return f"_utf8mb4 X'{cell.encode().hex()}'"
        return "NULL" if cell is None else str(cell)


class MySQL(MariaDB):
    DIALECT, TEXT = "mysql", "text COLLATE utf8mb4_0900_ai_ci"

    def prepare(self):
        server, self.client = shutil.which("mysqld"), shutil.which("mysql")
        if not (server and self.client) or b"MariaDB" in self.call(server, "--no-defaults", "-V"):
            pytest.skip("MySQL is not installed; conda-forge has mysql-server and mysql-client.")
        options = [*self.options(), "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"]
        self.call(server, *options, "--initialize-insecure")
        return [server, *options]
