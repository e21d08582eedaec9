# The study in small, on the packaged model-written samples.
# For real documents: steersum run quick --set data=PATH
title: Quick run
notebooks:
  - notebook: 00_summarize
    parameters: {method: ranker, split: test, limit: 4}
  - notebook: 01_intention_prompts
    parameters: {limit: 2, sentences: 4, max_new_tokens: 192}
  - notebook: 02_conciseness_curve
    parameters: {limit: 2, targets: [1, 4, 8], max_new_tokens: 256, steered: true}
  - notebook: 05_patent_corpus
    parameters: {limit: 8}
  - notebook: 06_extractive
    parameters: {limit: 4}
