#!/usr/bin/env bash
# Builds the release archives and their checksums into dist/.
# Usage: deploy/release.sh [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."

targets=("$@")
((${#targets[@]})) || targets=({linux,darwin}/{amd64,arm64} windows/amd64)
# Go stamps the same tag, or the commit, into each program's --version.
version=$(git describe --tags --always --dirty)
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir -p dist
dist=$PWD/dist

for target in "${targets[@]}"; do
  name=phonefleet-$version-${target/\//-}
  mkdir "$staging/$name"
  CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} go build -trimpath -ldflags=-s -o "$staging/$name" ./cmd/...
  git archive HEAD LICENSE README.md docs examples deploy | tar -x -C "$staging/$name"
  if [[ $target == windows/* ]]; then
    rm -f "$dist/$name.zip"
    (cd "$staging" && zip -qr "$dist/$name.zip" "$name")
  else
    tar -czf "$dist/$name.tar.gz" -C "$staging" "$name"
  fi
  echo "Built $name"
done
(cd dist && shasum -a 256 "phonefleet-$version"-* >SHA256SUMS)
