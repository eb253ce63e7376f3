-- Where each field of an instruction lies. A set has its parent's encodings, changed field by field: false
-- removes a field or an encoding, and `fresh` starts an encoding anew.
--
-- A field is a bit number or { high, low }; `from` is the field's own bit that lands on `low`, and an
-- `inverted` piece is stored complemented. A list of such pieces is a field in several parts. Fields may
-- overlap where no opcode uses both. Their names are those of scripts/tablegen/layouts.lua, and operands are
-- named by their place in isa_inst. `prefix` is the leading bits of the first word, `fixed` any others that
-- identify the encoding, as { high, low, value }, and `ones` bits that are merely set.
--
-- `long` is what a short encoding adds to its opcode numbers to get those of its long form. An encoding with
-- no prefix holds changes to others: a variant of vop3 or vop3p, or the extra word of SDWA or DPP, whose
-- bits count from that word.
local function inverted(bit, from) return { bit, bit, from = from, inverted = true } end

local encodings = {}

encodings.gfx6 = {
  sop2 = { prefix = "10", op = { 29, 23 }, def0 = { 22, 16 }, src1 = { 15, 8 }, src0 = { 7, 0 } },
  sopk = { prefix = "1011", op = { 27, 23 }, def0 = { 22, 16 }, src0 = { 22, 16 }, imm = { 15, 0 } },
  sop1 = { prefix = "101111101", def0 = { 22, 16 }, op = { 15, 8 }, src0 = { 7, 0 }, imm = { 7, 0 } },
  sopc = { prefix = "101111110", op = { 22, 16 }, src1 = { 15, 8 }, imm = { 11, 8 }, src0 = { 7, 0 } },
  sopp = { prefix = "101111111", op = { 22, 16 }, imm = { 15, 0 } },
  smem = { prefix = "11000", op = { 26, 22 }, def0 = { 21, 15 }, base = { 14, 9, from = 1 },
    has_offset = 8, offset = { 7, 0 } },

  vop2 = { prefix = "0", long = 256, op = { 30, 25 }, def0 = { 24, 17 }, src1 = { 16, 9 }, src0 = { 8, 0 } },
  vop1 = { prefix = "0111111", long = 384, def0 = { 24, 17 }, op = { 16, 9 }, src0 = { 8, 0 } },
  vopc = { prefix = "0111110", long = 0, op = { 24, 17 }, src1 = { 16, 9 }, src0 = { 8, 0 } },
  vop3 = { prefix = "110100", op = { 25, 17 }, clamp = 11, abs0 = 8, abs1 = 9, abs2 = 10, def0 = { 7, 0 },
    src0 = { 40, 32 }, src1 = { 49, 41 }, src2 = { 58, 50 }, omod = { 60, 59 },
    neg0 = 61, neg1 = 62, neg2 = 63 },
  carry = { def1 = { 14, 8 }, clamp = false, abs0 = false, abs1 = false, abs2 = false },
  vintrp = { prefix = "110010", def0 = { 25, 18 }, op = { 17, 16 }, attribute = { 15, 10 },
    channel = { 9, 8 }, src0 = { 7, 0 }, imm = { 1, 0 } },
  export = { prefix = "111110", valid_mask = 12, done = 11, compressed = 10, imm = { 9, 4 },
    enable = { 3, 0 }, src0 = { 39, 32 }, src1 = { 47, 40 }, src2 = { 55, 48 }, src3 = { 63, 56 } },

  ds = { prefix = "110110", op = { 25, 18 }, gds = 17, offset = { 15, 0 },
    address = { 39, 32 }, data = { 47, 40 }, data2 = { 55, 48 }, def0 = { 63, 56 } },
  mubuf = { prefix = "111000", op = { 24, 18 }, to_lds = 16, addr64 = 15, glc = 14, idxen = 13, offen = 12,
    offset = { 11, 0 }, address = { 39, 32 }, data = { 47, 40 }, def0 = { 47, 40 },
    base = { 52, 48, from = 2 }, slc = 54, tfe = 55, soffset = { 63, 56 } },
  mtbuf = { prefix = "111010", imm = { 25, 19 }, op = { 18, 16 }, addr64 = 15, glc = 14, idxen = 13,
    offen = 12, offset = { 11, 0 }, address = { 39, 32 }, data = { 47, 40 }, def0 = { 47, 40 },
    base = { 52, 48, from = 2 }, slc = 54, soffset = { 63, 56 } },
  image = { prefix = "111100", slc = 25, op = { 24, 18 }, lwe = 17, tfe = 16, r128 = 15, array = 14, glc = 13,
    unorm = 12, dmask = { 11, 8 }, address = { 39, 32 }, data = { 47, 40 }, def0 = { 47, 40 },
    base = { 52, 48, from = 2 }, sampler = { 57, 53, from = 2 } },
}

