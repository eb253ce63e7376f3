-- What scripts/fuzz_inputs.lua has found, each in its smallest form.
local assembly = require "tests.support.assembly"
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

describe("inline assembly in IR text", function()
  it("is refused where a constraint has not the size of its operand", function()
    local module = assert(wk.parse [[wavekiln
      function @k external: amdgpu_kernel void (ptr addrspace(1)) {
        has ssa
        entry
      b0:
        %1:64 = params
        %2:32 = intrinsic "asm 0 =v,\0Av_mov_b32 $0, 1"
        store %1, %2 memory(global align 4)
        return
      }]])
    says("'v' does not fit the operands", wk.compile(module, { chip = "gfx900" }))
  end)
end)

describe("an object", function()
  it("for a chip with only 64 lanes keeps them, whatever its descriptor says", function()
    local bytes = assembly.load([[
      .type k,@function
      k: s_endpgm
      .size k, 4
      .rodata
      .amdhsa_kernel k
        .amdhsa_group_segment_fixed_size 0x1234
        .amdhsa_next_free_vgpr 1
        .amdhsa_next_free_sgpr 1
      .end_amdhsa_kernel]], "gfx900"):bytes()
    local WAVE32_BYTE, WAVE32_BIT = 57, 4
    local at = assert(bytes:find(string.pack("<I8", 0x1234), 1, true)) + WAVE32_BYTE
    local marked = bytes:sub(1, at - 1) .. string.char(bytes:byte(at) | WAVE32_BIT) .. bytes:sub(at + 1)
    assert.equal(64, assert(wk.load(marked)):stats("k").wave_size)
  end)

  it("whose metadata claims billions of items is refused before they are allocated", function()
    for _, tag in ipairs { "\xdd", "\xdf" } do
      local bytes, count =
        saxpy():bytes():gsub("amdhsa%.kernels.....", "amdhsa.kernels" .. tag .. "\xff\xff\xff\xff")
      assert.equal(1, count)
      says("a metadata note is cut short", wk.load(bytes))
    end
  end)
end)
