-- Operand codes and the layout of immediates. As in encodings.lua, a set lists its changes to its parent.
--
-- registers   { code, count } of each run of scalar registers, under the name of its REG_ constant
-- waitcnt     the pieces { high, low } of each counter in s_waitcnt, lowest first
return {
  gfx6 = {
    registers = { sgpr0 = { 0, 104 }, vcc = { 106, 2 }, ttmp0 = { 112, 12 }, m0 = { 124, 1 },
      exec = { 126, 2 }, vccz = { 251, 1 }, execz = { 252, 1 }, scc = { 253, 1 }, lds_direct = { 254, 1 } },
    waitcnt = { vm = { { 3, 0 } }, exp = { { 6, 4 } }, lgkm = { { 11, 8 } } },
  },
  gfx7 = { registers = { flat_scratch = { 104, 2 } } },
  gfx8 = { registers = { sgpr0 = { 0, 102 }, flat_scratch = { 102, 2 }, xnack_mask = { 104, 2 } } },
  gfx9 = {
    registers = { ttmp0 = { 108, 16 }, shared_base = { 235, 4 }, pops_exiting_wave_id = { 239, 1 } },
    waitcnt = { vm = { { 3, 0 }, { 15, 14 } } },
  },
  gfx90a = { registers = { lds_direct = false } },
  gfx10 = {
    registers = { sgpr0 = { 0, 106 }, flat_scratch = false, xnack_mask = false, null = { 125, 1 } },
    waitcnt = { lgkm = { { 13, 8 } } },
  },
  gfx11 = {
    registers = { m0 = { 125, 1 }, null = { 124, 1 }, vccz = false, execz = false, lds_direct = false,
      pops_exiting_wave_id = false },
    waitcnt = { vm = { { 15, 10 } }, exp = { { 2, 0 } }, lgkm = { { 9, 4 } } },
  },
}
