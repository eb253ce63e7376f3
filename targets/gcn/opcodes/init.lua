-- The opcodes of every GCN, RDNA and CDNA chip. Each file is a list of groups, and a group is a list of rows
-- that share these fields:
--
--   encoding    from encodings.lua; by default that of the name's prefix (ds_, global_, ...)
--   format      an isa_format, where the encoding does not imply it
--   operands    "results = sources". D and S are the first and the last type in the name, and 2S is twice S.
--               xN is N dwords, where x0 depends on the instruction's fields; wN is N dwords in wave32 and
--               half that in wave64. A, B and C are the matrices of the shape in the name, and H is half of
--               A. A prefix limits the places: s (SGPR), v (VGPR), a (AGPR), c (constant), i (inline
--               constant), k (literal). The sources of a memory instruction are its data.
--   addressing  the address, base and offset of a memory instruction; - is none
--   traits      isa_trait names, and `commutes`. Float operands imply modifiers, clamp and omod;
--               `float_sources` gives modifiers to integers, and a minus sign removes an implied trait.
--               These limit the forms: `short_only`, `one_form` (whichever its encoding is),
--               `no_lane_forms` (neither SDWA nor DPP) and `sdwa_source` (SDWA selects only from the source).
--   long_since  the set from which on there is a long form
--   variant     changes to the long form, from encodings.lua
--   immediate   an isa_immediate
--   bytes       the size of a memory access, where the name does not give it
--
-- A row is a name and its number on each instruction set where that differs from the parent set's: false if
-- the set drops the opcode, and { encoding, number } if it has another encoding there. In a name, {a,b} makes
-- opcodes with consecutive numbers and [a,b] opcodes with the same number. The enum is in this order.
local groups = {}
for _, name in ipairs({ "scalar", "control", "vector", "compare", "packed", "scaled", "matrix",
  "graphics", "scalar_memory", "lds", "memory", "image" }) do
  local file = require("targets.gcn.opcodes." .. name)
  table.move(file, 1, #file, #groups + 1, groups)
end

-- Numbers in a dual-issue pair. Those from 16 on can only come second.
local dual = { v_fmac_f32 = 0, v_fmaak_f32 = 1, v_fmamk_f32 = 2, v_mul_f32 = 3, v_add_f32 = 4, v_sub_f32 = 5,
  v_subrev_f32 = 6, v_mul_dx9_zero_f32 = 7, v_mov_b32 = 8, v_cndmask_b32 = 9, v_max_f32 = 10, v_min_f32 = 11,
  v_dot2acc_f32_f16 = 12, v_dot2acc_f32_bf16 = 13, v_add_nc_u32 = 16, v_lshlrev_b32 = 17, v_and_b32 = 18 }

-- Names that the assembler takes, and that are no chip's mnemonic.
local aliases = { v_accvgpr_read = "v_accvgpr_read_b32", v_accvgpr_write = "v_accvgpr_write_b32" }

return { groups = groups, dual = dual, aliases = aliases }
