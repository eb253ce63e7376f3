local system = require "scripts.lib.system"

describe("docs/c-api.md has a sample that prints what it says:", function()
  local build = system.lines { "realpath", arg[-1]:match("(.*)/") }[1]
  local sanitizers = system.read(build .. "/CMakeCache.txt"):match("WK_SANITIZE:STRING=([^\n]+)")
  local lua_flags = {}
  for flag in system.output { "pkg-config", "--cflags", "--libs", "lua5.4" }:gmatch("%S+") do
    lua_flags[#lua_flags + 1] = flag
  end

  for title, section in system.read("docs/c-api.md"):gsub("\n## ", "\0"):gmatch("\0(.-)\n([^\0]*)") do
    local sample, printed = section:match("```c\n(.-)```\n\n```text\n(.-)```")
    assert(sample or not section:find("```c\n"), title .. " has a sample with no output")
    if sample then
      it(title, function()
        local folder <close> = system.temporary_folder()
        local program = folder.path .. "/sample"
        system.output { "cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-Ilibcore/include",
          sanitizers and "-fsanitize=" .. sanitizers or {},
          system.write(program .. ".c", sample), "-o", program,
          build .. "/bindings/lua/libwavekiln-lua.a", build .. "/libwavekiln.so", "-Wl,-rpath," .. build,
          lua_flags, "-lm" }
        assert.equal(printed, system.output { program })
      end)
    end
  end
end)

describe("the Lua sample of docs/limits.md", function()
  it("is refused twice", function()
    local folder <close> = system.temporary_folder()
    local sample = system.read("docs/limits.md"):match("```lua\n(.-)```")
    assert.matches("^nil\tbig.ll: the input is larger than 1 MiB.*\nnil\t.*cancelled\n$",
      system.output { arg[-1], system.write(folder.path .. "/sample.lua", sample) })
  end)
end)
