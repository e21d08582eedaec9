"""The ipywidgets form over a Workbench."""

from collections.abc import Callable
from pathlib import Path

import ipywidgets as widgets
from IPython.display import clear_output

from steersum.documents.loading import load
from steersum.methods import METHODS
from steersum.pipeline.user_methods import resolve_method
from steersum.prompts import Intent
from steersum.reports.evidence import render_drafts
from steersum.reports.tables import format_text
from steersum.reports.workbench import Workbench, render_extracted_text


class DraftForm(widgets.VBox):
    """Opens documents, generates drafts and exports them. Fields that the method ignores are disabled."""

    def __init__(self, workbench: Workbench, method: str, intent: Intent, output_directory: Path) -> None:
        self.workbench = workbench
        self.input_path = widgets.Text(description="Path", placeholder="a file or a directory")
        self.document = widgets.Dropdown(description="Document")
        self.methods = METHODS | {method: resolve_method(method)[1]}
        self.method = widgets.Dropdown(description="Method", options=list(self.methods), value=method)
        self.length = widgets.Text(str(intent.words or intent.sentences or ""), description="Length")
        self.length_unit = widgets.Dropdown(
            description="in", options=["sentences", "words"], value="words" if intent.words else "sentences"
        )
        self.intent_fields = _build_intent_fields(intent)
        self.output_path = widgets.Text(str(output_directory / "summaries.html"), description="File")
        self.text_view = widgets.HTML()
        self.drafts_view = widgets.HTML()
        self.messages = widgets.Output()

        self.document.observe(self._update_view, "value")
        self.method.observe(self._update_view, "value")
        self.method.observe(self._list_kinds, "value")
        rows = [
            [self.input_path, self._create_button("Open", self._open_documents), self.document],
            [widgets.Accordion([self.text_view], titles=["Extracted text"], layout={"width": "100%"})],
            [self.method, self.length, self.length_unit, *self.intent_fields.values()],
            [
                self._create_button("Write a draft", self._generate_draft),
                self._create_button("Clear drafts", workbench.drafts.clear),
            ],
            [self.output_path, self._create_button("Export", self._export_drafts)],
        ]
        boxes = [widgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows]
        super().__init__([*boxes, self.messages, self.drafts_view])
        self._list_kinds()
        self._list_documents()

    def _create_button(self, label: str, action: Callable[[], None]) -> widgets.Button:
        def handle_click(button: widgets.Button) -> None:
            button.disabled = True
            with self.messages:
                clear_output()
                try:
                    action()
                except (ValueError, OSError) as error:
                    print(error)
            button.disabled = False
            self._update_view()

        button = widgets.Button(description=label)
        button.on_click(handle_click)
        return button

    def _open_documents(self) -> None:
        path = self.input_path.value.strip(" \"'")
        if not path:
            raise ValueError("Enter the path of a file or a directory.")
        docs = load(path, on_error=self._record_error)
        if not docs:
            raise ValueError(f"No document could be read from {path}.")
        self.workbench.docs = docs
        self._list_documents()

    def _record_error(self, name: str, error: Exception) -> None:
        failure = (format_text(Path(name).name), format_text(error))
        print(f"Left out {failure[0]}: {failure[1]}")
        if failure not in self.workbench.failures:
            self.workbench.failures.append(failure)

    def _list_documents(self) -> None:
        self.document.options = [(doc.title or doc.id, doc) for doc in self.workbench.docs]
        self.document.index = 0

    def _list_kinds(self, _change: object = None) -> None:
        dropdown = self.intent_fields["kind"]
        selected_kind = dropdown.value
        dropdown.options = sorted(self.methods[self.method.value].supported_kinds)
        dropdown.value = selected_kind if selected_kind in dropdown.options else "summary"

    def _generate_draft(self) -> None:
        fields = {self.length_unit.value: self.length} | self.intent_fields
        values = {name: field.value for name, field in fields.items() if field.value and not field.disabled}
        self.workbench.generate_drafts(self.method.value, [Intent(**values)], [self.document.value])

    def _export_drafts(self) -> None:
        self.workbench.export_drafts(self.output_path.value)
        print(f"Wrote {self.output_path.value}")

    def _update_view(self, _change: object = None) -> None:
        fields = {"sentences": self.length, "words": self.length_unit} | self.intent_fields
        for name, field in fields.items():
            field.disabled = name not in self.methods[self.method.value].supported_fields
        if doc := self.document.value:
            self.text_view.value = render_extracted_text(doc)
            self.drafts_view.value = render_drafts(
                draft for draft in self.workbench.drafts if draft.id == doc.id
            )


def _build_intent_fields(intent: Intent) -> dict[str, widgets.ValueWidget]:
    """Return a widget for each field of Intent other than the length, set to its value in `intent`."""
    voices = [("any", ""), ("first", "first"), ("third", "third")]
    return {
        "kind": widgets.Dropdown(description="Kind", options=[intent.kind]),
        "person": widgets.Dropdown(description="Voice", options=voices, value=intent.person or ""),
        "keywords": widgets.Text(", ".join(intent.keywords), description="Keywords", placeholder="a, b"),
        "grade": widgets.Text(str(intent.grade or ""), description="Grade", placeholder="8 is plain"),
        "guidance": widgets.Text(str(intent.guidance), description="Guidance", placeholder="1 is off"),
    }
