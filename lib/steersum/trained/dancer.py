"""DANCER for patents (Casola and Lavelli, 7.2): summarise each section type, and join the results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt
lazy import pandas as pd

from steersum.documents.document import Document
from steersum.methods import Request, Results, Summary
from steersum.trained.alignment import align_with_sections, get_section_texts
from steersum.trained.settings import Seq2SeqSettings
from steersum.trained.training_config import TrainingConfig, TrainingExample, read_training_record
lazy from steersum.pipeline import summarize
lazy from steersum.trained.generation import Seq2SeqGenerator

SectionChoice = Literal["all", "preselection"] | PositiveInt
PRESELECTED_KINDS = ("summary", "field", "background", "embodiments", "objective", "description")
_FIRST_STEP_CHUNK_SIZE = 256  # documents


class DancerSettings(Seq2SeqSettings):
    sections: SectionChoice = Field(
        "all", description="all, preselection, or the number M of best-aligned types"
    )
    rewriter: str | None = Field(None, description="the checkpoint of the second abstractive step")
    rewriter_revision: str | None = Field(None, description="the rewriter's commit, tag or branch")

    def resolve_defaults(self) -> Self:
        resolved = super().resolve_defaults()
        if isinstance(self.sections, int) and not read_training_record(self.model).get("aligned"):
            raise ValueError(
                f"sections={self.sections} needs a checkpoint that was trained as system dancer."
            )
        if not self.rewriter:
            return resolved
        return resolved.model_copy(update={"rewriter_revision": self.get_rewriter_settings().revision})

    def get_rewriter_settings(self) -> Seq2SeqSettings:
        search = self.model_dump(include={"beams", "length_penalty", "max_new_tokens", "max_input_tokens"})
        return self.create_auxiliary_settings(str(self.rewriter), self.rewriter_revision, **search)


def summarize_dancer(requests: Sequence[Request], settings: DancerSettings) -> Results:
    drafts = _summarize_sections(requests, settings)
    if not settings.rewriter:
        yield from drafts
        return
    rewriter = Seq2SeqGenerator(settings.get_rewriter_settings())
    for batch in batched(drafts, settings.batch_size, strict=False):
        for position, rewritten in rewriter.summarize_texts(draft.text for _, draft in batch):
            index, draft = batch[position]
            yield index, replace(draft, text=rewritten.text, ended=rewritten.ended)


def select_section_kinds(
    kinds: Sequence[str], sections: SectionChoice, aligned: dict[str, float]
) -> list[str]:
    """Return the section types to summarise, in output order. `aligned` has each type's rate in training.

    A patent's own Summary ranks first: it is closest to the abstract, and so training never sees it.
    """
    if isinstance(sections, int):
        return sorted(kinds, key=lambda kind: (kind != "summary", -aligned.get(kind, 0)))[:sections]
    if sections == "all":
        return list(kinds)
    return [kind for kind in kinds if kind in PRESELECTED_KINDS] or list(kinds)


def assemble(
    written: dict[str, dict[str, Any]], sections: SectionChoice, aligned: dict[str, float]
) -> Summary:
    """Join the `sections` of `written`, a row's column `parts` from a run over those sections or more."""
    parts = {kind: written[kind] for kind in select_section_kinds(list(written), sections, aligned)}
    text = " ".join(part["summary"] for part in parts.values() if part["summary"])
    if any(part["ended"] == "cut" for part in parts.values()):
        ended = "cut"
    elif text:
        ended = "complete"
    else:
        ended = "short source"
    return Summary(text, sum(part["read"] for part in parts.values()), ended, {"parts": parts})


def rewrite(rows: pd.DataFrame, **settings: Any) -> pd.DataFrame:
    """Apply only the second step to `rows` of the first, with the `settings` of `summarize`.

    A row that failed in the first step stays failed.
    """
    rows = rows.reset_index(drop=True)
    drafts = [Document(str(index), text) for index, text in enumerate(rows["summary"].fillna(""))]
    results = summarize(drafts, "seq2seq", **settings)
    sources = rows.loc[results["id"].astype(int)].set_index(results.index)  # A sweep repeats each draft.
    results = results.assign(id=sources["id"], method="dancer", read=sources["read"])
    failed_rows = sources["summary"].isna()
    if failed_rows.any():
        results.loc[failed_rows, ["summary", "ended"]] = [None, "failed"]
        results.loc[failed_rows, "error"] = sources.get("error")
    return results


def make_dancer_examples(docs: Iterable[Document], config: TrainingConfig) -> Iterator[TrainingExample]:
    """Pair each section type with the reference sentences that align with it."""
    for doc in docs:
        section_texts = get_section_texts(doc.text)
        for kind, sentences in align_with_sections(section_texts, doc.references[0]).items():
            source = _format_source(kind, section_texts[kind], config.section_types)
            yield TrainingExample(source, " ".join(sentences), kind)


def make_rewriter_examples(docs: Iterable[Document], config: TrainingConfig) -> Iterator[TrainingExample]:
    """Pair the first step's output with the reference. The store caches that output across interruptions."""
    renumbered_docs = (
        replace(doc, id=str(index)) for index, doc in enumerate(docs)
    )  # Sources may share ids.
    for chunk in batched(renumbered_docs, _FIRST_STEP_CHUNK_SIZE, strict=False):
        drafts = summarize(chunk, "dancer", **config.first_step)["summary"]
        for draft, doc in zip(drafts, chunk, strict=True):
            if pd.notna(draft):  # The first step failed otherwise.
                yield TrainingExample(draft, doc.references[0])


def _summarize_sections(requests: Sequence[Request], settings: DancerSettings) -> Results:
    """Run the first step."""
    record = read_training_record(settings.model)
    alignment_rates = record.get("aligned", {})
    kinds_with_tokens = set(alignment_rates) if record and record["recipe"]["section_types"] else set()
    selected_texts = []
    for request in requests:
        section_texts = get_section_texts(request.doc.text)
        kinds = select_section_kinds(list(section_texts), settings.sections, alignment_rates)
        selected_texts.append({kind: section_texts[kind] for kind in kinds})
    sources = (
        [_format_source(kind, text, kind in kinds_with_tokens) for kind, text in section_texts.items()]
        for section_texts in selected_texts
    )
    for index, summaries in Seq2SeqGenerator(settings).summarize_groups(sources):
        document_length = len(requests[index].doc.text) or 1
        parts = {}
        for (kind, text), summary in zip(selected_texts[index].items(), summaries, strict=True):
            read = summary.read * len(text) / document_length
            parts[kind] = {"summary": summary.text, "read": read, "ended": summary.ended}
        yield index, assemble(parts, settings.sections, alignment_rates)


def _format_source(kind: str, text: str, add_type_token: bool) -> str:
    return f"<{kind}>{text}" if add_type_token else text
