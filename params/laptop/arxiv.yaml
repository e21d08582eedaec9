# Table 4 of Fonseca and Cohen with a small model. The checkpoint comes from laptop/train, and is optional.
title: Abstracts of arXiv articles
notebooks:
  - notebook: 01_intention_prompts
    parameters:
      name: fc_table4
      data: corpora/arxiv
      limit: 20
      kind: abstract
      sentences: 6
      baselines:
        lead: {method: lead, intent: {sentences: 6}}
        TextRank: {method: textrank, intent: {words: 200}}
        FactorSum:
          method: factorsum
          model: checkpoints/factorsum
          intent: {sentences: 6}
          views: 5
          beams: 2
          max_input_tokens: 512
          max_new_tokens: 80
      keyword_model: TextRank
      steered: true
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      max_input_tokens: 768
      max_new_tokens: 256
