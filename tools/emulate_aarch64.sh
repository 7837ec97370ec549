#!/usr/bin/env bash
# Installs jaxdsp for aarch64 beside Debian 12's Python, and runs it and pytest "$@" under qemu.
set -euo pipefail
here=$PWD/build/python-aarch64
packages=$here/packages

[ -d "$here/root" ] || {
  mkdir -p "$here"
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include=python3,libstdc++6 \
    bookworm "$here/root"
}

# With qemu's -0 this script is sys.executable, so the processes that tests start are emulated too.
cat >"$here/python" <<SCRIPT
#!/bin/sh
export PYTHONHOME="$here/root/usr" PYTHONPATH="$packages"
exec qemu-aarch64-static -L "$here/root" -0 "\$0" "$here/root/usr/bin/python3.11" "\$@"
SCRIPT
chmod +x "$here/python"

rm -rf "$here/wheel" "$packages"
"$PIP" wheel --quiet --no-deps --wheel-dir "$here/wheel" -C wheel.tags=cp311-abi3-linux_aarch64 \
  -C "build-dir=$here/kernels" -C cmake.define.CMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -C cmake.define.CMAKE_SYSTEM_NAME=Linux -C cmake.define.CMAKE_SYSTEM_PROCESSOR=aarch64 .
"$PIP" install --quiet --target "$packages" --python-version 3.11 --only-binary :all: \
  --platform={linux,manylinux2014,manylinux_2_{24,26,27,28}}_aarch64 \
  "$(echo "$here"/wheel/*.whl)[plot]" librosa pytest pytest-xdist soxr

# The tests run from a copy, where they import the installed package and not the checkout.
rm -rf "$here/run" && mkdir -p "$here/run/checkout"
cp -r benchmarks conftest.py pyproject.toml tests "$here/run/checkout"
ln -s "$PWD/../shared" "$here/run/shared"
cd "$here/run/checkout"
"$here/python" -m jaxdsp info
"$here/python" -m jaxdsp demo
"$here/python" -m pytest -q -n auto --maxprocesses 8 "$@"
