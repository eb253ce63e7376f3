-- What scripts/fuzz_inputs.lua has found, each in its smallest form.
local wk = require "wavekiln"

local function saxpy(chip)
  return assert(wk.compile(assert(wk.read("examples/saxpy.ll")), { chip = chip or "gfx900" }))
end

local function says(part, result, message)
  assert.is_nil(result)
  assert(message:find(part, 1, true), message)
end

describe("the simulator", function()
  it("ignores tfe on a store, which has no register for the status", function()
    local listing, count = saxpy():asm():gsub("s_endpgm", [[
      s_mov_b64 s[0:1], 0
      s_mov_b64 s[2:3], 0
      s_nop 7
      .long 0xe0700000, 0x80800000
      s_endpgm]])
    assert.equal(1, count)
    local program = assert(wk.assemble(listing))
    assert.matches("buffer_store_dword v0, off, s[0:3], 0 tfe", program:asm(), 1, true)
    assert(program:run("saxpy", { grid = { 1 }, args = { wk.buffer(4), wk.buffer(4), 1, 1 } }))
  end)
end)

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
