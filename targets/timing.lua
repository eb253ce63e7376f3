-- The figures of the cost model, in shader cycles. libcore/sim/cost.h explains the fields, and
-- docs/cost-model.md says where each figure comes from. None was measured.
--
-- Returns a function from a row of targets/chips.lua to its figures.
local function derive(parent, changes)
  local row = {}
  for key, value in pairs(parent) do row[key] = value end
  for key, value in pairs(changes) do row[key] = value end
  return row
end

-- An ALU class: how long it occupies its unit, and when its result can be read.
local function alu(busy, latency) return { busy, latency or busy } end

local KiB = 1024

-- A wave issues every fourth cycle, and the next instruction waits for the one before.
local gcn = {
  issue = 4, lanes = 64, taken_branch = 32,
  scalar = alu(4), vector = alu(4), wide = alu(8), slow = alu(16), transcendental = alu(16), double = alu(64),
  scalar_latency = 20, lds_latency = 20, near_latency = 120, far_latency = 320, memory_latency = 500,
  sample_latency = 320,
  memory_paths = 1, line_bytes = 64, address_lanes = 16, sample_lanes = 4, lds_banks = 32,
  scalar_cache_bytes = 16 * KiB, near_cache_bytes = 16 * KiB, far_cache_bytes = 256 * KiB,
  far_bytes_per_cycle = 16, memory_bytes_per_cycle = 5,
}

local cdna2 = derive(gcn, { wide = alu(4), slow = alu(4), double = alu(4), memory_bytes_per_cycle = 8 })

-- The unit is a work-group processor: two compute units, each with its own path to memory.
local rdna = derive(gcn, {
  issue = 1, lanes = 32,
  scalar = alu(1, 2), vector = alu(1, 5), wide = alu(2, 6), slow = alu(4, 8), transcendental = alu(4, 10),
  double = alu(16, 22), overlaps_transcendentals = true,
  memory_paths = 2, line_bytes = 128, address_lanes = 32, lds_banks = 64,
  near_cache_bytes = 32 * KiB, far_cache_bytes = 512 * KiB,
  far_bytes_per_cycle = 48, memory_bytes_per_cycle = 10,
})

local rdna3 = derive(rdna, { double = alu(32, 38), near_cache_bytes = 64 * KiB })

-- Two waves take turns at the ALU, a group each. There is no scalar cache, and only the vector class counts.
local vliw = derive(gcn, {
  taken_branch = 40, vector = alu(4, 8), lds_latency = 8, far_latency = 500, sample_latency = 500,
  memory_latency = 700, near_cache_bytes = 8 * KiB, far_cache_bytes = 32 * KiB, memory_bytes_per_cycle = 8,
})

local by_generation = {
  gfx6 = gcn, gfx7 = gcn, gfx8 = gcn, gfx9 = gcn, gfx9_4 = cdna2, gfx10 = rdna, gfx10_3 = rdna,
  gfx11 = rdna3, gfx11_5 = rdna3, gfx12 = rdna3,
  r600 = vliw, r700 = vliw, evergreen = vliw, northern_islands = vliw, cayman = vliw,
}

local fast_doubles = derive(gcn, { double = alu(16) })
local by_chip = {
  gfx600 = fast_doubles, gfx701 = fast_doubles, gfx702 = fast_doubles, gfx906 = fast_doubles,
  gfx908 = fast_doubles, gfx90a = cdna2,
}

return function(chip) return by_chip[chip.name] or by_generation[chip.generation] end
