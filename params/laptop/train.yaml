# A few minutes of one processor core a model. Raise `steps` for better models, in a new `checkpoint`.
title: Training every system briefly
parameters:
  data: corpora/patents
  validation_limit: 8
  max_input_tokens: 512
  beams: 2
  steps: 360
  eval_steps: 120
  batch_size: 1
  learning_rate: 0.0001
  warmup_steps: 20
  dropout: 0.0
  freeze_encoder: true
  test_limit: 50
  max_new_tokens: 160
notebooks:
  - notebook: 07_train
    name: bart_patents
    parameters:
      checkpoint: checkpoints/bart-patents
      system: seq2seq
      generation: {max_input_tokens: 1024}
  - notebook: 07_train
    name: bart_elife
    parameters:
      checkpoint: checkpoints/bart-elife
      system: seq2seq
      data: corpora/elife
      max_target_tokens: 512
      steps: 240
      max_new_tokens: 512
      sentences: [14]
  - notebook: 07_train
    name: rephraser
    parameters:
      checkpoint: checkpoints/rephraser
      system: select-rephrase
      select_words: [250, 500, 1000]
      limit: 360
      generation: {max_input_tokens: 1024}
  - notebook: 07_train
    name: dancer
    parameters:
      checkpoint: checkpoints/dancer
      system: dancer
      generation: {max_new_tokens: 80}
  - notebook: 07_train
    name: dancer_types
    parameters:
      checkpoint: checkpoints/dancer-types
      system: dancer
      section_types: true
      generation: {max_new_tokens: 80}
  - notebook: 07_train
    name: dancer_rewriter
    parameters:
      checkpoint: checkpoints/dancer-rewriter
      system: dancer-rewrite
      first_step: {model: checkpoints/dancer, max_input_tokens: 512, max_new_tokens: 80, beams: 2}
      limit: 100
      steps: 200
      eval_steps: 100
  - notebook: 07_train
    name: factorsum
    parameters:
      checkpoint: checkpoints/factorsum
      system: factorsum
      data: corpora/arxiv
      more_data: [corpora/pubmed]
      views: 5
      validation_limit: 1
      max_input_tokens: 1024
      max_target_tokens: 128
      steps: 240
      test_limit: 25
      max_new_tokens: 200
      generation: {max_input_tokens: 512, max_new_tokens: 80}
      sentences: [6, 8]
