-- Operand codes and the layout of immediates. As in encodings.lua, a set lists its changes to its parent.
--
-- registers   { code, count } of each run of scalar registers, under the name of its REG_ constant
-- waitcnt     the pieces { high, low } of each counter in s_waitcnt, lowest first
-- hardware_registers, messages   the numbers of those that s_getreg and s_sendmsg can name
-- operation_messages             those that take an operation as well
-- buffer_formats                 the names of a typed buffer's formats
local LAYOUTS = { "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10",
  "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32" }
local NUMBERS = { "unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "reserved_6", "float" }

local function separate_formats()
  local formats = { data_format_invalid = 0, data_format_reserved_15 = 15, num_format_snorm_ogl = 6 << 4 }
  for index, layout in ipairs(LAYOUTS) do formats["data_format_" .. layout] = index end
  for index, number in ipairs(NUMBERS) do formats["num_format_" .. number] = index - 1 << 4 end
  return formats
end

-- Unified formats count through the layouts and, within each, the kinds of number that it has. `kinds` gives
-- their indices in NUMBERS, for the layouts that lack some other than by the size of their channels.
local function unified_formats(kinds)
  local formats, count = { fresh = true, fmt_invalid = 0 }, 0
  for _, layout in ipairs(LAYOUTS) do
    local usual = layout:find("32") and "568" or (layout:find("16") or layout:find("11")) and "1234568"
    for kind in (kinds[layout] or usual or "123456"):gmatch(".") do
      count = count + 1
      formats[("fmt_%s_%s"):format(layout, NUMBERS[tonumber(kind)])] = count
    end
  end
  return formats
end

return {
  gfx6 = {
    registers = { sgpr0 = { 0, 104 }, vcc = { 106, 2 }, ttmp0 = { 112, 12 }, m0 = { 124, 1 },
      exec = { 126, 2 }, vccz = { 251, 1 }, execz = { 252, 1 }, scc = { 253, 1 }, lds_direct = { 254, 1 } },
    waitcnt = { vm = { { 3, 0 } }, exp = { { 6, 4 } }, lgkm = { { 11, 8 } } },
    hardware_registers = { mode = 1, status = 2, trapsts = 3, hw_id = 4, gpr_alloc = 5, lds_alloc = 6,
      ib_sts = 7 },
    messages = { interrupt = 1 },
    operation_messages = { gs = 2, gs_done = 3, sysmsg = 15 },
    buffer_formats = separate_formats(),
  },
  gfx7 = { registers = { flat_scratch = { 104, 2 } } },
  gfx8 = {
    registers = { sgpr0 = { 0, 102 }, flat_scratch = { 102, 2 }, xnack_mask = { 104, 2 } },
    messages = { savewave = 4 },
  },
  gfx9 = {
    registers = { ttmp0 = { 108, 16 }, shared_base = { 235, 4 }, pops_exiting_wave_id = { 239, 1 } },
    waitcnt = { vm = { { 3, 0 }, { 15, 14 } } },
    hardware_registers = { sh_mem_bases = 15, tba_lo = 16, tba_hi = 17, tma_lo = 18, tma_hi = 19 },
    messages = { stall_wave_gen = 5, halt_waves = 6, ordered_ps_done = 7, early_prim_dealloc = 8,
      gs_alloc_req = 9, get_doorbell = 10 },
  },
  gfx90a = { registers = { lds_direct = false } },
  gfx942 = { hardware_registers = { xcc_id = 20 } },
  gfx10 = {
    registers = { sgpr0 = { 0, 106 }, flat_scratch = false, xnack_mask = false, null = { 125, 1 } },
    waitcnt = { lgkm = { { 13, 8 } } },
    hardware_registers = { hw_id = false, flat_scr_lo = 20, flat_scr_hi = 21, xnack_mask = 22, hw_id1 = 23,
      hw_id2 = 24, pops_packer = 25 },
    messages = { early_prim_dealloc = false, get_ddid = 11 },
    buffer_formats = unified_formats({}),
  },
  gfx10_3 = {
    hardware_registers = { xnack_mask = false, shader_cycles = 29 },
  },
  gfx11 = {
    registers = { m0 = { 125, 1 }, null = { 124, 1 }, vccz = false, execz = false, lds_direct = false,
      pops_exiting_wave_id = false },
    waitcnt = { vm = { { 15, 10 } }, exp = { { 2, 0 } }, lgkm = { { 9, 4 } } },
    hardware_registers = { tba_lo = false, tba_hi = false, tma_lo = false, tma_hi = false,
      pops_packer = false },
    messages = { savewave = false, ordered_ps_done = false, get_doorbell = false, get_ddid = false,
      hs_tessfactor = 2, dealloc_vgprs = 3, rtn_get_doorbell = 128, rtn_get_ddid = 129, rtn_get_tma = 130,
      rtn_get_realtime = 131, rtn_save_wave = 132, rtn_get_tba = 133 },
    operation_messages = { gs = false, gs_done = false },
    buffer_formats = unified_formats({ ["10_11_11"] = "8", ["11_11_10"] = "8", ["10_10_10_2"] = "1256" }),
  },
  gfx12 = {
    hardware_registers = { trapsts = false, sh_mem_bases = false, flat_scr_lo = false, flat_scr_hi = false,
      shader_cycles = false, state_priv = 4, excp_flag_priv = 17, excp_flag_user = 18, trap_ctrl = 19,
      scratch_base_lo = 20, scratch_base_hi = 21, shader_cycles_lo = 29, shader_cycles_hi = 30 },
    messages = { stall_wave_gen = false, halt_waves = false },
  },
}
