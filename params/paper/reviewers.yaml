# Fonseca and Cohen's Table 1 with their settings. It needs a GPU and access to Llama-2.
# The paper's API model is retired. --set api_model=NAME adds a row for a current one, which is sent the papers.
title: Reviewers and models
notebooks:
  - notebook: 03_reviewers_and_models
    parameters:
      data: allenai/mup
      split: validation
      limit: 1060
      model: meta-llama/Llama-2-7b-chat-hf
      model_limit: null
      dtype: float16
      max_input_tokens: 3840
      max_new_tokens: 256
