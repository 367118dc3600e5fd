# Builds and tests the addon on every platform, and packs them all into one tarball.
# A tag attaches it to a draft release, and publishing that draft starts release-branch.yml.
# Nothing goes to a registry, where the name is taken.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: ${{ matrix.addon }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # AlmaLinux 8 has glibc 2.28, the oldest that Node's own builds run on.
        include:
          - { addon: linux-x64-gnu, runner: ubuntu-24.04, image: 'almalinux:8' }
          - { addon: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: 'almalinux:8' }
          - { addon: linux-x64-musl, runner: ubuntu-24.04, image: 'node:22-alpine' }
          - { addon: linux-arm64-musl, runner: ubuntu-24.04-arm, image: 'node:22-alpine' }
    steps:
      - uses: actions/checkout@v5
      # This is not a container job, because actions cannot run inside Alpine on Arm.
      - name: Build and test
        run: |
          docker run --rm --env RUSTUP_TOOLCHAIN --volume "$PWD:/source" --workdir /source \
            '${{ matrix.image }}' sh .github/build-in-container.sh
      - uses: actions/upload-artifact@v6
        with:
          name: addon-${{ matrix.addon }}
          path: native/${{ matrix.addon }}.node
          if-no-files-found: error

  desktop:
    name: ${{ matrix.addon }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { addon: darwin-x64, runner: macos-15-intel }
          - { addon: darwin-arm64, runner: macos-15 }
          - { addon: win32-x64, runner: windows-2025 }
    env:
      # The oldest macOS that Node 22 runs on.
      MACOSX_DEPLOYMENT_TARGET: '11.0'
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo test --locked
      - run: node scripts/build.js
      - run: node --test tests/adapter/*.test.js tests/release/*.test.js
      - uses: actions/upload-artifact@v6
        with:
          name: addon-${{ matrix.addon }}
          path: native/${{ matrix.addon }}.node
          if-no-files-found: error

  pack:
    needs: [linux, desktop]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      WAIT_GUARD_PREBUILT: ${{ github.workspace }}/addons
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Check that the tag is the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node --print "require('./package.json').version")"
      - uses: actions/download-artifact@v7
        with:
          pattern: addon-*
          merge-multiple: true
          path: addons
      - name: Run the tarball in the real host
        run: node scripts/test.js host wait-budget
      - name: Name this repository in the package, for the plugin market
        run: |
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          npm pkg set repository.type=git "repository.url=git+$url.git" "homepage=$url#readme"
      - run: npm pack
      - uses: actions/upload-artifact@v6
        with:
          name: tarball
          path: dsh-wait-guard-*.tgz
          if-no-files-found: error

  draft:
    needs: pack
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: tarball
      - run: gh release create "$GITHUB_REF_NAME" ./*.tgz --draft --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
