# Run it on a quiet machine.
title: Weights in 16, 8 and 4 bits
notebooks:
  - notebook: 11_speed
    parameters:
      data: corpora/pubmed
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      articles: {}
      article_tokens: 512
      quantized_articles: 4
      max_new_tokens: 64
      summaries: []
      documents: []
