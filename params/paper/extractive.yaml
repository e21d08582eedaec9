title: Patent structure and extractive methods on BigPatent/G
parameters:
  data: NortheasternUniversity/big_patent
notebooks:
  # The train split has over 250,000 patents, several gigabytes of text, so a seeded sample stands for it.
  - notebook: 05_patent_corpus
    parameters: {limit: 20000, sample_seed: 17}
  - notebook: 06_extractive
    parameters: {limit: null, peers: false}
  # Together the peers need over a second a patent.
  - notebook: 06_extractive
    name: 06_extractive_peers
    parameters: {limit: 1000, sample_seed: 17, timed: 200}
