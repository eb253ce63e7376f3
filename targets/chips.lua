-- The chips. A row is its parent's with some fields replaced; `features` adds to the parent's and, with a
-- minus sign, takes away. libcore/target/chip.h explains the fields and the features.
--
-- Returns the list of chips. In each, `features` is a set, and `isa` names a set in gcn/opcodes/sets.lua.
local chips = {}

local function derive(parent, changes)
  local row = {}
  for key, value in pairs(parent) do row[key] = value end
  for key, value in pairs(changes) do row[key] = value end
  for _, key in ipairs({ "offsets", "counter_bits", "features" }) do
    row[key] = {}
    for name, value in pairs(parent[key] or {}) do row[key][name] = value end
    if key ~= "features" then
      for name, value in pairs(changes[key] or {}) do row[key][name] = value end
    end
  end
  for sign, feature in (changes.features or ""):gmatch("(%-?)(%S+)") do
    row.features[feature] = sign == "" or nil
  end
  return row
end

local function chip(name, elf_machine, parent, changes)
  local row = derive(parent, changes or {})
  row.name, row.elf_machine = name, elf_machine
  if not row.version then
    local major, minor, stepping = name:match("^gfx(%d+)(%x)(%x)$")
    row.version = { tonumber(major), tonumber(minor, 16), tonumber(stepping, 16) }
  end
  chips[#chips + 1] = row
end

local function registers(per_simd, granule, encoding_granule, limit)
  return { per_simd = per_simd, granule = granule, encoding_granule = encoding_granule, limit = limit }
end

local function unsigned(bits) return { 0, (1 << bits) - 1 } end
local function signed(bits) return { -(1 << bits - 1), (1 << bits - 1) - 1 } end

local KiB = 1024

-- Generations

local gfx6 = derive({}, {
  architecture = "gcn", native = true, generation = "gfx6", isa = "gfx6",
  wave_sizes = { 64 }, max_waves = 10, simds = 4, max_groups = 16,
  constant_bus_limit = 1, max_user_sgprs = 16, nsa_limit = 0, sgpr_occupancy_unit = 8,
  sgprs = registers(512, 8, 8, 104), vgprs_wave64 = registers(256, 4, 4, 256),
  lds_bytes = 32 * KiB, lds_pool_bytes = 32 * KiB, lds_granule = 256,
  scratch_granule = 1024, max_scratch = 1024 * 0x1fff, scratch_descriptor_word = 0xe8f000,
  counter_bits = { load = 4, export = 3, ds = 4 },
  offsets = { smem = { 0, 1020 }, smem_buffer = { 0, 1020 }, buffer = unsigned(12), ds = unsigned(16) },
  features = [[cmpx_writes_mask mad32 ieee_mode trig_reduced_range div_scale_mask_bug fract_bug buffer_addr64
    buffer_constant_offset smem_dword_offsets lds_needs_m0 lds_negative_base_bug ds_compare_first gds
    images loads_to_lds ordered_count_stage]],
})

local gfx7 = derive(gfx6, {
  generation = "gfx7", isa = "gfx7", lds_bytes = 64 * KiB, lds_pool_bytes = 64 * KiB, lds_granule = 512,
  offsets = { smem = unsigned(31), smem_buffer = unsigned(31) },
  features = [[flat flat_scratch_in_sgprs unaligned_global -div_scale_mask_bug -fract_bug
    -lds_negative_base_bug]],
})

local gfx8 = derive(gfx7, {
  generation = "gfx8", isa = "gfx8", sgprs = registers(800, 16, 8, 102),  sgpr_occupancy_unit = 4,
  scratch_descriptor_word = 0xe80000,
  offsets = { smem = unsigned(20), smem_buffer = unsigned(20) },
  features = [[inline_inv_2pi sdwa dpp dpp_wave_shifts integer_clamp 16_bit_alu fast_denormals32
    xnack_mask_slot -buffer_addr64 -smem_dword_offsets]],
})

local gfx9 = derive(gfx8, {
  generation = "gfx9", isa = "gfx9", counter_bits = { load = 6 }, scratch_descriptor_word = 0xe00000,
  offsets = { smem = signed(21), global = signed(13), scratch = signed(13), flat = unsigned(12) },
  features = [[sdwa_scalar packed_math fast_fma32 min_max_flush_denormals xnack global_and_scratch
    aperture_registers smem_two_offsets unaligned_scratch unaligned_lds packed_d16 image_a16 image_1d_as_2d
    merged_stages -trig_reduced_range -lds_needs_m0 gws_auto_replay pops_register]],
})

local cdna1 = derive(gfx9, { isa = "gfx908", features = "sramecc agprs" })

local cdna2 = derive(cdna1, {
  isa = "gfx90a", max_waves = 8, vgprs_wave64 = registers(512, 8, 8, 256),
  features = [[unified_agprs aligned_vgprs packed_f32 packed_work_item_ids kernarg_preload thread_group_split
    back_off_barrier dpp_row_broadcast instruction_prefetch -gds]],
})

local cdna3 = derive(cdna2, {
  generation = "gfx9_4", isa = "gfx942",
  features = [[architected_flat_scratch scratch_no_address scratch_two_addresses cache_scope_bits
    remote_atomics matrix_f64_negation -mad32 -images -image_a16 float_add_keeps_denormals]],
})

-- A flat access with an offset may take the wrong segment on gfx10.1, and a negative scratch offset may
-- fault on all of gfx10.
local gfx10 = derive(gfx9, {
  generation = "gfx10", isa = "gfx10", wave_sizes = { 32, 64 }, max_waves = 20, max_groups = 32,
  constant_bus_limit = 2, nsa_limit = 5, lds_pool_bytes = 128 * KiB,
  sgprs = registers(0, 8, 8, 106), scratch_descriptor_word = 0x31e16000,
  vgprs_wave32 = registers(1024, 8, 8, 256), vgprs_wave64 = registers(512, 4, 4, 256),
  counter_bits = { store = 6, ds = 6 },
  offsets = { global = signed(12), scratch = unsigned(11), flat = { 0, 0 } },
  features = [[vop3_literal null_register dpp8 16_bit_keeps_high_half wgp instruction_prefetch image_dim
    image_g16 unified_buffer_format dlc store_counter back_off_barrier lds_misaligned_bug -dpp_wave_shifts
    -cmpx_writes_mask -flat_scratch_in_sgprs -xnack_mask_slot -image_1d_as_2d]],
})

local gfx10_3 = derive(gfx10, {
  generation = "gfx10_3", isa = "gfx10_3", max_waves = 16, nsa_limit = 13,
  vgprs_wave32 = registers(1024, 16, 8, 256), vgprs_wave64 = registers(512, 8, 4, 256),
  offsets = { flat = unsigned(11) },
  features = "scratch_no_address -xnack -mad32 -lds_misaligned_bug",
})

local gfx11 = derive(gfx10_3, {
  generation = "gfx11", isa = "gfx11", nsa_limit = 5, scratch_granule = 256, max_scratch = 256 * 0x7fff,
  offsets = { global = signed(13), scratch = signed(13), flat = unsigned(12) },
  features = [[vop3_dpp dual_issue true16 true16_syntax packed_work_item_ids architected_flat_scratch
    scratch_two_addresses partial_nsa delay_alu dlc_means_no_allocate launch_prefetch wmma_repeats_inputs
    coarse_pixel_lds -sdwa -sdwa_scalar -ds_compare_first -back_off_barrier
    export_by_row -loads_to_lds -ordered_count_stage float_add_keeps_denormals -pops_register]],
})

local gfx11_5 = derive(gfx11, {
  generation = "gfx11_5", isa = "gfx11_5", features = "scalar_float dpp_scalar_source",
})

local gfx12 = derive(gfx11_5, {
  generation = "gfx12", isa = "gfx12", nsa_limit = 4, max_scratch = 256 * 0x3ffff,
  counter_bits = { sample = 6, bvh = 3, scalar = 5 },
  offsets = { smem = signed(24), smem_buffer = unsigned(23), global = signed(24), scratch = signed(24),
    flat = signed(24), buffer = unsigned(23) },
  features = [[group_ids_in_ttmp signed_scratch_address subdword_scalar_loads cache_scopes split_wait_counters
    split_barriers back_off_barrier remote_atomics -true16_syntax -ieee_mode -buffer_constant_offset -gds
    -dlc dual_move_any_bank -wmma_repeats_inputs]],
})

local function with_more_vgprs(parent)
  return derive(parent, {
    vgprs_wave32 = registers(1536, 24, 8, 256), vgprs_wave64 = registers(768, 12, 4, 256),
  })
end

-- Chips

chip("gfx600", 0x20, gfx6, { aliases = "tahiti", features = "fast_fma32" })
chip("gfx601", 0x21, gfx6, { aliases = "pitcairn verde" })
chip("gfx602", 0x3a, gfx6, { aliases = "hainan oland" })

chip("gfx700", 0x22, gfx7, { aliases = "kaveri" })
chip("gfx701", 0x23, gfx7, { aliases = "hawaii", features = "fast_fma32" })
chip("gfx702", 0x24, gfx7, { features = "fast_fma32 16_lds_banks" })
chip("gfx703", 0x25, gfx7, { aliases = "kabini mullins", features = "16_lds_banks" })
chip("gfx704", 0x26, gfx7, { aliases = "bonaire" })
chip("gfx705", 0x3b, gfx7, { features = "16_lds_banks" })

local tonga = derive(gfx8, { sgprs = registers(800, 16, 8, 96), features = "sgpr_init_bug" })
chip("gfx801", 0x28, gfx8, { aliases = "carrizo", features = "fast_fma32 xnack" })
chip("gfx802", 0x29, tonga, { aliases = "iceland tonga" })
chip("gfx803", 0x2a, gfx8, { aliases = "fiji polaris10 polaris11" })
chip("gfx805", 0x3c, tonga, { aliases = "tongapro" })
chip("gfx810", 0x2b, gfx8, { aliases = "stoney", features = "xnack packed_d16 16_lds_banks" })

chip("gfx900", 0x2c, gfx9, { isa = "gfx900" })
chip("gfx902", 0x2d, gfx9, { isa = "gfx900" })
chip("gfx904", 0x2e, gfx9, { isa = "gfx904" })
chip("gfx906", 0x2f, gfx9, { isa = "gfx906", features = "sramecc" })
chip("gfx908", 0x30, cdna1, { features = "float_add_no_return" })
chip("gfx909", 0x31, gfx9, { isa = "gfx900" })
chip("gfx90a", 0x3f, cdna2)
chip("gfx90c", 0x32, gfx9, { isa = "gfx900" })
chip("gfx942", 0x4c, cdna3)
chip("gfx950", 0x4f, cdna3,
  { isa = "gfx950", lds_bytes = 160 * KiB, lds_pool_bytes = 160 * KiB, lds_granule = 1280 })

chip("gfx1010", 0x33, gfx10)
chip("gfx1011", 0x34, gfx10, { isa = "gfx1011" })
chip("gfx1012", 0x35, gfx10, { isa = "gfx1011" })
chip("gfx1013", 0x42, gfx10, { isa = "gfx1013" })
for stepping, elf_machine in ipairs({ 0x36, 0x37, 0x38, 0x39, 0x3e, 0x3d, 0x45 }) do
  chip("gfx103" .. stepping - 1, elf_machine, gfx10_3)
end

chip("gfx1100", 0x41, with_more_vgprs(gfx11), { features = "user_sgpr_init16_bug" })
chip("gfx1101", 0x46, with_more_vgprs(gfx11))
chip("gfx1102", 0x47, gfx11, { features = "user_sgpr_init16_bug" })
chip("gfx1103", 0x44, gfx11)
chip("gfx1150", 0x43, gfx11_5)
chip("gfx1151", 0x4a, with_more_vgprs(gfx11_5))
chip("gfx1152", 0x55, gfx11_5)
chip("gfx1153", 0x58, gfx11_5)

chip("gfx1200", 0x48, with_more_vgprs(gfx12))
chip("gfx1201", 0x4e, with_more_vgprs(gfx12))

-- Generic targets, whose code runs on every chip of a family

chip("gfx9-generic", 0x51, gfx9, { version = { 9, 0, 0 }, generic_version = 1 })
chip("gfx9-4-generic", 0x5f, cdna3, { version = { 9, 4, 0 }, generic_version = 1, isa = "gfx9_4" })
chip("gfx10-1-generic", 0x52, gfx10, { version = { 10, 1, 0 }, generic_version = 1 })
chip("gfx10-3-generic", 0x53, gfx10_3, { version = { 10, 3, 0 }, generic_version = 1 })
chip("gfx11-generic", 0x54, gfx11,
  { version = { 11, 0, 3 }, generic_version = 1, features = "user_sgpr_init16_bug" })
chip("gfx12-generic", 0x59, with_more_vgprs(gfx12), { version = { 12, 0, 0 }, generic_version = 1 })

-- The R600 family. Its registers have four channels each, and `r600` names a set in r600/opcodes.lua.

local r600 = derive({}, {
  architecture = "r600", generation = "r600", r600 = "r600", version = { 0, 0, 0 },
  wave_sizes = { 64 }, stack_entry_size = 4, stack_reserve = 2, max_fetches = 8,
  max_waves = 32, simds = 1, max_groups = 8,
  vgprs_wave32 = registers(256, 1, 1, 128), vgprs_wave64 = registers(256, 1, 1, 128),
  sgpr_occupancy_unit = 1, lds_granule = 4, scratch_granule = 256, max_scratch = 64 * 16 * 0x1000,
  native = true, features = "vertex_cache mad32 relative_write_hazard",
})
local r700 = derive(r600,
  { generation = "r700", r600 = "r700", max_fetches = 16,
    features = "half_turn_trig -relative_write_hazard" })
local evergreen = derive(r700, {
  generation = "evergreen", r600 = "evergreen", lds_bytes = 32 * KiB, lds_pool_bytes = 32 * KiB,
  stack_reserve = 1, features = "compute",
})
local northern_islands = derive(evergreen, { generation = "northern_islands" })

local function with_waves_of(wave_size, parent)
  return derive(parent, { wave_sizes = { wave_size }, stack_entry_size = 8 })
end

chip("r600", 0x01, r600)
chip("r630", 0x02, with_waves_of(32, r600))
chip("rs880", 0x03, with_waves_of(16, r600), { features = "-vertex_cache -relative_write_hazard" })
chip("rv670", 0x04, r600, { features = "-relative_write_hazard" })
chip("rv710", 0x05, with_waves_of(32, r700))
chip("rv730", 0x06, with_waves_of(32, r700))
chip("rv770", 0x07, r700, { features = "relative_write_hazard" })
chip("cedar", 0x08, with_waves_of(32, evergreen), { features = "cf_alu_bug" })
chip("cypress", 0x09, evergreen, { features = "fast_fma32" })
chip("juniper", 0x0a, evergreen)
chip("redwood", 0x0b, evergreen, { features = "cf_alu_bug" })
chip("sumo", 0x0c, evergreen, { features = "cf_alu_bug -vertex_cache" })
chip("barts", 0x0d, northern_islands, { features = "cf_alu_bug" })
chip("caicos", 0x0e, northern_islands, { features = "cf_alu_bug -vertex_cache" })
chip("cayman", 0x0f, northern_islands,
  { generation = "cayman", r600 = "cayman", stack_reserve = 3,
    features = "vliw4 fast_fma32 nested_loop_push_bug -vertex_cache" })
chip("turks", 0x10, northern_islands, { features = "cf_alu_bug" })

return chips
