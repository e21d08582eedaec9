# Steered decoding beside prompts and guidance. Its settings were chosen on the validation split.
title: Steering
parameters:
  data: corpora/elife
  sentences: 14
  grade: 10
  keyword_words: 200
  max_input_tokens: 1280
notebooks:
  - notebook: 10_steering
    parameters:
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      limit: 30
      ablation_limit: 10
      grades: [8, 12, 14]
      grades_limit: 3
      long_list_limit: 10
      lengths: [1, 2, 4, 8, 14, 20, 30]
      lengths_limit: 5
      word_targets: [100, 200]
      words_limit: 10
      abstracts: {corpora/arxiv: 6, corpora/pubmed: 8}
      abstracts_limit: 10
