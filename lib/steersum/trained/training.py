"""`train`: documents in, a checkpoint out. The systems differ only in how they make examples."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy import torch

from steersum.documents.document import Document
from steersum.models.hub import resolve_revision
from steersum.trained.dancer import make_dancer_examples, make_rewriter_examples
from steersum.trained.factorsum import make_factorsum_examples
from steersum.trained.rephrase import make_rephrase_examples
from steersum.trained.seq2seq import make_seq2seq_examples
from steersum.trained.splits import load_training_documents
from steersum.trained.training_config import (
    RECORD_FILENAME,
    TrainingConfig,
    TrainingExample,
    read_training_record,
)
lazy from steersum.trained.trainer import fit_model

_EXAMPLE_BUILDERS = {
    "seq2seq": make_seq2seq_examples,
    "select-rephrase": make_rephrase_examples,
    "dancer": make_dancer_examples,
    "dancer-rewrite": make_rewriter_examples,
    "factorsum": make_factorsum_examples,
}
_EXAMPLE_SCHEMA = pa.schema({"source": pa.string(), "target": pa.string()})


def train(checkpoint: str | Path, *, processes: int | None = None, **options: Any) -> dict[str, Any]:
    """Fine-tune with `TrainingConfig(**options)` into the directory `checkpoint`, and return its record.

    The directory is created only when training has finished, and is never trained again. Until then the state
    is in `<checkpoint>.unfinished`, from which the same call resumes. `processes` defaults to the GPU count.
    """
    config = TrainingConfig(**options)
    checkpoint_directory = Path(checkpoint).expanduser().absolute()
    work_directory = checkpoint_directory.with_name(f"{checkpoint_directory.name}.unfinished")
    if record := read_training_record(checkpoint_directory):
        _require_same_config(config, checkpoint_directory)
        return record
    if checkpoint_directory.exists() and any(checkpoint_directory.iterdir()):
        raise FileExistsError(f"checkpoint={str(checkpoint)!r} contains other files. Name a new directory.")
    if any(work_directory.glob("checkpoint-*")):
        _require_same_config(config, work_directory)
    elif read_training_record(work_directory).get("recipe") != config.model_dump(mode="json"):
        _prepare_work_directory(config, work_directory)

    process_count = processes or torch.cuda.device_count()
    if process_count > 1:
        _launch_processes(process_count, work_directory)
    else:
        fit_model(work_directory)
    (work_directory / "best").rename(checkpoint_directory)
    shutil.rmtree(work_directory)
    return read_training_record(checkpoint_directory)


def make_examples(docs: Iterable[Document], config: TrainingConfig) -> Iterator[TrainingExample]:
    """Yield the examples that `config.system` learns from."""
    return _EXAMPLE_BUILDERS[config.system](docs, config)


def _require_same_config(config: TrainingConfig, directory: Path) -> None:
    previous_config = TrainingConfig(**read_training_record(directory)["recipe"])
    changes = [f"{name} was {value!r}" for name, value in previous_config if value != getattr(config, name)]
    if changes:
        raise FileExistsError(
            f"{directory} was trained with other options: {'; '.join(changes)}."
            " Name another checkpoint, or delete it."
        )


def _prepare_work_directory(config: TrainingConfig, work_directory: Path) -> None:
    """Write the examples, which the trainer memory-maps, and last the record that marks them as complete."""
    revision = resolve_revision(config.model)
    work_directory.mkdir(parents=True, exist_ok=True)
    (work_directory / RECORD_FILENAME).unlink(missing_ok=True)
    _write_examples(config, "validation", config.validation_limit, work_directory)
    statistics = _write_examples(config, "train", config.limit, work_directory)
    record = {"recipe": config.model_dump(mode="json"), "revision": revision, **statistics}
    (work_directory / RECORD_FILENAME).write_text(json.dumps(record))


def _write_examples(
    config: TrainingConfig, split: str, limit: int | None, work_directory: Path
) -> dict[str, Any]:
    """Stream the examples of `split` to an Arrow file. Return their count and each kind's alignment rate."""
    columns = config.model_dump(include={"text_column", "id_column", "reference_column"})
    docs = (*load_training_documents(source, split, limit, **columns) for source in config.data)
    total_counts = Counter[str]()
    aligned_counts = Counter[str]()
    with pa.ipc.new_stream(str(work_directory / f"{split}.arrow"), _EXAMPLE_SCHEMA) as writer:
        for example in make_examples(docs, config):
            total_counts[example.kind] += 1
            if example.target.strip():
                aligned_counts[example.kind] += 1
                writer.write(pa.record_batch([[example.source], [example.target]], _EXAMPLE_SCHEMA))
    if not aligned_counts:
        raise ValueError(f"The {split} split of {', '.join(config.data)} yields no example with a target.")
    alignment_rates = {kind: aligned_counts[kind] / count for kind, count in total_counts.items() if kind}
    return {"pairs": aligned_counts.total(), "aligned": alignment_rates}


def _launch_processes(process_count: int, work_directory: Path) -> None:
    """Run data-parallel training through torchrun, with the rendezvous on the loopback interface."""
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={process_count}"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, *rendezvous, "-m", "steersum.trained.trainer", work_directory], check=True)
