"""PostgreSQL, started by the tests on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.needs import eventually, free_port, require


@contextmanager
def postgres():
    """Gives a function that makes an empty database and returns its URL."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    initdb = Path(require(found[0], "needs PostgreSQL's initdb"))
    # PostgreSQL refuses to run as root.
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quiet = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run(
            [initdb, "-U", "postgres", "-E", "UTF8", "-A", "trust", "-N", folder],
            check=True,
            **quiet,
        )
        options = ["-D", folder, "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        server = subprocess.Popen(
            [initdb.with_name("postgres"), *options], stderr=subprocess.DEVNULL, **quiet
        )
        url = f"postgresql://postgres@127.0.0.1:{port}/"

        def new_database():
            name = f"test_{uuid.uuid4().hex}"
            with psycopg.connect(url + "postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return url + name

        try:
            ready = [initdb.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            eventually(lambda: subprocess.run(ready).returncode == 0)
            yield new_database
        finally:
            server.send_signal(3)
            server.wait()
