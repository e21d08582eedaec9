import pytest
import torch

from steersum.decoding.model_runner import SchedulerConfig
from steersum.decoding.runner_selection import create_model_runner
from steersum.decoding.sampling import SamplingParams
from steersum.decoding.scheduler import Scheduler
from tests.decoding.factories import DEVICES, GREEDY, SAMPLED, decode_groups, make_requests, make_tiny_model


@pytest.fixture(params=DEVICES)
def runner(request):
    return create_model_runner(make_tiny_model("llama", request.param))


def make_groups():
    return [make_requests(1, 40), make_requests(2, 30)]


def test_sampled_tokens_do_not_depend_on_order_or_batching(runner):
    expected = decode_groups(runner, make_groups(), SAMPLED)
    single_requests = [[request] for group in make_groups() for request in group]
    assert decode_groups(runner, single_requests[::-1], SAMPLED, max_num_seqs=1) == expected[::-1]
    assert decode_groups(runner, make_groups(), SAMPLED, max_kv_cache_tokens=120) == expected
    assert decode_groups(runner, make_groups(), GREEDY) != expected


def test_request_temperature_overrides_scheduler(runner):
    groups = make_groups()
    for group, temperature in zip(groups, (0, 1.3), strict=True):
        for request in group:
            request.temperature = temperature
    expected = decode_groups(runner, make_groups()[:1], GREEDY)
    expected += decode_groups(runner, make_groups()[1:], SamplingParams(temperature=1.3))
    assert decode_groups(runner, groups, SAMPLED) == expected


def test_logits_processor_changes_only_its_request(runner):
    expected, groups = decode_groups(runner, make_groups(), SAMPLED), make_groups()
    groups[0][2].process_logits = lambda logits: logits[7].add_(1e4)
    expected[2] = [7] * 9
    assert decode_groups(runner, groups, SAMPLED) == expected


def test_max_prefill_tokens_bounds_work_before_first_result(runner):
    groups = iter([make_requests(seed, 100)[:1] for seed in range(9)])
    next(Scheduler(runner, GREEDY, SchedulerConfig(40, 10_000, max_prefill_tokens=250)).run(groups))
    assert len(list(groups)) == 6


def test_scheduler_preempts_on_out_of_memory(runner):
    expected, decode_step = decode_groups(runner, make_groups(), SAMPLED), runner.decode_step

    def decode_within_limit(caches, token_ids):
        if len(token_ids) > max_row_count:
            raise torch.OutOfMemoryError
        return decode_step(caches, token_ids)

    runner.decode_step, max_row_count = decode_within_limit, 4
    assert decode_groups(runner, make_groups(), SAMPLED) == expected
    max_row_count = 0
    with pytest.raises(ValueError, match="does not fit in memory"):
        decode_groups(runner, make_groups())


def test_out_of_memory_while_sampling_skips_no_random_draw(runner):
    expected, groups = decode_groups(runner, make_groups(), SAMPLED), make_groups()
    errors = [torch.OutOfMemoryError()]

    def raise_once(logits):
        if errors:
            raise errors.pop()

    groups[1][0].process_logits = raise_once
    assert decode_groups(runner, groups, SAMPLED) == expected


def test_nan_logits_raise():
    model = make_tiny_model("llama")
    model.model.norm.weight.fill_(torch.nan)
    with pytest.raises(ValueError, match="overflow"):
        decode_groups(create_model_runner(model), make_groups(), SAMPLED)


def test_out_of_memory_in_request_generator_raises(runner):
    def iter_groups():
        yield make_requests(1, 40)
        raise torch.OutOfMemoryError

    with pytest.raises(MemoryError, match="being prepared"):
        list(Scheduler(runner, GREEDY, SchedulerConfig(40, 10_000)).run(iter_groups()))
