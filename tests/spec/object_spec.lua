local system = require "scripts.lib.system"
local wk = require "wavekiln"

local chips = { "gfx900", "gfx1100", "gfx1200" }
local engines = { "native", "llvm" }
local triples = { amdhsa = "amdgcn-amd-amdhsa", mesa3d = "amdgcn-mesa-mesa3d", none = "amdgcn--" }

-- out[i] = scale(table[i]) + *pointer, where `pointer` holds the address of table[2].
local KERNEL = [[
@table = internal addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@"the pointer" = addrspace(1) global ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8)
@count = internal addrspace(1) global i32 0
declare i32 @scale(i32)
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %entry = load i32, ptr addrspace(4) %at
  %scaled = call i32 @scale(i32 %entry)
  %pointer = load ptr addrspace(4), ptr addrspace(1) @"the pointer"
  %third = load i32, ptr addrspace(4) %pointer
  %zero = load volatile i32, ptr addrspace(1) @count
  %some = add i32 %scaled, %third
  %sum = add i32 %some, %zero
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
]]

-- Multiplies by its own `table`'s last entry, by way of 400 bytes of stack and of forty VGPRs.
local SCALE = [[
@table = internal addrspace(4) constant [2 x i32] [i32 7, i32 10]
define i32 @scale(i32 %x) noinline {
  %room = alloca [100 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %room, i32 %x
  %factor = load volatile i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 4)
  %one = insertelement <40 x i32> zeroinitializer, i32 %factor, i32 0
  store volatile <40 x i32> %one, ptr addrspace(5) %at
  %all = load volatile <40 x i32>, ptr addrspace(5) %at
  store volatile <40 x i32> %all, ptr addrspace(5) %at
  %again = extractelement <40 x i32> %all, i32 0
  %y = mul i32 %x, %again
  ret i32 %y
}
]]

local WHOLE = KERNEL:gsub("declare i32 @scale%(i32%)", "") .. SCALE:gsub("@table", "@factors")

local function compile(text, options)
  return assert(wk.compile(assert(wk.parse(text, "test.ll")), options))
end

local function part(text, chip, engine)
  return compile(text, { chip = chip, engine = engine, output = "relocatable" })
end

local function check_values(program)
  local out = wk.buffer(("\0"):rep(16))
  assert(program:run("kernel", { grid = { 4 }, group = { 4 }, args = { out, 0 } }))
  assert.same({ 13, 23, 33, 43, 17 }, { string.unpack("<i4i4i4i4", out:bytes()) })
end

local function refused(words, result, message)
  assert.is_nil(result)
  for _, word in ipairs(words) do
    assert(tostring(message):find(word, 1, true), ("'%s' lacks '%s'"):format(message, word))
  end
end

local folder
setup(function() folder = system.temporary_folder() end)
teardown(function() folder:remove() end)

local function saved(name, bytes)
  system.write(folder.path .. "/" .. name, bytes)
  return folder.path .. "/" .. name
end

local function assemble(program, chip, os)
  return system.output { "llvm-mc-22", "-triple=" .. triples[os], "-mcpu=" .. chip, "-filetype=obj",
    saved("listing.s", program:asm()), "-o", "-" }
end