local function flat(changes)
  local fields = { prefix = "110111", op = { 24, 18 }, slc = 17, glc = 16,
    address = { 39, 32 }, data = { 47, 40 }, def0 = { 63, 56 } }
  for name, value in pairs(changes) do fields[name] = value end
  return fields
end

encodings.gfx7 = { flat = flat({}), smem = { literal_offset = true } }

encodings.gfx8 = {
  smem = { fresh = true, prefix = "110000", op = { 25, 18 }, has_offset = 17, glc = 16, def0 = { 12, 6 },
    data = { 12, 6 }, imm = { 12, 6 }, base = { 5, 0, from = 1 }, offset = { 51, 32 } },
  vop1 = { long = 320 },
  vop3 = { op = { 25, 16 }, clamp = 15 },
  carry = { clamp = 15 },
  vintrp = { prefix = "110101", long = 624 },
  interpolation = { attribute = { 37, 32 }, channel = { 39, 38 }, high_attribute = 40, imm = { 42, 41 },
    src0 = { 49, 41 }, src1 = { 58, 50 }, src2 = false, abs0 = 9, abs1 = 10, abs2 = false,
    neg0 = 62, neg1 = 63, neg2 = false },
  export = { prefix = "110001" },
  sdwa = { src0 = { 7, 0 }, select_def = { 10, 8 }, sext_def = 11, preserve_def = 12, clamp = 13,
    select0 = { 18, 16 }, sext0 = 19, neg0 = 20, abs0 = 21,
    select1 = { 26, 24 }, sext1 = 27, neg1 = 28, abs1 = 29 },
  sdwa_compare = { select_def = false, sext_def = false, preserve_def = false },
  dpp = { src0 = { 7, 0 }, control = { 16, 8 }, bound_ctrl = 19, neg0 = 20, abs0 = 21, neg1 = 22, abs1 = 23,
    bank_mask = { 27, 24 }, row_mask = { 31, 28 } },
  ds = { op = { 24, 17 }, gds = 16 },
  mubuf = { addr64 = false, slc = 17 },
  mtbuf = { addr64 = false, op = { 18, 15 } },
  image = { d16 = 63 },
}

encodings.gfx9 = {
  smem = { has_soffset = 14, offset = { 52, 32 }, soffset = { 63, 57 } },
  vop3 = { high0 = 11, high1 = 12, high2 = 13, high_def = 14 },
  carry = { high0 = false, high1 = false, high2 = false, high_def = false },
  interpolation = { high0 = false, high1 = false, high2 = false },
  vop3p = { prefix = "110100111", op = { 22, 16 }, clamp = 15, high0 = 11, high1 = 12, high2 = 13,
    neg_high0 = 8, neg_high1 = 9, neg_high2 = 10, def0 = { 7, 0 },
    src0 = { 40, 32 }, src1 = { 49, 41 }, src2 = { 58, 50 }, neg0 = 61, neg1 = 62, neg2 = 63,
    high_from_low0 = inverted(59), high_from_low1 = inverted(60), high_from_low2 = inverted(14) },
  mixed = { neg_high0 = false, neg_high1 = false, neg_high2 = false, abs0 = 8, abs1 = 9, abs2 = 10,
    high_from_low0 = false, high_from_low1 = false, high_from_low2 = false,
    mix_f16_0 = 59, mix_f16_1 = 60, mix_f16_2 = 14 },
  -- A source's ninth bit, set for a VGPR, is the complement of the manual's S0 or S1.
  sdwa = { omod = { 15, 14 }, src0 = { { 7, 0 }, inverted(23, 8) }, src1_is_vgpr = inverted(31) },
  sdwa_compare = { clamp = false, omod = false, def0 = { 14, 8 }, has_def = 15 },
  flat = { fixed = { 15, 14, 0 }, offset = { 12, 0 } },
  scratch = flat({ fixed = { 15, 14, 1 }, offset = { 12, 0 }, to_lds = 13, base = { 54, 48 } }),
  global = flat({ fixed = { 15, 14, 2 }, offset = { 12, 0 }, to_lds = 13, base = { 54, 48 } }),
  image = { r128 = false, a16 = 15 },
}

