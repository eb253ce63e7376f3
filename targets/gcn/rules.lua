-- Selection rules: from a shallow tree of generic operations to machine instructions.
--
-- A rule is a pattern with `scalar` and `vector` alternatives, each a string or a list of them. Rules are
-- tried in order, and the first alternative whose instructions the chip has wins. Scalar ones apply only
-- to uniform operations on scalars. A rule marked `optional` may be missing on a chip, because the
-- expansion pass knows that and leaves no such operation. The vector alternatives of one marked `halves` also
-- take 64-bit values, a half at a time.
--
-- In a pattern, `op.32` gives the result's width; `.w` is any width up to 32 and `.n` any up to 24. An
-- inner operation has its parent's width unless it says otherwise, must have no other use, and is tried
-- in both orders if it commutes. A leaf is a number, or a name with an optional width and `:predicate`.
-- In an alternative, `-a` negates, `@f(...)` is a constant that rule_f computes, and a final `clamp` sets
-- that bit. Predicates and those functions are in libcore/gcn/select/rules.h. Negation and absolute value
-- in front of a float source become modifiers by themselves.
local rules = {}

local function add(list)
  table.move(list, 1, #list, #rules + 1, rules)
end

-- The same rules for each width, with # standing for it.
local function for_widths(widths, list)
  local function fill(value, width)
    if type(value) == "string" then return (value:gsub("#", width)) end
    if type(value) ~= "table" then return value end
    local copy = {}
    for key, element in pairs(value) do copy[key] = fill(element, width) end
    return copy
  end
  for _, width in ipairs(widths) do add(fill(list, width)) end
end

-- Integer arithmetic
add {
  { "add.w(umul24.32(a, b), c)", vector = "v_mad_u32_u24(a, b, c)" },
  { "add.w(smul24.32(a, b), c)", vector = "v_mad_i32_i24(a, b, c)" },
  { "add.n(mul(a, b), c)", vector = "v_mad_u32_u24(a, b, c)" },
  { "add.w(shl(a, 1), c)", scalar = "s_lshl1_add_u32(a, c)" },
  { "add.w(shl(a, 2), c)", scalar = "s_lshl2_add_u32(a, c)" },
  { "add.w(shl(a, 3), c)", scalar = "s_lshl3_add_u32(a, c)" },
  { "add.w(shl(a, 4), c)", scalar = "s_lshl4_add_u32(a, c)" },
  { "add.w(shl(a, b), c)", vector = "v_lshl_add_u32(a, b, c)" },
  { "add.w(add(a:scalar, b), c:past_constant_bus)",
    vector = { "v_add_nc_u32(s_add_i32(a, c), b)", "v_add_co_u32(s_add_i32(a, c), b)" } },
  { "add.w(add(a, b), c)", vector = "v_add3_u32(a, b, c)" },
  { "add.w(xor(a, b), c)", vector = "v_xad_u32(a, b, c)" },
  { "add.32(ctpop(a), b)", vector = "v_bcnt_u32_b32(a, b)" },
  { "add.w(a, b)", scalar = "s_add_i32(a, b)", vector = { "v_add_nc_u32(a, b)", "v_add_co_u32(a, b)" } },
  { "sub.w(a, b)", scalar = "s_sub_i32(a, b)", vector = { "v_sub_nc_u32(a, b)", "v_sub_co_u32(a, b)" } },
  { "mul.n(a, b)", vector = "v_mul_u32_u24(a, b)" },
  { "mul.32(a, b:power_of_two_plus_one)", vector = "v_lshl_add_u32(a, @log2(b), a)" },
  { "mul.w(a, b)", scalar = "s_mul_i32(a, b)", vector = "v_mul_lo_u32(a, b)" },
  { "umulhi.32(a, b)", scalar = "s_mul_hi_u32(a, b)", vector = "v_mul_hi_u32(a, b)" },
  { "smulhi.32(a, b)", scalar = "s_mul_hi_i32(a, b)", vector = "v_mul_hi_i32(a, b)" },
  { "umul24.32(a:unsigned24, b:unsigned24)", scalar = "s_mul_i32(a, b)" },
  { "smul24.32(a:signed24, b:signed24)", scalar = "s_mul_i32(a, b)" },
  { "umul24.32(a, b:unsigned24)", scalar = "s_mul_i32(s_and_b32(a, 0xffffff), b)" },
  { "smul24.32(a, b:signed24)", scalar = "s_mul_i32(s_bfe_i32(a, 0x180000), b)" },
  { "umul24.32(a, b)", scalar = "s_mul_i32(s_and_b32(a, 0xffffff), s_and_b32(b, 0xffffff))",
    vector = "v_mul_u32_u24(a, b)" },
  { "smul24.32(a, b)", scalar = "s_mul_i32(s_bfe_i32(a, 0x180000), s_bfe_i32(b, 0x180000))",
    vector = "v_mul_i32_i24(a, b)" },
  { "abs.32(a)", scalar = "s_abs_i32(a)",
    vector = { "v_max_i32(v_sub_nc_u32(0, a), a)", "v_max_i32(v_sub_co_u32(0, a), a)" } },
  { "uadd_sat.32(a, b)", scalar = "s_add_i32(s_min_u32(a, s_not_b32(b)), b)",
    vector = { "v_add_nc_u32(a, b) clamp", "v_add_co_u32(v_min_u32(a, v_not_b32(b)), b)" } },
  { "usub_sat.32(a, b)", scalar = "s_sub_i32(s_max_u32(a, b), b)",
    vector = { "v_sub_nc_u32(a, b) clamp", "v_sub_co_u32(v_max_u32(a, b), b)" } },
  { "uadd_sat.16(a, b)", vector = "v_pk_add_u16(a, b) clamp", optional = true },
  { "usub_sat.16(a, b)", vector = "v_pk_sub_u16(a, b) clamp", optional = true },
  { "sadd_sat.16(a, b)", vector = "v_pk_add_i16(a, b) clamp", optional = true },
  { "ssub_sat.16(a, b)", vector = "v_pk_sub_i16(a, b) clamp", optional = true },
  { "sadd_sat.32(a, b)", vector = "v_add_nc_i32(a, b) clamp", optional = true },
  { "ssub_sat.32(a, b)", vector = "v_sub_nc_i32(a, b) clamp", optional = true },
}

for _, sign in ipairs { { "s", "i" }, { "u", "u" } } do
  local function typed(text) return (text:gsub("%$", sign[1]):gsub("&", sign[2])) end
  for _, rule in ipairs {
    { "$min.32($max(a, b:constant), c:not_below_$(b))", vector = "v_med3_&32(a, b, c)" },
    { "$max.32($min(a, c:constant), b:not_above_$(c))", vector = "v_med3_&32(a, b, c)" },
    { "$min.32($min(a, b), c)", vector = "v_min3_&32(a, b, c)" },
    { "$max.32($max(a, b), c)", vector = "v_max3_&32(a, b, c)" },
    { "$min.32($max(a, b), c)", vector = "v_maxmin_&32(a, b, c)" },
    { "$max.32($min(a, b), c)", vector = "v_minmax_&32(a, b, c)" },
    { "$min.32(a, b)", scalar = "s_min_&32(a, b)", vector = "v_min_&32(a, b)" },
    { "$max.32(a, b)", scalar = "s_max_&32(a, b)", vector = "v_max_&32(a, b)" },
    { "$min.16(a, b)", vector = "v_min_&16(a, b)", optional = true },
    { "$max.16(a, b)", vector = "v_max_&16(a, b)", optional = true },
  } do
    add { { typed(rule[1]), scalar = rule.scalar and typed(rule.scalar), vector = typed(rule.vector),
      optional = rule.optional } }
  end
end

-- Bits
add {
  { "and.w(a, xor(b, -1))", scalar = "s_and_not1_b32(a, b)", vector = "v_bfi_b32(b, 0, a)", halves = true },
  { "and.32(lshr(a, b:constant), c:low_mask)", scalar = "s_bfe_u32(a, @masked_field(b, c))" },
  { "and.32(lshr(a, b), c:low_mask)", vector = "v_bfe_u32(a, b, @ones(c))" },
  { "and.w(a, b)", scalar = "s_and_b32(a, b)", vector = "v_and_b32(a, b)" },
  { "or.w(and(a, m:constant), and(b, n:complement_of(m)))", vector = "v_bfi_b32(m, a, b)" },
  { "or.w(and(m, a), and(xor(m, -1), b))", vector = "v_bfi_b32(m, a, b)", halves = true },
  { "or.w(and(xor(a, b), c), and(a, b))", vector = "v_bfi_b32(v_xor_b32(a, b), c, a)", halves = true },
  { "or.w(and(or(a, b), c), and(a, b))", vector = "v_bfi_b32(v_xor_b32(a, b), c, a)", halves = true },
  { "or.w(shl(a, b), c)", vector = "v_lshl_or_b32(a, b, c)" },
  { "or.w(and(a, b), c)", vector = "v_and_or_b32(a, b, c)", halves = true },
  { "or.w(or(a, b), c)", vector = "v_or3_b32(a, b, c)", halves = true },
  { "or.w(a, xor(b, -1))", scalar = "s_or_not1_b32(a, b)", vector = "v_bfi_b32(b, a, -1)", halves = true },
  { "or.w(a, b)", scalar = "s_or_b32(a, b)", vector = "v_or_b32(a, b)" },
  { "xor.w(and(xor(a, b), m), b)", vector = "v_bfi_b32(m, a, b)", halves = true },
  { "xor.w(xor(a, b), -1)", scalar = "s_xnor_b32(a, b)", vector = "v_xnor_b32(a, b)", halves = true },
  { "xor.w(a, -1)", scalar = "s_not_b32(a)", vector = "v_not_b32(a)" },
  { "xor.w(xor(a, b), c)", vector = "v_xor3_b32(a, b, c)", halves = true },
  { "xor.w(a, b)", scalar = "s_xor_b32(a, b)", vector = "v_xor_b32(a, b)" },
  { "shl.w(add(a, b), c)", vector = "v_add_lshl_u32(a, b, c)" },
  { "shl.w(a, b)", scalar = "s_lshl_b32(a, b)", vector = "v_lshlrev_b32(b, a)" },
  { "lshr.32(a, b)", scalar = "s_lshr_b32(a, b)", vector = "v_lshrrev_b32(b, a)" },
  { "ashr.32(a, b)", scalar = "s_ashr_i32(a, b)", vector = "v_ashrrev_i32(b, a)" },
  { "lshr.16(a, b)", scalar = "s_lshr_b32(s_and_b32(a, 0xffff), b)", vector = "v_lshrrev_b16(b, a)",
    optional = true },
  { "ashr.16(a, b)", scalar = "s_ashr_i32(s_sext_i32_i16(a), b)", vector = "v_ashrrev_i16(b, a)",
    optional = true },
  { "fshr.32(a, b, c)", vector = "v_alignbit_b32(a, b, c)" },
  { "ubfe.32(a, b:constant, c:constant)", scalar = "s_bfe_u32(a, @field(b, c))" },
  { "sbfe.32(a, b:constant, c:constant)", scalar = "s_bfe_i32(a, @field(b, c))" },
  { "ubfe.32(a, b, c)", vector = "v_bfe_u32(a, b, c)" },
  { "sbfe.32(a, b, c)", vector = "v_bfe_i32(a, b, c)" },
  { "find_high.32(a)", scalar = "s_clz_i32_u32(a)", vector = "v_clz_i32_u32(a)" },
  { "find_low.32(a)", scalar = "s_ctz_i32_b32(a)", vector = "v_ctz_i32_b32(a)" },
  { "find_sign.32(a)", scalar = "s_cls_i32(a)", vector = "v_cls_i32(a)" },
  { "ctpop.32(a)", scalar = "s_bcnt1_i32_b32(a)", vector = "v_bcnt_u32_b32(a, 0)" },
  { "bitreverse.32(a)", scalar = "s_brev_b32(a)", vector = "v_bfrev_b32(a)" },
  { "bswap.32(a)", vector = { "v_perm_b32(0, a, 0x00010203)",
    "v_bfi_b32(0x00ff00ff, v_alignbit_b32(a, a, 24), v_alignbit_b32(a, a, 8))" } },
  { "collect.32(a, b:undefined)", scalar = "a", vector = "a" },
  { "collect.32(a, 0)", scalar = "s_and_b32(a, 0xffff)", vector = "v_and_b32(a, 0xffff)" },
  { "collect.32(0, b)", scalar = "s_lshl_b32(b, 16)", vector = "v_lshlrev_b32(16, b)" },
  { "collect.32(a, b)", scalar = "s_pack_ll_b32_b16(a, b)",
    vector = { "v_perm_b32(b, a, 0x05040100)", "v_bfi_b32(0xffff, a, v_lshlrev_b32(16, b))" } },
}

-- Floats
for_widths({ 16, 32 }, {
  { "fmin.#(fmin(a, b), c)", vector = "v_min3_f#(a, b, c)" },
  { "fmax.#(fmax(a, b), c)", vector = "v_max3_f#(a, b, c)" },
  { "fmin.#(fmax(a, b), c)", vector = "v_maxmin_f#(a, b, c)" },
  { "fmax.#(fmin(a, b), c)", vector = "v_minmax_f#(a, b, c)" },
  { "fadd.#(a, b)", scalar = "s_add_f#(a, b)" },
  { "fsub.#(a, b)", scalar = "s_sub_f#(a, b)", vector = "v_sub_f#(a, b)", optional = true },
  { "fmul.#(a, b)", scalar = "s_mul_f#(a, b)" },
  { "fma.#(a, b, c)", scalar = "s_fmac_f#(a, b, c)" },
  { "fmin.#(a, b)", scalar = "s_min_f#(a, b)" },
  { "fmax.#(a, b)", scalar = "s_max_f#(a, b)" },
  { "canonicalize.#(a)", scalar = "s_max_f#(a, a)" },
  { "floor.#(a)", scalar = "s_floor_f#(a)" },
  { "ceil.#(a)", scalar = "s_ceil_f#(a)" },
  { "ftrunc.#(a)", scalar = "s_trunc_f#(a)" },
  { "rint.#(a)", scalar = "s_rndne_f#(a)" },
  { "fmed3.#(a, b, c)", vector = "v_med3_f#(a, b, c)", optional = true },
  { "hw_exp2.#(a)", vector = "v_exp_f#(a)", optional = true },
  { "hw_log2.#(a)", vector = "v_log_f#(a)", optional = true },
  { "hw_sin.#(a)", vector = "v_sin_f#(a)", optional = true },
  { "hw_cos.#(a)", vector = "v_cos_f#(a)", optional = true },
})

for _, width in ipairs { 16, 32, 64 } do
  local optional = width == 16
  for_widths({ width }, {
    { "fadd.#(a, b)", vector = "v_add_f#(a, b)", optional = optional },
    { "fmul.#(a, b)", vector = "v_mul_f#(a, b)", optional = optional },
    { "fma.#(a, b, c)", vector = "v_fma_f#(a, b, c)", optional = optional },
    { "fmin.#(a, b)", vector = "v_min_f#(a, b)", optional = optional },
    { "fmax.#(a, b)", vector = "v_max_f#(a, b)", optional = optional },
    { "fminimum.#(a, b)", vector = "v_minimum_f#(a, b)", optional = true },
    { "fmaximum.#(a, b)", vector = "v_maximum_f#(a, b)", optional = true },
    { "fsat.#(a)", vector = "v_max_f#(a, a) clamp", optional = optional },
    { "canonicalize.#(a:flushed_by_max)", vector = "v_max_f#(a, a)" },
    { "canonicalize.#(a)", vector = "v_mul_f#(@one(a), a)", optional = optional },
    { "floor.#(a)", vector = "v_floor_f#(a)", optional = width ~= 32 },
    { "ceil.#(a)", vector = "v_ceil_f#(a)", optional = width ~= 32 },
    { "ftrunc.#(a)", vector = "v_trunc_f#(a)", optional = width ~= 32 },
    { "rint.#(a)", vector = "v_rndne_f#(a)", optional = width ~= 32 },
    { "fract.#(a)", vector = "v_fract_f#(a)", optional = optional },
    { "frexp_mant.#(a)", vector = "v_frexp_mant_f#(a)", optional = optional },
    { "hw_rcp.#(a)", vector = "v_rcp_f#(a)", optional = optional },
    { "hw_rsq.#(a)", vector = "v_rsq_f#(a)", optional = optional },
    { "hw_sqrt.#(a)", vector = "v_sqrt_f#(a)", optional = optional },
    { "div_fixup.#(a, b, c)", vector = "v_div_fixup_f#(a, b, c)", optional = optional },
  })
end

add {
  { "fsub.64(a, b)", vector = "v_add_f64(a, -b)" },
  { "hw_mad.32(a, b, c)", vector = "v_mad_f32(a, b, c)", optional = true },
  { "hw_mul_legacy.32(a, b)", vector = "v_mul_dx9_zero_f32(a, b)" },
  { "trig_preop.64(a, b)", vector = "v_trig_preop_f64(a, b)" },
  -- The instruction reads only 16 bits of the exponent.
  { "ldexp.16(a, b:signed16)", vector = "v_ldexp_f16(a, b)" },
  { "ldexp.16(a, b)", vector = "v_ldexp_f16(a, v_med3_i32(b, -64, 64))", optional = true },
  { "ldexp.32(a, b)", vector = "v_ldexp_f32(a, b)" },
  { "ldexp.64(a, b)", vector = "v_ldexp_f64(a, b)" },
  { "frexp_exp.32(a.16)", vector = "v_bfe_i32(v_frexp_exp_i16_f16(a), 0, 16)", optional = true },
  { "frexp_exp.32(a.32)", vector = "v_frexp_exp_i32_f32(a)" },
  { "frexp_exp.32(a.64)", vector = "v_frexp_exp_i32_f64(a)" },
}

-- Conversions
add {
  { "fconvert.16(a.32)", scalar = "s_cvt_f16_f32(a)", vector = "v_cvt_f16_f32(a)" },
  { "fconvert.32(a.16)", scalar = "s_cvt_f32_f16(a)", vector = "v_cvt_f32_f16(a)" },
  { "fconvert.32(a.64)", vector = "v_cvt_f32_f64(a)" },
  { "fconvert.64(a.32)", vector = "v_cvt_f64_f32(a)" },
  { "fptosi.32(a.32)", scalar = "s_cvt_i32_f32(a)", vector = "v_cvt_i32_f32(a)" },
  { "fptoui.32(a.32)", scalar = "s_cvt_u32_f32(a)", vector = "v_cvt_u32_f32(a)" },
  { "fptosi.32(a.64)", vector = "v_cvt_i32_f64(a)" },
  { "fptoui.32(a.64)", vector = "v_cvt_u32_f64(a)" },
  { "uitofp.32(and.32(a, 0xff))", vector = "v_cvt_f32_ubyte0(a)" },
  { "uitofp.32(zext.32(a.8))", vector = "v_cvt_f32_ubyte0(a)" },
  { "uitofp.32(ubfe.32(a, 8, 8))", vector = "v_cvt_f32_ubyte1(a)" },
  { "uitofp.32(ubfe.32(a, 16, 8))", vector = "v_cvt_f32_ubyte2(a)" },
  { "uitofp.32(lshr.32(a, 24))", vector = "v_cvt_f32_ubyte3(a)" },
  { "sitofp.32(a.32)", scalar = "s_cvt_f32_i32(a)", vector = "v_cvt_f32_i32(a)" },
  { "uitofp.32(a.32)", scalar = "s_cvt_f32_u32(a)", vector = "v_cvt_f32_u32(a)" },
  { "sitofp.64(a.32)", vector = "v_cvt_f64_i32(a)" },
  { "uitofp.64(a.32)", vector = "v_cvt_f64_u32(a)" },
}

return rules
