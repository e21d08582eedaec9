"""Scores of summaries, and statistics over them."""
