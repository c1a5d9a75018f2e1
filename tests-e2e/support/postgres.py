"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

PASSWORD = "only-for-this-test-9431"


def programs():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if initdb := next(filter(None, found), None):
        return Path(initdb).resolve().parent
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up("PostgreSQL is not installed (apt-get install postgresql)")


class Server:
    def __init__(self, folder):
        self.bin, self.data = programs(), folder / "data"
        self.account = {"cwd": folder}
        (folder / "password").write_text(PASSWORD)
        if os.name == "posix" and os.geteuid() == 0:  # the server refuses to run as root
            self.account |= {"user": "nobody", "group": "nogroup", "extra_groups": []}
            shutil.chown(folder, "nobody")
        options = "--no-sync -U pm -A password -E UTF8 --locale=C.UTF-8 --pwfile=password -D data"
        subprocess.run(
            [self.bin / "initdb", *options.split()], check=True, capture_output=True, **self.account
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://pm:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        settings = ["-k", "", "-c", "deadlock_timeout=100ms", "-c", "shared_buffers=32MB"]
        settings += ["-c", "autovacuum=off"]  # so that nothing but the tests writes
        command = [self.bin / "postgres", "-D", "data", *address, *settings]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.account)
        while subprocess.run([self.bin / "pg_isready", "-q", *address]).returncode:
            assert self.process.poll() is None, "the server did not start"
            time.sleep(0.05)

    def kill(self):
        """End the server and all its processes with no warning."""
        self.process.send_signal(signal.SIGSTOP)
        children = psutil.Process(self.process.pid).children()
        for process in (*children, self.process):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                while child.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.01)

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


@contextmanager
def running_server():
    with tempfile.TemporaryDirectory(prefix="pm-postgres-") as folder:
        server = Server(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
