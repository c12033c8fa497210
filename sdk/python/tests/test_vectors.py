"""The vectors that the Node SDK and the collector pass too."""

import json
import re
import time

import pytest
import requests
from conftest import ROOT

from runlight._failure import Failure
from runlight._privacy.error_class import classify
from runlight._privacy.masking import mask_secrets
from runlight._privacy.text import fingerprint
from runlight._steps.state import compare_states
from runlight._tracing.sampler import sampler_of

VECTORS = ROOT / "test/fixtures/sdk-vectors"


def vectors(name):
    return json.loads((VECTORS / f"{name}.json").read_text())


def comparable(span):
    kept = {
        key: json.loads(value) if re.search(r"messages$|instructions|definitions|hosted_tools", key) else value
        for key, value in span.attributes.items()
        if not re.search(r"^server\.|time_to_first_chunk|^runlight\.attempt$", key)
    }
    return kept | ({"error": span.status.description} if span.status.description else {})


API_CASES = [case for file in sorted(VECTORS.glob("apis/*.json")) for case in json.loads(file.read_text())]


@pytest.mark.parametrize("case", API_CASES, ids=lambda case: case["name"])
def test_provider_apis(case, provider, spans):
    provider.plays(*case["exchanges"])
    for exchange in case["exchanges"]:
        requests.request(exchange.get("method", "POST"), provider.url + exchange["path"], json=exchange.get("body"))
    assert [comparable(span) for span in spans if "runlight.api" in span.attributes] == case["spans"]


@pytest.mark.parametrize(("text", "masked"), vectors("masks"))
def test_masks_at_any_depth_of_json(text, masked):
    for _ in range(3):
        assert mask_secrets(text) == masked
        text, masked = json.dumps([text], ensure_ascii=False), json.dumps([masked], ensure_ascii=False)


def masking_examples(name):
    lines = (ROOT / "test/contract/masking" / name).read_text().split("\n")
    examples = (line for line in lines if line and not line.startswith("# "))
    return [
        each.replace("RANDOM", "Zq7f3A9c1B8e2D4a6C0b5E7d9F1a3c5e").replace("⏎", "\n").replace("␛", "\x1b")
        for each in examples
    ]


def test_masks_nothing_that_the_collector_keeps():
    assert [text for text in masking_examples("ordinary.txt") if mask_secrets(text) != text] == []


def test_masks_each_secret_whole_or_leaves_it_to_the_collector():
    def is_right(example):
        pieces = re.split("[«»]", example)
        pattern = "".join(
            rf"(?:\[masked:\w+\]|{re.escape(piece)})" if at % 2 else re.escape(piece) for at, piece in enumerate(pieces)
        )
        return re.fullmatch(pattern, mask_secrets("".join(pieces)))

    assert [example for example in masking_examples("secrets.txt") if not is_right(example)] == []


@pytest.mark.parametrize("piece", ["key=", "sk-", "eyJ", "://a:", "bearer ", "-----BEGIN PRIVATE KEY-----\n", "a"])
def test_masking_takes_linear_time(piece):
    started = time.process_time()
    mask_secrets(piece * (100_000 // len(piece)))
    # A quadratic rule takes minutes.
    assert time.process_time() - started < 10


@pytest.mark.parametrize("case", vectors("states"), ids=lambda case: case["name"])
def test_state_comparison(case):
    found = compare_states(case["before"], case["after"], case["expected"], case.get("ignore", ()))
    assert [{"path": each.path, "kind": each.kind, **each.values} for each in found] == case["differences"]


@pytest.mark.parametrize("case", vectors("sampling"))
def test_sampling(case):
    sampler = sampler_of(case["sampler"], case["argument"])
    assert [each for each in case["kept"] + case["dropped"] if sampler.keeps(int(each, 16))] == case["kept"]
    assert (sampler.trace_state and sampler.trace_state.to_header()) == case.get("state")


def test_fingerprints(monkeypatch):
    given = vectors("fingerprints")
    monkeypatch.setenv("RUNLIGHT_FINGERPRINT_KEY", given["key"])
    assert [[value, fingerprint(value)] for value, _ in given["cases"]] == given["cases"]


def test_error_classes():
    cases = [json.loads(line) for line in (ROOT / "test/fixtures/provider-errors.jsonl").read_text().splitlines()]

    def class_of(case):
        return classify(Failure(case["error_type"] or "", case["message"], case["status"]))[0]

    assert [(case, class_of(case)) for case in cases if class_of(case) != case["class"]] == []
