# Run it on a quiet machine. It needs the extras `peers` and `dask`, and real files in files/ beside corpora/.
title: Speed of scoring, reading and each interface
parameters:
  data: corpora/patents
  articles: {}
notebooks:
  - notebook: 11_speed
    parameters:
      summaries: [100, 1000]
      documents: [1, 50, 500]
      files:
        - corpora/../files/pdf/0046d83a.pdf
        - corpora/../files/jats/elife-56337.xml
        - corpora/../files/uspto/ipa20200022300.xml
      patent_file: corpora/../files/uspto/ipa20200022300.xml
      long_sentences: 20000
      paired: 150
  - notebook: 11_speed
    name: scale
    parameters:
      name: speed_scale
      summaries: []
      documents: [14000]
      interfaces: ["command, 2 workers"]
