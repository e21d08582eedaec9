"""Count the summaries with a flaw that a pattern can detect, for `ranker` with and without `verbatim`.

usage: python benchmarks/extract_flaws.py SOURCE [--split test]

The patterns share no code with the selection rules in `steersum.extractive`.
"""

import argparse
import re

import pandas as pd

import steersum as ss

DANGLING_OPENERS = """it|its|they|their|these|those|such|that|both|each|another|other|also|and|but
|however|thus|therefore|hence|then|moreover|furthermore|further|additionally|accordingly|consequently|instead
|similarly|likewise|alternatively|conversely|finally|next|nevertheless|specifically|more \\w+ly|preferably
|in (?:addition|contrast|particular|turn|another|other|this (?:case|way)|such)|for (?:example|instance)
|as (?:a result|such)|on the other hand|the (?:latter|former|above)|an? (?:second|third|fourth|further)
|this(?! (?:invention|disclosure|application|specification|document|patent
|paper|study|work|article|report))"""
FLAW_PATTERNS = {
    "dangling opening": re.compile(rf"^(?:{DANGLING_OPENERS.replace('\n', '')})\b", re.IGNORECASE),
    "citation": re.compile(
        r"et al\b|\[\d[\d,–\- ]*\]|[A-Z]\w+,? \(?(?:19|20)\d\d[a-z]?[);]|Pat\. Nos?\.|@xcite"
    ),
    "figure pointer": re.compile(r"\b(?:fig(?:ure)?s?\.?|tables?|videos?) ?S?\d", re.IGNORECASE),
}
MAX_SENTENCE_WORDS = 80


def find_flaws(summary: str) -> dict[str, bool]:
    flaws = {name: bool(pattern.search(summary)) for name, pattern in FLAW_PATTERNS.items()}
    word_counts = [len(sentence.split()) for sentence in ss.split_sentences(summary)]
    flaws["overlong sentence"] = max(word_counts, default=0) > MAX_SENTENCE_WORDS
    return flaws | {"any": any(flaws.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--split")
    arguments = parser.parse_args()
    docs = ss.load(arguments.source, split=arguments.split)
    percentages = {}
    for name, verbatim in {"default": False, "verbatim": True}.items():
        summaries = ss.summarize(docs, "ranker", verbatim=verbatim, store=None)["summary"]
        percentages[name] = 100 * pd.DataFrame(map(find_flaws, summaries)).mean()
    print(f"Percentage of {len(docs)} summaries\n{pd.DataFrame(percentages).round(1)}")


if __name__ == "__main__":
    main()
