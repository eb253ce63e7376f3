-- Measures three split policies on the same calls:  wavekiln examples/split_policies.lua [CHIP]
local wk = require "wavekiln"

local chip = arg[1] or "gfx1100"
local module = assert(wk.parse([[
define internal <4 x i8> @blend(i8 %weight, <4 x i8> %under, <4 x i8> %over) noinline {
  %first = insertelement <4 x i8> poison, i8 %weight, i32 0
  %mask = shufflevector <4 x i8> %first, <4 x i8> poison, <4 x i32> zeroinitializer
  %change = xor <4 x i8> %under, %over
  %kept = and <4 x i8> %change, %mask
  %mixed = xor <4 x i8> %under, %kept
  ret <4 x i8> %mixed
}

define internal float @shade(float %scale, <3 x float> %normal, <3 x float> %light) noinline {
  %products = fmul <3 x float> %normal, %light
  %dot = call float @llvm.vector.reduce.fadd.v3f32(float -0.0, <3 x float> %products)
  %lit = fmul float %dot, %scale
  ret float %lit
}

define amdgpu_kernel void @paint(ptr addrspace(1) %pixels, ptr addrspace(1) %normals) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %normal.at = getelementptr [3 x float], ptr addrspace(1) %normals, i32 %id
  %normal = load <3 x float>, ptr addrspace(1) %normal.at, align 4
  %lit = call float @shade(float 15.0, <3 x float> %normal, <3 x float> <float 0.5, float 0.5, float 0.0>)
  %weight = fptoui float %lit to i8
  %pixel.at = getelementptr <4 x i8>, ptr addrspace(1) %pixels, i32 %id
  %under = load <4 x i8>, ptr addrspace(1) %pixel.at
  %mixed = call <4 x i8> @blend(i8 %weight, <4 x i8> %under, <4 x i8> <i8 1, i8 2, i8 3, i8 4>)
  store <4 x i8> %mixed, ptr addrspace(1) %pixel.at
  ret void
}
]], "paint.ll"))

local function registers(convention, signature)
  local used, count = {}, 0
  for _, parameter in ipairs(assert(convention:layout(signature, { chip = chip })).parameters) do
    for _, piece in ipairs(parameter.pieces) do
      count, used[piece.place] = count + (used[piece.place] and 0 or 1), true
    end
  end
  return count
end

local ROW = "%-10s %10s %10s %6s %13s %9s"
print(ROW:format("policy", "blend regs", "shade regs", "VGPRs", "instructions", "pixel"))
for _, name in ipairs { "whole", "scalarize", "packed" } do
  local convention = wk.conventions.c:derive { name = name, split = wk.split[name] }
  local program = assert(wk.compile(module, { chip = chip, convention = convention }))
  local pixels, normals = wk.buffer("\x10\x20\x30\x40"), wk.buffer(string.pack("fff", 1, 1, 0))
  assert(program:run("paint", { grid = { 1 }, group = { 1 }, args = { pixels, normals } }))

  local instructions = 0
  for _, f in ipairs { "paint", "shade", "blend" } do
    instructions = instructions + program:stats(f).instructions
  end
  print(ROW:format(name, registers(convention, "void (i8, <4 x i8>, <4 x i8>)"),
    registers(convention, "void (float, <3 x float>, <3 x float>)"), program:stats("paint").vgprs,
    instructions, ("%08x"):format((string.unpack(">I4", pixels:bytes())))))
end
