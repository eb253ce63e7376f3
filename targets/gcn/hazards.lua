-- Sequences of instructions that the hardware gets wrong unless software keeps them apart, by generation.
--
-- A rule opens when an instruction matches `first`, and is broken by one that matches `second` while it is
-- still open. With `via`, an instruction that matches that must come between the two.
--
--   first, via, second   gcn_class names, all of which the instruction must have
--   marks, meets         the operands of the first and of the second instruction that must share a register:
--                        writes, reads, data (of a store), lane (its selector) or mask. Without `meets`,
--                        any second instruction will do; without `marks`, any first one.
--   registers            which registers count: scalar, sgprs (with vcc), plain_sgprs, vgprs, vcc, exec or m0
--   wait_states          closes after so many instructions or cycles of s_nop
--   vector_alus, transcendentals   closes after so many of those
--   closed_by            gcn_class names, any of which closes it
--   fix                  nops; move (a VGPR to itself); or the dependency counter to wait for: va_vdst,
--                        sa_sdst, va_sdst, va_vcc. A wait for it closes the rule.
--   fix_after            the fix follows the second instruction
--
-- `quirks` name what needs more than a rule; libcore/gcn/late/late.h explains them.

local function wait_states(count, rule)
  rule.wait_states, rule.fix = count, "nops"
  return rule
end

-- The vector ALU's scalar results arrive late, and nothing interlocks on them.
local function after_valu_writes(registers, count, second, meets)
  return wait_states(count, { first = "valu writes_scalar", marks = "writes", registers = registers,
    second = second, meets = meets })
end

local gfx9 = {
  quirks = "soft_clauses partial_vcc_writes",
  after_valu_writes("scalar", 5, "vmem", "reads"),
  after_valu_writes("scalar", 4, "selects_lane", "lane"),
  after_valu_writes("vcc", 4, "div_fmas"),
  after_valu_writes("exec", 5, "dpp"),
  after_valu_writes("vcc", 5, "valu reads_zero_flag"),
  after_valu_writes("exec", 5, "valu reads_zero_flag"),
  wait_states(2, { first = "", marks = "writes", registers = "vgprs", second = "dpp", meets = "reads" }),
  wait_states(2, { first = "set_register", second = "get_register" }),
  wait_states(2, { first = "set_register", second = "set_register" }),
  wait_states(1, { first = "salu writes_scalar", marks = "writes", registers = "m0",
    second = "reads_m0_early" }),
  -- The data of a store of more than two dwords is read a cycle late.
  wait_states(1, { first = "wide_store", marks = "data", registers = "vgprs",
    second = "valu", meets = "writes" }),
}

local permlane_after_cmpx = { first = "valu writes_exec", second = "permlane",
  closed_by = "valu", fix = "move" }

-- Memory instructions and exports wait for the vector ALU's results by themselves.
local DRAINS_VALU = "vmem ds export"

local function mask_overwritten_by(unit, registers, counter)
  return { wave = 64, first = "reads_mask", marks = "mask", registers = registers,
    second = unit .. " writes_scalar", meets = "writes",
    closed_by = "valu_reads_sgpr", fix = counter, fix_after = true }
end

local gfx11 = {
  permlane_after_cmpx,
  { first = "transcendental", marks = "writes", registers = "vgprs", second = "valu", meets = "reads",
    vector_alus = 6, transcendentals = 2, closed_by = DRAINS_VALU, fix = "va_vdst" },
  -- Forwarding mixes up the halves of a wave if exec changes between two results that are read together.
  { wave = 64, first = "valu", marks = "writes", registers = "vgprs", via = "salu writes_exec",
    second = "valu reads_two_vgprs", meets = "reads",
    vector_alus = 9, closed_by = DRAINS_VALU, fix = "va_vdst" },
  -- The second half of a wave may still read a mask that has been written again.
  mask_overwritten_by("salu", "sgprs", "sa_sdst"),
  mask_overwritten_by("valu", "plain_sgprs", "va_sdst"),
  mask_overwritten_by("valu", "vcc", "va_vcc"),
}

local gfx12 = {
  quirks = "stale_sgpr_reads pc_not_extended unordered_load_writes dual_moves_share_banks",
  permlane_after_cmpx,
}

return { gfx9 = gfx9, gfx11 = gfx11, gfx12 = gfx12 }
