"""The tests' process uses the one import, and sends to a real collector."""

import os
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
import requests
from provider import Provider

import runlight
import runlight.auto
from runlight import _safety
from runlight._tracing import lifecycle

ROOT = Path(__file__).parents[3]
_OUTSIDE = re.compile(r"(RUNLIGHT|OTEL|OPENAI|ANTHROPIC|GOOGLE|GEMINI|LANGSMITH|LANGCHAIN)_|.*_PROXY$", re.IGNORECASE)


@pytest.fixture(scope="session", autouse=True)
def collector(tmp_path_factory):
    for name in [name for name in os.environ if _OUTSIDE.match(name)]:
        del os.environ[name]
    command = ["node", ROOT / "dist/runlight.js", "serve"]
    env = os.environ | {"RUNLIGHT_PORT": "0", "RUNLIGHT_GRPC_PORT": "0"}
    with subprocess.Popen(
        command,
        cwd=tmp_path_factory.mktemp("data"),
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            url = next(match[1] for line in process.stdout if (match := re.search(r"Send spans to +(\S+)", line)))
            os.environ.update(RUNLIGHT_URL=url, OTEL_SERVICE_NAME="app", OPENAI_AGENTS_DISABLE_TRACING="1")
            yield url
            runlight.flush()
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def server():
    provider = Provider()
    os.environ.update(OPENAI_BASE_URL=f"{provider.url}/v1", OPENAI_API_KEY="scripted")
    os.environ.update(ANTHROPIC_BASE_URL=provider.url, ANTHROPIC_API_KEY="scripted")
    return provider


@pytest.fixture(autouse=True)
def provider(server):
    server.script, server.requests, server.compresses = [], [], False
    _safety._warned.clear()
    yield server
    end_open_work()
    assert server.script == []
    assert _safety._warned == set()


def end_open_work():
    """Does what the end of the process would."""
    for work in reversed(list(lifecycle.open_work)):
        work.interrupt(None)


@pytest.fixture
def spans(monkeypatch):
    """The spans that the test ends. They are not sent."""
    ended = []
    monkeypatch.setattr(lifecycle.queue(), "add", ended.append)
    yield ended
    end_open_work()


class Run(dict):
    __getattr__ = dict.__getitem__

    def of(self, kind, *columns):
        """Some columns of the run's steps of one kind."""
        rows = [[step[column] for column in columns] for step in self["steps"] if step["kind"] == kind]
        return [row[0] if len(row) == 1 else tuple(row) for row in rows]

    @property
    def summary(self):
        return self.agent, self.ending, self.model_calls, self.tool_calls, sorted(self.labels)


@pytest.fixture
def stored(collector):
    """A function that returns the runs which began during the test."""
    since = {"since": int(time.time() * 1000)}

    def sql(text):
        reply = requests.post(f"{collector}/api/v1/sql", json={"sql": text, "params": since}, timeout=60).json()
        assert "rows" in reply, reply
        return reply["rows"]

    def read():
        end_open_work()
        assert runlight.flush(60)
        requests.post(f"{collector}/api/v1/flush", json={}, timeout=60).raise_for_status()
        recent = "started_at >= fromUnixTimestamp64Milli({since:Int64})"
        steps = sql(f"SELECT * FROM steps WHERE run_{recent} ORDER BY position")
        runs = sql(f"SELECT * FROM runs WHERE {recent} ORDER BY started_at")
        return [Run(run, steps=[step for step in steps if step["run_id"] == run["run_id"]]) for run in runs]

    return read


@pytest.fixture
def python():
    """A function that runs a program in a process of its own, in which `ask()` makes a model call."""
    prelude = """
        import os, requests, runlight.auto
        def ask(text="Hello"):
            body = {"model": "gpt-4o", "messages": [{"role": "user", "content": text}]}
            return requests.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body).json()
    """

    def run(source, **env):
        command = [sys.executable, "-c", textwrap.dedent(prelude) + textwrap.dedent(source)]
        env = {name: value for name, value in (os.environ | env).items() if value is not None}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, check=False)

    return run
