"""Encoder-decoder summarisers, and their fine-tuning."""
