# Tables 6 and 7 of Fonseca and Cohen with their settings. Run paper/train first, for the keyword model.
title: Lay summaries of eLife articles, as in the paper
notebooks:
  - notebook: 01_intention_prompts
    parameters:
      name: fc_table6
      data: tomasg25/scientific_lay_summarisation
      limit: null  # the whole test split
      kind: lay summary
      sentences: 14
      baselines:
        BART:
          method: seq2seq
          model: checkpoints/paper/bart-elife
          dtype: float32
          max_input_tokens: 1024
          max_new_tokens: 512
      keyword_model: BART
      model: meta-llama/Llama-2-7b-chat-hf
      dtype: float16
      max_input_tokens: 3584
      max_new_tokens: 512
      # The paper's API model is retired. For the rows of a current one, which is sent the articles:
      # api: {model: NAME}
