#!/usr/bin/env bash
# Usage: test_install.sh SOURCE...
# Installs each source (a wheel, or a git URL) into an empty environment outside the checkout, and
# predicts and analyzes with the shipped models. The network is cut off where unshare can do that.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$checkout/sample" "$work"
offline=(unshare --map-root-user --net)
"${offline[@]}" true 2>/dev/null || { offline=(env) && echo "The network stays on: unshare is not allowed."; }
unset PYTHONPATH

for source; do
  "${PYTHON:-python3}" -m venv --clear "$work/venv"
  "$work/venv/bin/pip" install --quiet --no-compile --constraint "$checkout/requirements.txt" "$source"
  (
    cd "$work"
    stylebreak=("${offline[@]}" venv/bin/stylebreak)
    for model in $(ls "$checkout/model"); do
      "${stylebreak[@]}" predict -i sample -o "out/$model" --model "$model"
      "${stylebreak[@]}" evaluate sample "out/$model" >/dev/null
    done
    "${stylebreak[@]}" analyze sample/essay.md --html report.html >/dev/null
    test -s report.html
    rm -r out report.html
  )
  echo "$source: installs and runs"
done
