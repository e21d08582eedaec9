# Needs the checkpoints of params/paper/train.yaml.
title: BART, and select and rephrase, on BigPatent/G
notebooks:
  - notebook: 08_abstractive_and_hybrid
    parameters:
      data: NortheasternUniversity/big_patent
      limit: null
      validation_limit: null
      bart: checkpoints/paper/bart-patents
      rephrasers:
        250: checkpoints/paper/rephraser-250
        500: checkpoints/paper/rephraser-500
        1000: checkpoints/paper/rephraser-1000
      ranker_rephrasers:
        250: checkpoints/paper/ranker-rephraser
        500: checkpoints/paper/ranker-rephraser
        1000: checkpoints/paper/ranker-rephraser
      max_input_tokens: 1024
      max_new_tokens: 250
      beams: 5
      dtype: float32  # transformers' default; the paper names none
