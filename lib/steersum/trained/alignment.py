"""Aligning the sentences of a reference summary with the sections or sentences of its document."""

from collections.abc import Sequence

import numpy as np
from rouge_score_rs.rouge_scorer import RougeScorer
from rouge_score_rs.tokenizers import UnicodeTokenizer

from steersum.documents.document import Document
from steersum.documents.sections import sections
from steersum.documents.sentences import split_sentences
from steersum.documents.words import tokenize_stems

IGNORED_SECTION_KINDS = ("other", "notice", "back matter", "claims")


def get_section_texts(text: str) -> dict[str, str]:
    """Map each section type to its text without headings, in order of first appearance.

    Sections of an unknown type are omitted, unless there are no others.
    """
    bodies: dict[str, list[str]] = {}
    for section in sections(text):
        body = text[section.body : section.end].strip()
        if body and section.kind not in IGNORED_SECTION_KINDS:
            bodies.setdefault(section.kind, []).append(body)
    if not bodies:
        return {"other": text.strip()}
    return {kind: "\n".join(kind_bodies) for kind, kind_bodies in bodies.items()}


def align_reference(doc: Document) -> dict[str, list[str]]:
    """Map each section type of `doc` to the sentences of its first reference that align with it."""
    return align_with_sections(get_section_texts(doc.text), doc.references[0] if doc.references else "")


def align_with_sections(section_texts: dict[str, str], reference: str) -> dict[str, list[str]]:
    """Assign each sentence to the section of the first paragraph with the highest ROUGE-L recall."""
    paragraphs = [(kind, line) for kind, text in section_texts.items() for line in text.split("\n")]
    sentences = split_sentences(reference)
    recalls = compute_rouge_matrix(sentences, [line for _, line in paragraphs], ["rougeL"], "recall")
    aligned: dict[str, list[str]] = {kind: [] for kind in section_texts}
    for sentence, paragraph_recalls in zip(sentences, recalls, strict=True):
        if paragraph_recalls.any():
            kind, _ = paragraphs[paragraph_recalls.argmax()]
            aligned[kind].append(sentence)
    return aligned


def find_closest_sentences(queries: list[str], sentences: list[str]) -> list[int]:
    """Return for each query the index of the sentence with the highest ROUGE-1 plus ROUGE-2."""
    if not sentences:
        return [0] * len(queries)
    return compute_rouge_matrix(queries, sentences, ["rouge1", "rouge2"]).argmax(axis=1).tolist()


def compute_rouge_matrix(
    targets: Sequence[str], predictions: Sequence[str], rouge_types: list[str], measure: str = "fmeasure"
) -> np.ndarray:
    """Return the sum of `measure` over `rouge_types` for all pairs, as [target_count, prediction_count]."""
    scorer = RougeScorer(rouge_types, tokenizer=UnicodeTokenizer())
    # Each text is stemmed once, not once for each pair.
    stemmed_predictions = [" ".join(tokenize_stems(prediction)) for prediction in predictions]
    matrix = np.zeros((len(targets), len(predictions)))
    for row, target in zip(matrix, targets, strict=True):
        stemmed_target = " ".join(tokenize_stems(target))
        scores = scorer.score_batch([stemmed_target] * len(predictions), stemmed_predictions)
        for rouge_type in rouge_types:
            row += [getattr(score[rouge_type], measure) for score in scores]
    return matrix.round(12)  # Equal ratios then tie exactly.
