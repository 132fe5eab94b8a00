#!/usr/bin/env bash
# Usage: test_image.sh TARGET...
# Builds each target of the Dockerfile with buildah, on a base made by debootstrap, and runs it with
# no network and a read-only input: once through its entrypoint, and once as TIRA does.
# INPUT names the problems to solve. BUILD_FLAGS goes to `buildah build`.
set -euo pipefail
cd "$(dirname "$0")/.."
input=$(realpath "${INPUT:-sample}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah=(buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run")

debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$work/root" >/dev/null
base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$base" "$work/root" /
"${buildah[@]}" config --env PATH=/usr/local/bin:/usr/bin:/bin "$base"
"${buildah[@]}" commit --quiet --rm "$base" localhost/base

certificates=/etc/ssl/certs/ca-certificates.crt
read -ra flags <<<"${BUILD_FLAGS:-}"
for target; do
  "${buildah[@]}" build --quiet --pull-never --format docker --target "$target" --tag "localhost/$target" \
    --build-arg BASE=localhost/base --build-arg TORCH_INDEX="${TORCH_INDEX:-}" \
    --volume "$certificates:$certificates:ro" "${flags[@]}" .
  container=$("${buildah[@]}" from --pull-never "localhost/$target")
  read -ra entrypoint <<<"$("${buildah[@]}" inspect --type image \
    --format '{{range .Docker.Config.Entrypoint}}{{.}} {{end}}' "localhost/$target")"
  output=$work/output-$target
  mkdir -p "$output"
  run=(unshare --net "${buildah[@]}" run --volume "$input:/input:ro" --volume "$output:/output")

  "${run[@]}" "$container" -- "${entrypoint[@]}" -i /input -o /output/direct
  "${run[@]}" --env inputDataset=/input --env outputDir=/output/tira "$container" -- \
    sh -c "$(sed -n 's/^command: //p' tira.yml)"
  diff -r "$output/direct" "$output/tira"
  problems=$(find "$input" -name 'problem-*.txt' | wc -l)
  solutions=$(find "$output/tira" -name 'solution-problem-*.json' | wc -l)
  if [ "$solutions" -ne "$problems" ]; then
    echo "$target: $solutions solutions for $problems problems" >&2
    exit 1
  fi
  echo "$target: solved $solutions problems; $("${buildah[@]}" images --format '{{.Size}}' "localhost/$target")"
done
