#!/bin/sh
# Builds and tests the addon in a fresh AlmaLinux or Alpine container.
set -eu

if command -v apk >/dev/null; then
  apk add --no-cache build-base curl
else
  dnf install -y gcc @nodejs:22
fi
curl --proto '=https' -fsS -o /tmp/rustup.sh https://sh.rustup.rs
sh /tmp/rustup.sh -y --profile minimal --default-toolchain "$RUSTUP_TOOLCHAIN"
PATH="$HOME/.cargo/bin:$PATH"

cargo test --locked
node scripts/build.js
node --test tests/adapter/*.test.js tests/release/*.test.js
