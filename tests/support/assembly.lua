-- Kernels in assembly, for tests that need exact instructions. llvm-mc assembles them, so that such a test
-- does not rest on the encoder.
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local assembly = {}

--- A program of a complete listing.
function assembly.load(listing, chip, wave)
  local folder <close> = system.temporary_folder()
  return assert(wk.load(system.output { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. chip,
    wave == 64 and "-mattr=+wavefrontsize64" or {}, "-filetype=obj", "-o", "-",
    system.write(folder.path .. "/kernel.s", listing) }))
end

local kernel_text = [[
.text
.globl $name
.p2align 8
.type $name,@function
$name:
  s_load_dwordx2 s[2:3], s[0:1], 0
  v_lshlrev_b32 v1, 4, v0
  $wait_scalar
  global_load_dwordx4 v[2:5], v1, s[2:3]
  $wait_load
  s_nop 7
  $body
  s_nop 7
  global_store_dwordx4 v1, v[2:5], s[2:3]
  s_endpgm
.size $name, .-$name
.rodata
.p2align 6
.amdhsa_kernel $name
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 8
  .amdhsa_group_segment_fixed_size 1024
  .amdhsa_next_free_vgpr 16
  .amdhsa_next_free_sgpr 24
  .amdhsa_float_denorm_mode_32 3
  $directives
.end_amdhsa_kernel
]]

local metadata_text = "  - { .name: $name, .symbol: $name.kd, .kernarg_segment_size: 8, \z
  .kernarg_segment_align: 8, .group_segment_fixed_size: 1024, .private_segment_fixed_size: 0, \z
  .wavefront_size: $wave, .sgpr_count: 24, .vgpr_count: 16, .max_flat_workgroup_size: 256, \z
  .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }] }\n"

--- A program with kernels k1, k2, ... around the bodies, whose statements are separated by semicolons. Each
--- takes a buffer with four dwords per work-item, has them in v2 to v5 for the body, and stores them back.
--- v0 is the work-item's id, s[0:1] the kernel arguments, and s[2:3] plus v1 the address of the dwords.
function assembly.kernels(bodies, chip, wave)
  local split_counters, both_sizes = chip:find "^gfx12", #chip > 6
  local fields = {
    wave = wave or (both_sizes and 32 or 64),
    wait_scalar = split_counters and "s_wait_kmcnt 0" or "s_waitcnt lgkmcnt(0)",
    wait_load = split_counters and "s_wait_loadcnt 0" or "s_waitcnt vmcnt(0)",
    directives = both_sizes and ".amdhsa_wavefront_size32 " .. (wave == 64 and 0 or 1)
      or (chip == "gfx90a" or chip == "gfx942" or chip == "gfx950") and ".amdhsa_accum_offset 16" or "",
  }
  local code, notes = {}, {}
  for i, body in ipairs(bodies) do
    fields.name, fields.body = "k" .. i, body:gsub(";", "\n")
    code[i], notes[i] = kernel_text:gsub("%$([%w_]+)", fields), (metadata_text:gsub("%$([%w_]+)", fields))
  end
  return assembly.load(table.concat(code) .. ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n"
    .. table.concat(notes) .. ".end_amdgpu_metadata\n", chip, wave)
end

return assembly
