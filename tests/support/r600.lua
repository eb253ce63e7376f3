-- Small programs for the R600 family, and running them.
local assert = require "luassert"
local wk = require "wavekiln"

local COMPUTE_CHIPS = { "cypress", "cedar", "cayman" }
local SHADER_CHIPS = { "r600", "rv770", "cypress", "cayman" }
local ITEMS = 70

local function parse(source) return assert(wk.parse('target triple = "r600--"\n' .. source, "r600.ll")) end

local function compile(source, chip, options)
  options = options or {}
  options.chip, options.verify = chip, true
  return wk.compile(parse(source), options)
end

local function lines(count, make)
  local list = {}
  for i = 1, count do list[i] = make(i) end
  return table.concat(list, "\n") .. "\n"
end

local kernel = require "tests.support.kernel" "llvm.r600.read.tidig.x"

local function results_of(program)
  local out = wk.buffer(4 * (ITEMS + 1))
  assert(program:run("test", { grid = { ITEMS }, group = { ITEMS }, args = { out, 7 } }))
  local results = { string.unpack("<" .. ("I4"):rep(ITEMS + 1), out:bytes()) }
  results[#results] = nil
  return results, table.remove(results)
end

-- Returns the last chip's statistics.
local function check(source, expect, options)
  local expected, program = {}, nil
  for id = 0, ITEMS - 1 do expected[id + 1] = expect(id) & 0xffffffff end
  for _, chip in ipairs(COMPUTE_CHIPS) do
    program = assert(compile(source, chip, options))
    assert.same(expected, (results_of(program)), chip)
  end
  return program:stats("test")
end

local function floats(list) return string.pack("<" .. ("f"):rep(#list), table.unpack(list)) end

return { COMPUTE_CHIPS = COMPUTE_CHIPS, SHADER_CHIPS = SHADER_CHIPS, ITEMS = ITEMS, parse = parse,
  compile = compile, lines = lines, kernel = kernel, results_of = results_of, check = check, floats = floats }
