# Table 5 of Fonseca and Cohen, on papers newer than the model: steersum run laptop/recent --set data=PATH
# Each paper needs its abstract as the reference, as JATS files and tables with an abstract column have it.
title: Abstracts of your own recent papers
notebooks:
  - notebook: 01_intention_prompts
    parameters:
      name: fc_table5
      data: corpora/recent
      limit: 20
      drop_front_matter: true
      sentences: 6
      prompts: [plain, + first person]
      guidance: 1.0
      keyword_model: null
      baselines:
        TextRank: {method: textrank, intent: {sentences: 6}}
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      max_input_tokens: 1280
      max_new_tokens: 256
