"""Patent briefs: the field, problem, solution and benefit, each in the patent's own sentences."""

from steersum.documents.document import Document
from steersum.documents.prose import Sentence
from steersum.documents.words import count_words
from steersum.extractive import patent_roles
from steersum.extractive.cohesion import EditedSentences, has_defect
from steersum.extractive.ranker import MatchModel
from steersum.extractive.roles import RoleMatcher

BRIEF_COLUMNS = ("field", "problem", "solution", "benefit")
# In the order of selection: a sentence that fills one column is not available to the next.
_COLUMN_ROLES = {
    "solution": patent_roles.BRIEF_SOLUTION,
    "field": patent_roles.FIELD,
    "problem": patent_roles.PROBLEM,
    "benefit": patent_roles.BENEFIT,
}
_MAX_SENTENCE_WORDS = 300  # A solution is often one sentence that is worded like a claim.
_MIN_SOLUTION_WORDS = 45  # A shorter solution is extended by the sentences that elaborate it.


def select_brief(doc: Document, sentences: list[Sentence], model: MatchModel) -> dict[str, list[Sentence]]:
    """Return the passage from `sentences` for each of BRIEF_COLUMNS, or [] where the patent states none."""
    edited = EditedSentences(doc.text, sentences, _MAX_SENTENCE_WORDS)
    matcher = RoleMatcher(edited, doc.title, model.compute_initial_gains())
    passages: dict[str, list[int]] = {}
    for column, role in _COLUMN_ROLES.items():
        used_indices = [*indices for indices in passages.values()]
        passages[column] = matcher.find_passage(role, used_indices)
    if not passages["problem"]:
        used_indices = [*indices for indices in passages.values()]
        passages["problem"] = matcher.find_passage(patent_roles.WEAK_PROBLEM, used_indices)
    _extend_solution(passages, edited)
    return {column: [sentences[index] for index in passages[column]] for column in BRIEF_COLUMNS}


def _extend_solution(passages: dict[str, list[int]], edited: EditedSentences) -> None:
    """Append to a short solution ("A pump is provided.") what follows it ("The pump comprises ...")."""
    solution = passages["solution"]
    used_indices = {*indices for indices in passages.values()}
    while solution and sum(count_words(edited.get_text(index)) for index in solution) < _MIN_SOLUTION_WORDS:
        index = solution[-1] + 1
        if index == len(edited.sentences) or index in used_indices or not edited.follows_previous(index):
            return
        text = edited.get_text(index)
        if not text.startswith(("The ", "This ", "It ")) or has_defect(text, _MAX_SENTENCE_WORDS):
            return
        solution.append(index)
