"""The method `seq2seq`: an encoder-decoder summarises the truncated document."""

from collections.abc import Iterable, Iterator, Sequence

from steersum.documents.document import Document
from steersum.methods import Request, Results
from steersum.trained.settings import Seq2SeqSettings
from steersum.trained.training_config import TrainingConfig, TrainingExample
lazy from steersum.trained.generation import Seq2SeqGenerator


def summarize_seq2seq(requests: Sequence[Request], settings: Seq2SeqSettings) -> Results:
    return Seq2SeqGenerator(settings).summarize_texts(request.doc.text for request in requests)


def make_seq2seq_examples(docs: Iterable[Document], config: TrainingConfig) -> Iterator[TrainingExample]:
    for doc in docs:
        for reference in doc.references:
            yield TrainingExample(doc.text, reference)
