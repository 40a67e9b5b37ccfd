import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]

BELAY = str(Path(sys.executable).with_name("belay"))
ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BELAY_STORE", raising=False)
    return tmp_path


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def command(*words, status=0, **options):
    done = subprocess.run(
        words,
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + (done.stderr if status else "")


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def serve():
    """Starts `belay serve`, and gives its URL and its process."""
    started = []

    def start(path, **variables):
        words = [BELAY, "serve", path, "--listen", "127.0.0.1:0"]
        with open("server.log", "w") as log:
            started.append(subprocess.Popen(words, stderr=log, env=os.environ | variables))
        eventually(lambda: "listening" in Path("server.log").read_text())
        return re.search(r"http://\S+", Path("server.log").read_text())[0], started[-1]

    yield start
    for server in started:
        server.kill()
        server.wait()
