# Needs the checkpoints of params/paper/train.yaml.
title: DANCER on BigPatent/G
notebooks:
  - notebook: 09_dancer
    parameters:
      data: NortheasternUniversity/big_patent
      limit: null
      validation_limit: null
      dancer: checkpoints/paper/dancer
      dancer_types: checkpoints/paper/dancer-types
      rewriter: checkpoints/paper/dancer-rewriter
      max_input_tokens: 1024
      max_section_tokens: 250
      max_new_tokens: 250
      beams: 5
      dtype: float32  # transformers' default; the paper names none