encodings.gfx908 = {
  matrix = { cbsz = { 10, 8 }, abid = { 14, 11 }, agpr_src0 = 59, agpr_src1 = 60, blgp = { 63, 61 },
    clamp = false, high0 = false, high1 = false, high2 = false, neg0 = false, neg1 = false, neg2 = false,
    neg_high0 = false, neg_high1 = false, neg_high2 = false,
    high_from_low0 = false, high_from_low1 = false, high_from_low2 = false },
}

local accumulating_flat = { agpr_data = 55, scc = 25 }
encodings.gfx90a = {
  matrix = { agpr_data = 15 },
  ds = { agpr_data = 25 },
  flat = accumulating_flat, scratch = accumulating_flat, global = accumulating_flat,
  mubuf = { tfe = false, agpr_data = 55, scc = 15 },
  mtbuf = { agpr_data = 55, scc = 53 },
  image = { tfe = false, agpr_data = 16, scc = 7 },
}

local result_byte = { imm = { 14, 13 }, high2 = false, high_def = false }
encodings.gfx942 = {
  sdwa_source = { select_def = false, sext_def = false, preserve_def = false, sext0 = false,
    ones = { 10, 9 } },
  result_byte = result_byte,
  scratch = { to_lds = false, has_address = 13 }, global = { to_lds = false },
}

encodings.gfx950 = {
  truth_table = { imm = { { 63, 61 }, { 10, 8, from = 3 }, { 60, 59, from = 6 } }, omod = false,
    neg0 = false, neg1 = false, neg2 = false, abs0 = false, abs1 = false, abs2 = false },
}

local gfx10_flat = { offset = { 11, 0 }, dlc = 12, base = { 54, 48 } }
encodings.gfx10 = {
  smem = { prefix = "111101", has_offset = false, has_soffset = false, dlc = 14 },
  vop1 = { long = 384 },
  vop3 = { prefix = "110101" },
  permute = { high0 = false, high1 = false, fetch_inactive = 11, bound_ctrl = 12 },
  vop3p = { prefix = "11001100" },
  vintrp = { prefix = "110010", long = 512 },
  export = { prefix = "111110" },
  dpp = { fetch_inactive = 18 },
  dpp8 = { src0 = { 7, 0 }, control = { 31, 8 } },
  ds = { op = { 25, 18 }, gds = 17 },
  flat = gfx10_flat, scratch = gfx10_flat, global = gfx10_flat,
  mubuf = { op = { 25, 18 }, dlc = 15, slc = 54 },
  mtbuf = { op = { { 18, 16 }, { 53, 53, from = 3 } }, dlc = 15 },
  image = { op = { { 24, 18 }, { 0, 0, from = 7 } }, address_words = { 2, 1 }, dim = { 5, 3 }, dlc = 7,
    array = false, r128 = 15, a16 = 62 },
}

local function gfx11_flat(segment, has_address)
  return { fixed = { 17, 16, segment }, offset = { 12, 0 }, dlc = 13, glc = 14, slc = 15, to_lds = false,
    has_address = has_address }
end

