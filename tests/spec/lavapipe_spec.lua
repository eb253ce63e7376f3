-- Shaders of every family of operations, in every stage: our code on the simulator against lavapipe.
local wk = require "wavekiln"
local compare = require "tests.lavapipe.compare"
local system = require "scripts.lib.system"

local OP_EXT_INST = 12

local cases, by_name = require "tests.lavapipe.cases" "", {}
for _, case in ipairs(cases) do by_name[case.name] = case end

local function tally_of(case, module, options)
  assert.is_nil(case.failure)
  options.constants, options.bindings = options.constants or case.constants, options.bindings or case.bindings
  local program = assert(wk.compile(module, options))
  return compare.results(case, case.expected, assert(compare.simulate(program, case)), case.settings)
end

local function assert_agrees(case, module, options)
  local tally = tally_of(case, module, options)
  assert(tally.differ == 0, ("on %s, %d of %d values differ; %s"):format(options.chip, tally.differ,
    tally.compared, tally.first))
  assert.is_true(tally.compared > 50)
  assert.equal(0, tally.undefined)
end

describe("lavapipe agrees on", function()
  for number, case in ipairs(cases) do
    it(case.name, function()
      local modules = { assert(wk.parse(case.unoptimised)), assert(wk.parse(case.optimised)) }
      -- A family's stages take the forms and the wave sizes in turn, so each chip meets every pair.
      for i, chip in ipairs { "gfx900", "gfx1030", "gfx1100", "gfx1200" } do
        local turn = number + i
        assert_agrees(case, modules[turn % 2 + 1],
          { chip = chip, wave = i > 1 and turn % 4 < 2 and 32 or 64 })
      end
    end)
  end
end)

describe("the shaders", function()
  it("use all of GLSL.std.450", function()
    local RESERVED, LAST, used = 47, 81, {}
    for _, case in ipairs(cases) do
      local code, position = case.unoptimised, 21
      while position < #code do
        local opcode, length = string.unpack("<I2I2", code, position)
        if opcode == OP_EXT_INST then used[string.unpack("<I4", code, position + 16)] = true end
        position = position + 4 * length
      end
    end
    for number = 1, LAST do assert(used[number] or number == RESERVED, "none has instruction " .. number) end
  end)
end)

describe("lavapipe agrees under an environment with", function()
  local function spread(binding)
    return { offset = 256 * binding.binding + 32, stride = 64, sampler_offset = 48 }
  end
  local environments = {
    { "short pointers to a table of sets", "layouts in the compute stage", "indexing in the vertex stage",
      bindings = {
      address_high = 0xffff8000,
      user_sgprs = { { name = "attribute_ring" }, { name = "push_constants" }, { name = "sets" },
        { name = "base_vertex" } } } },
    { "descriptors in user SGPRs", "lighting.hlsl in the fragment stage", bindings = { user_sgprs = {
      { name = "descriptor", set = 0, binding = 4 }, { name = "push_values", offset = 8, dwords = 1 },
      { name = "address", set = 0, binding = 0 }, { name = "push_constants" }, { name = "set",
        set = 0 } } } },
    { "tables of its own layout", "indexing in the fragment stage", bindings = { descriptors = spread } },
    { "checked buffers", "layouts in the vertex stage", "atomics in the compute stage",
      "widths with uniform operands",
      "indexing in the compute stage", bindings = { robust = true } },
    { "packed varyings", "varyings.frag", bindings = { pack_varyings = true } },
    { "colours of 16 bits", "discard.frag",
      bindings = { exports = { { location = 0, format = "fp16_abgr" } } } },
  }
  for _, environment in ipairs(environments) do
    it(environment[1], function()
      for i = 2, #environment do
        local case = by_name[environment[i]]
        for _, chip in ipairs { "gfx900", "gfx1030", "gfx1100", "gfx1200" } do
          assert_agrees(case, assert(wk.parse(case.unoptimised)),
            { chip = chip, bindings = environment.bindings })
        end
      end
    end)
  end
end)

describe("the comparison with lavapipe fails", function()
  -- Changes the first instruction that has the opcode, and `old` as that operand.
  local function mutated(case, opcode, operand, old, new)
    local code, position = case.unoptimised, 21
    while true do
      local found, length = string.unpack("<I2I2", code, position)
      local at = position + 4 * operand
      if found == opcode and string.unpack("<I2", code, at) == old then
        return assert(wk.parse(code:sub(1, at - 1) .. string.pack("<I2", new) .. code:sub(at + 2)))
      end
      position = position + 4 * length
    end
  end

  for _, mutation in ipairs {
    { "a cosine for a sine", "floats in the compute stage", OP_EXT_INST, 4, 13, 14 },
    { "a signed minimum for an unsigned one", "integers in the vertex stage", OP_EXT_INST, 4, 38, 39 },
    { "a wrong atomic", "atomics in the fragment stage", 237, 0, 237, 239 },
    { "a wrong varying", "varyings.vert", 129, 0, 129, 131 },
    { "a derivative along the wrong axis", "varyings.frag", 210, 0, 210, 211 },
    { "a missing discard", "varyings.frag", 252, 0, 252, 253 },
  } do
    it("on " .. mutation[1], function()
      local case = by_name[mutation[2]]
      local module = mutated(case, table.unpack(mutation, 3))
      assert.is_true(tally_of(case, module, { chip = "gfx1100" }).differ > 0)
    end)
  end

  it("on a wrong constant", function()
    local case = by_name["constants in the fragment stage"]
    local options = { chip = "gfx900", constants = { [0] = 5, [1] = 0.50001, [2] = true, [7] = 0xff0 } }
    assert.is_true(tally_of(case, assert(wk.parse(case.optimised)), options).differ > 0)
  end)
end)

describe("scripts/lavapipe.lua", function()
  it("counts the modules of a folder that agree", function()
    local folder <close> = system.temporary_folder()
    for _, stage in ipairs { "compute", "vertex", "fragment" } do
      system.write(("%s/%s.spv"):format(folder.path, stage),
        by_name["lighting.hlsl in the " .. stage .. " stage"].optimised)
    end
    assert.matches("3 of 3 vertex", system.output { arg[-1], "scripts/lavapipe.lua", folder.path })
  end)
end)
