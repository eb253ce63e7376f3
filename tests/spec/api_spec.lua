local system = require "scripts.lib.system"
local wk = require "wavekiln"

local chips = { "gfx900", "gfx1100", "gfx1200" }

local function floats(...) return string.pack("<" .. ("f"):rep(select("#", ...)), ...) end

local function saxpy() return assert(wk.read("examples/saxpy.ll")) end

local function compile(options, module) return assert(wk.compile(module or saxpy(), options)) end

-- `run` is Program.run or Module.interpret.
local function check_saxpy(runnable, run)
  local x, y = wk.buffer(floats(1, 2, 3, 4)), wk.buffer(floats(10, 20, 30, 40))
  assert((run or runnable.run)(runnable, "saxpy", { grid = { 4 }, group = { 4 }, args = { y, x, 2.0, 3 } }))
  assert.equal(floats(12, 24, 36, 40), y:bytes())
end

local function elf_type(program) return (string.unpack("<I2", program:bytes(), 17)) end
local function elf_os(program) return program:bytes():byte(8) end

local function contains(text, part)
  assert(tostring(text):find(part, 1, true), ("'%s' lacks '%s'"):format(text, part))
end

local function raises(part, action, ...)
  local finished, message = pcall(action, ...)
  assert.is_false(finished)
  contains(message, part)
end

describe("compiling and running", function()
  for _, chip in ipairs(chips) do
    for _, engine in ipairs { "native", "llvm" } do
      for _, output in ipairs { "loadable", "relocatable" } do
        it(("gives saxpy's values on %s with %s, %s"):format(chip, engine, output), function()
          check_saxpy(compile { chip = chip, engine = engine, output = output })
        end)
      end
    end
    for _, pipeline in ipairs { "minimal", "default", "thorough" } do
      it(("gives saxpy's values on %s with the %s pipeline"):format(chip, pipeline), function()
        check_saxpy(compile { chip = chip, pipeline = pipeline, verify = true })
      end)
    end
  end

  it("interprets a module", function()
    local module = saxpy()
    check_saxpy(module, module.interpret)
  end)

  it("reads bitcode", function()
    check_saxpy(compile({ chip = "gfx900" },
      assert(wk.parse(system.output { "llvm-as-22", "examples/saxpy.ll", "-o", "-" }))))
  end)

  it("reads its own IR text back", function()
    local text = assert(saxpy():ir())
    local again = assert(wk.parse(text, "again"))
    assert.equal(text, again:ir())
    check_saxpy(compile({ chip = "gfx1100" }, again))
  end)

  it("leaves the module as it was, and gives the same bytes each time", function()
    local module = saxpy()
    local text, first = module:ir(), compile({ chip = "gfx1100" }, module):bytes()
    compile({ chip = "gfx900", max_vgprs = 16 }, module)
    assert.equal(text, module:ir())
    assert.equal(first, compile({ chip = "gfx1100" }, module):bytes())
  end)

  it("loads the bytes of a program", function()
    check_saxpy(assert(wk.load(compile { chip = "gfx1200" }:bytes())))
  end)

  it("links programs and bytes", function()
    local options = { chip = "gfx1100", output = "relocatable" }
    local other = compile(options, assert(wk.read("examples/mandelbrot.ll")))
    local linked = assert(wk.link { compile(options), other:bytes() })
    local kernels = linked:kernels()
    table.sort(kernels)
    assert.same({ "mandelbrot", "saxpy" }, kernels)
    check_saxpy(linked)
  end)

  it("reports statistics and counters", function()
    local program = compile { chip = "gfx1100" }
    local stats = assert(program:stats("saxpy"))
    assert.equal(3, stats.vector_memory)
    assert.equal(0, stats.scratch_bytes)
    assert.equal(32, stats.wave_size)
    local counters = assert(program:run("saxpy",
      { grid = { 128 }, group = { 64 }, args = { wk.buffer(512), wk.buffer(512), 1, 128 } }))
    assert.same({ 2, 4, 12 }, { counters.groups, counters.waves, counters.vector_memory })
  end)

  it("converts numbers to the parameters' types", function()
    local y = wk.buffer(floats(1, 1))
    assert(compile { chip = "gfx900" }:run("saxpy", { grid = { 2 }, args = { y, y, 3, 1.0 } }))
    assert.equal(floats(4, 1), y:bytes())
  end)

  it("takes the exact bytes of an argument", function()
    local y = wk.buffer(floats(1))
    assert(compile { chip = "gfx900" }:run("saxpy",
      { grid = { 1 }, args = { y, y, floats(0.5), "\1\0\0\0" } }))
    assert.equal(floats(1.5), y:bytes())
  end)

  it("gives work-group memory to a parameter", function()
    local module = assert(wk.parse [[
      define amdgpu_kernel void @reverse(ptr addrspace(1) %out, ptr addrspace(3) %shared) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %other = sub i32 3, %id
        %mine = getelementptr i32, ptr addrspace(3) %shared, i32 %id
        %theirs = getelementptr i32, ptr addrspace(3) %shared, i32 %other
        store i32 %id, ptr addrspace(3) %mine
        fence syncscope("workgroup") release
        call void @llvm.amdgcn.s.barrier()
        fence syncscope("workgroup") acquire
        %value = load i32, ptr addrspace(3) %theirs
        %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
        store i32 %value, ptr addrspace(1) %at
        ret void
      }]])
    local out = wk.buffer(16)
    assert(compile({ chip = "gfx1100" }, module):run("reverse",
      { grid = { 4 }, args = { out, wk.shared(16) } }))
    assert.equal(string.pack("<i4i4i4i4", 3, 2, 1, 0), out:bytes())
  end)
