local system = require "scripts.lib.system"
local wk = require "wavekiln"

local build = arg[-1]:match("(.*)/")
local sanitizers = system.read(build .. "/CMakeCache.txt"):match("WK_SANITIZE:STRING=([^\n]+)")
local c_flags = "-Wall -Wextra -Werror" .. (sanitizers and " -fsanitize=" .. sanitizers or "")
local folder, prefix, libraries

setup(function()
  folder = system.temporary_folder()
  prefix = folder.path .. "/moved"
  system.output { "cmake", "--install", build, "--prefix", folder.path .. "/first" }
  assert(os.rename(folder.path .. "/first", prefix))
  libraries = system.lines { "find", prefix, "-name", "libwavekiln.a" }[1]:match("(.*)/")
end)

teardown(function() folder.remove() end)

local function build_project(source)
  local into = folder.path .. "/builds/" .. source
  system.output {
    "cmake", "-S", source, "-B", into, "-DCMAKE_PREFIX_PATH=" .. prefix, "-DCMAKE_C_FLAGS=" .. c_flags,
  }
  system.output { "cmake", "--build", into }
  return into
end

describe("an installation that has been moved", function()
  local function exported(file, flag)
    return system.lines { "nm", "--defined-only", "--format=just-symbols", flag, libraries .. "/" .. file }
  end

  local function pkg_config(...)
    return system.lines { "env", "PKG_CONFIG_PATH=" .. libraries .. "/pkgconfig", "pkg-config", ... }[1]
  end

  local function build_job(flags)
    local job = folder.path .. "/job"
    system.output(("cc %s tests/install/job.c -o %s %s"):format(c_flags, job, flags))
    return job
  end

  it("exports only public names", function()
    for file, flag in pairs { ["libwavekiln.so"] = "--dynamic", ["libwavekiln.a"] = "--extern-only" } do
      local names = exported(file, flag)
      assert.is_true(#names > 15)
      for _, name in ipairs(names) do assert(name:find("^wk_") or name:find("^__odr_asan"), name) end
    end
    for file, flag in pairs {
      ["lua/5.4/wavekiln.so"] = "--dynamic", ["libwavekiln-lua.a"] = "--extern-only",
    } do
      for _, name in ipairs(exported(file, flag)) do
        assert(name == "luaopen_wavekiln" or name:find("^wk_") or name:find("^__odr_asan"), name)
      end
    end
  end)

  it("has the major version in its soname, and does not load libLLVM", function()
    local dynamic = system.output { "readelf", "--dynamic", libraries .. "/libwavekiln.so" }
    assert.equal("libwavekiln.so." .. wk.version:match("%d+"), dynamic:match("SONAME[^\n]*%[(.-)%]"))
    assert.falsy(dynamic:find("LLVM"))
  end)

  it("has a program, and a module for the stock interpreter", function()
    local job = { "tests/install/job.lua", "examples/saxpy.ll" }
    local preload = sanitizers and system.lines { "cc", "-print-file-name=libasan.so" }[1] or ""
    system.output { prefix .. "/bin/wavekiln", job }
    local modules = libraries .. "/lua/5.4/?.so"
    system.output { "env", "LD_PRELOAD=" .. preload, "LUA_CPATH=" .. modules, "lua5.4", job }
  end)

  it("is found by pkg-config, as a shared and as a static library", function()
    local shared = build_job(pkg_config("--cflags", "--libs", "wavekiln"))
    system.output { "env", "LD_LIBRARY_PATH=" .. libraries, shared, "examples/saxpy.ll" }
    local flags = pkg_config("--static", "--cflags", "--libs", "wavekiln")
    local static = build_job(flags:gsub("%-lwavekiln", "-l:libwavekiln.a"))
    assert.falsy(system.output { "readelf", "--dynamic", static }:find("libwavekiln"))
    system.output { static, "examples/saxpy.ll" }
  end)

  it("is found by CMake, as a shared and as a static library", function()
    local hosts = build_project("tests/install")
    system.output { hosts .. "/with_wavekiln", "examples/saxpy.ll" }
    system.output { hosts .. "/with_static", "examples/saxpy.ll" }
  end)

  it("has a man page with every flag that --help shows", function()
    local page = system.read(prefix .. "/share/man/man1/wavekiln.1"):gsub("\\%-", "-")
    local commands = system.output { arg[-1], "--help" }:match("Commands:(.*)")
    assert.truthy(commands:find("\n   compile "))
    for command in commands:gmatch("\n   (%S+)") do
      local section = assert(page:match("%.SS wavekiln " .. command:gsub("%-", "%%-") .. "\n(.-)\n%.S[SH] "))
      for flag in system.output { arg[-1], command, "--help" }:gmatch("\n   (%-[%w-]+)") do
        local entry = "\n%.TP\n[^\n]*" .. flag:gsub("%-", "%%-")
        assert(flag == "-h" or section:find(entry), command .. " " .. flag)
      end
    end
  end)
end)

describe("the example host", function()
  local policy_path = "examples/host/policy.lua"
  local program
  setup(function() program = build_project("examples/host") .. "/shader_host" end)

  local function kernel(value)
    return ("define amdgpu_kernel void @k(ptr addrspace(1) %%p) {\n" ..
      "  store i32 %d, ptr addrspace(1) %%p\n  ret void\n}\n"):format(value)
  end

  local function checksum(name, text)
    local bytes = assert(wk.compile(assert(wk.parse(text, name)), dofile(policy_path)(name))):bytes()
    local hash = 0x811c9dc5
    for i = 1, #bytes do hash = (hash ~ bytes:byte(i)) * 0x01000193 & 0xffffffff end
    return ("%08x"):format(hash)
  end

  local breakages = {
    function(text) return text:sub(1, #text // 2) end,
    function(text) return (text:gsub("store", "stroe")) end,
    function() return "" end,
    function(text) return "BC\xc0\xde" .. text end,
    function(text) return "\x03\x02\x23\x07" .. text end,
    function(text) return (text:gsub("ret void", 'call void asm "v_none", ""() ret void')) end,
    function(text) return (text:gsub("ret void", "%%a = add i32 %%a, 1 ret void")) end,
  }

  local ways_to_save = {
    system.write,
    function(path, text) assert(os.rename(system.write(path .. ".draft", text), path)) end,
    function(path, text)
      os.rename(path, path .. "~")
      system.write(path, text)
      os.remove(path .. "~")
    end,
    function(path, text) assert(os.rename(system.write(folder.path .. "/elsewhere.ll", text), path)) end,
  }

  -- The host ends when `input` is closed. The time limit turns a lost save into a failure.
  local function start(name, first_text)
    local shaders, pipe = system.make_folder(folder.path .. "/" .. name), folder.path .. "/" .. name .. ".out"
    system.write(shaders .. "/first.ll", first_text)
    system.output { "mkfifo", pipe }
    local command = system.quote { "timeout", 300, program, policy_path, shaders } .. " >" .. pipe
    return shaders, assert(io.popen(command, "w")), assert(io.open(pipe))
  end

  it("keeps the last good program through 200 saves, a third of them broken", function()
    local shaders, input <close>, output = start("saves", kernel(0))
    local good = { ["first.ll"] = checksum("first.ll", kernel(0)) }
    assert.equal("first.ll: using " .. good["first.ll"], output:read())
    local names = { "first.ll", "draft_blur.ll", "tone map é.ll", "sky.ll", "fog.ll" }
    for save = 1, 200 do
      local name, text, is_broken = names[save % #names + 1], kernel(save), save % 3 == 0
      if is_broken then text = breakages[save // 3 % #breakages + 1](text) end
      ways_to_save[save % #ways_to_save + 1](shaders .. "/" .. name, text)
      if not is_broken then good[name] = checksum(name, text) end
      local state = good[name] and (is_broken and "keeping " or "using ") .. good[name] or "no program yet"
      local shown, cause = output:read():match("^([^(]*[^( ]) ?(.*)$")
      assert.equal(name .. ": " .. state, shown)
      assert.equal(is_broken, cause ~= "", cause)
    end
    local stopped = input:close()
    assert.same({ true, "" }, { stopped, output:read("a") })
  end)

  it("ends with the latest program when saves come faster than compiles", function()
    local shaders, input <close>, output = start("burst", kernel(0))
    assert.truthy(output:read():find("using"))
    for save = 1, 160 do
      local text = save % 3 == 0 and save <= 150 and "broken" or kernel(save)
      ways_to_save[save // 8 % #ways_to_save + 1](("%s/%d.ll"):format(shaders, save % 8), text)
    end
    assert.is_true((input:close()))
    local latest = {}
    for name, state in output:read("a"):gmatch("([^\n:]+): ([^\n]+)") do latest[name] = state end
    for save = 153, 160 do
      local name = save % 8 .. ".ll"
      assert.equal("using " .. checksum(name, kernel(save)), latest[name])
    end
  end)

  it("refuses a policy that does not load, and a folder that is not there", function()
    local broken = system.write(folder.path .. "/policy.lua", "return {")
    for cause, words in pairs {
      ["policy.lua:1:"] = { broken, "." }, ["cannot watch"] = { policy_path, "none" },
    } do
      local status, _, errors = system.run(system.quote { program, words } .. " </dev/null")
      assert.same({ 1, true }, { status, errors:find(cause, 1, true) ~= nil })
    end
  end)
end)
