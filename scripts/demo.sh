#!/usr/bin/env bash
# Installs what is missing, builds into build/, then compiles and runs an example.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_missing "${build_packages[@]}" glslc
build build all
build/wavekiln examples/mandelbrot.lua "$@"
