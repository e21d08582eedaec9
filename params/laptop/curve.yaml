# Figure 2 of Fonseca and Cohen, with a small model.
title: Length against its target
notebooks:
  - notebook: 02_conciseness_curve
    parameters:
      name: fc_figure2
      data: corpora/elife
      split: validation
      limit: 10
      targets: [1, 2, 4, 6, 8, 10, 12, 14, 16]
      steered: true
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      max_input_tokens: 768
      max_new_tokens: 640