-- The lines that LLVM's tools show of the sections, relocations and notes, whatever their order.
local function contents(bytes)
  local path = saved("object.o", bytes)
  local lines = system.lines { "llvm-objdump-22", "-sr", "-j.text", "-j.rodata", "-j.data",
    "-j.AMDGPU.config", path }
  for _, line in ipairs(system.lines { "llvm-readelf-22", "--notes", path }) do lines[#lines + 1] = line end
  table.sort(lines)
  return lines
end

describe("an object", function()
  for _, chip in ipairs(chips) do
    for os in pairs(triples) do
      it(("for %s and %s comes back from its listing, and runs"):format(chip, os), function()
        local program = compile(WHOLE, { chip = chip, os = os, output = "relocatable" })
        local again = assemble(program, chip, os)
        assert.same(contents(program:bytes()), contents(again))
        check_values(program)
        check_values(assert(wk.link { again }))
      end)
    end

    it(("for %s can be linked by lld"):format(chip), function()
      local kernel, scale = part(KERNEL, chip):bytes(), part(SCALE, chip):bytes()
      local whole = saved("whole.o", part(WHOLE, chip):bytes())
      system.output { "ld.lld-22", "-shared", whole, "-o", folder.path .. "/whole.so" }
      check_values(assert(wk.load(system.read(folder.path .. "/whole.so"))))
      system.output { "ld.lld-22", "-shared", "--no-undefined", saved("a.o", kernel), saved("b.o", scale),
        "-o", folder.path .. "/parts.so" }
    end)
  end

  for _, engine in ipairs(engines) do
    it(("that is loadable has what a loader looks for, with %s"):format(engine), function()
      local program = compile(WHOLE, { chip = "gfx1100", engine = engine })
      local status, text, warnings = system.run { "llvm-readelf-22", "--all", "--hash-symbols",
        saved("loadable.so", program:bytes()) }
      assert.same({ 0, "" }, { status, warnings })
      for _, pattern in ipairs { "DYN %(Shared", "\n  DYNAMIC ", "\n  NOTE ", " R E ", "R_AMDGPU_RELATIVE64",
        "Symbol table of .hash.* kernel%.kd", "%.symbol: +kernel%.kd" } do
        assert.matches(pattern, text)
      end
      check_values(assert(wk.load(program:bytes())))
    end)
  end

  for _, os in ipairs { "mesa3d", "none" } do
    it(("from LLVM for %s is told its arguments"):format(os), function()
      for _, options in ipairs { { chip = "gfx900" }, { chip = "gfx1100", wave = 64 } } do
        options.os, options.engine = os, "llvm"
        local y = wk.buffer(string.pack("<f", 10))
        assert(assert(wk.compile(assert(wk.read("examples/saxpy.ll")), options)):run("saxpy",
          { grid = { 1 }, group = { 1 }, args = { y, wk.buffer(string.pack("<f", 3)), 2, 1 } }))
        assert.equal(16, (string.unpack("<f", y:bytes())))
      end
    end)
  end

  for chip, slots in pairs { cypress = 5, cayman = 4 } do
    it(("from LLVM for %s keeps its code and configuration, and can be measured"):format(chip), function()
      local source = [[
@table = addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %i) {
  %at = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %entry = load i32, ptr addrspace(4) %at
  store i32 %entry, ptr addrspace(1) %out
  ret void
}
define amdgpu_ps void @pixel() { ret void }
define amdgpu_vs void @vertex() { ret void }
]]
      local llc = { "llc-22", "-mtriple=r600--", "-mcpu=" .. chip, saved("r600.ll", source), "-o", "-" }
      local program = compile(source, { chip = chip, engine = "llvm" })
      local function sections(bytes)
        return system.output { "llvm-readelf-22", "-x.text", "-x.AMDGPU.config", saved("r600.o", bytes) }
      end
      assert.equal(sections(system.output { llc, "-filetype=obj" }), sections(program:bytes()))
      assert.matches("R_AMDGPU_ABS32, table", program:asm())
      local stats = program:stats("kernel")
      assert.equal(select(2, system.output(llc):gsub(" %* T", "")), stats.alu_groups)
      assert.equal(100 * stats.vector_alu // (slots * stats.alu_groups), stats.slot_use)
      assert.equal(2, stats.vector_memory)
    end)
  end

  it("counts a callee's registers and stack in its kernel's", function()
    local program = compile(WHOLE, { chip = "gfx1100" })
    local kernel, callee = program:stats("kernel"), program:stats("scale")
    assert.is_true(callee.vgprs >= 40 and callee.scratch_bytes >= 400)
    assert.is_true(kernel.vgprs >= callee.vgprs and kernel.scratch_bytes >= callee.scratch_bytes)
  end)

  it("has the statistics that LLVM's tools find in it", function()
    local program = compile(system.read("examples/saxpy.ll"), { chip = "gfx1200", engine = "llvm" })
    local path, stats, count = saved("saxpy.so", program:bytes()), program:stats("saxpy"), 0
    for op in system.output { "llvm-objdump-22", "-d", path }:gmatch("\n\t(%S+)") do
      local padding = op:find("^s_wait") or ("s_nop s_delay_alu s_clause s_code_end"):find(op, 1, true)
      if not padding then count = count + 1 end
    end
    local tables = system.output { "llvm-readelf-22", "--notes", "--symbols", path }
    assert.equal(count, stats.instructions)
    assert.equal(tonumber(tables:match("(%d+) FUNC")), stats.code_bytes)
    assert.equal(tonumber(tables:match("vgpr_count: +(%d+)")), stats.vgprs)
    assert.equal(tonumber(tables:match("sgpr_count: +(%d+)")), stats.sgprs)
  end)

  it("that is cut short or changed is refused or read, and never crashes", function()
    for _, options in ipairs { { output = "loadable" }, { output = "relocatable" }, { os = "mesa3d" } } do
      options.chip = "gfx900"
      local bytes, refusals = compile(WHOLE, options):bytes(), 0
      for length = 0, #bytes - 1, 97 do assert.is_nil(wk.load(bytes:sub(1, length))) end
      for at = 1, #bytes, 7 do
        local changed = bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1 << at % 8) .. bytes:sub(at + 1)
        local program = wk.load(changed)
        if program then program:asm() else refusals = refusals + 1 end
        wk.link { changed }
      end
      assert.is_true(refusals > 0)
    end
  end)
end)

