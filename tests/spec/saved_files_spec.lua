-- Inputs as editors and older tools save them, and outputs when the disk is full.
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local forms = {
  ["CRLF"] = function(text) return (text:gsub("\n", "\r\n")) end,
  ["bare carriage returns"] = function(text) return (text:gsub("\n", "\r")) end,
  ["a byte-order mark"] = function(text) return "\xEF\xBB\xBF" .. text end,
  ["no final newline"] = function(text) return (text:gsub("%s+$", "")) end,
  ["blanks at the ends of lines"] = function(text) return (text:gsub("\n", " \t\n")) end,
  ["an accented comment and blank lines"] = function(text) return "\n; déjà vu\n\n" .. text .. "\n\n" end,
}

local function compiled(text)
  local module, problem = wk.parse(text, "a")
  if not module then return nil, problem end
  return wk.compile(module, { chip = "gfx1100" })
end

local source = system.read("examples/saxpy.ll")

local kinds = {
  ["LLVM IR"] = { read = compiled, text = source },
  ["IR text"] = { read = compiled, text = assert(assert(wk.parse(source)):ir()) },
  ["a listing"] = { read = wk.assemble, text = assert(assert(compiled(source)):asm()) },
}

for kind_name, kind in pairs(kinds) do
  describe(kind_name, function()
    for form_name, form in pairs(forms) do
      it("gives the same bytes with " .. form_name, function()
        assert.equal(assert(kind.read(kind.text)):bytes(), assert(kind.read(form(kind.text))):bytes())
      end)
    end

    it("is refused by name in UTF-16", function()
      for mark, unit in pairs { ["\xFF\xFE"] = "%0\0", ["\xFE\xFF"] = "\0%0" } do
        local _, problem = kind.read(mark .. kind.text:gsub(".", unit))
        assert.matches("the text is in UTF-16; save it as UTF-8", problem, 1, true)
      end
    end)
  end)
end

describe("an error", function()
  it("names the same line whatever the line ends are", function()
    for name, form in pairs(forms) do
      local line = name:find("comment") and 6 or 3
      assert.matches("^a:" .. line .. ": ", select(2, wk.parse(form("; one\n\nnonsense\n"), "a")))
    end
  end)
end)

describe("an empty file", function()
  it("compiles with a warning", function()
    assert.same({ "a: the input is empty" }, assert(compiled("")):warnings())
  end)
end)

describe("the output of clang 14, with typed pointers,", function()
  local kernel = [[
    kernel void scale(global float *y, float a) { y[__builtin_amdgcn_workitem_id_x()] *= a; }]]
  for _, flag in ipairs { "-c", "-S" } do
    it(flag == "-c" and "runs as bitcode" or "runs as text", function()
      local folder <close> = system.temporary_folder()
      local old = system.output { "clang-14", "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-O2",
        "-emit-llvm", flag, "-o", "-", system.write(folder.path .. "/scale.cl", kernel) }
      local y = wk.buffer(string.pack("ff", 1, 2))
      assert(assert(compiled(old)):run("scale", { grid = { 2 }, args = { y, 3 } }))
      assert.equal(string.pack("ff", 3, 6), y:bytes())
    end)
  end
end)

describe("a path", function()
  it("may have spaces, accents and quotes, and be as long as a name can be", function()
    local folder <close> = system.temporary_folder()
    local place = system.make_folder(folder.path .. "/mes données 'à' $HOME")
    local output = place .. "/" .. ("é"):rep(126) .. ".o"
    local input = system.write(place .. "/noyau ü.ll", source)
    system.output { arg[-1], "compile", input, "--chip=gfx1100", "-o", output }
    assert.equal(assert(compiled(source)):bytes(), system.read(output))
    assert.equal(2, #system.lines { "ls", "-A", place })
  end)
end)

describe("wk.write", function()
  it("replaces a file, and keeps its mode and the links to it", function()
    local folder <close> = system.temporary_folder()
    local file, link = system.write(folder.path .. "/file", "old"), folder.path .. "/link"
    system.output { "chmod", "640", file }
    system.output { "ln", "-s", "file", link }
    assert(wk.write(link, "new"))
    assert.equal("new", system.read(file))
    assert.equal("640\n", system.output { "stat", "-c%a", file })
  end)

  it("names the path and the cause of a failure", function()
    assert.same({ nil, "/dev/full: No space left on device" }, { wk.write("/dev/full", "x") })
    assert.same({ nil, "no/such/folder: No such file or directory" }, { wk.write("no/such/folder", "x") })
  end)

  -- A limit on the size of files makes a write fail half-way, as a full disk does.
  it("leaves the old file, or none, when there is no room", function()
    local folder <close> = system.temporary_folder()
    local old = system.write(folder.path .. "/old.o", "old")
    local script = system.write(folder.path .. "/write.lua",
      [[assert(require "wavekiln".write(arg[1], ("x"):rep(100000)))]])
    for _, output in ipairs { old, folder.path .. "/new.o" } do
      local status, _, errors = system.run("ulimit -f 8; " .. system.quote { arg[-1], script, output })
      assert.equal(1, status)
      assert.matches(output .. ": File too large", errors, 1, true)
    end
    assert.equal("old", system.read(old))
    assert.same({ "old.o", "write.lua" }, system.lines { "ls", "-A", folder.path })
  end)
end)
