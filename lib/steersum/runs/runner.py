"""Executing a plan, or counting its generations in a dry run."""

import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from steersum.models.spec import CHAT_TEMPLATE_DATE
from steersum.reports.pages import render_template
from steersum.runs.kernel import Kernel
from steersum.runs.notebook_html import convert_notebook
from steersum.runs.output_directory import format_manifest, replace_directory
from steersum.runs.plan import Plan, Step
from steersum.runs.system_info import get_hardware_info, get_versions
from steersum.utils.hashing import compute_hash
from steersum.utils.output_files import compute_directory_hashes


def run_plan(plan: Plan, output_directory: Path) -> Path:
    """Execute every notebook of `plan`, and return the path of the run's index.html."""
    manifest: dict[str, Any] = {
        "run": plan.name,
        "title": plan.title,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "chat_template_date": CHAT_TEMPLATE_DATE.isoformat(),
        "versions": get_versions(),
        "hardware": get_hardware_info(),
    }
    with replace_directory(output_directory.resolve()) as staging_directory:
        with closing(_start_kernels(plan)) as steps:
            notebooks = [_run_step(step, kernel, staging_directory) for step, kernel in steps]
        for notebook in notebooks:
            if (notebook_path := staging_directory / f"{notebook['name']}.ipynb").is_file():
                notebook["html"] = convert_notebook(notebook_path).name
        for template_name in ("index.html", "tables.tex"):
            text = render_template(template_name, **manifest, notebooks=notebooks)
            (staging_directory / template_name).write_text(text)
        for notebook in notebooks:
            del notebook["items"]  # They are listed in each notebook's report.json.
        hashes = compute_directory_hashes(staging_directory)
        manifest |= {"notebooks": notebooks, "files": list(hashes), "hashes": hashes}
        (staging_directory / "manifest.json").write_text(format_manifest(manifest))
    return output_directory / "index.html"


def run_dry(plan: Plan, on_request: Callable[[dict[str, Any]], None]) -> bool:
    """Call `on_request` for each generation that is not in the store, without loading a model.

    Return whether every notebook finished, so that the count is complete.
    """
    request_counts: Counter[str] = Counter()
    seen_hashes: set[str] = set()
    is_complete = True
    with tempfile.TemporaryDirectory() as temporary_directory:
        log_path = Path(temporary_directory, ".requests")
        with closing(_start_kernels(plan, str(log_path))) as steps:
            for step, kernel in steps:
                log_path.write_text("")
                try:
                    _run_step(step, kernel, Path(temporary_directory))
                except ValueError as error:
                    is_complete = False
                    _print_progress(f"  The count is partial: {str(error).splitlines()[0]}")
                for request in _read_new_requests(log_path, seen_hashes):
                    label = " ".join(filter(None, [request["method"], request.get("model")]))
                    request_counts[label] += 1
                    on_request({"notebook": step.name} | request)
    totals = ", ".join(f"{count:,} by {label}" for label, count in request_counts.items())
    _print_progress(f"Summaries to generate: {totals or 'none'}.")
    return is_complete


def _read_new_requests(log_path: Path, seen_hashes: set[str]) -> Generator[dict[str, Any]]:
    """Yield the requests in `log_path` that are not in `seen_hashes`, and add their hashes to it."""
    with log_path.open() as lines:
        for line in lines:
            if (line_hash := compute_hash(line)) not in seen_hashes:
                seen_hashes.add(line_hash)
                yield json.loads(line)


def _start_kernels(plan: Plan, dry_run_log: str | None = None) -> Generator[tuple[Step, Kernel]]:
    """Yield each step with its own kernel process, which is started one step ahead."""
    with ExitStack() as stack:
        pending_kernels = (
            stack.enter_context(closing(Kernel({"workers": step.workers, "dry_run_log": dry_run_log})))
            for step in plan.steps
        )
        kernels = list(islice(pending_kernels, 1))
        for index, step in enumerate(plan.steps):
            kernels += islice(pending_kernels, 1)
            _print_progress(f"[{index + 1}/{len(plan.steps)}] {step.name}")
            yield step, kernels[index]
            kernels[index].close()


def _run_step(step: Step, kernel: Kernel, run_directory: Path) -> dict[str, Any]:
    """Execute one notebook, and return its manifest entry merged with its report.json."""
    start_time = time.monotonic()
    notebook_directory = run_directory / step.name
    parameters = dict(step.overrides)
    if "out" in step.declared.types:
        parameters["out"] = str(notebook_directory)
    if not step.skipped:
        kernel.execute_notebook(step.notebook, run_directory / f"{step.name}.ipynb", parameters)
    entry: dict[str, Any] = {
        "name": step.name,
        "notebook": step.notebook.stem,
        "parameters": step.parameters,
        "seconds": round(time.monotonic() - start_time, 1),
        "skipped": step.skipped,
        "settings": [],
        "items": [],
    }
    report_path = notebook_directory / "report.json"
    if report_path.is_file():
        entry |= json.loads(report_path.read_bytes())
    if entry["skipped"]:
        _print_progress(f"  Skipped: {entry['skipped']}")
    return entry


def _print_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
