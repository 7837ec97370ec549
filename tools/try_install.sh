#!/usr/bin/env bash
# Installs the other arguments for the Python $1, and runs the demo on both paths, outside the checkout.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" -m venv "$scratch/venv"
cd "$scratch"
venv/bin/pip install --quiet "${@:2}"
venv/bin/jaxdsp info
venv/bin/jaxdsp demo
mkdir portable && cd portable && JAXDSP_BACKEND=portable ../venv/bin/jaxdsp demo
