-- What the library shows to a host, and what it asks of one.
local system = require "scripts.lib.system"

local build = arg[-1]:match("(.*)/")
local library = build .. "/libwavekiln.a"
local lua_library = build .. "/bindings/lua/libwavekiln-lua.a"

local function symbols(path, ...)
  local names = system.lines { "nm", "--format=just-symbols", { ... }, path }
  for i = #names, 1, -1 do
    if names[i]:find(":$") or names[i]:find("^__odr_asan") then table.remove(names, i) end
  end
  return names
end

describe("the public names", function()
  it("are all still there", function()
    local present, missing, count = {}, {}, 0
    for _, name in ipairs(system.lines { arg[-1], "scripts/public_names.lua" }) do present[name] = true end
    for name in io.lines("tests/public_names.txt") do
      count, missing[#missing + 1] = count + 1, not present[name] and name or nil
    end
    assert.same({}, missing)
    assert.is_true(count > 500)
  end)
end)

describe("the library", function()
  it("exports what wavekiln.h declares, and nothing else", function()
    local declared = {}
    for name in system.read("libcore/include/wavekiln.h"):gmatch("\nWK_API [^(]-([%w_]+)%(") do
      assert.matches("^wk_", name)
      declared[#declared + 1] = name
    end
    table.sort(declared)
    for path, flag in pairs { [library] = "--extern-only", [build .. "/libwavekiln.so"] = "--dynamic" } do
      local exported = symbols(path, "--defined-only", flag)
      table.sort(exported)
      assert.same(declared, exported)
    end
  end)

  it("has no variable that can be written, and neither has its Lua module", function()
    local writable, constants = {}, 0
    for _, line in ipairs(system.lines { "objdump", "-t", library, lua_library }) do
      local section, name = line:match("^%x+ .....[ d][O ] (%S+)\t0*[1-9a-f]%x* .-(%S+)$")
      if section and (section:find("^%.rodata") or section:find("^%.data%.rel%.ro")) then
        constants = constants + 1
      elseif section and not name:find("^__odr_asan") and not name:find("^%.L") then
        writable[#writable + 1] = section .. " " .. name
      end
    end
    assert.same({}, writable)
    assert.is_true(constants > 100)
  end)

  it("calls nothing that exits, aborts, prints or keeps global state", function()
    local forbidden = {}
    for name in ([[exit _exit _Exit quick_exit abort raise assert_fail err errx error warn warnx syslog
      stdout stderr printf vprintf fprintf vfprintf dprintf puts fputs putchar fputc putc fwrite perror
      atexit signal sigaction setlocale setenv putenv chdir umask rand srand strtok]]):gmatch("%S+") do
      forbidden[name] = true
    end
    local imports = symbols(library, "--undefined-only")
    assert.is_true(#imports > 20)
    for _, name in ipairs(imports) do
      assert.is_nil(forbidden[name:gsub("^__", ""):gsub("_chk$", "")], name)
    end
  end)
end)

describe("each header", function()
  for _, header in ipairs(system.lines { "ls", "libcore/include" }) do
    it(header .. " stands alone in C11 and in C++11", function()
      for compiler, flags in pairs { cc = { "-xc", "-std=c11" }, ["c++"] = { "-xc++", "-std=c++11" } } do
        system.output { compiler, flags, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only",
          "libcore/include/" .. header }
      end
    end)
  end
end)
