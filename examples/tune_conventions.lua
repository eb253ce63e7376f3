-- Searches for the calling convention that suits one program:  wavekiln examples/tune_conventions.lua [CHIP]
local wk = require "wavekiln"

local chip = arg[1] or "gfx1100"

-- A loop keeps a colour and a position alive across calls that take twelve floats and four bytes.
local module = assert(wk.parse([[
target triple = "amdgcn-amd-amdhsa"

define internal <4 x float> @bounce(<4 x float> %ray, <4 x float> %normal, <4 x float> %light,
                                    <4 x i8> %material) noinline {
  %weights = uitofp <4 x i8> %material to <4 x float>
  %facing = fmul <4 x float> %ray, %normal
  %lit = call <4 x float> @llvm.fma.v4f32(<4 x float> %facing, <4 x float> %weights, <4 x float> %light)
  %scaled = fmul <4 x float> %lit, splat (float 0.00390625)
  ret <4 x float> %scaled
}

define amdgpu_kernel void @trace(ptr addrspace(1) %rays, ptr addrspace(1) %materials, i32 %bounces) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ray.at = getelementptr <4 x float>, ptr addrspace(1) %rays, i32 %id
  %start = load <4 x float>, ptr addrspace(1) %ray.at
  br label %loop

loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %ray = phi <4 x float> [%start, %entry], [%bounced, %loop]
  %colour = phi <4 x float> [zeroinitializer, %entry], [%brighter, %loop]
  %index = add i32 %id, %i
  %material.at = getelementptr <4 x i8>, ptr addrspace(1) %materials, i32 %index
  %material = load <4 x i8>, ptr addrspace(1) %material.at
  %bounced = call <4 x float> @bounce(<4 x float> %ray, <4 x float> %start, <4 x float> %colour,
                                      <4 x i8> %material)
  %brighter = fadd <4 x float> %colour, %bounced
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %bounces
  br i1 %more, label %loop, label %done

done:
  store <4 x float> %brighter, ptr addrspace(1) %ray.at
  ret void
}
]], "trace.ll"))

local conventions = {}
for _, registers in ipairs { 4, 8, 16, 24 } do
  for name, preserved in pairs { few = "v[24:27]", many = "v[24:30] v[32:47]" } do
    local label = ("%d arguments, %s preserved"):format(registers, name)
    conventions[label] = wk.conventions.c:derive { name = label,
      vgpr_args = ("v[0:%d]"):format(registers - 1),
      vgpr_results = "v[0:3]", preserved = preserved .. " s[34:47]" }
  end
end

local rays = wk.buffer(string.pack("ffff", 1, 0.5, 0.25, 2):rep(64))
local materials = wk.buffer(("\1\2\3\4\5"):rep(80))

local result = assert(wk.tune(module, {
  options = { chip = chip },
  space = { convention = conventions, split = { "packed", "scalarize", "whole", "memory" } },
  launch = { grid = { 64 }, group = { 64 }, args = { rays, materials, 16 } },
  pareto = { "cycles", "code_bytes" },
  search = "exhaustive",
}))

local function show(title, trial)
  local convention = trial.point.convention
  print(("%-9s %-30s %-10s %6d estimated cycles %5d bytes"):format(title,
    convention and convention.name or "c", trial.point.split or "llvm",
    trial.metrics.cycles, trial.metrics.code_bytes))
end

show("baseline", result.baseline)
for _, trial in ipairs(result.front) do show("front", trial) end
print(("%d of %d conventions gave the baseline's results"):format(result.statuses.ok, result.trials))
