"""Summaries made of the sentences of the source."""
