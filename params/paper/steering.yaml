# Steered decoding with the model and the test set of Fonseca and Cohen.
title: Steering Llama-2
notebooks:
  - notebook: 10_steering
    parameters:
      data: tomasg25/scientific_lay_summarisation
      limit: null
      sample_seed: 17  # so that the abstracts are the first of the paper's sample
      sentences: 14
      grade: 10
      keyword_words: 200
      ablation_limit: 100
      grades: [8, 12, 14]
      grades_limit: 100
      long_list_limit: 100
      lengths: [1, 2, 4, 8, 14, 20, 30]
      lengths_limit: 100
      word_targets: [100, 200, 400]
      words_limit: 100
      abstracts: {ccdv/arxiv-summarization: 6, ccdv/pubmed-summarization: 8}
      abstracts_limit: 100
      model: meta-llama/Llama-2-7b-chat-hf
      dtype: float16
      max_input_tokens: 3072
