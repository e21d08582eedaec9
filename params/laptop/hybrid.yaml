# Needs the checkpoints of params/laptop/train.yaml. One rephraser serves every length and both selectors.
title: BART, and select and rephrase, on patents
notebooks:
  - notebook: 08_abstractive_and_hybrid
    parameters:
      data: corpora/patents
      limit: 50
      validation_limit: 16
      bart: checkpoints/bart-patents
      rephrasers: &shared {250: checkpoints/rephraser, 500: checkpoints/rephraser, 1000: checkpoints/rephraser}
      ranker_rephrasers: *shared
      max_input_tokens: 1024
      max_new_tokens: 160
      beams: 2
