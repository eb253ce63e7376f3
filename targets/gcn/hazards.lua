-- Sequences of instructions that the hardware gets wrong unless software keeps them apart, by generation.
--
-- A rule opens when an instruction matches `first`, and is broken by one that matches `second` while it is
-- still open. With `via`, an instruction that matches that must come between the two.
--
--   first, via, second   gcn_class names, all of which the instruction must have
--   marks, meets         the operands of the first and of the second instruction that must share a register:
--                        writes, reads, factors (all that a matrix operation reads but its sum), data (of
--                        a store), lane (its selector) or mask. Without `meets`, any second instruction will
--                        do; without `marks`, any first one.
--   registers            which registers count: scalar, sgprs (with vcc), plain_sgprs, vgprs, vcc, exec or m0
--   wait_states          closes after so many instructions or cycles of s_nop
--   vector_alus, transcendentals   closes after so many of those
--   closed_by            gcn_class names, any of which closes it
--   fix                  nops; move (a VGPR to itself); vector_nop; scalar_move; store_wait; or the
--                        dependency counter to wait for: va_vdst, sa_sdst, va_sdst, va_vcc, vm_vsrc
--   closed_by_wait       the dependency counter whose wait closes it; by default that of the fix
--   across_calls         the other side of a call or a return may have opened it, and must not find it open
--   wave, feature        it holds only for that wave size, or on chips with that feature
--   fix_after            the fix follows the second instruction
--
-- `quirks` name what needs more than a rule; libcore/gcn/late/hazard_table.h explains them and the
-- classes.

