-- In a checkout: luarocks --lua-version 5.4 make
rockspec_format = "3.0"
package = "wavekiln"
version = "dev-1"
source = { url = "git+file://." }
description = {
  summary = "An AMD GPU compiler back end that Lua scripts drive",
  detailed = "Compiles LLVM IR and SPIR-V to code objects for AMD GPUs, and runs them on a simulator.",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua ~> 5.4", "argparse >= 0.7", "dkjson >= 2.5" }
external_dependencies = {
  LIBELF = { header = "libelf.h" },
  MSGPACK = { header = "msgpack.h" },
}
build = {
  type = "cmake",
  copy_directories = {},
  variables = {
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    WK_ROCK = "ON",
  },
}
