"""A collection of documents and their summary drafts, for interactive use in a notebook."""

import html
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from steersum.documents.document import Document
from steersum.pipeline import summarize
from steersum.pipeline.user_methods import resolve_method
from steersum.prompts import Intent
from steersum.reports import evidence, export
from steersum.utils.output_files import write_output


class Workbench:
    """Documents and the drafts generated so far. Each method receives those of `settings` that it accepts."""

    def __init__(
        self, docs: Sequence[Document], judge: bool = True, numerals: bool = True, **settings: Any
    ) -> None:
        self.docs = docs
        self.judge = judge
        self.numerals = numerals
        self.settings = settings | {"numerals": numerals}
        self.drafts: list[evidence.Draft] = []
        self.failures: list[tuple[str, str]] = []  # (file, cause), listed on the exported page

    def generate_drafts(
        self, method: str, intents: Sequence[Intent], docs: Sequence[Document] = ()
    ) -> pd.DataFrame:
        """Add a draft for each intent and each of `docs` (by default all), and return their rows."""
        _, method_entry = resolve_method(method)
        docs = docs or self.docs
        accepted_names = method_entry.settings_class.model_fields
        settings = {
            name: value
            for name, value in self.settings.items()
            if name in accepted_names and value is not None
        }
        rows = summarize(docs, method, intents, **settings)
        new_drafts = evidence.build_drafts(rows, docs, self.judge, self.numerals)
        self.drafts += [draft for draft in new_drafts if draft not in self.drafts]
        return rows

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(draft.to_row() for draft in self.drafts)

    def export_drafts(self, path: str | os.PathLike[str]) -> None:
        """Write the evidence page if `path` ends in .html, or Markdown if it ends in .md."""
        path = Path(path).expanduser()
        if not self.drafts:
            raise ValueError("There is no draft to export yet.")
        if path.suffix.lower() not in (".html", ".md"):
            raise ValueError(f"{path}: The file name must end in .html or .md.")
        export.check_output_path(path)
        if path.suffix.lower() == ".html":
            write_output(path, [evidence.render_evidence_page(self.drafts, self.failures)])
        else:
            export.write_rows(path, [self.to_frame()])

    def _repr_html_(self) -> str:
        return evidence.render_drafts(self.drafts)


def render_extracted_text(doc: Document) -> str:
    """Return HTML that shows `doc.text` in a scrollable box."""
    style = "white-space: pre-wrap; line-height: 1.4; max-height: 18em; overflow-y: auto; padding: .5em 0"
    return (
        f'<div class="mathjax_ignore tex2jax_ignore"><b>{html.escape(doc.title or doc.id)}</b>'
        f'<div style="{style}">{html.escape(doc.text)}</div></div>'
    )
