#!/usr/bin/env bash
# Usage: scripts/check_install.sh [prefix] [debian] [rock] [fetch] [no_llvm]
#
# Builds a copy of this tree for each way of installing it (by default all), deletes the copy with its build
# folder, then compiles and runs a kernel with what is left. Nothing outside a temporary folder is changed.
# CFLAGS and CMAKE_BUILD_TYPE apply; where they are those of an earlier build, ccache has every object.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_missing "${build_packages[@]}" "${packaging_packages[@]}"

root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r tests/install "$work/job"
cp examples/saxpy.ll "$work"
glslc examples/scale.comp -o "$work/scale.spv"
cd "$work"

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
use_ccache "$work"

copy_source() {
  mkdir source
  tar -C "$root" --exclude=./.git --exclude='./build*' -c . | tar -C source -x
}

# build_project SOURCE BUILD [CMAKE_OPTION...]
build_project() {
  quietly cmake -S "$1" -B "$2" "${@:3}"
  quietly cmake --build "$2"
}

# run_lua_jobs PREFIX: the program, and the module in the stock interpreter.
run_lua_jobs() {
  "$1/bin/wavekiln" job/job.lua saxpy.ll
  "$1/bin/wavekiln" compile saxpy.ll --chip gfx1100 -o saxpy.o
  "$1/bin/wavekiln" stats scale.spv --chip gfx1100 -o stats.txt
  LUA_CPATH="$1/lib/lua/5.4/?.so;;" lua5.4 job/job.lua saxpy.ll
}

# run_c_jobs FOLDER FILE
run_c_jobs() {
  "$1/with_wavekiln" "$2"
  "$1/with_static" "$2"
}

run_every_job() {
  run_lua_jobs "$1"
  build_project job hosts -DCMAKE_PREFIX_PATH="$1"
  run_c_jobs hosts saxpy.ll
  test -s "$1"/share/man/man1/wavekiln.1*
}

check_prefix() {
  build_project source source/build
  quietly cmake --install source/build --prefix "$work/first"
  rm -r source
  mv first "moved prefix"
  run_every_job "$work/moved prefix"
}

# The package is unpacked and not installed, so apt only says whether it could be.
check_debian() {
  build_project source source/build
  quietly cpack --config source/build/CPackConfig.cmake -B source/build
  mv source/build/wavekiln_*.deb wavekiln.deb
  rm -r source
  quietly apt-get install --simulate ./wavekiln.deb
  dpkg-deb --extract wavekiln.deb root
  run_every_job "$work/root/usr"
}

# Debian's packages stand in for the rocks that this one needs, so no server is asked.
check_rock() {
  cat >luarocks.lua <<END
rocks_servers = {}
rocks_provided = { argparse = "0.7.1-1", dkjson = "2.6-1" }
cmake_generator = "${CMAKE_GENERATOR:-Unix Makefiles}"
END
  quietly env -C source LUAROCKS_CONFIG="$work/luarocks.lua" \
    luarocks --lua-version 5.4 --tree "$work/rocks" make
  rm -r source
  run_lua_jobs "$work/rocks"
}

# Make compiles a subproject from its own build folder, so ccache sees the paths that it knows.
build_as_subproject() {
  build_project job hosts -G "Unix Makefiles" "$@"
}

check_fetch() {
  git -C source init --quiet --initial-branch main
  git -C source add .
  git -C source -c user.name=test -c user.email=test@example.invalid commit --quiet --no-gpg-sign -m Test
  build_as_subproject -DREPOSITORY="file://$work/source"
  rm -rf source
  run_c_jobs hosts saxpy.ll
  quietly cmake --install hosts --prefix "$work/host"
  rm -rf hosts
  run_c_jobs host/bin saxpy.ll
  run_lua_jobs "$work/host"
}

check_no_llvm() {
  build_as_subproject -DFOLDER="$work/source" -DWK_WITH_LLVM=OFF -DWK_WITH_LUA=OFF
  quietly cmake --install hosts --prefix "$work/host"
  rm -r source hosts
  test ! -e host/libexec
  run_c_jobs host/bin scale.spv
  [[ $(host/bin/with_static saxpy.ll 2>&1) == *"has no LLVM"* ]]
}

[ $# -gt 0 ] || set -- prefix debian rock fetch no_llvm
for way in "$@"; do
  declare -F "check_$way" >/dev/null || { echo "unknown way to install: $way" >&2; exit 2; }
  started=$SECONDS
  find . -mindepth 1 -maxdepth 1 ! -name job ! -name saxpy.ll ! -name scale.spv -exec rm -rf {} +
  copy_source
  echo "Checking $way"
  "check_$way"
  echo "$way works ($((SECONDS - started)) s)"
done