describe("linking", function()
  for _, chip in ipairs(chips) do
    for _, caller in ipairs(engines) do
      for _, callee in ipairs(engines) do
        it(("lets %s call %s on %s"):format(caller, callee, chip), function()
          local program = assert(wk.link { part(KERNEL, chip, caller), part(SCALE, chip, callee):bytes() })
          check_values(program)
          assert.is_true(program:stats("kernel").vgprs >= program:stats("scale").vgprs)
        end)
      end
    end
  end

  it("works out the stack that a kernel needs", function()
    local kernel, scale = part(KERNEL, "gfx1100"), part(SCALE, "gfx1100")
    local program = assert(wk.link { kernel, scale })
    assert.matches("uses_dynamic_stack: true", kernel:asm())
    assert.matches("uses_dynamic_stack: false", program:asm())
    assert.equal(kernel:stats("kernel").scratch_bytes + scale:stats("scale").scratch_bytes,
      program:stats("kernel").scratch_bytes)
  end)

  it("prefers a strong definition to a weak one", function()
    local weak = part("define weak i32 @scale(i32 %x) { ret i32 %x }", "gfx900")
    check_values(assert(wk.link { weak, part(KERNEL, "gfx900"), part(SCALE, "gfx900"), weak }))
  end)

  it("refuses what does not fit together", function()
    local kernel, scale = part(KERNEL, "gfx1100"), part(SCALE, "gfx1100")
    refused({ "undefined symbol 'scale'" }, wk.link { kernel })
    refused({ "duplicate symbol 'scale'" }, wk.link { kernel, scale, scale })
    refused({ "gfx1100", "gfx1200" }, wk.link { kernel, part(SCALE, "gfx1200") })
    refused({ "only relocatable" }, wk.link { kernel, compile(SCALE, { chip = "gfx1100" }) })
    refused({ "not a function" }, wk.link { kernel, part("@scale = addrspace(1) global i32 1", "gfx1100") })
    refused({ "waves of 32", "waves of 64" },
      wk.link { kernel, compile(SCALE, { chip = "gfx1100", wave = 64, output = "relocatable" }) })
  end)

  it("shows both layouts of a function whose caller expects another", function()
    local other = part("define i32 @scale(i32 inreg %x) { ret i32 %x }", "gfx1100")
    refused({ "the layouts of 'scale' differ", "calls it with", "defines it with", "v0" },
      wk.link { part(KERNEL, "gfx1100"), other })
  end)
end)

describe("two internal kernels of one name", function()
  it("both run after linking", function()
    local function storing(number)
      local text = "define internal amdgpu_kernel void @k(ptr addrspace(1) %%p) {\z
        store i32 %d, ptr addrspace(1) %%p\nret void }"
      return assert(wk.compile(assert(wk.parse(text:format(number))),
        { chip = "gfx900", output = "relocatable" }))
    end
    local linked, stored = assert(wk.link { storing(1), storing(2) }), {}
    for i, name in ipairs(assert(linked:kernels())) do
      local out = wk.buffer(4)
      assert(linked:run(name, { grid = { 1 }, args = { out } }))
      stored[i] = string.unpack("<i4", out:bytes())
    end
    assert.same({ 1, 2 }, stored)
  end)
end)
