-- Instructions and modifiers that compiled kernels seldom reach, against values worked out from the manuals.
local assembly = require "tests.support.assembly"
local wk = require "wavekiln"

local function bits(value)
  return math.type(value) == "float" and string.unpack("<I4", string.pack("<f", value)) or value & 0xffffffff
end

local flush = "s_setreg_imm32_b32 hwreg(1, 4, 2), 0; s_nop 1;"
local no_ieee = "s_setreg_imm32_b32 hwreg(1, 9, 1), 0; s_nop 1;"
local signalling, quiet = 0x7f800001, 0x7fc00001
local function scalar(text)
  return "v_readfirstlane_b32 s4, v2; v_readfirstlane_b32 s5, v3;" .. text
    .. "; s_cselect_b32 s5, 1, 0; v_mov_b32 v2, s4; v_mov_b32 v3, s5"
end
local function lds_atomic(text)
  return "ds_write_b32 v1, v2;" .. text .. "; ds_read_b32 v2, v1; s_waitcnt lgkmcnt(0)"
end
local function global_atomic(text) return text .. "; global_load_dword v2, v1, s[2:3]; s_waitcnt vmcnt(0)" end
local raw_buffer = "s_mov_b64 s[4:5], s[2:3]; s_mov_b32 s6, 8; s_mov_b32 s7, 0x27fac;"

