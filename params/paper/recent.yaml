# Table 5 of Fonseca and Cohen, on papers newer than the model: steersum run paper/recent --set data=PATH
# Each paper needs its abstract as the reference, as JATS files and tables with an abstract column have it.
title: Abstracts of your own recent papers
notebooks:
  - notebook: 01_intention_prompts
    parameters:
      name: fc_table5
      data: corpora/recent
      limit: 500
      drop_front_matter: true
      sentences: 6
      prompts: [plain, + first person]
      guidance: 1.0
      keyword_model: null
      baselines:
        BigBird:
          method: seq2seq
          model: google/bigbird-pegasus-large-arxiv
          dtype: float32
          max_input_tokens: 3072
          max_new_tokens: 256
          beams: 5
          length_penalty: 0.8
      model: meta-llama/Llama-2-7b-chat-hf
      dtype: float16
      max_input_tokens: 3840
      max_new_tokens: 256
      # The paper's API model is retired. For the rows of a current one, which is sent the articles:
      # api: {model: NAME}