encodings.gfx11 = {
  smem = { dlc = 13, glc = 14 },
  vintrp = false, sdwa = false,
  long_dpp = { src0 = { 7, 0 }, control = { 16, 8 }, fetch_inactive = 18, bound_ctrl = 19,
    bank_mask = { 27, 24 }, row_mask = { 31, 28 } },
  vopd = { prefix = "110010", op = { 25, 22 }, dual_op = { 21, 17 }, src1 = { 16, 9 }, src0 = { 8, 0 },
    src3 = { 40, 32 }, src4 = { 48, 41 }, def1 = { 55, 49, from = 1 }, def0 = { 63, 56 } },
  vinterp = { prefix = "11001101", op = { 22, 16 }, clamp = 15, high0 = 11, high1 = 12, high2 = 13,
    high_def = 14, wait_exp = { 10, 8 }, def0 = { 7, 0 },
    src0 = { 40, 32 }, src1 = { 49, 41 }, src2 = { 58, 50 }, neg0 = 61, neg1 = 62, neg2 = 63 },
  ldsdir = { prefix = "11001110", op = { 21, 20 }, wait_vdst = { 19, 16 }, attribute = { 15, 10 },
    channel = { 9, 8 }, def0 = { 7, 0 } },
  export = { valid_mask = false, compressed = false, row = 13 },
  flat = gfx11_flat(0), scratch = gfx11_flat(1, 55), global = gfx11_flat(2),
  mubuf = { to_lds = false, slc = 12, dlc = 13, tfe = 53, offen = 54, idxen = 55 },
  mtbuf = { op = { 18, 15 }, slc = 12, dlc = 13, offen = 54, idxen = 55 },
  image = { op = { 25, 18 }, address_words = 0, dim = { 4, 2 }, unorm = 7, slc = 12, dlc = 13, glc = 14,
    a16 = 16, d16 = 17, tfe = 53, lwe = 54, sampler = { 62, 58, from = 2 } },
}

local function gfx12_memory(prefix, fields)
  local common = { fresh = true, prefix = prefix, op = { 21, 14 }, def0 = { 39, 32 }, scope = { 51, 50 },
    hint = { 54, 52 }, address = { 71, 64 } }
  for name, value in pairs(fields) do common[name] = value end
  return common
end

local function gfx12_flat(prefix, has_address)
  return gfx12_memory(prefix,
    { base = { 6, 0 }, has_address = has_address, data = { 62, 55 }, offset = { 95, 72 } })
end

local function gfx12_buffer(fields)
  local common = gfx12_memory("110001", { soffset = { 6, 0 }, data = { 39, 32 }, base = { 49, 41 },
    offen = 62, idxen = 63, offset = { 95, 72 } })
  for name, value in pairs(fields) do common[name] = value end
  return common
end

encodings.gfx12 = {
  smem = { op = { 18, 13 }, glc = false, dlc = false, scope = { 22, 21 }, hint = { 24, 23 },
    offset = { 55, 32 } },
  result_byte = result_byte,
  source_byte = { imm = { { 12, 12 }, { 11, 11, from = 1 } }, high0 = false, high1 = false },
  sparse = { imm = { 12, 11 }, high0 = false, high1 = false, high2 = false },
  ldsdir = { wait_vsrc = 23 },
  ds = { gds = false },
  flat = gfx12_flat("11101100"), scratch = gfx12_flat("11101101", 49), global = gfx12_flat("11101110"),
  mubuf = gfx12_buffer({ tfe = 22, ones = 55 }),
  mtbuf = gfx12_buffer({ fixed = { 21, 18, 8 }, op = { 17, 14 }, imm = { 61, 55 } }),
  image = gfx12_memory("110100", { dim = { 2, 0 }, r128 = 4, d16 = 5, a16 = 6, dmask = { 25, 22 },
    data = { 39, 32 }, base = { 49, 41 }, tfe = 55, more_addresses = { { 95, 72 }, { 63, 56, from = 24 } } }),
  sample = gfx12_memory("111001", { dim = { 2, 0 }, tfe = 3, r128 = 4, d16 = 5, a16 = 6, unorm = 13,
    dmask = { 25, 22 }, lwe = 40, base = { 49, 41 }, sampler = { 63, 55 }, more_addresses = { 95, 72 } }),
}

return encodings
