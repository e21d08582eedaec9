# Tables 6 and 7 of Fonseca and Cohen with a small model. The checkpoint comes from laptop/train, and is optional.
title: Lay summaries of eLife articles
notebooks:
  - notebook: 01_intention_prompts
    parameters:
      name: fc_table6
      data: corpora/elife
      limit: 20
      kind: lay summary
      sentences: 14
      baselines:
        lead: {method: lead, intent: {sentences: 14}}
        TextRank: {method: textrank, intent: {words: 200}}
        BART: {method: seq2seq, model: checkpoints/bart-elife, beams: 2, max_input_tokens: 512, max_new_tokens: 512}
      keyword_model: TextRank
      steered: true
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      max_input_tokens: 768
      max_new_tokens: 512
