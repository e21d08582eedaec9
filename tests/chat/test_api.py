import os
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from email.utils import formatdate

import pytest

import steersum as ss
from steersum.chat.client import ChatCompletionClient, parse_retry_after
from steersum.prompts import build_prompt
from tests.chat.mock_server import DOCS, KEY, call_api, get_prompt, make_completion, make_error


def test_requests_are_concurrent_and_stored(server):
    barrier, intent = threading.Barrier(4, timeout=60), ss.Intent(sentences=2, person="first")
    server.get_response = lambda body: (
        barrier.wait(),
        make_completion(body["messages"][0]["content"][9:15]),
    )[1]
    rows = call_api(DOCS, intent)
    assert rows.summary.tolist() == [f"Pump {i}" for i in range(4)]
    assert rows[["read", "ended", "prompt_tokens", "new_tokens"]].iloc[0].tolist() == [100, "complete", 11, 3]
    assert [{"role": "user", "content": build_prompt(DOCS[0].text, intent)}] in [
        body["messages"] for _, body in server.requests
    ]
    assert call_api(DOCS, intent, concurrency=1).equals(rows) and len(server.requests) == 4


@pytest.mark.parametrize(
    "response",
    [
        make_completion("", "length"),
        make_completion(None, "content_filter"),
        make_completion("It", "content_filter"),
        make_error(400, "content_filter"),
        make_error(500, "server_error"),
        (200, {"choices": []}, {}),
        (200, {"choices": ["text"]}, {}),
        (None, None, None),
        make_error(200, 502, "Provider returned error"),
        make_error(400, "invalid_value", "The model could not parse messages[0]."),
        make_completion("I cannot help.", refusal="Against policy."),
        make_completion([{"type": "refusal", "refusal": "No."}, {"type": "text", "text": "Sorry."}]),
        make_completion("It pumps and", None),
        make_completion("Let me look.", "tool_calls"),
        make_completion("<think>The pump moves", "length"),
    ],
)
def test_failed_row_is_not_stored(server, response):
    server.get_response = lambda _: response
    row = call_api(retries=0).iloc[0]
    assert row.ended == "failed" and row.error and not isinstance(row.summary, str)
    server.get_response = lambda _: make_completion("It", "length")
    assert call_api()[["summary", "ended"]].iloc[0].tolist() == ["It", "cut"]


def test_one_bad_document_does_not_stop_others(server):
    errors = {"Pump 0": make_error(403, "blocked"), "Pump 2": (200, "<html>Blocked</html>", {})}
    server.get_response = lambda body: errors.get(get_prompt(body)[9:15], make_completion())
    assert call_api(DOCS, concurrency=1, retries=0).ended.tolist() == [
        "failed",
        "complete",
        "failed",
        "complete",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<think>\nIt is about pumps.\n</think>\n\nIt pumps.", "It pumps."),
        ("It is about pumps.</think>It pumps.", "It pumps."),
        ("[THINK]Hm.[/THINK]It pumps.", "It pumps."),
        ("The model emits <think> and </think> tags.", "The model emits <think> and </think> tags."),
        (
            [
                {"type": "thinking", "thinking": []},
                {"type": "text", "text": "It "},
                {"type": "text", "text": "pumps."},
            ],
            "It pumps.",
        ),
    ],
)
def test_summary_is_answer_without_reasoning(server, content, expected):
    server.get_response = lambda _: make_completion(content)
    assert call_api().summary[0] == expected


@pytest.mark.parametrize("partial_answer", ["", "It"])
def test_reasoning_gets_tokens_beyond_max_new_tokens(server, partial_answer):
    def get_response(body):
        if body["max_tokens"] < 3000:
            return make_completion(partial_answer, "length", reasoning_content="Hm.")
        return make_completion(reasoning_content="Hm.")

    server.get_response = get_response
    assert call_api(DOCS, concurrency=1).summary.tolist() == ["It pumps."] * 4
    assert len(server.requests) == 5