--- A generation's rules, from lists of them.
local function generation(quirks, ...)
  local rules = { quirks = quirks }
  for _, list in ipairs({ ... }) do table.move(list, 1, #list, #rules + 1, rules) end
  return rules
end

local function wait_states(count, rule)
  rule.wait_states, rule.fix = count, "nops"
  return rule
end

local function after_write(first, registers, count, second, meets, feature)
  return wait_states(count, { first = first, marks = "writes", registers = registers, second = second,
    meets = meets, feature = feature })
end

-- GCN and CDNA interlock on little, so most rules ask for wait states.

local gcn = {
  after_write("valu writes_scalar", "scalar", 5, "vmem", "reads"),
  after_write("valu writes_scalar", "scalar", 4, "selects_lane", "lane"),
  after_write("valu writes_scalar", "vcc", 4, "div_fmas"),
  after_write("valu writes_exec", "exec", 5, "dpp"),
  after_write("", "vgprs", 2, "dpp", "reads"),
  after_write("", "vgprs", 2, "dpp", "writes"), -- the lanes that it skips keep the old value
  after_write("salu writes_scalar", "m0", 1, "reads_m0_early"),
  wait_states(2, { first = "hardware_register", second = "hardware_register" }),
}

local gfx6 = {
  after_write("valu writes_scalar", "scalar", 4, "smem", "reads"),
  after_write("salu writes_scalar", "scalar", 4, "smem buffer", "reads"),
  after_write("valu reads_m0_early", "vgprs", 1, "cross_lane", "reads"),
}

-- The data of a store of more than two dwords is read late.
local function wide_stores(count)
  return { wait_states(count, { first = "wide_store", marks = "data", registers = "vgprs", second = "valu",
    meets = "writes" }) }
end

local dot_products = {
  after_write("dot", "vgprs", 3, "", "reads", "unified_agprs"),
  after_write("dot", "vgprs", 3, "", "writes", "unified_agprs"),
}

-- Every matrix operation is given the distances of the slowest.
local cdna_matrices = {
  after_write("matrix", "vgprs", 20, "", "reads"),
  after_write("matrix", "vgprs", 20, "", "writes"),
  after_write("valu", "vgprs", 2, "matrix", "reads"),
  after_write("valu writes_exec", "exec", 4, "matrix"),
  wait_states(2, { first = "matrix", second = "valu" }),
  after_write("dpp", "vgprs", 3, "", "reads", "agprs"),
  wait_states(16, { first = "matrix", marks = "reads", registers = "vgprs", second = "", meets = "writes" }),
}

local cdna3 = {
  after_write("transcendental", "vgprs", 1, "valu", "reads"),
  after_write("writes_part", "vgprs", 1, "valu", "reads"),
  after_write("writes_part", "vgprs", 1, "valu", "writes"),
  after_write("valu writes_scalar", "scalar", 2, "valu", "reads"),
  after_write("valu writes_exec", "exec", 4, "cross_lane"),
  after_write("valu", "vgprs", 1, "cross_lane", "reads"),
  after_write("valu", "vgprs", 2, "permlane", "reads"),
}

-- RDNA interlocks on registers; these are its gaps.

local permlane_after_cmpx = {
  { first = "valu writes_exec", second = "permlane", closed_by = "valu", fix = "move" },
}

-- A float atomic may still be reading the denormal mode.
local gfx10 = { wait_states(3, { first = "vmem", second = "hardware_register", closed_by = "valu" }) }

local function overwritten_source(reader, writer)
  return { first = reader, marks = "reads", registers = "scalar", second = writer .. " writes_scalar",
    meets = "writes", closed_by = "valu", fix = "vm_vsrc" }
end

local function memory_across_branch(first, second)
  return { first = first, via = "branches", second = second, closed_by = "vmem ds drains_stores",
    fix = "store_wait" }
end

local gfx10_1 = {
  overwritten_source("vmem", "salu"),
  overwritten_source("vmem", "smem"),
  overwritten_source("ds", "salu"),
  overwritten_source("ds", "smem"),
  { first = "smem", marks = "reads", registers = "scalar", second = "valu writes_scalar", meets = "writes",
    closed_by = "scalar_work", fix = "scalar_move" },
  { first = "reads_exec_elsewhere", second = "valu writes_exec", closed_by = "valu_writes_sgpr",
    fix = "sa_sdst" },
  memory_across_branch("ds", "vmem"),
  memory_across_branch("vmem", "ds"),
  wait_states(1, { first = "separate_addresses", second = "vmem buffer" }),
}

-- Memory instructions and exports wait for the vector ALU's results by themselves.
local DRAINS_VALU = "vmem ds export"

local transcendental_results = {
  { first = "transcendental", marks = "writes", registers = "vgprs", second = "valu", meets = "reads",
    vector_alus = 6, transcendentals = 2, closed_by = DRAINS_VALU, fix = "va_vdst" },
}

local matrix_results = {
  { first = "matrix", marks = "writes", registers = "vgprs", second = "matrix", meets = "factors",
    closed_by = "valu", fix = "vector_nop" },
}

-- A load straight from LDS may overwrite what a memory instruction has yet to read. On gfx12 it waits itself.
local function parameter_after(reader)
  return { first = reader, marks = "reads", registers = "vgprs", second = "export", meets = "writes",
    closed_by = "valu", fix = "vm_vsrc" }
end

local parameter_loads = { parameter_after("vmem"), parameter_after("ds") }

local function mask_overwritten_by(unit, registers, counter)
  return { wave = 64, first = "reads_mask", marks = "mask", registers = registers,
    second = unit .. " writes_scalar", meets = "writes", fix = counter, fix_after = true,
    closed_by = "valu_reads_sgpr", closed_by_wait = "sa_sdst", across_calls = true }
end

local gfx11_wave64 = {
  -- Forwarding mixes up the halves of a wave if exec changes between two results that are read together.
  { wave = 64, first = "valu", marks = "writes", registers = "vgprs", via = "salu writes_exec",
    second = "valu reads_two_vgprs", meets = "reads",
    vector_alus = 9, closed_by = DRAINS_VALU, fix = "va_vdst" },
  -- The second half of a wave may still read a mask that has been written again.
  mask_overwritten_by("salu", "sgprs", "sa_sdst"),
  mask_overwritten_by("valu", "plain_sgprs", "va_sdst"),
  mask_overwritten_by("valu", "vcc", "va_vcc"),
}

return {
  gfx6 = generation("partial_vcc_writes loads_spoil_vccz late_store_data", gcn, gfx6),
  gfx7 = generation("partial_vcc_writes loads_spoil_vccz", gcn, wide_stores(1)),
  gfx8 = generation("partial_vcc_writes soft_clauses", gcn, wide_stores(1)),
  gfx9 = generation("partial_vcc_writes soft_clauses wide_shift_reads_on", gcn, wide_stores(1), dot_products,
    cdna_matrices),
  gfx9_4 = generation("partial_vcc_writes soft_clauses", gcn, wide_stores(2), dot_products, cdna_matrices,
    cdna3),
  gfx10 = generation("soft_clauses branch_over_63 no_nsa_in_clauses", gfx10, gfx10_1, permlane_after_cmpx),
  gfx10_3 = generation("", gfx10),
  gfx11 = generation("", permlane_after_cmpx, transcendental_results, matrix_results, gfx11_wave64,
    parameter_loads),
  gfx11_5 = generation("unordered_load_writes", permlane_after_cmpx, matrix_results, gfx11_wave64,
    parameter_loads),
  gfx12 = generation("stale_sgpr_reads pc_not_extended unordered_load_writes dual_moves_share_banks",
    permlane_after_cmpx, matrix_results),
}
