-- The logic and the funnel shifts of hash functions, which select to few instructions, run on the simulator.
local wk = require "wavekiln"

local CHIPS = { "gfx700", "gfx900", "gfx1030", "gfx1200" }
local ITEMS = 32

-- A source of %a, %b or %c: its IR, and its value given the inputs of the work-item and of the first one.
local SOURCES = {
  own = { "load iN, ptr addrspace(1) %own.X", function(own) return own end },
  shared = { "load iN, ptr addrspace(4) %shared.X", function(_, shared) return shared end },
  masked = { "and iN %loaded.X, 255", function(own) return own & 255 end },
}

local function kernel(bits, body, kinds)
  local lines = {}
  for i, name in ipairs { "a", "b", "c" } do
    lines[i] = ([[
  %own.X = getelementptr [3 x i64], ptr addrspace(1) %in, i32 %id, i32 INDEX
  %shared.X = getelementptr i64, ptr addrspace(4) %first, i32 INDEX
  %loaded.X = load iN, ptr addrspace(1) %own.X
  %X = ]] .. SOURCES[kinds[i]][1]):gsub("INDEX", i - 1):gsub("X", name)
  end
  return (([[
define amdgpu_kernel void @test(ptr addrspace(1) %%out, ptr addrspace(1) %%in, ptr addrspace(4) %%first) {
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
%s
  %s
  %%at = getelementptr i64, ptr addrspace(1) %%out, i32 %%id
  store iN %%result, ptr addrspace(1) %%at
  ret void
}]]):format(table.concat(lines, "\n"), body):gsub("iN", "i" .. bits))
end

local function input(item, i)
  local x = (3 * item + i) * 0x9e3779b97f4a7c15
  return (x ~ x >> 29) * 0x2545f4914f6cdd1d
end

local function input_buffer()
  local words = {}
  for at = 0, 3 * ITEMS - 1 do words[at + 1] = string.pack("<i8", input(at // 3, at % 3 + 1)) end
  return wk.buffer(table.concat(words))
end

local function check(bits, body, kinds, expect)
  local module = assert(wk.parse(kernel(bits, body, kinds)))
  for _, chip in ipairs(CHIPS) do
    local program = assert(wk.compile(module, { chip = chip, verify = true }))
    local out = wk.buffer(8 * ITEMS)
    assert(program:run("test", { grid = { ITEMS }, args = { out, input_buffer(), input_buffer() } }))
    for item = 0, ITEMS - 1 do
      local function value(i) return SOURCES[kinds[i]][2](input(item, i), input(0, i)) end
      assert.equal(expect(value(1), value(2), value(3)) & -1 >> 64 - bits,
        (string.unpack("<i8", out:bytes(), 8 * item + 1)),
        ("%d bits, %s, on %s"):format(bits, table.concat(kinds, " "), chip))
    end
  end
end

local ALL_OWN = { "own", "own", "own" }

-- How many vector instructions the body adds to a kernel that only copies.
local function cost(bits, body)
  local function count(text)
    local options = { chip = "gfx1030" }
    return assert(wk.compile(assert(wk.parse(kernel(bits, text, ALL_OWN))), options)):stats("test").vector_alu
  end
  return count(body) - count("%result = bitcast iN %a to iN")
end

local MIXES = { ALL_OWN, { "shared", "shared", "shared" }, { "shared", "shared", "own" },
                { "own", "shared", "shared" }, { "masked", "own", "own" }, { "own", "masked", "shared" } }

-- Operations and their sources; each result is named by its number.
local function formula(...)
  local lines = {}
  for i, step in ipairs { ... } do
    local result = i == select("#", ...) and "%result" or "%t" .. i
    lines[i] = result .. " = " .. step:gsub(" (%d)", " t%1"):gsub(" (%a)", " %%%1"):gsub(" ", " iN ", 1)
  end
  return table.concat(lines, "\n  ")
end

describe("logic of three values", function()
  local function majority(a, b, c) return a & b | a & c | b & c end
  for _, case in ipairs {
    { "parity", 1, formula("xor a, b", "xor 1, c"), function(a, b, c) return a ~ b ~ c end },
    { "union", 1, formula("or a, b", "or c, 1"), function(a, b, c) return a | b | c end },
    { "and, then or", 1, formula("and a, b", "or 1, c"), function(a, b, c) return a & b | c end },
    { "and not", 1, formula("xor b, -1", "and a, 1"), function(a, b) return a & ~b end },
    { "or not", 1, formula("xor b, -1", "or 1, a"), function(a, b) return a | ~b end },
    { "equality", 1, formula("xor a, b", "xor 1, -1"), function(a, b) return ~(a ~ b) end },
    { "choice by differences", 1, formula("xor b, c", "and a, 1", "xor 2, c"),
      function(a, b, c) return a & b | ~a & c end },
    { "choice by masks", 1, formula("and a, b", "xor a, -1", "and 2, c", "or 1, 3"),
      function(a, b, c) return a & b | ~a & c end },
    { "majority by xor", 2, formula("and a, b", "xor a, b", "and 2, c", "or 3, 1"), majority },
    { "majority by or", 2, formula("and b, a", "or a, b", "and c, 2", "or 1, 3"), majority },
  } do
    local name, instructions, body, expect = table.unpack(case)
    it("computes " .. name .. " in few instructions", function()
      for _, bits in ipairs { 16, 32, 64 } do
        for _, kinds in ipairs(MIXES) do check(bits, body, kinds, expect) end
      end
      assert.equal(instructions, cost(32, body))
      assert.equal(2 * instructions, cost(64, body))
    end)
  end
end)

describe("a funnel shift of 64 bits by a constant", function()
  local function shift(name, count)
    return ("%%result = call i64 @llvm.%s.i64(i64 %%a, i64 %%b, i64 %d)"):format(name, count)
  end

  for _, count in ipairs { 0, 1, 31, 32, 33, 63, 64, 100 } do
    it("is right for " .. count, function()
      local n = count % 64
      for _, kinds in ipairs(MIXES) do
        check(64, shift("fshl", count), kinds, function(a, b) return a << n | b >> 64 - n end)
        check(64, shift("fshr", count), kinds, function(a, b) return b >> n | a << 64 - n end)
      end
    end)
  end

  it("takes an instruction for each half", function()
    assert.equal(2, cost(64, shift("fshl", 25)))
    assert.equal(2, cost(64, shift("fshr", 41)))
  end)
end)
