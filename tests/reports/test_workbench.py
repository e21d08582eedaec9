import steersum as ss
from steersum.reports.evidence import render_drafts
from steersum.reports.form import DraftForm
from steersum.reports.workbench import Workbench

DOC = ss.Document(
    "a", "The pumps moved the vitamin C solution into a tank. A valve stops the flow when it is full."
)


def select_last_sentence(doc, intent):
    return ss.split_sentences(doc.text)[-1]


def test_workbench_and_form_accept_a_user_method(tmp_path):
    method, workbench = f"{__name__}:select_last_sentence", Workbench([DOC], judge=False, model="unused")
    workbench.generate_drafts(method, [ss.Intent(sentences=1)])
    form = DraftForm(workbench, method, ss.Intent(sentences=1), tmp_path)
    assert form.method.value == method and workbench.drafts[0].summary.startswith("A valve")


def test_drafts_highlight_no_missing_keyword():
    workbench = Workbench([DOC], judge=False)
    workbench.generate_drafts("lead", [ss.Intent(sentences=2, keywords=["C++", "pump"])])
    fragment = render_drafts(workbench.drafts)
    assert fragment.count('<mark class="keyword">') == 1 and '<mark class="keyword">pumps<' in fragment
