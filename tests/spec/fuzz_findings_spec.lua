-- What scripts/fuzz_inputs.lua has found, each in its smallest form.
local wk = require "wavekiln"

local function saxpy(chip)
  return assert(wk.compile(assert(wk.read("examples/saxpy.ll")), { chip = chip or "gfx900" }))
end

local function says(part, result, message)
  assert.is_nil(result)
  assert(message:find(part, 1, true), message)
end

describe("an object", function()
  it("whose metadata claims billions of items is refused before they are allocated", function()
    for _, tag in ipairs { "\xdd", "\xdf" } do
      local bytes, count =
        saxpy():bytes():gsub("amdhsa%.kernels.....", "amdhsa.kernels" .. tag .. "\xff\xff\xff\xff")
      assert.equal(1, count)
      says("a metadata note is cut short", wk.load(bytes))
    end
  end)
end)