end)

describe("options", function()
  local function kernel(triple, attributes)
    return assert(wk.parse(('target triple = "%s"\ndefine amdgpu_kernel void @k() %s { ret void }'):format(
      triple, attributes or "")))
  end

  it("take the chip and the wave size from the module, unless they are given", function()
    local module = kernel("amdgcn-amd-amdhsa", '"target-cpu"="gfx1100" "target-features"="+wavefrontsize64"')
    contains(compile({}, module):asm(), "gfx1100")
    contains(compile({ chip = "gfx1200" }, module):asm(), "gfx1200")
    assert.equal(64, compile({}, module):stats("k").wave_size)
    assert.equal(32, compile({ wave = 32 }, module):stats("k").wave_size)
  end)

  it("take the os from the triple, and make only HSA objects loadable by default", function()
    local HSA, MESA, RELOCATABLE, LOADABLE = 64, 66, 1, 3
    local function kind(triple, os)
      local program = compile({ chip = "gfx900", os = os }, kernel(triple))
      return { elf_os(program), elf_type(program) }
    end
    assert.same({ HSA, LOADABLE }, kind(""))
    assert.same({ MESA, RELOCATABLE }, kind("amdgcn-mesa-mesa3d"))
    assert.same({ 0, RELOCATABLE }, kind("amdgcn--"))
    assert.same({ HSA, LOADABLE }, kind("amdgcn-mesa-mesa3d", "amdhsa"))
  end)

  local function passes_run(options)
    local names = {}
    options.chip, options.after_pass = "gfx1100", function(event) names[#names + 1] = event.pass end
    return names, compile(options)
  end

  it("take a list of passes as the pipeline", function()
    local names, program = passes_run { pipeline = "minimal" }
    local again, same_program = passes_run { pipeline = names }
    assert.same(names, again)
    check_saxpy(same_program)
    check_saxpy(program)
    assert.is_true(#passes_run {} > #names)
  end)

  it("show the IR only after the pass that is asked for", function()
    local shown = {}
    compile { chip = "gfx900", print_after = "uniformity", after_pass = function(event)
      if event.ir then shown[event.pass .. " " .. event.name] = event.ir:find("fma") ~= nil end
    end }
    assert.same({ ["uniformity saxpy"] = true }, shown)
  end)

  it("pass on an error of after_pass", function()
    raises("enough", compile, { chip = "gfx900", after_pass = function() error("enough") end })
    check_saxpy(compile { chip = "gfx900" })
  end)
end)

describe("misuse", function()
  for message, options in pairs {
    ["unknown chip 'gfx1110'; did you mean 'gfx1"] = { chip = "gfx1110" },
    ["unknown option 'max_vgpr'; did you mean 'max_vgprs'?"] = { max_vgpr = 32 },
    ["unknown os 'hsa'; did you mean '"] = { os = "hsa" },
    ["unknown engine 'lvm'; did you mean 'llvm'?"] = { engine = "lvm" },
    ["unknown pipeline 'thorogh'; did you mean 'thorough'?"] = { pipeline = "thorogh" },
    ["unknown pass 'uniformty'; did you mean 'uniformity'?"] = { pipeline = { "uniformty" } },
    ["unknown pass 'simplfy'; did you mean 'simplify'?"] = { ["simplfy.rounds"] = 1 },
    ["unknown uniformity option 'depth'"] = { ["uniformity.depth"] = 1 },
    ["pass 'uniformity' needs the property canonical_cfg"] = { pipeline = { "uniformity" } },
    ["the pipeline ends without the property object"] = { pipeline = { "simplify" } },
    ["wave must be 32 or 64, not 60; did you mean 64?"] = { wave = 60 },
    ["gfx900 has no wave size 32; did you mean 64?"] = { wave = 32 },
    ["max_vgprs must be from 1 to 512, not 0; did you mean 1?"] = { max_vgprs = 0 },
    ["max_sgprs must be an integer"] = { max_sgprs = 20.5 },
    ["verify must be true or false"] = { verify = {} },
  } do
    it("raises: " .. message, function()
      options.chip = options.chip or "gfx900"
      raises(message, wk.compile, saxpy(), options)
    end)
  end

  it("is blamed on the script's line", function()
    local line = debug.getinfo(1, "l").currentline + 1
    raises(("api_spec.lua:%d: unknown chip"):format(line), function() wk.compile(saxpy(), { chip = "x" }) end)
  end)

  it("of a launch names the field", function()
    local program = compile { chip = "gfx900" }
    local function launch(given) program:run("saxpy", given) end
    raises("unknown field 'grdi' in a launch; did you mean 'grid'?", launch, { grdi = { 1 } })
    raises("a grid has 1 to 3 dimensions, not 4", launch, { grid = { 1, 1, 1, 1 } })
    raises("group has 1 dimensions, and grid has 2", launch, { grid = { 1, 1 }, group = { 1 } })
    raises("grid[1] must be an integer from 1", launch, { grid = { -1 } })
    raises("argument 2 must be a buffer", launch, { grid = { 1 }, args = { 1, nil, 3 } })
    raises("did you mean 'linear'?", launch, { grid = { 1 }, args = { wk.sampler { filter = "liner" } } })
  end)

  it("of a value names what was wanted", function()
    raises("the module must be a wavekiln.Module, not a string", wk.compile, "saxpy.ll")
    raises("a buffer's size must be an integer", wk.buffer, -1)
    raises("did you mean 'unorm8'?", wk.image, { width = 1, height = 1, type = "unorm" })
    raises("the image needs 32 bytes, and has 3", wk.image, { width = 2, height = 1, bytes = "abc" })
  end)
end)

describe("bad input", function()
  local function refused(parts, value, message)
    assert.is_nil(value)
    for _, part in ipairs(parts) do contains(message, part) end
  end

  local function compile_text(text, options)
    return wk.compile(assert(wk.parse(text, "bad.ll")), options or { chip = "gfx1100" })
  end

  it("that is missing or a folder names the path", function()
    refused({ "examples/absent.ll", "No such file" }, wk.read("examples/absent.ll"))
    refused({ "examples: Is a directory" }, wk.read("examples"))
  end)

  it("that does not parse names the line", function()
    refused({ "bad.ll:2: " }, wk.parse("define void @f() {\n  frobnicate\n}", "bad.ll"))
  end)

  it("that is not valid IR names the cause", function()
    refused({ "bad.ll", "dominate" },
      wk.parse("define i32 @f() {\n %a = add i32 %b, 1\n %b = add i32 %a, 1\n ret i32 %b\n}", "bad.ll"))
  end)

  it("that is damaged bitcode never takes the host down", function()
    local bitcode, refusals = system.output { "llvm-as-22", "examples/saxpy.ll", "-o", "-" }, 0
    refused({ "cut.bc: " }, wk.parse(bitcode:sub(1, 600), "cut.bc"))
    for at = 40, #bitcode, #bitcode // 60 do
      local damaged = bitcode:sub(1, at - 1) .. string.char(bitcode:byte(at) ~ 1 << at % 8)
        .. bitcode:sub(at + 1)
      local result, message = wk.parse(damaged, "damaged.bc")
      if result then result, message = wk.compile(result, { chip = "gfx900" }) end
      if not result then contains(message, "damaged.bc") end
      refusals = refusals + (result and 0 or 1)
    end
    assert.is_true(refusals > 10)
    check_saxpy(compile { chip = "gfx900" })
  end)

  it("with an unsupported operation names the file, the function and the operation", function()
    refused({ "bad.ll", "'k'", "llvm.x86.sse2.pause", "not supported" }, compile_text [[
      define amdgpu_kernel void @k() {
        call void @llvm.x86.sse2.pause()
        ret void
      }]])
  end)

  it("with too much LDS names the file, the function and the limit", function()
    refused({ "bad.ll", "'k'", "65536" }, compile_text [[
      @big = internal addrspace(3) global [70000 x i8] poison
      define amdgpu_kernel void @k(i32 %i) {
        %at = getelementptr i8, ptr addrspace(3) @big, i32 %i
        store volatile i8 1, ptr addrspace(3) %at
        ret void
      }]])
  end)

  it("for a chip that only LLVM supports is not handed to LLVM", function()
    for _, chip in ipairs(wk.chips()) do
      if not chip.native then
        refused({ "saxpy.ll", "the native engine does not support " .. chip.name },
          wk.compile(saxpy(), { chip = chip.name }))
      end
    end
  end)

  it("with no chip asks for one", function()
    refused({ "saxpy.ll", "names no chip" }, wk.compile(saxpy()))
  end)

  it("of the wrong kind is told apart", function()
    local object = compile { chip = "gfx900" }:bytes()
    refused({ "a.o: this is an object file" }, wk.parse(object, "a.o"))
    refused({ "a.ll: " }, wk.load("define", "a.ll"))
    refused({ "cut.o: " }, wk.load(object:sub(1, 200), "cut.o"))
  end)

  it("to a program names the nearest function, or the faulting access", function()
    local program = compile { chip = "gfx900" }
    refused({ "did you mean 'saxpy'?" }, program:stats("daxpy"))
    refused({ "daxpy" }, program:run("daxpy", { grid = { 1 } }))
    refused({ "saxpy", "load" },
      program:run("saxpy", { grid = { 4 }, args = { wk.buffer(4), wk.buffer(4), 1, 4 } }))
  end)
end)
