# The lay summaries of laptop/steering, with a larger model.
title: Steering a larger model
parameters:
  data: corpora/elife
  sentences: 14
  grade: 10
  keyword_words: 200
  max_input_tokens: 1280
notebooks:
  - notebook: 10_steering
    parameters:
      name: steering_1_7b
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      limit: 3
      ablation_limit: 0
      grades_limit: 0
      long_list_limit: 0
      lengths_limit: 0
      words_limit: 0
      abstracts_limit: 0
