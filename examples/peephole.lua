-- Usage: wavekiln peephole.lua [CHIP]
-- Two passes written in Lua. One rewrites generic code, and the other machine code.
local wk = require "wavekiln"

-- (x | y) - (x & y) is x ^ y.
local find_xor = wk.pass {
  name = "find-xor",
  run = function(f)
    for inst in f:instructions() do
      local found = inst:match { "sub", { "or", "x", "y" }, { "and", "x", "y" } }
      if found then inst.result:replace(f:before(inst):xor(found.x, found.y)) end
    end
  end,
}

-- The greater of two numbers less the smaller is their sum of absolute differences.
local find_distance = wk.pass {
  name = "find-distance",
  stage = "machine",
  run = function(f)
    for inst in f:instructions() do
      local found = inst:match { "v_sub_nc_u32", { "v_max_u32", "x", "y" }, { "v_min_u32", "x", "y" } }
      if found then inst.result:replace(f:before(inst):v_sad_u32(found.x, found.y, 0)) end
    end
  end,
}

local module = assert(wk.parse [[
  define amdgpu_kernel void @differences(ptr addrspace(1) %pairs) {
    %id = call i32 @llvm.amdgcn.workitem.id.x()
    %first = getelementptr [2 x i32], ptr addrspace(1) %pairs, i32 %id, i32 0
    %second = getelementptr [2 x i32], ptr addrspace(1) %pairs, i32 %id, i32 1
    %x = load i32, ptr addrspace(1) %first
    %y = load i32, ptr addrspace(1) %second
    %either = or i32 %x, %y
    %both = and i32 %y, %x
    %bits = sub i32 %either, %both
    %greater = call i32 @llvm.umax.i32(i32 %x, i32 %y)
    %smaller = call i32 @llvm.umin.i32(i32 %x, i32 %y)
    %distance = sub i32 %greater, %smaller
    store i32 %bits, ptr addrspace(1) %first
    store i32 %distance, ptr addrspace(1) %second
    ret void
  }]])

local plain = wk.pipeline("default")
local with_peepholes = plain:insert_before("lower-abi", find_xor):insert_after("select", find_distance)

for _, pipeline in ipairs { plain, with_peepholes } do
  local program = assert(wk.compile(module, { chip = arg[1] or "gfx1100", pipeline = pipeline }))
  local numbers = wk.buffer(string.pack("<I4I4I4I4", 12, 10, 3, 40))
  assert(program:run("differences", { grid = { 2 }, args = { numbers } }))
  print(("%d instructions give %d %d %d %d"):format(
    program:stats("differences").instructions, string.unpack("<I4I4I4I4", numbers:bytes())))
end
