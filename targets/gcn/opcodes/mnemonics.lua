-- How a set spells an opcode whose name it does not share. A group applies to the sets that descend from
-- `since` and not from `before`. Each { pattern, replacement } is a string.gsub, and all apply in turn.
local function old_size(stem, bits)
  local names = { ["8"] = "_byte", ["16"] = "_short", ["32"] = "_dword" }
  return stem .. (names[bits] or "_dwordx" .. tonumber(bits) // 32)
end

return {
  { before = "gfx11",
    { "_not0", "n1" }, { "_not1", "n2" },
    { "^s_ctz_i32", "s_ff1_i32" }, { "^s_clz_i32_u", "s_flbit_i32_b" }, { "^s_cls", "s_flbit" },
    { "^v_ctz_i32", "v_ffbl" }, { "^v_clz_i32", "v_ffbh" }, { "^v_cls", "v_ffbh" },
    { "set_inst_prefetch_distance", "inst_prefetch" },
    { "dx9_zero", "legacy" }, { "dot2acc", "dot2c" }, { "cvt_pk_rtz", "cvt_pkrtz" }, { "pk_norm", "pknorm" },
    { "cvt_nearest", "cvt_rpi" }, { "cvt_floor", "cvt_flr" }, { "interp_lds", "interp" },
    { "^(v_cmps?x?)_t_f", "%1_tru_f" },

    { "^ds_load", "ds_read" }, { "^ds_storexchg", "ds_wrxchg" }, { "^ds_store", "ds_write" },
    { "^ds_cmpstore", "ds_cmpst" }, { "_2addr", "2" }, { "_stride64", "st64" },

    { "msaa_load_x", "msaa_load" },
    { "_d16_format", "_format_d16" }, { "_d16_hi_format", "_format_d16_hi" },
    { "(_d16[_hi]*)(_[biu]%d+)$", "%2%1" }, { "^([^d].*)_addtid_b32", "%1_b32_addtid" },
    { "^([^d].*_load.*)_u8", "%1_ubyte" }, { "^([^d].*_load.*)_i8", "%1_sbyte" },
    { "^([^d].*_load.*)_u16", "%1_ushort" }, { "^([^d].*_load.*)_i16", "%1_sshort" },
    { "(.*_load)_b(%d+)", old_size }, { "(.*_store)_b(%d+)", old_size }, { "(.*_lds)_b(%d+)", old_size },

    { "(_atomic_)cmpswap_f", "%1fcmpswap_b" }, { "(_atomic_)(m[inax]+)_f32", "%1f%2" },
    { "(_atomic_)(m[inax]+)_i", "%1s%2_i" }, { "(_atomic_)(m[inax]+)_u", "%1u%2_u" },
    { "(_atomic_%a+)_[biu]32", "%1" }, { "(_atomic_%a+)_[biu]64", "%1_x2" },
  },
  { before = "gfx8", { "(_atomic_)(m[inax]+)_f64", "%1f%2_x2" } },
  { since = "gfx10", before = "gfx11", { "(_atomic_)(m[inax]+)_f64", "%1f%2_x2" } },

  { before = "gfx942",
    { "^(v_mfma.*x4_%d+b_bf16)$", "%1_1k" }, { "32x32x8_bf16", "%0_1k" },
    { "(mfma_f32_16x16x16_bf16)", "%1_1k" },
    { "^(v_mfma_%w+_%w+)_%d+b_", "%1_" }, { "^(v_mfma_%w+_%w+)_", "%1" } },

  { before = "gfx10",
    { "^v_(add)_co_ci", "v_%1c_co" }, { "^v_sub(%a*)_co_ci", "v_subb%1_co" }, { "^(v_%a+)_nc_", "%1_" } },
  { before = "gfx8", { "^(v_add)_co_u32", "%1_i32" }, { "^(v_sub)_co_u32", "%1_i32" },
    { "^(v_subrev)_co_u32", "%1_i32" } },
  { before = "gfx9", { "^(v_%a+)_co_", "%1_" } },

  { since = "gfx12",
    { "^s_(add)c_u32", "s_%1_co_ci_u32" }, { "^s_(sub)b_u32", "s_%1_co_ci_u32" },
    { "^(s_addk?)(_[iu]32)", "%1_co%2" }, { "^(s_sub)(_[iu]32)", "%1_co%2" },
    { "^v_mad(_[iu]64)", "v_mad_co%1" }, { "waitcnt_depctr", "wait_alu" },
    { "(_min3?)(_[rtn_]*f%d)", "%1_num%2" }, { "(_max3?)(_[rtn_]*f%d)", "%1_num%2" },
    { "_(med3)_f", "_%1_num_f" }, { "_(minmax)_f", "_%1_num_f" }, { "_(maxmin)_f", "_%1_num_f" },
    { "csub", "sub_clamp" }, { "^lds_", "ds_" }, { "^exp$", "export" },
    { "^(image_atomic_)s(m[inax]+)$", "%1%2_int" }, { "^(image_atomic_)u(m[inax]+)$", "%1%2_uint" },
    { "^image_atomic_(%a+)$", { add = "image_atomic_add_uint", sub = "image_atomic_sub_uint",
      inc = "image_atomic_inc_uint", dec = "image_atomic_dec_uint", fadd = "image_atomic_add_flt",
      fmin = "image_atomic_min_flt", fmax = "image_atomic_max_flt" } },
  },
}
