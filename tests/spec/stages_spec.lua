-- Shader stages: where their inputs and results are, and the registers that start them, against llc's.
local Random = require "tests.random.random"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local function try_compile(source, options) return wk.compile(assert(wk.parse(source, "stage.ll")),
  options) end

local function both(source, os, chip)
  return assert(try_compile(source, { chip = chip, os = os, verify = true })),
    assert(try_compile(source, { chip = chip, os = os, engine = "llvm" }))
end

local function tool_output(program, ...)
  local folder <close> = system.temporary_folder()
  return system.output { "llvm-readelf-22", { ... },
    system.write(folder.path .. "/stage.o", program:bytes()) }
end

-- The words of .AMDGPU.config as a map.
local function config(program)
  local words, registers = {}, {}
  for line in tool_output(program, "-x", ".AMDGPU.config"):gmatch("\n0x%x+ ([^\n]*)") do
    for word in line:sub(1, 35):gmatch("%x+") do
      words[#words + 1] = string.unpack("<I4", string.pack(">I4", tonumber(word, 16)))
    end
  end
  for i = 1, #words, 2 do registers[words[i]] = words[i + 1] end
  return registers
end

local function pal_metadata(program)
  return assert(tool_output(program, "--notes"):match("amdpal.pipelines.*%.%.%."))
end

-- The register that the one instruction of a kind reads.
local function operand(program, mnemonic)
  return assert(program:asm():match(mnemonic .. "%S* [^\n]-([sv]%d+)\n"))
end

local PIXEL_ENABLE, PIXEL_ADDRESS = 0x286cc, 0x286d0
local PIXEL_INPUT_DWORDS = { 2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1 }

-- Keeps some inputs alive, and returns the bits of one more reversed.
local function pixel_shader(random)
  local parameters, code, shown = { "i32 inreg %user" }, {}, random:between(1, #PIXEL_INPUT_DWORDS)
  for i, dwords in ipairs(PIXEL_INPUT_DWORDS) do
    parameters[i + 1] = ("<%d x i32> %%in%d"):format(dwords, i)
    if i == shown or random:chance(15) then
      code[#code + 1] = ("%%x%d = extractelement <%d x i32> %%in%d, i32 %d"):format(i, dwords, i, dwords - 1)
      code[#code + 1] = i ~= shown and ("store volatile i32 %%x%d, ptr addrspace(3) null"):format(i) or nil
    end
  end
  local initial =
    random:chance(30) and ('"InitialPSInputAddr"="%d"'):format(random:bits() & random:bits() & 0xffff)
  return ([[
define amdgpu_ps float @main(%s) %s {
%s
  %%reversed = call i32 @llvm.bitreverse.i32(i32 %%x%d)
  %%result = bitcast i32 %%reversed to float
  ret float %%result
}]]):format(table.concat(parameters, ", "), initial or "", table.concat(code, "\n"), shown)
end

describe("a pixel shader", function()
  it("has llc's inputs in llc's registers", function()
    for seed = 1, 40 do
      local source = pixel_shader(Random.new(seed))
      local ours, theirs = both(source, "mesa3d", "gfx900")
      local mine, reference = config(ours), config(theirs)
      assert.same({ reference[PIXEL_ENABLE], reference[PIXEL_ADDRESS], operand(theirs, "v_bfrev") },
        { mine[PIXEL_ENABLE], mine[PIXEL_ADDRESS], operand(ours, "v_bfrev") }, source)
    end
  end)

  it("always has weights enabled under PAL", function()
    local source =
      'define amdgpu_ps void @main(<2 x i32> %a, <2 x i32> %b) "InitialPSInputAddr"="2" { ret void }'
    local ours, theirs = both(source, "amdpal", "gfx1100")
    assert.equal(pal_metadata(theirs):match("41395: +(%w+)"),
      assert(pal_metadata(ours):match("41395: +(%w+)")))
  end)
end)

for _, stage in ipairs { "ps", "vs", "gs", "es", "hs", "ls", "cs" } do
  describe("the stage " .. stage, function()
    local source = ([[
define amdgpu_%s i32 @main(i64 inreg %%a, i32 inreg %%b) {
  %%reversed = call i32 @llvm.bitreverse.i32(i32 %%b)
  ret i32 %%reversed
}]]):format(stage)

    for _, chip in ipairs { "gfx900", "gfx1100", "gfx1200" } do
      it("has llc's registers and metadata on " .. chip, function()
        for _, os in ipairs { "mesa3d", "none", "amdpal" } do
          local ours, theirs = both(source, os, chip)
          assert.equal(theirs:asm():match("s_brev_b32 s0, s%d+"),
            assert(ours:asm():match("s_brev_b32 s0, s%d+")))
          assert.not_matches("s_endpgm", ours:asm())
          local describe = os == "amdpal" and pal_metadata or config
          assert.same(describe(theirs), describe(ours), os)
        end
      end)
    end

    it("finds its scratch memory where llc does", function()
      local uses_scratch = ([[
define amdgpu_%s void @main(i32 inreg %%a, i32 %%index) {
  %%array = alloca [100 x i32], addrspace(5)
  %%at = getelementptr i32, ptr addrspace(5) %%array, i32 %%index
  store volatile i32 %%index, ptr addrspace(5) %%at
  ret void
}]]):format(stage)
      -- The SGPRs that are read before they are written, and the offset of the load.
      local function inputs(program)
        local written, read = {}, {}
        for result, sources in program:asm():gmatch("\n%s*s_%S+ ([^,\n]+)([^\n]*)") do
          for first, last in sources:gmatch("s%[?(%d+):?(%d*)") do
            for reg = tonumber(first), tonumber(last) or tonumber(first) do
              read[reg] = read[reg] or not written[reg] or nil
            end
          end
          local first, last = result:match("^s%[?(%d+):?(%d*)")
          for reg = tonumber(first) or 1, tonumber(last) or tonumber(first) or 0 do written[reg] = true end
        end
        read.offset = program:asm():match("s_load_dword%S+ [^\n]*, (%w+)\n")
        return read
      end
      for _, os in ipairs { "mesa3d", "none", "amdpal" } do
        local ours, theirs = both(uses_scratch, os, "gfx900")
        assert.is_not_nil(next(inputs(ours)))
        assert.same(inputs(theirs), inputs(ours), os)
      end
    end)
  end)
end

describe("a stage's convention", function()
  local ps = wk.conventions.amdgpu_ps
  local SOURCE = [[
define amdgpu_ps float @main(ptr addrspace(1) inreg %p) {
  %x = load float, ptr addrspace(1) %p
  ret float %x
}]]

  it("returns floats in VGPRs and all else in SGPRs", function()
    local places, layout =
      {}, ps:layout("{ i16, <2 x half>, i64, float, double } ()", { chip = "gfx900", os = "none" })
    for i, piece in ipairs(layout.result.pieces) do places[i] = piece.place end
    assert.equal("s0 v0 s1 s2 v1 s3 s4", table.concat(places, " "))
  end)

  it("can be derived from, and its results are ready when it falls through", function()
    local epilogue = ps:derive { vgpr_results = "v[8:11]" }
    local program = assert(try_compile(SOURCE,
      { chip = "gfx900", os = "none", convention = function() return epilogue end }))
    local listing = program:asm()
    local nops = "\n%s*s_nop[%s%ds_nop]*%.size"
    assert.truthy(listing:find("global_load_dword v8,[^\n]*\n%s*s_waitcnt vmcnt%(0%)" .. nops)
      or listing:find("s_waitcnt lgkmcnt%(0%)\n%s*v_mov_b32_e32 v8, s%d+" .. nops), listing)
  end)

  local function choosing(convention) return { convention = function() return convention end } end
  local in_memory = wk.split.when({ index = 1 }, wk.split.memory)
  for message, options in pairs {
    ["there are no shader stages here"] = { os = "amdhsa" },
    ["convention 'c': stage: is missing"] = choosing(wk.conventions.c),
    ["sgpr_args: has no room for parameter 1"] = choosing(ps:derive { sgpr_args = "s0" }),
    ["split: a shader stage has no caller"] = choosing(ps:derive { split = in_memory }),
  } do
    it("is refused with: " .. message, function()
      options.chip, options.os = "gfx900", options.os or "none"
      local program, problem = try_compile(SOURCE, options)
      assert.is_nil(program)
      assert.matches(message, problem, 1, true)
    end)
  end
end)

describe("an attribute that the hardware lacks", function()
  it("is refused", function()
    local module = assert(wk.parse([[define amdgpu_ps float @ps(i32 inreg %mask) {
      %x = call float @llvm.amdgcn.interp.mov(i32 0, i32 0, i32 63, i32 %mask)
      ret float %x }]], "ps.ll"))
    local _, message = wk.compile(module, { chip = "gfx900", os = "mesa3d" })
    assert.matches("an attribute past 32 is not supported", message)
  end)
end)
