local system = require "scripts.lib.system"

local host_source = [[
#include <stdio.h>
#include <string.h>
#include <wavekiln.h>

/* The library has a function of this name too, and must keep it to itself. */
int job_run(void) { return 0; }

int main(void) {
  const char *text = "define amdgpu_kernel void @k() { ret void }";
  wk_context *context = wk_context_new(NULL, NULL);
  wk_module *module = NULL;
  wk_options *options = NULL;
  wk_program *program = NULL;
  if (wk_module_parse(context, (wk_bytes){text, strlen(text)}, "k.ll", &module) ||
      wk_options_new(context, &options) || wk_options_set(context, options, "chip", "gfx1100") ||
      wk_compile(context, module, options, &program))
    puts(wk_context_error(context));
  else
    printf("%.3s\n", wk_program_bytes(program).data + 1);
  wk_program_free(program);
  wk_options_free(options);
  wk_module_free(module);
  wk_context_free(context);
  return job_run();
}
]]

describe("an installation that has been moved", function()
  local build = arg[-1]:match("(.*)/")
  local sanitizers = system.read(build .. "/CMakeCache.txt"):match("WK_SANITIZE:STRING=([^\n]+)")
  local c_flags = sanitizers and "-fsanitize=" .. sanitizers or "-Wall"
  local folder, prefix, libraries

  setup(function()
    folder = system.temporary_folder()
    prefix = folder.path .. "/moved"
    system.output { "cmake", "--install", build, "--prefix", folder.path .. "/first" }
    assert(os.rename(folder.path .. "/first", prefix))
    libraries = system.lines { "find", prefix, "-name", "libwavekiln.a" }[1]:match("(.*)/")
    system.write(folder.path .. "/host.c", host_source)
  end)

  teardown(function() folder.remove() end)

  it("exports only public names", function()
    for file, flag in pairs { ["libwavekiln.so"] = "--dynamic", ["libwavekiln.a"] = "--extern-only" } do
      local names =
        system.lines { "nm", "--defined-only", "--format=just-symbols", flag, libraries .. "/" .. file }
      assert.is_true(#names > 15)
      for _, name in ipairs(names) do assert(name:find("^wk_") or name:find("^__odr_asan"), name) end
    end
  end)

  it("has a program that compiles", function()
    local listing =
      system.output { prefix .. "/bin/wavekiln", "compile", "examples/saxpy.ll", "--chip=gfx900", "-S" }
    assert.truthy(listing:find("s_endpgm"))
  end)

  it("has a module for the stock interpreter", function()
    local preload = sanitizers and system.lines { "cc", "-print-file-name=libasan.so" }[1] or ""
    local script = system.write(folder.path .. "/script.lua", [[
      local wk = require "wavekiln"
      local module = assert(wk.read("examples/saxpy.ll"))
      print(assert(wk.compile(module, { chip = "gfx900" })):kernels()[1])]])
    assert.equal("saxpy\n", system.output {
      "env", "LD_PRELOAD=" .. preload, "LUA_CPATH=" .. libraries .. "/lua/5.4/?.so", "lua5.4", script,
    })
  end)

  it("is found by pkg-config", function()
    local host = folder.path .. "/host"
    local flags = system.output {
      "env", "PKG_CONFIG_PATH=" .. libraries .. "/pkgconfig", "pkg-config", "--cflags", "--libs", "wavekiln",
    }
    system.output(system.quote { "cc", c_flags, host .. ".c", "-o", host, "-Wl,-rpath," .. libraries }
      .. " " .. flags)
    assert.equal("ELF\n", system.output { host })
  end)

  it("is found by CMake, as a shared and as a static library", function()
    system.write(folder.path .. "/CMakeLists.txt", [[
      cmake_minimum_required(VERSION 3.21)
      project(host C)
      find_package(wavekiln 0.1 REQUIRED)
      foreach(kind wavekiln static)
        add_executable(with_${kind} host.c)
        target_link_libraries(with_${kind} wavekiln::${kind})
      endforeach()]])
    system.output { "cmake", "-S", folder.path, "-B", folder.path .. "/build", "-DCMAKE_PREFIX_PATH="
      .. prefix,
      "-DCMAKE_C_FLAGS=" .. c_flags }
    system.output { "cmake", "--build", folder.path .. "/build" }
    assert.equal("ELF\n", system.output { folder.path .. "/build/with_wavekiln" })
    assert.equal("ELF\n", system.output { folder.path .. "/build/with_static" })
  end)
end)
