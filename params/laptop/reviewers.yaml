# Fonseca and Cohen's Table 1 with a small model on a CPU, beside the outputs that they published.
title: Reviewers and models
notebooks:
  - notebook: 03_reviewers_and_models
    parameters:
      data: corpora/mup
      split: validation
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      model_limit: 20
      max_input_tokens: 1024
      max_new_tokens: 256
