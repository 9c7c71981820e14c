# Runs the evals against the real APIs, to catch a provider or model that has changed under the fixtures.
# It stays off until the repository has a MODELS variable, and a secret for each provider's key.
name: foldcheck live

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: foldcheck-live

jobs:
  shard:
    if: ${{ vars.MODELS != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        # To split the run, set the variable SHARDS to a list such as [1, 2, 3]. Vitest refuses more shards than eval files.
        shard: ${{ fromJSON(vars.SHARDS || '[1]') }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Run this shard
        env:
          LIVE: "1"
          MODELS: ${{ vars.MODELS }}
          # For the whole run: each shard may spend its share.
          BUDGET_USD: ${{ vars.BUDGET_USD || '5' }}
          # cold-restart waits for each model's cache to lapse, and leaves out one that lasts an hour or more.
          IDLE: ${{ vars.IDLE || 'auto' }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          # Named, since Vitest 4 and 5 have different defaults.
          BLOB: .vitest-reports/${{ matrix.shard }}.json
        run: >-
          env -u GITHUB_STEP_SUMMARY npx vitest run --project 'evals*' --shard "$SHARD"
          --reporter default --reporter blob --outputFile.blob "$BLOB"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: .vitest-reports/
          include-hidden-files: true
          retention-days: 1

  report:
    needs: shard
    if: ${{ !cancelled() && vars.MODELS != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: .vitest-reports
          merge-multiple: true
      - name: Merge the shards' results
        env:
          # It decides the names of Vitest's projects, which must be the same as in the shards.
          MODELS: ${{ vars.MODELS }}
        run: npx vitest run --merge-reports=.vitest-reports
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: foldcheck-report
          path: reports/