def test_only_set_parameters_are_sent(server):
    call_api()
    call_api(temperature=0, seed=0, reasoning_effort="low")
    default_body, custom_body = (body for _, body in server.requests)
    assert set(default_body) == {"model", "messages", "max_tokens", "max_completion_tokens"}
    assert set(custom_body) - set(default_body) == {"temperature", "seed", "reasoning_effort"}
    assert custom_body["max_tokens"] > 8000


def test_rejected_setting_stops_run_and_is_named(server):
    message = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
    server.get_response = lambda _: (400, [{"error": {"code": 400, "message": message}}], {})
    with pytest.raises(ValueError, match="rejects seed"):
        call_api(DOCS, seed=1, concurrency=1)
    assert len(server.requests) == 1


def test_rows_record_served_version_through_store(server):
    call_api()
    row = call_api().iloc[0]
    assert (row.served_model, row.system_fingerprint, len(server.requests)) == ("m-2026-01", "fp_1", 1)


def test_prompt_template_is_sent_and_keys_store(server):
    doc = ss.Document("pump", "0123456789" * 10, title="Pumps")
    row = call_api(
        doc, ss.Intent(words=9), prompt_template="{{ title }} in {{ words }}: {{ text[:20] }}"
    ).iloc[0]
    assert get_prompt(server.requests[0][1]) == "Pumps in 9: 01234567890123456789" and row.read == 20
    call_api(doc, ss.Intent(words=9), prompt_template="{{ text }}")
    assert get_prompt(server.requests[1][1]) == doc.text


def test_sweep_sends_and_labels_each_combination(server):
    server.get_response = lambda body: make_completion(
        f"{body['model']} {body['seed']} {get_prompt(body)[0]}"
    )
    rows = call_api(model=["a", "b"], seed=[1, 2], prompt_template=["X {{ text }}", "Y {{ text }}"])
    labels = [f"{row.model} {row.seed} {row.prompt_template[0]}" for row in rows.itertuples()]
    assert rows.summary.tolist() == labels and len(set(labels)) == 8


def test_long_retry_after_is_honored(server, monkeypatch):
    delays = []
    monkeypatch.setattr(ChatCompletionClient, "_wait_for_retry", lambda _, seconds: delays.append(seconds))
    server.get_response = lambda _: (
        make_completion() if delays else make_error(429, "rate_limit", Retry_After=180)
    )
    assert call_api().summary[0] == "It pumps." and delays == [180]


def test_retry_after_of_hours_stops_run(server):
    server.get_response = lambda _: make_error(429, "rate_limit", Retry_After=36000)
    with pytest.raises(ConnectionError, match="10.0 hours"):
        call_api()


