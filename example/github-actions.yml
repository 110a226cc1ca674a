# Copy to .github/workflows/ordain.yml, and make the job a required check.
name: ordain

on: pull_request

permissions:
  contents: read

jobs:
  rules:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The base revision holds the rules that judge the change.
          fetch-depth: 0
          persist-credentials: false
      # Set this repository variable to the URL of the clone of ordain that you trust.
      - run: cargo install --locked --git "$ORDAIN_URL" ordain
        env:
          ORDAIN_URL: ${{ vars.ORDAIN_URL }}
      - run: ordain gate --range "origin/$GITHUB_BASE_REF..HEAD" --format github
      - run: ordain check --format github
