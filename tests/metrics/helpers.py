import pandas as pd

import steersum as ss


def score_summary(summary, *references, source="Nothing here.", target=None, metrics=None, **columns):
    rows = pd.DataFrame([{"id": "a", "summary": summary, **columns}], dtype=object)
    return ss.score(rows, [ss.Document("a", source, references=references)], target, metrics).iloc[0]
