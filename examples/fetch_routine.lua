-- Links a kernel with a vertex-fetch routine that was compiled on its own. The routine returns through
-- s[0:1] and leaves its results from v4 on:  wavekiln examples/fetch_routine.lua [CHIP]
local wk = require "wavekiln"

local chip = arg[1] or "gfx1100"
local fetch = wk.conventions.empty:derive {
  name = "fetch",
  return_address = "s[0:1]",
  sgpr_args = "s[2:3]",
  vgpr_args = "v0",
  vgpr_results = "v[4:19]",
  scratch_descriptor = "s[8:11]",
  preserved = "v[1:3] s[12:31]",
}

local function compile(name, source, convention)
  return assert(wk.compile(assert(wk.parse(source, name)), {
    chip = chip,
    output = "relocatable",
    convention = function(f) return f.name == "fetch_vertex" and convention end,
  }))
end

-- A vertex is two floats and a colour of four bytes.
local routine = compile("fetch.ll", [[
define hidden { <2 x float>, <4 x float> } @fetch_vertex(ptr addrspace(1) inreg %vertices, i32 %index) {
  %vertex = getelementptr [12 x i8], ptr addrspace(1) %vertices, i32 %index
  %position = load <2 x float>, ptr addrspace(1) %vertex, align 4
  %colour.at = getelementptr i8, ptr addrspace(1) %vertex, i32 8
  %bytes = load <4 x i8>, ptr addrspace(1) %colour.at, align 4
  %colour = uitofp <4 x i8> %bytes to <4 x float>
  %half = insertvalue { <2 x float>, <4 x float> } poison, <2 x float> %position, 0
  %both = insertvalue { <2 x float>, <4 x float> } %half, <4 x float> %colour, 1
  ret { <2 x float>, <4 x float> } %both
}
]], fetch)

local KERNEL = [[
declare hidden { <2 x float>, <4 x float> } @fetch_vertex(ptr addrspace(1) inreg, i32)

define amdgpu_kernel void @draw(ptr addrspace(1) %out, ptr addrspace(1) %vertices) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %vertex = call { <2 x float>, <4 x float> } @fetch_vertex(ptr addrspace(1) inreg %vertices, i32 %id)
  %position = extractvalue { <2 x float>, <4 x float> } %vertex, 0
  %colour = extractvalue { <2 x float>, <4 x float> } %vertex, 1
  %y = extractelement <2 x float> %position, i32 1
  %alpha = extractelement <4 x float> %colour, i32 3
  %product = fmul float %y, %alpha
  %at = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %product, ptr addrspace(1) %at
  ret void
}
]]

print(fetch:layout("{ <2 x float>, <4 x float> } (ptr addrspace(1) inreg, i32)", { chip = chip }))

local program = assert(wk.link { compile("draw.ll", KERNEL, fetch), routine })
local out = wk.buffer(8)
local vertices = wk.buffer(string.pack("ffBBBB ffBBBB", 0, 1.5, 0, 0, 0, 2, 0, 2.5, 0, 0, 0, 4))
assert(program:run("draw", { grid = { 2 }, group = { 2 }, args = { out, vertices } }))
print(("\ny * alpha: %g %g"):format(string.unpack("ff", out:bytes())))

-- A caller that expects the C convention is caught when it is linked.
print("\n" .. select(2, wk.link { compile("draw.ll", KERNEL, wk.conventions.c), routine }))
