# Figure 2 of Fonseca and Cohen, with their settings.
title: Length against its target
notebooks:
  - notebook: 02_conciseness_curve
    parameters:
      name: fc_figure2
      data: tomasg25/scientific_lay_summarisation
      split: validation
      limit: 100
      sample_seed: 17
      targets: [1, 2, 4, 6, 8, 10, 12, 14, 16]
      model: meta-llama/Llama-2-7b-chat-hf
      dtype: float16
      max_input_tokens: 3072
      max_new_tokens: 1024
      # The paper's API model is retired. For the rows of a current one, which is sent the articles:
      # api: {model: NAME}
