-- The checks that the generator makes on selection rules.
package.path = "scripts/?.lua;" .. package.path
local opcodes = require("tablegen.opcodes").by_name
local rules = require "tablegen.rules"

local chips = { { name = "old", isa = "gfx8" }, { name = "new", isa = "gfx11" } }
local plain = { "add.w(a, b)", vector = { "v_add_nc_u32(a, b)", "v_add_co_u32(a, b)" } }
local fused = { "add.32(add(a, b), c)", vector = "v_add3_u32(a, b, c)" }

local function problem_with(data)
  return select(2, pcall(rules.load, data, opcodes, chips))
end

describe("selection rules", function()
  it("are taken in order when the special one comes first", function()
    assert.equal(3, #rules.load({ fused, plain }, opcodes, chips))
  end)

  it("are refused when shadowed", function()
    assert.matches("add.32(add(a, b), c) is shadowed", problem_with { plain, fused }, 1, true)
  end)

  it("are refused when some chip has no fallback", function()
    assert.matches("has no fallback on old", problem_with { fused, { plain[1], vector = plain.vector[1] } })
  end)

  it("are refused when they name no instruction", function()
    assert.matches("no instruction is called v_sum", problem_with { { plain[1], vector = "v_sum(a, b)" } })
  end)
end)
