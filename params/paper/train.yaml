# Casola and Lavelli give the lengths, beams, evaluation steps and patience; the rest are transformers' defaults.
# Each entry takes hours to days on a GPU, and goes on from its last evaluation if it is interrupted.
title: Training every system as the papers did
parameters:
  data: NortheasternUniversity/big_patent
  validation_limit: null
  test_limit: 1000
  max_input_tokens: 1024
  max_target_tokens: 250
  max_new_tokens: 250
  beams: 5
  steps: 500000000  # the paper's limit, which early stopping ends long before
  eval_steps: 10000
  patience: 5
  batch_size: 8
  learning_rate: 0.00005
  dtype: float32
notebooks:
  - notebook: 07_train
    name: bart_patents
    parameters:
      checkpoint: checkpoints/paper/bart-patents
      system: seq2seq
  - notebook: 07_train
    name: rephraser_250
    parameters:
      checkpoint: checkpoints/paper/rephraser-250
      system: select-rephrase
      select_words: [250]
  - notebook: 07_train
    name: rephraser_500
    parameters:
      checkpoint: checkpoints/paper/rephraser-500
      system: select-rephrase
      select_words: [500]
  - notebook: 07_train
    name: rephraser_1000
    parameters:
      checkpoint: checkpoints/paper/rephraser-1000
      system: select-rephrase
      select_words: [1000]
  - notebook: 07_train
    name: ranker_rephraser
    parameters:
      checkpoint: checkpoints/paper/ranker-rephraser
      system: select-rephrase
      selector: ranker
      select_words: [250, 500, 1000]
  - notebook: 07_train
    name: dancer
    parameters:
      checkpoint: checkpoints/paper/dancer
      system: dancer
  - notebook: 07_train
    name: dancer_types
    parameters:
      checkpoint: checkpoints/paper/dancer-types
      system: dancer
      section_types: true
  - notebook: 07_train
    name: dancer_rewriter
    parameters:
      checkpoint: checkpoints/paper/dancer-rewriter
      system: dancer-rewrite
      first_step: {model: checkpoints/paper/dancer, max_input_tokens: 1024, max_new_tokens: 250, beams: 5, dtype: float32}

  # Fonseca and Cohen, Table 9. `batch_size` is for each GPU.
  - notebook: 07_train
    name: bart_elife
    parameters:
      checkpoint: checkpoints/paper/bart-elife
      system: seq2seq
      data: tomasg25/scientific_lay_summarisation
      steps: null
      epochs: 30
      batch_size: 4
      eval_steps: null
      patience: null
      choose_by: rouge2
      max_target_tokens: 1024
      max_new_tokens: 512
      beams: 4
      sentences: [14]

  # Their Table 8. They used FactorSum's released checkpoints, so the schedule here is ours.
  - notebook: 07_train
    name: factorsum_arxiv
    parameters:
      checkpoint: checkpoints/paper/factorsum-arxiv
      system: factorsum
      data: ccdv/arxiv-summarization
      validation_limit: 200
      max_target_tokens: 128
      beams: 4
      max_new_tokens: 256
      sentences: [6]
      generation:
        max_new_tokens: 128
        guide: google/bigbird-pegasus-large-arxiv
        guide_input_tokens: 3072
        guide_new_tokens: 256
  - notebook: 07_train
    name: factorsum_pubmed
    parameters:
      checkpoint: checkpoints/paper/factorsum-pubmed
      system: factorsum
      data: ccdv/pubmed-summarization
      validation_limit: 200
      max_target_tokens: 128
      beams: 4
      max_new_tokens: 512
      sentences: [8]
      generation:
        max_new_tokens: 128
        guide: google/bigbird-pegasus-large-pubmed
        guide_input_tokens: 3072
        guide_new_tokens: 512
