# Copy to .github/workflows/greenproof.yml. Set the variable GREENPROOF_URL, and the secret
# GREENPROOF_TOKEN to a token with the role `ci`. The runner needs `greenproof` on its PATH.
name: Greenproof

on: pull_request

permissions:
  contents: read

env:
  GREENPROOF_URL: ${{ vars.GREENPROOF_URL }}
  GREENPROOF_TOKEN: ${{ secrets.GREENPROOF_TOKEN }}
  RANGE: ${{ github.event.pull_request.base.sha }}..${{ github.event.pull_request.head.sha }}

jobs:
  tests:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1/2, 2/2]
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          # Or the tests could read the job's token from git's configuration.
          persist-credentials: false
      # Install Greenproof and your project's tools here.
      - name: Run a part of the tests
        # A part alone gives no pass, so exit code 1 is expected.
        run: greenproof verify --range "$RANGE" --shard "$SHARD" || test $? = 1
        env:
          SHARD: ${{ matrix.shard }}

  verdict:
    needs: tests
    # A skipped job would count as a passed check.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
      # Install Greenproof here.
      - name: Check that each commit is traced
        run: greenproof spec check-range "$RANGE"
      - name: Grade
        if: ${{ !cancelled() }}
        run: greenproof verify --range "$RANGE" --no-run --summary "$RUNNER_TEMP/summary.md"
      - name: Post the summary
        if: ${{ !cancelled() }}
        run: |
          test -e "$RUNNER_TEMP/summary.md" || exit 0
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/summary.md"
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
