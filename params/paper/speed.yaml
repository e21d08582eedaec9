# Decoding on a GPU, with random weights in Llama-2-7B's shape. Only a tokenizer is downloaded.
title: Speed on a GPU
notebooks:
  - notebook: 11_speed
    parameters:
      name: speed_gpu
      data: tomasg25/scientific_lay_summarisation
      shape: llama-2-7b
      dtype: float16
      device: cuda
      article_tokens: 1700
      articles: {grid: 4, guided: 1, plain: 1}
      new_tokens: {grid: 64, guided: 256, plain: 256}
      summaries: []
      documents: []
