name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # new releases break things when nothing here has changed

permissions:
  contents: read

jobs:
  test:
    name: Python ${{ matrix.python }}, ${{ matrix.versions }} versions
    runs-on: ubuntu-latest # comes with Chrome, which the browser tests find
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
        versions: [pinned, newest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - if: matrix.versions == 'newest'
        run: python3 run.py pin --upgrade
      - run: python3 run.py test

  conda:
    name: Notebooks in Binder's environment
    runs-on: ubuntu-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: binder/environment.yml
      - run: binder/postBuild
      - run: python -m pytest notebooks
