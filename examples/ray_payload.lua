-- Passes a ray payload of 40 floats to a function and back without touching memory:
--   wavekiln examples/ray_payload.lua [CHIP]
local wk = require "wavekiln"

local chip = arg[1] or "gfx1100"
local module = assert(wk.parse([[
define internal <40 x float> @closest_hit(<40 x float> %payload) noinline {
  %doubled = fadd <40 x float> %payload, %payload
  ret <40 x float> %doubled
}

define amdgpu_kernel void @trace(ptr addrspace(1) %rays) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ray = getelementptr [40 x float], ptr addrspace(1) %rays, i32 %id
  %payload = load <40 x float>, ptr addrspace(1) %ray, align 16
  %hit = call <40 x float> @closest_hit(<40 x float> %payload)
  store <40 x float> %hit, ptr addrspace(1) %ray, align 16
  ret void
}
]], "trace.ll"))

local ray = wk.conventions.c:derive {
  name = "ray",
  vgpr_args = "v[0:39]",
  vgpr_results = "v[0:39]",
  inputs = { local_ids = "v40" },
  preserved = "v[48:63] s[34:63]",
}

local function measure(label, options)
  options.chip = chip
  local program = assert(wk.compile(module, options))
  local floats = {}
  for i = 1, 40 do floats[i] = string.pack("f", i) end
  local rays = wk.buffer(table.concat(floats))
  assert(program:run("trace", { grid = { 1 }, group = { 1 }, args = { rays } }))
  for i = 1, 40 do assert(string.unpack("f", rays:bytes(), 4 * i - 3) == 2 * i) end

  -- The kernel's own memory is global, so every buffer or scratch instruction reaches the stack.
  local listing = program:asm()
  local accesses =
    select(2, listing:gsub("%sscratch_[ls]", "")) + select(2, listing:gsub("%sbuffer_[ls]", ""))
  print(("%-22s %3d scratch accesses, %3d bytes of scratch"):format(label, accesses,
    program:stats("trace").scratch_bytes))
end

measure("llc, C convention", { engine = "llvm" })
measure("Wavekiln, C convention", {})
measure("Wavekiln, ray", { convention = ray })
