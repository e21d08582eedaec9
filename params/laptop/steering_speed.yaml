# Run it on a quiet machine.
title: The time of a steered word
notebooks:
  - notebook: 11_speed
    parameters:
      data: corpora/elife
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      articles: {}
      summaries: []
      documents: []
      steered_articles: 2
