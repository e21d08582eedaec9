# Control against quality as guidance grows, with a small model. Fonseca and Cohen fix the strength at 1.5.
title: Guidance strength
notebooks:
  - notebook: 12_guidance_sweep
    parameters:
      data: corpora/arxiv
      split: validation
      limit: 15
      guidance: [1, 1.25, 1.5, 2, 3]
      sentences: 6
      keyword_words: 200
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      max_input_tokens: 768
      max_new_tokens: 256
