#!/usr/bin/env bash
# Installs what is missing, builds into build/, then runs every test.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_missing "${build_packages[@]}" "${test_packages[@]}"
build build "all unit_tests"
build/wavekiln tests/run.lua "$@"