-- A body, v2 and on before it, and v2 and on after it.
local single_lane = {
  gfx900 = {
    { "v_add_u32_e64 v2, v2, v3 clamp", { -5, 9 }, { -1 } },
    { "v_sub_i32 v2, v2, v3 clamp", { 0x80000001, 9 }, { 0x80000000 } },
    { "v_mul_hi_i32_i24 v2, v2, v3", { 0x12800000, 0x400000 }, { -0x2000 } },
    { "v_bfe_i32 v2, v2, v3, v4", { 0xf00, 8, 4 }, { -1 } },
    { "v_perm_b32 v2, v2, v3, v4", { 0x80112233, 0x44556677, 0x0b0c0401 }, { 0xff003366 } },
    { "v_alignbyte_b32 v2, v2, v3, v4", { 0x11223344, 0x55667788, 5 }, { 0x44556677 } },
    { "v_sad_u8 v2, v2, v3, v4", { 0x01ff0010, 0x0300ff08, 1 }, { 521 } },
    { "v_lerp_u8 v2, v2, v3, v4", { 0xff01, 0xff02, 1 }, { 0xff02 } },
    { "v_ffbh_i32 v2, v2", { 0xfff00000 }, { 12 } },
    { "v_med3_i16 v2, v2, v3, v4 op_sel:[1,0,0,1]", { 0xffff1234, 7, 0x8000 }, { 0xffff1234 } },
    { "v_add_u16 v2, v2, v3", { 0x1234ffff, 2 }, { 1 } },
    { "v_mad_u16 v2, v2, v3, v4", { 0x12340003, 2, 1 }, { 0x12340007 } },
    { "v_add_u32_sdwa v2, sext(v3), v4 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 \z
      src1_sel:BYTE_3", { 0x1111, 0xfe00, 0x01000000 }, { 0xffff1111 } },
    { "v_mov_b32_sdwa v2, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", { 0x80 },
      { 0xffff8000 } },
    { "v_pk_sub_i16 v2, v2, v3 op_sel:[0,1] op_sel_hi:[1,0] clamp", { 0x80000005, 0x00020001 },
      { 0x80000003 } },
    { "v_pk_mul_f16 v2, v2, v3 neg_hi:[1,0]", { 0x40003c00, 0x42004400 }, { 0xc6004400 } },
    { "v_mad_mix_f32 v2, v2, v3, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", { 0x40000000, 3.0 }, { 7.0 } },
    { "v_mad_mixhi_f16 v2, v3, v3, v4", { 0x1234, 2.0, 1.0 }, { 0x45001234 } },
    { "v_fma_f32 v2, v2, v2, v3", { 1 + 2 ^ -12, 2 ^ -80 }, { 1 + 2 ^ -11 + 2 ^ -23 } },
    { "v_mad_f32 v2, v2, v2, v3", { 1 + 2 ^ -12, -1.0 }, { 2 ^ -11 } },
    { "v_mul_f32 v2, 0.5, v2", { 0x00800000 }, { 0x00400000 } },
    { flush .. "v_mul_f32 v2, -0.5, v2", { 0x00800000 }, { 0x80000000 } },
    { flush .. "v_cmp_eq_f32 vcc, 0, v2; v_cndmask_b32 v2, 0, 1, vcc", { 1 }, { 1 } },
    { "v_rcp_f32 v2, v2", { 0x00400000 }, { math.huge } },
    { "v_max_f32 v2, v2, v3; v_max_f32 v4, v4, v3", { signalling, 1.0, quiet }, { quiet, 1.0, 1.0 } },
    { no_ieee .. "v_max_f32 v2, v2, v3", { signalling, 1.0 }, { 1.0 } },
    { "v_min_f32 v2, v2, v3", { 0.0, 0x80000000 }, { 0x80000000 } },
    { "v_add_f32_e64 v2, v2, v2 clamp; v_add_f32_e64 v3, |v3|, v3 clamp", { quiet, 0.75 }, { 0, 1.0 } },
    { "v_add_f32_e64 v2, v2, v2 mul:4", { 1.0 }, { 2.0 } },
    { flush .. no_ieee .. "v_add_f32_e64 v2, v2, v2 mul:4", { 1.0 }, { 8.0 } },
    { "s_setreg_imm32_b32 hwreg(1, 0, 2), 1; v_add_f32 v2, v2, v3", { 1.0, 2 ^ -100 }, { 1 + 2 ^ -23 } },
    { "v_cvt_f16_f32 v2, v2; v_cvt_f16_f32 v3, v3", { 65520.0, 1.5 * 2 ^ -24 }, { 0x7c00, 2 } },
    { "v_cvt_pkrtz_f16_f32 v2, v2, v3", { 1e6, -1.9999 }, { 0xbfff7bff } },
    { "v_cvt_u32_f32 v2, v2; v_cvt_i32_f32 v3, v3", { -3.0, 1e20 }, { 0, 0x7fffffff } },
    { "v_fract_f32 v2, v2", { -1e-30 }, { 0x3f7fffff } },
    { "v_sin_f32 v2, v2; v_cos_f32 v3, v3", { 0.75, 0.25 }, { -1.0, 0.0 } },
    { "v_mul_legacy_f32 v2, v2, v3", { 0.0, math.huge }, { 0.0 } },
    { "v_cubeid_f32 v2, v2, v3, v4", { 1.0, -2.0, 0.5 }, { 3.0 } },
    { "v_trig_preop_f64 v[2:3], 1.0, 0", {}, { 0x6dc9c882, 0x3fe45f30 } },
    { "v_swap_b32 v2, v3", { 1, 2 }, { 2, 1 } },
    { "s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v2, v3; s_set_gpr_idx_off", { 1, 2, 3, 4 }, { 4 } },
    { scalar "s_add_i32 s4, s4, s5", { 0x7fffffff, 1 }, { 0x80000000, 1 } },
    { scalar "s_sub_u32 s4, s4, s5", { 1, 2 }, { -1, 1 } },
    { scalar "s_bfe_i32 s4, s4, s5", { 0x80, 0x40004 }, { -8, 1 } },
    { scalar "s_wqm_b64 s[4:5], s[4:5]", { 0x201, 0 }, { 0xf0f, 1 } },
    { scalar "s_absdiff_i32 s4, s4, s5", { -3, 4 }, { 7, 1 } },
    { lds_atomic "ds_inc_rtn_u32 v3, v1, v3", { 5, 5 }, { 0, 5 } },
    { lds_atomic "ds_cmpst_b32 v1, v3, v4", { 5, 5, 9 }, { 9 } },
    { lds_atomic "ds_mskor_b32 v1, v3, v4", { 0xff, 0x0f, 0x100 }, { 0x1f0 } },
    { lds_atomic "ds_max_f32 v1, v3", { -2.0, -1.0 }, { -1.0 } },
    { global_atomic "global_atomic_dec v1, v3, s[2:3]", { 0, 7 }, { 7 } },
    { "global_load_sbyte_d16_hi v3, v1, s[2:3]; s_waitcnt vmcnt(0)", { 0x80, 0x1234 }, { 0x80, 0xff801234 } },
    { raw_buffer .. "buffer_load_dwordx2 v[2:3], off, s[4:7], 0 offset:4; s_waitcnt 0", { 1, 2, 3 },
      { 2, 0 } },
    { raw_buffer .. "tbuffer_load_format_xy v[2:3], off, s[4:7], 0 \z
      format:[BUF_DATA_FORMAT_8_8,BUF_NUM_FORMAT_SNORM]; s_waitcnt 0", { 0x807f }, { 1.0, -1.0 } },
  },
  gfx1100 = {
    { "v_add_f16 v2.h, v3.l, v3.h", { 0x1234, 0x40003c00 }, { 0x42001234 } },
    { "v_add_nc_u16 v2.l, v2.l, v3.h", { 0x12340001, 0x00020000 }, { 0x12340003 } },
    { "v_dual_mov_b32 v2, v3 :: v_dual_mov_b32 v3, v2", { 1, 2 }, { 2, 1 } },
    { "v_dual_fmaak_f32 v2, v3, v4, 0x41200000 :: v_dual_lshlrev_b32 v5, 2, v5", { 0, 2.0, 3.0, 1 },
      { 16.0, 2.0, 3.0, 4 } },
    { "v_minmax_i32 v2, v2, v3, v4", { 9, 5, -1 }, { 5 } },
    { "v_dot4_i32_iu8 v2, v2, v3, v4 neg_lo:[1,0,0]", { 0x02ff, 0x03ff, 1 }, { -248 } },
    { "v_dot2_f32_f16 v2, v2, v3, v4", { 0x40003c00, 0x42004400, 0.5 }, { 10.5 } },
    { "s_denorm_mode 12; v_add_f32 v2, v2, v2", { 1 }, { 0 } },
    { "s_round_mode 3; v_cvt_f32_u32 v2, v2", { -1 }, { 2.0 ^ 32 - 256 } },
    { "s_mov_b32 m0, 2; v_movreld_b32 v2, 7", { 1, 2, 3 }, { 1, 2, 7 } },
    { lds_atomic "ds_cmpstore_b32 v1, v4, v3", { 5, 5, 9 }, { 9 } },
    { global_atomic "global_atomic_add_f32 v1, v3, s[2:3]", { 1.5, 2.0 }, { 3.5 } },
    { global_atomic "global_atomic_csub_u32 v6, v1, v3, s[2:3] glc", { 3, 5 }, { 0 } },
  },
  gfx1200 = {
    { "v_max_num_f32 v2, v2, v3; v_maximum_f32 v4, v4, v3", { signalling, 1.0, quiet }, { 1.0, 1.0, quiet } },
    { scalar "s_mul_f32 s4, s4, s5; s_cmp_gt_f32 s4, 4.0", { 2.0, 3.0 }, { 6.0, 1 } },
    { scalar "s_cvt_hi_f32_f16 s4, s4; s_cmp_u_f32 s4, s4", { 0x40003c00 }, { 2.0, 0 } },
    { scalar "s_mul_u64 s[4:5], s[4:5], -1; s_cmp_eq_u32 s5, -1", { 2, 0 }, { -2, 1 } },
    { "s_load_i8 s4, s[2:3], 1; s_wait_kmcnt 0; v_mov_b32 v2, s4", { 0xfe00 }, { -2 } },
  },
  gfx90a = {
    { "v_pk_mul_f32 v[2:3], v[2:3], v[4:5] op_sel:[1,0] op_sel_hi:[0,1]", { 1.0, 2.0, 3.0, 5.0 },
      { 6.0, 5.0 } },
    { "v_pk_mov_b32 v[2:3], v[2:3], v[4:5] op_sel:[1,0]", { 1, 2, 3, 4 }, { 2, 3 } },
  },
}

-- A body, and what it leaves in v2 for each lane. v2 starts as 100 and v3 as the lane's number.
local across_lanes = {
  gfx900 = {
    { "v_mov_b32_dpp v2, v3 row_shr:3", function(i) return i % 16 < 3 and 100 or i - 3 end },
    { "v_mov_b32_dpp v2, v3 row_shl:1 bound_ctrl:0", function(i) return i % 16 == 15 and 0 or i + 1 end },
    { "v_mov_b32_dpp v2, v3 wave_ror:1 bank_mask:5",
      function(i) return i & 4 > 0 and 100 or (i - 1) % 64 end },
    { "v_add_u32_dpp v2, v3, v2 row_bcast:15 row_mask:10",
      function(i) return i & 16 > 0 and 99 + i // 16 * 16 or 100 end },
    { "ds_swizzle_b32 v2, v3 offset:swizzle(REVERSE,8); s_waitcnt 0", function(i) return i ~ 7 end },
    { "v_xor_b32 v4, 33, v3; v_lshlrev_b32 v4, 2, v4; ds_bpermute_b32 v2, v4, v3; s_waitcnt 0",
      function(i) return i ~ 33 end },
    { "v_lshlrev_b32 v4, 2, v3; ds_permute_b32 v2, v4, v3 offset:4; s_waitcnt 0",
      function(i) return (i - 1) % 64 end },
    { "v_mbcnt_lo_u32_b32 v2, -1, 0; v_mbcnt_hi_u32_b32 v2, 5, v2",
      function(i) return math.min(i, 32) + (i > 32 and 1 or 0) + (i > 34 and 1 or 0) end },
  },
  ["gfx1100 64"] = {
    { "v_mov_b32_dpp v2, v3 dpp8:[7,6,5,4,3,2,1,0]", function(i) return i ~ 7 end },
    { "v_add3_u32_e64_dpp v2, v3, v2, v2 row_xmask:5", function(i) return 200 + (i ~ 5) end },
    { "s_mov_b32 s4, 0x76543210; v_permlanex16_b32 v2, v3, s4, s4", function(i) return i & ~8 ~ 16 end },
    { "v_permlane64_b32 v2, v3", function(i) return i ~ 32 end },
    { "v_mov_b32 v4, 4; ds_bpermute_b32 v2, v4, v3; s_waitcnt 0", function(i) return i & 32 | 1 end },
  },
}

local function each_case(cases, check)
  for target, list in pairs(cases) do
    describe("on " .. target, function()
      local program
      setup(function()
        local bodies = {}
        for i, case in ipairs(list) do bodies[i] = case[1] end
        program = assembly.kernels(bodies, target:match "%S+", tonumber(target:match " (%d+)"))
      end)
      for i, case in ipairs(list) do
        it(case[1], function()
          check(case, function(bytes)
            local buffer = wk.buffer(bytes)
            assert(program:run("k" .. i, { grid = { #bytes // 16 }, args = { buffer } }))
            return buffer:bytes()
          end)
        end)
      end
    end)
  end
end

each_case(single_lane, function(case, run)
  local given = {}
  for i = 1, 4 do given[i] = string.pack("<I4", bits(case[2][i] or 0)) end
  local result = run(table.concat(given))
  for i, expected in ipairs(case[3]) do
    assert.equal(("%08x"):format(bits(expected)), ("%08x"):format(string.unpack("<I4", result, 4 * i - 3)))
  end
end)

each_case(across_lanes, function(case, run)
  local given = {}
  for lane = 0, 63 do given[lane + 1] = string.pack("<I4I4I8", 100, lane, 0) end
  local result = run(table.concat(given))
  for lane = 0, 63 do assert.equal(case[2](lane), (string.unpack("<I4", result, 16 * lane + 1)), lane) end
end)

-- The manuals leave out how v_div_fmas scales, so the whole sequence is held to the host's division.
describe("llc's division", function()
  for type, format in pairs { float = { "f", "I4", 23, 254 }, double = { "d", "I8", 52, 2046 } } do
    it("of " .. type .. "s is correctly rounded at every magnitude", function()
      local real, raw, fraction_bits, top = table.unpack(format)
      local program = assert(wk.compile(assert(wk.parse((([[
        define amdgpu_kernel void @k(ptr addrspace(1) %pairs) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr <2 x T>, ptr addrspace(1) %pairs, i32 %id
          %pair = load <2 x T>, ptr addrspace(1) %at
          %above = extractelement <2 x T> %pair, i32 0
          %below = extractelement <2 x T> %pair, i32 1
          %quotient = fdiv T %above, %below
          store T %quotient, ptr addrspace(1) %at
          ret void
        }]]):gsub("T", type)))), { chip = "gfx1100", engine = "llvm" }))
      math.randomseed(1)
      local function number()
        local exponent = ({ 0, 1, 20, top // 2, top - 2, top, math.random(top) })[math.random(7)]
        if exponent == top // 2 then exponent = exponent + math.random(-3, fraction_bits + 3) end
        return string.pack(raw, exponent << fraction_bits | math.random(1 << fraction_bits) - 1)
      end
      for _ = 1, 20 do
        local numbers = {}
        for i = 1, 2048 do numbers[i] = number() end
        local pairs = wk.buffer(table.concat(numbers))
        assert(program:run("k", { grid = { 1024 }, group = { 1024 }, args = { pairs } }))
        local result, size = pairs:bytes(), #numbers[1]
        for i = 1, 2048, 2 do
          local above, below = string.unpack(real .. real, numbers[i] .. numbers[i + 1])
          local expected = string.unpack(real, string.pack(real, above / below))
          if string.unpack(real, result, (i - 1) * size + 1) ~= expected then
            error(("%a / %a is not %a"):format(above, below, string.unpack(real, result, (i - 1) * size + 1)))
          end
        end
      end
    end)
  end
end)
