# Table 4 of Fonseca and Cohen with their settings. Run paper/train first, for the keyword model.
title: Abstracts of arXiv articles, as in the paper
notebooks:
  - notebook: 01_intention_prompts
    parameters:
      name: fc_table4
      data: ccdv/arxiv-summarization
      limit: 1000
      sample_seed: 17
      kind: abstract
      sentences: 6
      baselines:
        BigBird:
          method: seq2seq
          model: google/bigbird-pegasus-large-arxiv
          dtype: float32
          max_input_tokens: 3072
          max_new_tokens: 256
          beams: 5
          length_penalty: 0.8
        FactorSum:
          method: factorsum
          intent: {sentences: 6}
          model: checkpoints/paper/factorsum-arxiv
          dtype: float32
          max_input_tokens: 1024
          max_new_tokens: 128
          beams: 4
          length_penalty: 1.0
          guide: google/bigbird-pegasus-large-arxiv
          guide_input_tokens: 3072
          guide_new_tokens: 256
      keyword_model: FactorSum
      model: meta-llama/Llama-2-7b-chat-hf
      dtype: float16
      max_input_tokens: 3840
      max_new_tokens: 256
      # The paper's API model is retired. For the rows of a current one, which is sent the articles:
      # api: {model: NAME}
