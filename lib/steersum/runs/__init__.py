"""Runs: params files, the papermill runner, and the output directory with its manifest."""
