# Needs the checkpoints of params/laptop/train.yaml.
title: DANCER on patents
notebooks:
  - notebook: 09_dancer
    parameters:
      data: corpora/patents
      limit: 50
      validation_limit: 16
      dancer: checkpoints/dancer
      dancer_types: checkpoints/dancer-types
      rewriter: checkpoints/dancer-rewriter
      max_input_tokens: 512
      max_section_tokens: 80
      max_new_tokens: 160
      beams: 2
