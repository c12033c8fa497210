"""Settings, exits, forks and outages. Most of these need a process of their own."""

import json
import socket
import subprocess
import sys

from conftest import ROOT
from opentelemetry.sdk.trace import ReadableSpan
from provider import Provider, call, error, say

import runlight
from runlight import _safety
from runlight._export import queue
from runlight._export.sender import Result, Sender

ACCEPTED = {"reply": {}}


def test_a_crash_ends_the_open_loop_as_an_error(provider, stored, python):
    provider.plays(call(city="Paris"))
    assert python("ask(); raise OSError('disk full')").returncode == 1
    [run] = stored()
    assert run.ending == "error"
    assert "disk full" in json.dumps(run)


def test_children_of_a_fork_send_their_own_spans_once(provider, stored, python):
    provider.plays(*[say()] * 3)
    source = """
        import multiprocessing, sys
        ask()
        if os.fork() == 0:
            ask()
            sys.exit()
        os.wait()
        child = multiprocessing.get_context("fork").Process(target=ask)
        child.start()
        child.join()
    """
    assert python(source, PYTHONWARNINGS="ignore::DeprecationWarning").stderr == ""
    assert [run.model_calls for run in stored()] == [1, 1, 1]


def test_with_the_collector_down_the_program_warns_once_and_exits(provider, python):
    provider.plays(say())
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = python("ask(); print(runlight.flush(0.1))", RUNLIGHT_URL=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert (done.returncode, done.stdout) == (0, "False\n")
    assert done.stderr.startswith("runlight: the collector did not take the spans") and done.stderr.count("\n") == 1


def test_the_queue_keeps_the_newest_spans_through_an_outage(monkeypatch):
    delivered, is_down = [], True

    def send(self, spans):
        if is_down:
            return Result("retry")
        delivered.extend(int(span.name) for span in spans)
        return Result("done")

    assert runlight.flush(60)
    monkeypatch.setattr(Sender, "send", send)
    spans = queue.ExportQueue(lambda: None)
    for number in range(100):
        spans.add(ReadableSpan(str(number), resource=object(), attributes={"text": "x" * 2**20}))
    is_down = False
    assert not spans.flush(60)
    assert 31 <= len(delivered) <= 33 and delivered[-31:] == list(range(69, 100))
    assert "full" in _safety._warned
    _safety._warned.clear()


def test_content_off_sends_no_text_and_each_key_goes_only_to_its_own_endpoint(provider, python):
    backend = Provider()
    backend.plays(*[ACCEPTED] * 9)
    provider.plays(call(city="Zorblat"), error(400, "Zorblat: prompt is too long"))
    source = """
        with runlight.run("a") as run:
            ask("Zorblat"), ask("Zorblat")
            runlight.feedback(run.id, comment="Zorblat")
            runlight.verify("v", before="", after="Zorblat", expected="")
            runlight.tool("t")(lambda city: {}[city])("Zorblat")
    """
    keys = {"RUNLIGHT_API_KEY": "ours", "RUNLIGHT_PROJECT": "search", "OTEL_EXPORTER_OTLP_HEADERS": "x-vendor=theirs"}
    python(source, RUNLIGHT_URL=backend.url, RUNLIGHT_CONTENT="off", **keys)
    sent = b"".join(body for _, body in backend.requests)
    assert b"Zorblat" not in sent and b"Prompt is too long (fp:" in sent
    assert (backend.requests[0][0]["authorization"], backend.requests[0][0]["x-vendor"]) == ("Bearer ours", None)
    assert backend.requests[0][0]["runlight-project"] == "search"

    backend.requests.clear()
    provider.plays(say())
    python("ask('Zorblat')", RUNLIGHT_URL=None, OTEL_EXPORTER_OTLP_ENDPOINT=backend.url, **keys)
    [(headers, body)] = backend.requests
    assert (headers["authorization"], headers["x-vendor"], b"Zorblat" in body) == (None, "theirs", False)


def test_a_rejected_batch_is_dropped_with_the_reason(provider, python):
    backend = Provider()
    backend.plays({"status": 401, "reply": "a key is required"})
    provider.plays(say())
    done = python("ask(); print(runlight.flush(60))", RUNLIGHT_URL=backend.url)
    assert (done.stdout, len(backend.requests)) == ("False\n", 1)
    assert "HTTP 401" in done.stderr and "a key is required" in done.stderr


def test_sampled_runs_are_whole_and_weighted(stored, python):
    source = """
        for _ in range(60):
            with runlight.run("a"), runlight.tool("t"):
                pass
    """
    python(source, OTEL_TRACES_SAMPLER="traceidratio", OTEL_TRACES_SAMPLER_ARG="0.5")
    runs = stored()
    assert len(runs) < 60
    assert {(run.sample_weight, run.tool_calls) for run in runs} == {(2, 1)}


def test_a_disabled_sdk_runs_the_helpers_and_sends_nothing(provider, stored, python):
    provider.plays(say())
    assert python("print(runlight.run('a')(ask)()['model'])", OTEL_SDK_DISABLED="true").stdout == "gpt-4o\n"
    assert stored() == []


def test_a_replay_stops_before_any_real_call(provider, python, tmp_path):
    done = python("ask()", RUNLIGHT_REPLAY=str(tmp_path))
    assert (done.returncode, provider.requests) == (1, [])
    entry = json.loads((tmp_path / "journal.jsonl").read_text())
    assert entry["event"] == "refused" and "a Python agent cannot be replayed" in entry["reason"]


def test_trials_of_the_example(provider, stored, tmp_path):
    provider.plays(call("cancel_booking", reference="B-204"), say("It is cancelled."), say("It is cancelled."))
    (tmp_path / "tasks.jsonl").write_text('{"id": "cancel"}\n')
    trials = ["node", ROOT / "dist/runlight.js", "trials", tmp_path / "tasks.jsonl", "-k", "2", "--concurrency", "1"]
    example = [sys.executable, ROOT / "examples/python/bookings.py"]
    done = subprocess.run([*trials, "--release", "r1", "--", *example], capture_output=True, text=True, check=False)
    found = [(run.agent, run.source, run.task_id, run.trial, run.verdict) for run in stored()]
    assert found == [("bookings", "trial", "cancel", 0, "pass"), ("bookings", "trial", "cancel", 1, "fail")], done


def test_an_unknown_version_of_a_framework_gives_one_warning_and_calls_are_still_traced(
    provider, stored, python, tmp_path
):
    (tmp_path / "pydantic_ai.py").write_text("class Agent: ...")
    provider.plays(say())
    done = python(f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import pydantic_ai; ask()")
    assert (done.returncode, done.stderr.count("does not know this version of pydantic_ai")) == (0, 1)
    assert [run.summary for run in stored()] == [("app", "normal", 1, 0, [])]
