"""Controllable summarisation of scientific papers and patents."""

# The equivalent of `lazy from`, in a syntax that Python 3.12 can parse.
__lazy_modules__ = [
    "steersum.documents.document",
    "steersum.documents.loading",
    "steersum.documents.sentences",
    "steersum.metrics.scoring",
    "steersum.pipeline",
    "steersum.prompts",
    "steersum.runs.loading",
]

import sys

# `steersum.decoding` and `steersum.models` also run on GPU images with Python 3.12. The rest does not.
if sys.version_info >= (3, 15):
    from steersum.documents.document import Document
    from steersum.documents.loading import load
    from steersum.documents.sentences import split_sentences
    from steersum.metrics.scoring import score
    from steersum.pipeline import summarize
    from steersum.prompts import Intent
    from steersum.runs.loading import load_run

__all__ = ["Document", "Intent", "load", "load_run", "score", "split_sentences", "summarize"]
