# shellcheck shell=bash
# Sourced by the scripts here and by .ci/run, from the project's root.

build_packages=(gcc g++ libc6-dev make cmake pkg-config lua5.4 liblua5.4-dev lua-argparse lua-dkjson
  libelf-dev libmsgpack-dev llvm-22-dev spirv-headers)
test_packages=(lua-busted parallel clang-22 clang-14 lld-22 glslc glslang-tools spirv-tools libclc-22
  libvulkan-dev mesa-vulkan-drivers netpbm)
packaging_packages=(ccache git dpkg-dev file luarocks glslc)
lint_packages=(clang-format-22 clang-tidy-22 lua-check)

# Installs those of the Debian packages that are missing.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. These or their like are needed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt-get: ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || { echo "There is no sudo: install them as root, then run this again." >&2; exit 1; }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

# use_ccache FOLDER: builds under the folder share objects with those of any other checkout.
use_ccache() {
  export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$1 CCACHE_NOHASHDIR=1
}

# build FOLDER TARGETS [CMAKE_OPTION...]
build() {
  local folder=$1 targets
  read -ra targets <<<"$2"
  shift 2
  echo "Building in $folder/"
  quietly cmake -S . -B "$folder" "$@" &&
    quietly cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]}"
}
