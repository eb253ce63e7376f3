-- Usage: wavekiln r600_shaders.lua [CHIP]
-- Compiles a vertex and a pixel shader for a chip of the R600 family, lists them, and runs both.
local wk = require "wavekiln"

local chip = arg[1] or "rv770"

local module = assert(wk.parse([[
; Scales and moves a position by two constants.
define amdgpu_vs void @vertex(<4 x float> inreg %ids, <4 x float> inreg %position) {
  %scale = load <4 x float>, ptr addrspace(8) null
  %shift = load <4 x float>, ptr addrspace(8) getelementptr (<4 x float>, ptr addrspace(8) null, i32 1)
  %moved = call <4 x float> @llvm.fmuladd(<4 x float> %position, <4 x float> %scale, <4 x float> %shift)
  call void @llvm.r600.store.swizzle(<4 x float> %moved, i32 60, i32 1)
  ret void
}

; Turns a colour grey, and discards the pixel if its alpha is negative.
define amdgpu_ps void @pixel(<4 x float> inreg %colour) {
  %alpha = extractelement <4 x float> %colour, i32 3
  call void @llvm.r600.kill(float %alpha)
  %grey = call float @llvm.r600.dot4(<4 x float> %colour,
    <4 x float> <float 0.25, float 0.5, float 0.25, float 0.0>)
  %opaque = insertelement <4 x float> splat (float 1.0), float %grey, i32 0
  %out = shufflevector <4 x float> %opaque, <4 x float> poison, <4 x i32> <i32 0, i32 0, i32 0, i32 1>
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}
]], "shaders.ll"))

local program = assert(wk.compile(module, { chip = chip }))
print((assert(program:asm()):gsub("\n%s*%.section %.note.*", "")))

for _, name in ipairs { "vertex", "pixel" } do
  local stats = assert(program:stats(name))
  print(("%s: %d bytes, %d GPRs, %d groups"):format(name, stats.code_bytes, stats.vgprs, stats.alu_groups))
end

local function floats(...) return string.pack("<" .. ("f"):rep(select("#", ...)), ...) end
local function show(what, buffer)
  print(what, ("%g %g %g %g"):format(string.unpack("<ffff", buffer:bytes())))
end

local position, colour = wk.buffer(16), wk.buffer(16)
assert(program:run("vertex", {
  grid = { 1 },
  args = { wk.buffer(16), wk.buffer(floats(1, 2, 3, 1)) },
  inputs = { constants0 = floats(2, 2, 2, 1, 10, 20, 30, 0), position0 = position },
}))
assert(program:run("pixel", {
  grid = { 1 },
  args = { wk.buffer(floats(1, 0.5, 0, 1)) },
  inputs = { pixel0 = colour },
}))
show("position", position)
show("colour", colour)
