# Run it on a quiet machine. Nearly all of its time goes to generate, which a rerun can spare by peer_times.
title: Decoding speed beside the peers
parameters:
  data: corpora/elife
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  article_tokens: 1700
  summaries: []
  documents: []
notebooks:
  - notebook: 11_speed
    parameters:
      articles: {grid: 4, sweep: 1, guided: 1, plain: 1}
      new_tokens: {grid: 64, sweep: 256, guided: 128, plain: 128}
      peers: [generate]
  - notebook: 11_speed
    name: copied_cache
    parameters:
      name: speed_copied
      articles: {grid: 1}
      new_tokens: {grid: 64}
      peers: ["generate, copied cache"]
