import random

from hypothesis import given
from hypothesis import strategies as st

import steersum as ss
from steersum.steering.planning import Planner

PLANNER = Planner(ss.load("sample:papers")[0])


@given(st.integers(1, 12), st.integers(0, 4), st.integers())
def test_plan_has_distinct_ordered_passages_and_covers_keywords(slot_count, spare_count, seed):
    words = [word for text in PLANNER.passages for word in text.split() if word.isalpha() and len(word) > 6]
    intent = ss.Intent(keywords=random.Random(seed).sample(words, min(slot_count, 5)), person="first")
    slots = PLANNER.plan_slots(intent, slot_count, spare_count)
    spans = [slot.span for slot in slots]
    assert len(slots) == slot_count + spare_count and spans == sorted(set(spans))
    assert sorted([*slot.keywords for slot in slots]) == sorted(intent.keywords)
    spans_without_spares = [slot.span for slot in PLANNER.plan_slots(intent, slot_count)]
    assert [slot.span for slot in slots if slot.priority < slot_count] == spans_without_spares
