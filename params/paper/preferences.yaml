# Fonseca and Cohen's rating study, anew: a sheet of 30 papers from the rows of params/paper/reviewers.yaml.
# When the evaluators' files are back, run it again with --set votes=DIRECTORY for Tables 2 and 3.
title: Human preferences
notebooks:
  - notebook: 04_human_preferences
    parameters:
      data: allenai/mup
      split: validation
      summaries: outputs/paper/reviewers/03_reviewers_and_models/fc_table1_rows.jsonl
      limit: 30