def test_parse_retry_after():
    assert parse_retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert parse_retry_after({"retry-after": formatdate(time.time() + 9000, usegmt=True)}) > 8000
    assert parse_retry_after({"retry-after": "soon"}) is parse_retry_after({}) is None


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_interrupt_exits_while_response_is_pending(server):
    request_received, test_finished = threading.Event(), threading.Event()

    def get_response(_):
        request_received.set()
        test_finished.wait()
        return None, None, None

    server.get_response = get_response
    code = (
        "import signal, steersum; signal.signal(signal.SIGINT, signal.default_int_handler);"
        " steersum.summarize('A pump moves water.', 'api', model='m')"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert request_received.wait(120)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            test_finished.set()


def test_rate_limit_is_retried(server):
    server.get_response = lambda _: (
        make_error(429, "rate_limit_exceeded", Retry_After=0.05)
        if len(server.requests) < 3
        else make_completion()
    )
    assert call_api().summary[0] == "It pumps." and len(server.requests) == 3


def test_exhausted_quota_stops_run_and_keeps_finished_rows(server):
    server.get_response = lambda _: (
        make_completion() if len(server.requests) < 3 else make_error(429, "insufficient_quota")
    )
    with pytest.raises(OSError, match="quota"):
        call_api(DOCS, concurrency=1)
    assert len(server.requests) == 3
    server.get_response = lambda _: make_completion("Later.")
    assert call_api(DOCS).summary.tolist() == ["It pumps.", "It pumps.", "Later.", "Later."]


@pytest.mark.parametrize("supported", ["max_tokens", "max_completion_tokens"])
@pytest.mark.parametrize("strict", [True, False])
def test_either_name_of_the_token_limit(server, supported, strict):
    def get_response(body):
        others = {name for name in body if name.startswith("max_")} - {supported}
        return (
            make_error(400, "unsupported_parameter")
            if strict and others
            else make_completion(f"Limit {body[supported]}.")
        )

    server.get_response = get_response
    assert call_api(DOCS, max_new_tokens=7, concurrency=1).summary.tolist() == ["Limit 7."] * 4
    assert len(server.requests) <= 6


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (make_error(401, "invalid_api_key", f"Bad key {KEY}"), "Check OPENAI_API_KEY"),
        (make_error(404, "model_not_found", f"No such model for {KEY}"), "cannot run the model 'm'"),
        (make_error(403, "forbidden"), "cannot run the model"),
        ((200, "<html>", {}), "no chat completion"),
        ((200, {"status": "ok"}, {}), "no chat completion"),
    ],
)
def test_fatal_error_is_raised_without_key(server, response, message):
    server.get_response = lambda _: response
    with pytest.raises((ValueError, OSError), match=message) as caught:
        call_api()
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_unreachable_server_stops_run(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(ConnectionError, match="Cannot reach"):
        call_api(retries=0)


def test_credentials_are_recorded_nowhere(server, monkeypatch, tmp_path, caplog):
    caplog.set_level("DEBUG")
    server.get_response = lambda body: (
        make_error(500, "x", f"{KEY} hunter2") if "Pump 0" in str(body) else make_completion()
    )
    call_api(DOCS[1])
    assert server.requests[0][0]["Authorization"] == f"Bearer {KEY}"
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//me:hunter2@"))
    rows = call_api(DOCS, retries=0)
    assert server.requests[-1][0]["Authorization"] == "Basic bWU6aHVudGVyMg=="
    with pytest.raises(ValueError, match="no credentials") as caught:
        call_api(base_url=os.environ["OPENAI_BASE_URL"])
    artifacts = [
        rows.to_csv(),
        rows.attrs,
        caplog.text,
        caught.value,
        (tmp_path / "store.sqlite").read_bytes(),
    ]
    assert KEY not in str(artifacts) and "hunter2" not in str(artifacts)


def test_key_is_sent_only_to_its_server(server, start_server, monkeypatch):
    other = start_server()
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}")
    call_api(base_url=other.url)
    assert KEY not in str(other.requests[0][0])
    monkeypatch.setenv("STEERSUM_API_KEY", "another")
    call_api(DOCS[1], base_url=other.url)
    assert other.requests[1][0]["Authorization"] == "Bearer another"
    server.get_response = lambda _: (307, {}, {"Location": f"{other.url}/chat/completions"})
    with pytest.raises(ValueError, match="307"):
        call_api()
    assert len(other.requests) == 2


def test_guidance_is_refused_with_the_reason(server):
    with pytest.raises(ValueError, match="local chat model"):
        call_api(intent=ss.Intent(guidance=1.5))
    assert not server.requests


def test_transformers_serve(tmp_path):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    environment = os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment) as server,
    ):
        try:
            for _ in range(1500):
                assert server.poll() is None, (tmp_path / "log").read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            settings = {"base_url": f"http://127.0.0.1:{port}/v1", "max_new_tokens": 6, "store": None}
            docs = ss.load("sample:papers", limit=2)
            rows = ss.summarize(docs, "api", model=model, temperature=0, max_input_tokens=40, **settings)
        finally:
            server.kill()
    assert rows.served_model.str.contains(model).all()
    assert rows.ended.tolist() == ["cut", "cut"] and rows.new_tokens.tolist() == [6, 6]
    assert (rows.prompt_tokens > 40).all() and (rows.read < 10).all() and (rows.summary.str.len() > 10).all()
