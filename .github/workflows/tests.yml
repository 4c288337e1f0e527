name: Tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  everything:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: bash .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -e ".[test]"
      - name: Take the newest numba, release candidates included
        if: github.event_name == 'schedule'
        run: pip install --upgrade --pre numba
      - name: Compile, and fail if the accelerator had to give way
        shell: bash
        run: |
          python -m fppr | tee report.txt
          grep "mode: accelerated" report.txt
      - run: python -m pytest -q

  # Compares with CRAN's R on the machines that the fixtures only emulate or infer.
  cran-r:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: release
      - run: pip install -e ".[test]"
      - run: python -m tests.reference.random_trials 3
        env:
          FPPR_R_COMMAND: ${{ runner.os == 'Windows' && 'Rterm' || 'R' }}
