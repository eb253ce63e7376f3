-- Runs a few lines of LLVM IR on one full wave, and checks what each lane computes.
local wk = require "wavekiln"

local lanes = {}

local KERNEL = [[
%s
define amdgpu_kernel void @k(ptr addrspace(1) %%rows, ptr addrspace(1) %%memory%s) {
entry:
  %%lane = call i32 @llvm.amdgcn.workitem.id.x()
  %%row = getelementptr <4 x i32>, ptr addrspace(1) %%rows, i32 %%lane
  %%abcd = load <4 x i32>, ptr addrspace(1) %%row
  %%a = extractelement <4 x i32> %%abcd, i32 0
  %%b = extractelement <4 x i32> %%abcd, i32 1
  %%c = extractelement <4 x i32> %%abcd, i32 2
  %%d = extractelement <4 x i32> %%abcd, i32 3
%s
  store %s %%r, ptr addrspace(1) %%row
  ret void
}
]]

--- The bits of a float.
function lanes.float(x) return (string.unpack("<I4", string.pack("<f", x))) end

--- The bits of a half that is zero or normal, and exact.
function lanes.half(x)
  local bits = lanes.float(x)
  return x == 0 and 0 or bits >> 16 & 0x8000 | (bits >> 23 & 0xff) - 112 << 10 | bits >> 13 & 0x3ff
end

--- `count` values from `make(0)` on, packed in that format.
function lanes.pack(format, count, make)
  local parts = {}
  for i = 1, count do parts[i] = string.pack(format, make(i - 1)) end
  return table.concat(parts)
end

function lanes.dword(bytes, index) return (string.unpack("<I4", bytes, 4 * index + 1)) end

--- A chip's name, with "/64" for the wave size that is not its usual one.
function lanes.target(name)
  local chip, wave = name:match("^([^/]+)/?(%d*)$")
  return { chip = chip, wave = tonumber(wave) or chip:find("^gfx1%d%d%d") and 32 or 64 }
end

function lanes.compile(target, case, engine)
  local text = KERNEL:format(case.prelude or "", case.parameters or "", case.code, case.type or "i32")
  local module = assert(wk.parse(text, "test.ll"))
  assert(module:ir() == assert(wk.parse(module:ir(), "test.wk")):ir(), "the IR's text does not round-trip")
  return wk.compile(module, { chip = target.chip, wave = target.wave, verify = true, engine = engine })
end

local function rows_of(target, case)
  return lanes.pack("<I4I4I4I4", target.wave, function(lane)
    local row = case.given and { case.given(lane) } or { 100 + lane, 7 * lane }
    for i = 1, 4 do row[i] = (row[i] or 0) & 0xffffffff end
    return table.unpack(row)
  end)
end

--- `code` makes %r, of `type`, from the lane's number and its dwords %a to %d, which `given(lane)` returns.
--- `wanted(lane, wave)` returns the dwords of %r, or nothing for a lane whose result is open. %memory points
--- at the bytes `memory`, which are returned as the run leaves them. `parameters` and `arguments` add more.
function lanes.check(name, case, engine)
  local target = lanes.target(name)
  local rows, memory = wk.buffer(rows_of(target, case)), wk.buffer(case.memory or 4)
  local launch = { grid = { target.wave }, group = { target.wave },
    args = { rows, memory, table.unpack(case.arguments or {}) } }
  assert(assert(lanes.compile(target, case, engine)):run("k", launch))
  local bytes = rows:bytes()
  for lane = 0, target.wave - 1 do
    for i, wanted in ipairs { case.wanted(lane, target.wave) } do
      local found = lanes.dword(bytes, 4 * lane + i - 1)
      assert(found == wanted & 0xffffffff,
        ("%s: lane %d has 0x%x in dword %d, not 0x%x"):format(name, lane, found, i - 1, wanted & 0xffffffff))
    end
  end
  return memory:bytes(), target.wave
end

--- Given busted's `it`, a function that makes a test of a case on some chips. LLVM's code runs on the last
--- chip too, so that an expectation cannot share a mistake with the compiler.
function lanes.tester(it)
  return function(what, chips, case)
    it(what, function()
      for chip in chips:gmatch("%S+") do lanes.check(chip, case) end
      if not case.ours_only then lanes.check(chips:match("%S+$"), case, "llvm") end
    end)
  end
end

return lanes
