# From the repository's root: conda env create -f environment.yml (or: micromamba create -f environment.yml)
name: steersum
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.15
  - pip
  - pip:  # conda-forge has no pytorch or pandas for Python 3.15, so all libraries come from PyPI
      - --constraint constraints.txt
      - --editable .[dask,lab]
