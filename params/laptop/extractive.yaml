# For the table of speed, on a quiet machine: --set timed=50
title: Patent structure and extractive methods
parameters:
  data: corpora/patents
  limit: null
notebooks:
  - notebook: 05_patent_corpus
  - notebook: 06_extractive
    parameters:
      papers: [corpora/arxiv, corpora/pubmed, corpora/elife]
