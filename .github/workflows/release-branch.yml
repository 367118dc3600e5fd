# When a maintainer publishes the draft that release.yml made, this commits its tarball to the branch `release`,
# from which the plugin installs without Rust. A prerelease does not start it.
name: Release branch

on:
  release:
    types: [released]

permissions:
  contents: write

concurrency: release-branch

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    env:
      TAG: ${{ github.event.release.tag_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          # The new commit follows the last one on that branch, so every branch is fetched.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Download the release's tarball
        run: gh release download "$TAG" --pattern 'dsh-wait-guard-*.tgz'
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Commit it, and push the branch and its tag
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          node scripts/release-branch.js dsh-wait-guard-*.tgz
          git push --atomic origin release "release-$TAG"
