"""Fitting a request to a server that rejects or silently truncates long prompts."""

import pytest

import steersum as ss
from tests.chat.mock_server import call_api, get_prompt, make_completion, make_error

ARTICLE = "Sediment accumulates behind the weir. " * 2700
WINDOW = 4096
OVERFLOW_RESPONSES = {
    "openai": make_error(400, "context_length_exceeded"),
    "openai tpm": make_error(429, "rate_limit_exceeded", "Request too large for m on tokens per min (TPM)."),
    "vllm": make_error(
        400,
        400,
        "'max_tokens' is too large: 3900. This model's maximum context length is 4096 tokens"
        " and your request has 900 input tokens.",
    ),
    "tgi": (
        422,
        {"error": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."},
        {},
    ),
    "llama.cpp": make_error(500, 500, "the request exceeds the available context size"),
    "gemini": (400, [{"error": {"message": "The input token count (9000) exceeds the maximum."}}], {}),
    "gateway": make_error(200, 400, "prompt is too long: 9000 tokens > 4096 maximum"),
    "proxy": (413, "<html>Payload</html>", {}),
}


def limit_window(server, response=OVERFLOW_RESPONSES["vllm"], window=WINDOW):
    def get_response(body):
        return response if len(get_prompt(body)) // 4 + body["max_tokens"] > window else make_completion()

    server.get_response = get_response


@pytest.mark.parametrize("name", OVERFLOW_RESPONSES)
def test_overflow_shortens_article_and_records_read(server, name):
    limit_window(server, OVERFLOW_RESPONSES[name])
    row = call_api(ARTICLE).iloc[0]
    prompts = [get_prompt(body) for _, body in server.requests]
    article, instruction = prompts[-1].removeprefix("Article: ").split("\n")
    assert instruction == "Write a summary of the article above." and ARTICLE.startswith(article)
    assert 11 < row.read == pytest.approx(100 * len(article) / len(ARTICLE))
    assert len(set(prompts)) == len(prompts)


@pytest.mark.parametrize("window", [2048, 4096])
def test_output_limit_is_lowered_before_article(server, window):
    limit_window(server, window=window)
    call_api(ARTICLE, ss.Intent(words=1300))
    body = server.requests[-1][1]
    assert min(len(get_prompt(body)) // 4, body["max_tokens"]) > 0.38 * window
    assert call_api(ARTICLE[:3000], ss.Intent(words=1300)).read[0] == 100


def test_output_limit_above_model_maximum_keeps_article(server):
    error = make_error(
        400, "invalid_value", "max_tokens is too large. This model supports at most 1000 tokens."
    )
    server.get_response = lambda body: error if body["max_tokens"] > 1000 else make_completion()
    assert call_api(ARTICLE, ss.Intent(words=1300)).read[0] == 100


def test_request_that_never_fits_fails(server):
    limit_window(server, window=0)
    assert call_api(ARTICLE[:500]).ended[0] == "failed"


def test_document_echoed_in_error_is_not_classified(server):
    server.get_response = lambda body: (422, {"detail": [{"msg": "Extra field", "input": body}]}, {})
    assert call_api("We study insufficient_quota errors.").ended[0] == "failed"


@pytest.mark.parametrize("characters_per_token", [2.5, 4, 5.5])
@pytest.mark.parametrize("overflow_ratio", [0.9, 1.05, 12])
@pytest.mark.parametrize("window", [2048, 3000])
def test_silent_truncation_is_detected(server, characters_per_token, overflow_ratio, window):
    def count_tokens(body):
        return int(len(get_prompt(body)) / characters_per_token)

    server.get_response = lambda body: make_completion(
        f"Read {count_tokens(body)} tokens.", prompt_tokens=min(count_tokens(body), window)
    )
    text = (ARTICLE * 2)[: int(overflow_ratio * window * characters_per_token)]
    row = call_api(text).iloc[0]
    assert window // 2 < int(row.summary.split()[1]) < window
    assert (row.read == 100) == (overflow_ratio < 1)
