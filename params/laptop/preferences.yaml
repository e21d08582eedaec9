# A rating sheet of the published MuP summaries, and Fonseca and Cohen's Tables 2 and 3 from their votes.
# The votes are data/mup_human_annotation_votes.csv of thefonseca/scisum, here in published/ beside corpora/.
title: Human preferences
notebooks:
  - notebook: 04_human_preferences
    parameters:
      data: corpora/mup
      split: validation
      limit: 30
      votes: [corpora/../published/mup_votes.csv]
