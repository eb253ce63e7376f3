-- Selection rules for the R600 family, in the format of targets/gcn/rules.lua. Every alternative is a
-- `vector` one. Predicates and computed constants are in libcore/r600/select/rules.h; comparisons, choices,
-- extensions and memory are selected in C.
local function rule(pattern, ...) return { pattern, vector = { ... } } end
local function optional(pattern, ...) return { pattern, vector = { ... }, optional = true } end

local MINUS_HALF, HALF, TWO_PI = "0xbf000000", "0x3f000000", "0x40c90fdb"

-- Turns, brought to between minus one half and one half.
local function reduced(turns) return ("add(fract(%s), %s)"):format(turns, MINUS_HALF) end

local rules = {
  -- Integers
  rule("add.w(umul24.32(a, b), c)", "muladd_uint24(a, b, c)"),
  rule("add.w(smul24.32(a, b), c)", "muladd_int24(a, b, c)"),
  rule("add.n(mul(a, b), c)", "muladd_uint24(a, b, c)"),
  rule("add.w(zext(a.1), b)", "sub_int(b, a)"),
  rule("add.w(a, b)", "add_int(a, b)"),
  rule("sub.w(a, zext(b.1))", "add_int(a, b)"),
  rule("sub.w(a, b)", "sub_int(a, b)"),
  rule("mul.n(a, b)", "mul_uint24(a, b)"),
  rule("mul.w(a, b)", "mullo_int(a, b)"),
  rule("umulhi.32(a, b)", "mulhi_uint(a, b)"),
  rule("smulhi.32(a, b)", "mulhi_int(a, b)"),
  rule("umul24.32(a:unsigned24, b:unsigned24)", "mul_uint24(a, b)", "mullo_int(a, b)"),
  rule("smul24.32(a:signed24, b:signed24)", "mul_int24(a, b)", "mullo_int(a, b)"),
  rule("umul24.32(a, b)", "mul_uint24(a, b)", "mullo_int(and_int(a, 0xffffff), and_int(b, 0xffffff))"),
  rule("smul24.32(a, b)", "mul_int24(a, b)",
    "mullo_int(ashr_int(lshl_int(a, 8), 8), ashr_int(lshl_int(b, 8), 8))"),
  rule("umin.32(a, b)", "min_uint(a, b)"),
  rule("umax.32(a, b)", "max_uint(a, b)"),
  rule("smin.32(a, b)", "min_int(a, b)"),
  rule("smax.32(a, b)", "max_int(a, b)"),
  rule("uadd_sat.32(a, b)", "or_int(add_int(a, b), setgt_uint(a, add_int(a, b)))"),
  rule("usub_sat.32(a, b)", "sub_int(max_uint(a, b), b)"),

  -- Bits
  rule("or.w(and(m, a), and(xor(m, -1), b))", "bfi_int(m, a, b)"),
  rule("or.w(and(a, m:constant), and(b, n:complement_of(m)))", "bfi_int(m, a, b)"),
  rule("xor.w(and(xor(a, b), m), b)", "bfi_int(m, a, b)"),
  rule("and.w(xor(m, -1), a)", "bfi_int(m, 0, a)"),
  rule("xor.w(a, -1)", "not_int(a)"),
  rule("and.w(a, b)", "and_int(a, b)"),
  rule("or.w(a, b)", "or_int(a, b)"),
  rule("xor.w(a, b)", "xor_int(a, b)"),
  rule("shl.w(a, 1)", "add_int(a, a)"),
  rule("shl.w(a, b)", "lshl_int(a, b)"),
  rule("lshr.32(a, b)", "lshr_int(a, b)"),
  rule("ashr.32(a, b)", "ashr_int(a, b)"),
  rule("collect.32(a, b:undefined)", "mov(a)"),
  rule("collect.32(a, b)", "bfi_int(0xffff, a, lshl_int(b, 16))",
    "or_int(and_int(a, 0xffff), lshl_int(b, 16))"),
  optional("ubfe.32(a, b, c)", "bfe_uint(a, b, c)"),
  optional("sbfe.32(a, b, c)", "bfe_int(a, b, c)"),
  rule("ubfe.32(a, b:constant, c:constant)", "and_int(lshr_int(a, b), @low_mask(c))"),
  rule("sbfe.32(a, b:constant, c:constant)", "ashr_int(lshl_int(a, @above(b, c)), @rest(c))"),
  optional("fshr.32(a, b, c)", "bit_align_int(a, b, c)"),
  optional("bswap.32(a)", "bfi_int(0x00ff00ff, bit_align_int(a, a, 24), bit_align_int(a, a, 8))"),
  optional("ctpop.32(a)", "bcnt_int(a)"),
  optional("bitreverse.32(a)", "bfrev_int(a)"),
  optional("find_high.32(a)", "ffbh_uint(a)"),
  optional("find_low.32(a)", "ffbl_int(a)"),
  optional("copysign.32(a, b)", "bfi_int(0x7fffffff, a, b)"),

  -- Floats. Without "ieee", zero times anything is zero.
  rule("fadd.32(a, b)", "add(a, b)"),
  rule("fsub.32(a, b)", "add(a, -b)"),
  rule("fmul.32(a, b)", "mul_ieee(a, b)"),
  rule("hw_mul_legacy.32(a, b)", "mul(a, b)"),
  rule("hw_mad.32(a, b, c)", "muladd_ieee(a, b, c)"),
  optional("fma.32(a, b, c)", "fma(a, b, c)"),
  rule("fmin.32(a, b)", "min_dx10(a, b)"),
  rule("fmax.32(a, b)", "max_dx10(a, b)"),
  rule("fsat.32(a)", "max_dx10(a, 0) clamp"),
  rule("canonicalize.32(a)", "mul_ieee(a, 0x3f800000)"),
  rule("floor.32(a)", "floor(a)"),
  rule("ceil.32(a)", "ceil(a)"),
  rule("ftrunc.32(a)", "trunc(a)"),
  rule("rint.32(a)", "rndne(a)"),
  rule("hw_rcp.32(a)", "recip_ieee(a)"),
  rule("hw_rsq.32(a)", "recipsqrt_ieee(a)"),
  rule("hw_sqrt.32(a)", "sqrt_ieee(a)"),
  rule("hw_exp2.32(a)", "exp_ieee(a)"),
  rule("hw_log2.32(a)", "log_ieee(a)"),

  -- Conversions. Those to an integer round as the mode says, so the fraction goes first.
  rule("fptosi.32(a:whole)", "flt_to_int(a)"),
  rule("fptoui.32(a:whole)", "flt_to_uint(a)"),
  rule("fptosi.32(a)", "flt_to_int(trunc(a))"),
  rule("fptoui.32(a)", "flt_to_uint(trunc(a))"),
  rule("sitofp.32(a)", "int_to_flt(a)"),
  rule("uitofp.32(a)", "uint_to_flt(a)"),
  optional("fconvert.32(a)", "flt16_to_flt32(a)"),
  optional("fconvert.16(a)", "flt32_to_flt16(a)"),
}

for _, name in ipairs { "sin", "cos" } do
  for _, form in ipairs { { "fmul(a, b:$)", "muladd_ieee(a, b, " }, { "a:$", "add(a, " } } do
    local turns = reduced(form[2] .. HALF .. ")")
    local pattern = ("hw_%s.32(%s)"):format(name, form[1])
    local radians = ("mul_ieee(%s, %s)"):format(turns, TWO_PI)
    rules[#rules + 1] = rule(pattern:gsub("%$", "in_radians"), ("%s(%s)"):format(name, radians))
    rules[#rules + 1] = rule(pattern:gsub(":%$", ""), ("%s(%s)"):format(name, turns))
  end
end

return rules
