# The guidance strength that Fonseca and Cohen fix at 1.5, swept with their model on arXiv's validation split.
title: Guidance strength with Llama-2
notebooks:
  - notebook: 12_guidance_sweep
    parameters:
      data: ccdv/arxiv-summarization
      split: validation
      limit: 200
      sample_seed: 17
      guidance: [1, 1.25, 1.5, 1.75, 2, 2.5, 3]
      sentences: 6
      keyword_words: 200
      model: meta-llama/Llama-2-7b-chat-hf
      dtype: float16
      seed: [17, 18, 19]
      max_input_tokens: 3840
      max_new_tokens: 256
