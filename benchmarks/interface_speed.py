"""Time of reading and summarising through the function, the command and a notebook."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pypdfium2
from lxml import etree
from measurement import measure_job

import steersum as ss
from steersum.trained.training import make_examples
from steersum.trained.training_config import TrainingConfig

Timing = dict[str, Any]

BULK_PATENT_COUNT = 500
READ_REPEAT_COUNT = 10
NOTEBOOK_PARAMS = "notebooks: [{notebook: 00_summarize, parameters: {method: ranker, limit: null}}]"


def time_job(job: str, size: int, tool: str, function: Callable[[], object]) -> Timing:
    return {"job": job, "size": size, "tool": tool} | measure_job(function).to_columns()


def run_command(*arguments: object) -> None:
    """Run `steersum` with `arguments` in a new process, with an empty store."""
    with tempfile.TemporaryDirectory() as cache_directory:
        command = [sys.executable, "-m", "steersum", *map(str, arguments)]
        environment = os.environ | {"STEERSUM_HOME": cache_directory}
        subprocess.run(command, check=True, capture_output=True, env=environment)


def time_startup() -> Timing:
    return time_job("--help", 1, "command", partial(run_command, "--help"))


def time_interfaces(docs: Sequence[ss.Document], count: int, interfaces: Sequence[str]) -> Iterator[Timing]:
    """Yield the times to read and to summarise `count` distinct copies of `docs` in a JSON lines file."""
    with tempfile.TemporaryDirectory() as directory:
        path, params = Path(directory, "documents.jsonl"), Path(directory, "params.yaml")
        records = [
            {"id": f"d{index}", "text": f"{doc.text}\nThis is copy {index}."}
            for index, doc in enumerate(islice(cycle(docs), count))
        ]
        pd.DataFrame(records).to_json(path, orient="records", lines=True)
        params.write_text(NOTEBOOK_PARAMS)
        yield time_job("read", count, "steersum", partial(ss.load, path))
        yield time_job("read", count, "pandas", partial(pd.read_json, path, lines=True))

        run_summarize = partial(run_command, "summarize", path, "--out")
        jobs = {
            "function": lambda: ss.summarize(ss.load(path), store=None),
            "command": partial(run_summarize, path.with_suffix(".xlsx")),
            "command, 2 workers": partial(run_summarize, path.with_suffix(".csv"), "--workers", 2),
            "notebook": partial(run_command, "run", params, f"--set=data={path}", f"--out={directory}/run"),
        }
        for interface in interfaces:
            yield time_job("summarise", count, interface, jobs[interface])


def time_bulk_patents(patent_file: str) -> Timing:
    """Time the command on a USPTO bulk file, made of numbered copies of the patent in `patent_file`."""
    xml = Path(patent_file).read_text(encoding="utf-8")
    copies = (
        xml.replace("<doc-number>", f"<doc-number>{index}").replace(".</p>", f" {index}.</p>")
        for index in range(BULK_PATENT_COUNT)
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "bulk.xml")
        path.write_text("\n".join(copies), encoding="utf-8")
        job = partial(run_command, "summarize", path, "--out", path.with_suffix(".xlsx"))
        return time_job("USPTO XML to xlsx", BULK_PATENT_COUNT, "command", job)


def time_long_document(docs: Sequence[ss.Document], sentence_count: int) -> Timing:
    """Time the command on one document of up to `sentence_count` distinct sentences of `docs`."""
    sentences = list(dict.fromkeys(*ss.split_sentences(doc.text) for doc in docs))[:sentence_count]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "long.txt")
        path.write_text("\n\n".join(sentences), encoding="utf-8")
        job = partial(run_command, "summarize", path)
        return time_job("sentences of one document", len(sentences), "command", job)


def time_training_examples(docs: Sequence[ss.Document], data: str) -> Iterator[Timing]:
    for system in ("dancer", "factorsum"):
        examples = make_examples(docs, TrainingConfig(system=system, data=data))
        yield time_job("training pairs", len(docs), system, partial(list, examples))


def parse_raw_text(path: Path) -> list[str]:
    """Return the text of a PDF or XML file as its parser gives it, without reading order or sections."""
    if path.suffix.lower() == ".pdf":
        return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]
    return list(etree.parse(path, etree.XMLParser(resolve_entities=False)).getroot().itertext())


def time_reader(file: str) -> Iterator[Timing]:
    path = Path(file)
    for tool, read_file in {"steersum": ss.load, "parser alone": parse_raw_text}.items():
        read_file(path)  # Imports are not timed.
        repeated_reads = map(read_file, [path] * READ_REPEAT_COUNT)
        yield time_job(f"read {path.name}", READ_REPEAT_COUNT, tool, partial(list, repeated_reads))
