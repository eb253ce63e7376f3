local json = require "dkjson"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

describe("the program", function()
  local program = system.lines { "realpath", arg[-1] }[1]
  local saxpy = system.lines { "realpath", "examples/saxpy.ll" }[1]
  local folder

  before_each(function() folder = system.temporary_folder() end)
  after_each(function() folder.remove() end)

  local function path(name) return folder.path .. "/" .. name end
  local function files() return system.lines { "ls", "-A", folder.path } end

  local function run(...) return system.run { "env", "-C", folder.path, program, ... } end

  local function succeeds(...)
    local status, output, errors = run(...)
    assert(status == 0, errors)
    return output, errors
  end

  local function fails(expected_status, message, ...)
    local status, output, errors = run(...)
    assert(errors:find(message, 1, true), errors)
    assert.same({ expected_status, "" }, { status, output })
  end

  local function compiled(options) return assert(wk.compile(assert(wk.read(saxpy)), options)) end

  it("runs a script with its arguments", function()
    system.write(path("a script.lua"), 'print(require "wavekiln".version, arg[0], #arg, ...)')
    assert.equal(wk.version .. "\ta script.lua\t2\t--help\tb c\n",
      (succeeds("a script.lua", "--help", "b c")))
  end)

  it("fails with a script", function()
    system.write(path("raises.lua"), '\nerror("no good")')
    fails(1, "raises.lua:2: no good\nstack traceback:", "raises.lua")
    fails(1, "cannot open absent.lua", "absent.lua")
  end)

  it("compiles to a file named after the input, or to the one given", function()
    local bytes = compiled { chip = "gfx900" }:bytes()
    succeeds("compile", saxpy, "--chip", "gfx900")
    succeeds("compile", saxpy, "--chip", "gfx900", "-o", "other")
    assert.same({ "other", "saxpy.o" }, files())
    assert.equal(bytes, system.read(path("saxpy.o")))
    assert.equal(bytes, system.read(path("other")))
    assert.equal(bytes, (succeeds("compile", saxpy, "--chip", "gfx900", "-o", "-")))
  end)

  it("lists the same code with -S and with disasm", function()
    local listing = succeeds("compile", saxpy, "--chip", "gfx1200", "-S")
    assert.truthy(listing:find("s_endpgm"))
    succeeds("compile", saxpy, "--chip", "gfx1200")
    assert.equal(listing, (succeeds("disasm", "saxpy.o")))
  end)

  it("takes options from a file, and lets flags win", function()
    system.write(path("options.lua"), 'return { chip = "gfx900", wave = 64, output = "loadable" }')
    succeeds("compile", saxpy, "--options", "options.lua", "--chip", "gfx1100", "--set", "output=relocatable")
    assert.equal(compiled { chip = "gfx1100", wave = 64, output = "relocatable" }:bytes(),
      system.read(path("saxpy.o")))
  end)

  it("shows IR and times on the error output", function()
    local output, errors =
      succeeds("compile", saxpy, "--chip=gfx900", "--print-after=uniformity", "--time-passes")
    assert.equal("", output)
    assert.truthy(errors:find("^; after uniformity\n.*saxpy"))
    assert.truthy(errors:find("\nuniformity +[%d.]+ .*\ntotal +[%d.]+ +100.0\n$"))
  end)

  it("gives the same statistics in each format", function()
    local stats = compiled { chip = "gfx900" }:stats("saxpy")
    local name = system.write(path('a,"b".ll'), system.read(saxpy))
    local function shown(format) return (succeeds("stats", name, "--chip", "gfx900", "--format", format)) end
    stats.file, stats.kernel, stats.chip = name, "saxpy", "gfx900"
    for figure, value in pairs(compiled { chip = "gfx900" }:occupancy("saxpy")) do stats[figure] = value end
    assert.same({ stats }, (json.decode(shown("json"))))
    assert.truthy(shown("csv"):find(('a,""b"".ll",saxpy,%d,%d,'):format(stats.instructions, stats.code_bytes),
      1, true))
    assert.truthy(shown("table"):find((" saxpy +%d +%d "):format(stats.instructions, stats.code_bytes)))
  end)

  it("lists the chips, its version and its commands", function()
    assert.truthy(succeeds("chips"):find("\ngfx1100 +gfx11 +32 64 +native llvm\n"))
    assert.equal("wavekiln " .. wk.version .. "\n", (succeeds("--version")))
    assert.truthy(succeeds("--help"):find("disasm"))
    assert.truthy(succeeds("compile", "--help"):find("%-%-chip"))
  end)

  it("exits with 2 for wrong usage", function()
    fails(2, "a command is required")
    fails(2, "Did you mean 'compile'?", "compil")
    fails(2, "missing argument 'file'", "compile")
    fails(2, "Did you mean '--chip'?", "compile", saxpy, "--chips", "gfx900")
    fails(2, "did you mean 'gfx900'?", "compile", saxpy, "--chip", "gfx9000")
    fails(2, "did you mean 'wave'?", "compile", saxpy, "--chip", "gfx900", "--set", "waves=64")
    fails(2, "NAME=VALUE", "compile", saxpy, "--set", "wave")
    assert.same({}, files())
  end)

  it("exits with 1 for a failed job, and leaves the old output alone", function()
    system.write(path("bad.ll"), "\n\nnonsense")
    system.write(path("bad.o"), "old")
    system.write(path("list.lua"), "return 3")
    fails(1, "wavekiln: bad.ll:3: ", "compile", "bad.ll", "--chip", "gfx900")
    fails(1, "absent.ll: No such file", "compile", "absent.ll", "--chip", "gfx900")
    fails(1, "list.lua: an options file must return a table", "compile", saxpy, "--options", "list.lua")
    fails(1, "absent/out.o: No such file", "compile", saxpy, "--chip", "gfx900", "-o", "absent/out.o")
    fails(1, "bad.o: ", "disasm", "bad.o")
    assert.same({ "bad.ll", "bad.o", "list.lua" }, files())
    assert.equal("old", system.read(path("bad.o")))
  end)

  it("leaves no part of a file that it cannot finish", function()
    system.write(path("out.o"), "old")
    local script = system.write(path("write.lua"), [[
      print(require "wavekiln.host".write_file(arg[1], ("x"):rep(100000)))]])
    local output = system.output("ulimit -f 8; " .. system.quote { program, script, path("out.o") })
    assert.truthy(output:find("^nil\t.*out.o: File too large"))
    assert.same({ "out.o", "write.lua" }, files())
    assert.equal("old", system.read(path("out.o")))
  end)

  it("writes through a symbolic link", function()
    system.write(path("real.o"), "old")
    system.output { "ln", "-s", "real.o", path("link.o") }
    succeeds("compile", saxpy, "--chip", "gfx900", "-o", "link.o")
    assert.equal(compiled { chip = "gfx900" }:bytes(), system.read(path("real.o")))
  end)

  it("draws the same Mandelbrot set on each chip", function()
    local example = saxpy:gsub("saxpy.ll$", "mandelbrot.lua")
    local function picture(chip) return succeeds(example, chip):match("per SIMD\n\n(.*)\nThe simulator") end
    local first = picture("gfx900")
    local function pixel(x, y) return first:sub(73 * y + x + 1, 73 * y + x + 1) end
    assert.same({ " ", "@", "@" }, { pixel(0, 0), pixel(27, 11), pixel(50, 12) })
    assert.equal(first, picture("gfx1100"))
    assert.equal(first, picture("gfx1200"))
  end)
end)
