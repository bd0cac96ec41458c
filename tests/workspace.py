"""Whole commands and servers, run as a user would run them."""

import hashlib
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from textwrap import dedent

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[1]
SMALL = ("source.admissions=12000", "tuning.batches=1", "tuning.batch_size=3", "tuning.folds=3")
GIT_USER = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "Test", "EMAIL": "test@example.org"}.items()
}


class Workspace:
    """A folder in which whole commands run, as a user's would."""

    def __init__(self, path):
        self.path = path
        self.environment = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | GIT_USER

    def __truediv__(self, name):
        return self.path / name

    def start(self, *words, **options):
        return subprocess.Popen(list(map(str, words)), cwd=self.path, env=os.environ | self.environment, **options)

    def call(self, *words, exit_code=0):
        """Run a program, check its exit code, and return all that it printed."""
        process = self.start(*words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        printed = process.communicate()[0]
        assert process.returncode == exit_code, printed
        assert "Traceback" not in printed, printed
        return printed

    @contextmanager
    def serving(self, *words, port):
        """Run a server on loopback until the block ends."""
        with (self.path.parent / f"server-{port}.log").open("w+") as log:
            server = self.start(*words, stdout=log, stderr=log, start_new_session=True)
            try:
                deadline = time.monotonic() + 180
                while not answers(port):
                    assert server.poll() is None, Path(log.name).read_text()
                    assert time.monotonic() < deadline, Path(log.name).read_text()
                    time.sleep(0.2)
                yield f"http://127.0.0.1:{port}"
            finally:
                stop(server)

    def python(self, code):
        return self.call(sys.executable, "-c", dedent(code))

    def hashes(self, *folders):
        """The content of every file in some folders."""
        files = (path for folder in folders for path in sorted((self / folder).rglob("*")) if path.is_file())
        return {str(path.relative_to(self.path)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}

    def runs(self, condition=""):
        client = self.client()
        return client.search_runs([found.experiment_id for found in client.search_experiments()], condition)

    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.environment.get("MLFLOW_TRACKING_URI", f"sqlite:///{self / 'mlruns/mlflow.db'}"))

    def commit(self):
        self.call("git", "add", "--all")
        self.call("git", "commit", "--quiet", "-m", "Run")

    def wardrisk(self, *words, exit_code=0):
        return self.call("wardrisk", *words, exit_code=exit_code)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def stop(process, how=signal.SIGKILL):
    """End a process that was started in a session of its own, with all that it started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, how)
    return process.wait()
