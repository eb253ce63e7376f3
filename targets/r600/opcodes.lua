-- The opcodes of the R600 family. A set inherits from the one before: r600, r700, evergreen, cayman.
--
-- A group has a `format` (an r600_format), a `prefix` for its names, the number of `sources`, `traits`
-- (r600_trait names) and the `slots` that run it. A row is a name, in which {a,b} makes opcodes with
-- consecutive numbers, and its first number wherever that changes: false where a set drops it, and
-- { number, slots } where its slots differ from the group's from that set on. Slots are
--
--   any, vector, trans   one slot of those kinds; Cayman has no trans slot, and repeats `trans` in x, y and z
--   pair, all            two vector slots, or all four
local FLOAT = "float_sources float_result"

local function op2(sources, traits, slots, rows)
  rows.format, rows.sources, rows.traits, rows.slots = "op2", sources, traits, slots
  return rows
end

local function op3(traits, slots, rows)
  rows.format, rows.sources, rows.traits, rows.slots = "op3", 3, traits, slots
  return rows
end

local function lds(sources, traits, rows)
  rows.format, rows.prefix, rows.sources, rows.slots = "lds", "lds_", sources, "vector"
  rows.traits = "side_effect " .. traits
  return rows
end

return {
  op2(2, FLOAT .. " commutes", "any", {
    { "{add,mul,mul_ieee,max,min,max_dx10,min_dx10}", r600 = 0 },
    { "sete", r600 = 8 },
    { "setne", r600 = 11 },
  }),
  op2(2, FLOAT, "any", { { "set{gt,ge}", r600 = 9 } }),
  op2(2, "float_sources commutes", "any", { { "sete_dx10", r600 = 12 }, { "setne_dx10", r600 = 15 } }),
  op2(2, "float_sources", "any", { { "set{gt,ge}_dx10", r600 = 13 } }),
  op2(1, FLOAT, "any", { { "{fract,trunc,ceil,rndne,floor}", r600 = 16 }, { "mov", r600 = 25 } }),
  op2(0, "", "any", { { "nop", r600 = 26 } }),
  op2(2, "commutes", "any", {
    { "{and,or,xor}_int", r600 = 48 },
    { "add_int", r600 = 52 },
    { "{max_int,min_int,max_uint,min_uint,sete_int}", r600 = 54 },
    { "setne_int", r600 = 61 },
    { "addc_uint", evergreen = 82 },
  }),
  op2(2, "", "any", {
    { "sub_int", r600 = 53 },
    { "set{gt,ge}_int", r600 = 59 },
    { "set{gt,ge}_uint", r600 = 62 },
    { "subb_uint", evergreen = 83 },
    { "{ashr,lshr,lshl}_int", r600 = { 112, "trans" }, r700 = { 112, "any" }, evergreen = 21 },
  }),
  op2(1, "", "any", { { "not_int", r600 = 51 }, { "bfrev_int", evergreen = 81 } }),

  op2(2, FLOAT .. " sets_predicate", "any", {
    { "pred_set{e,gt,ge,ne}", r600 = 32 },
    { "pred_set_pop", r600 = 37 },
    { "pred_set{e,gt,ge,ne}_push", r600 = 40 },
  }),
  op2(1, FLOAT .. " sets_predicate", "any", {
    { "pred_set_inv", r600 = 36 },
    { "pred_set_restore", r600 = 39 },
  }),
  op2(0, "sets_predicate", "any", { { "pred_set_clr", r600 = 38 } }),
  op2(2, "sets_predicate", "any", {
    { "pred_set{gt,ge}_uint", r600 = 30 },
    { "pred_set{e,gt,ge,ne}_int", r600 = 66 },
    { "pred_set{e,gt,ge,ne,lt,le}_push_int", r600 = 74 },
  }),
  op2(2, FLOAT .. " kills side_effect", "any", { { "kill{e,gt,ge,ne}", r600 = 44 } }),
  op2(2, "kills side_effect", "any", {
    { "kill{gt,ge}_uint", r600 = 64 },
    { "kill{e,gt,ge,ne}_int", r600 = 70 },
  }),

  op2(1, "float_sources sets_index", "vector", { { "mova{,_floor}", r600 = 21, evergreen = false } }),
  op2(1, "sets_index", "vector", {
    { "mova_int", r600 = 24, evergreen = 204 },
    { "mova_gpr_int", r600 = { 96, "trans" }, r700 = false },
  }),
  op2(0, "side_effect", "any", {
    { "group_barrier", evergreen = 84 },
    { "group_seq_{begin,end}", evergreen = 85, cayman = false },
    { "set_cf_idx{0,1}", evergreen = 88, cayman = false },
  }),
  op2(2, "side_effect", "any", { { "set_mode", evergreen = 87 }, { "set_lds_size", evergreen = 90 } }),

  op2(1, FLOAT, "trans", {
    { "{exp_ieee,log_clamped,log_ieee}", r600 = 97, evergreen = 129 },
    { "{recip,recipsqrt}_{clamped,ff,ieee}", r600 = 100, evergreen = 132 },
    { "sqrt_ieee", r600 = 106, evergreen = 138 },
    { "{sin,cos}", r600 = 110, evergreen = 141 },
  }),
  op2(2, "commutes", "trans", {
    { "{mullo_int,mulhi_int,mullo_uint,mulhi_uint}", r600 = 115, evergreen = 143, cayman = { 143, "all" } },
  }),
  op2(1, "", "trans", { { "recip_{int,uint}", r600 = 119, evergreen = 147, cayman = false } }),
  op2(1, "float_sources", "trans", {
    { "flt_to_int", r600 = 107, evergreen = { 80, "any" } },
    { "flt_to_uint", r600 = 121, evergreen = 154, cayman = { 154, "vector" } },
  }),
  op2(1, "float_result", "trans", {
    { "{int,uint}_to_flt", r600 = 108, evergreen = 155, cayman = { 155, "vector" } },
  }),

  op2(2, FLOAT .. " reduces", "all", { { "{dot4,dot4_ieee,cube}", r600 = 80, evergreen = 190 } }),
  op2(1, FLOAT .. " reduces", "all", { { "max4", r600 = 83, evergreen = 193 } }),
  op2(2, FLOAT .. " hidden_source", "all", { { "interp_{xy,zw}", evergreen = 214 } }),
  op2(2, FLOAT .. " hidden_source", "pair", { { "interp_{x,z}", evergreen = 216 } }),
  op2(1, FLOAT .. " hidden_source", "vector", {
    { "interp_load_{p0,p10,p20}", evergreen = 224 },
    { "{mul,mul_ieee,add}_prev", evergreen = 209 },
  }),
  op2(2, FLOAT .. " hidden_source", "vector", {
    { "dot_ieee", evergreen = 175 },
    { "dot", evergreen = 208 },
    { "muladd{,_ieee}_prev", evergreen = 212 },
  }),
  op2(2, "commutes", "vector", {
    { "{mul,mulhi}_int24", cayman = 91 },
    { "mulhi_uint24", evergreen = 178 },
    { "mul_uint24", evergreen = 181 },
  }),
  op2(2, "", "vector", { { "bfm_int", evergreen = 160 } }),
  op2(2, "hidden_source", "vector", { { "sad_accum_prev_uint", evergreen = 207 } }),
  op2(1, "", "vector", {
    { "{bcnt_int,ffbh_uint,ffbl_int,ffbh_int}", evergreen = 170 },
    { "mbcnt_32hi_int", evergreen = 179 },
  }),
  op2(1, "hidden_source", "vector", { { "{bcnt,mbcnt_32lo}_accum_prev_int", evergreen = 182 } }),
  op2(1, "side_effect", "vector", { { "{,load_}store_flags", evergreen = 218 } }),
  op2(1, "float_sources", "vector", {
    { "flt_to_int_trunc", cayman = 93 },
    { "flt32_to_flt16_rtz", cayman = 161 },
    { "flt32_to_flt16", evergreen = 162 },
    { "flt_to_uint4", evergreen = 174 },
    { "flt_to_int_{rpi,floor}", evergreen = 176 },
  }),
  op2(1, "float_result", "vector", {
    { "flt16_to_flt32", evergreen = 163 },
    { "ubyte{0,1,2,3}_flt", evergreen = 164 },
    { "offset_to_flt", evergreen = 180 },
  }),

  op2(2, FLOAT .. " double", "pair", {
    { "add_64", r600 = 23, evergreen = 203 },
    { "mul_64", r600 = { 27, "all" }, evergreen = 202 },
    { "ldexp_64", r600 = 122, evergreen = 197 },
    { "{sete,setne,setgt,setge,min,max}_64", evergreen = 184 },
    { "{recip,recip_clamped,recipsqrt,recipsqrt_clamped,sqrt}_64", evergreen = { 149, "trans" } },
  }),
  op2(2, FLOAT .. " double sets_predicate", "pair", {
    { "pred_set{gt,e,ge}_64", r600 = 124, evergreen = 199 },
  }),
  op2(1, FLOAT .. " double", "pair", {
    { "frexp_64", r600 = { 7, "all" }, evergreen = 196 },
    { "fract_64", r600 = 123, evergreen = 198 },
    { "{flt64_to_flt32,flt32_to_flt64}", r600 = 28, evergreen = 205 },
  }),

  op3(FLOAT .. " commutes", "any", {
    { "muladd{,_m2,_m4,_d2,_ieee}", r600 = 16, evergreen = 20 },
    { "muladd_ieee_{m2,m4,d2}", r600 = 21, evergreen = false },
    { "fma", evergreen = { 7, "vector" } },
  }),
  op3(FLOAT, "any", { { "cnd{e,gt,ge}", r600 = 24, evergreen = 25 } }),
  op3("", "any", { { "cnd{e,gt,ge}_int", r600 = 28 } }),
  op3(FLOAT, "trans", {
    { "mul_lit", r600 = 12, evergreen = 31, cayman = { 31, "vector" } },
    { "mul_lit_{m2,m4,d2}", r600 = 13, evergreen = false },
  }),
  op3("", "vector", {
    { "{bfe_uint,bfe_int,bfi_int}", evergreen = 4 },
    { "{lerp_uint,bit_align_int,byte_align_int,sad_accum_uint,sad_accum_hi_uint}", evergreen = 11 },
  }),
  op3("commutes", "vector", { { "muladd_int24", cayman = 8 }, { "muladd_uint24", evergreen = 16 } }),
  op3(FLOAT .. " double", "all", {
    { "muladd_64{,_m2,_m4,_d2}", r600 = 8, evergreen = false },
    { "cndne_64", evergreen = { 9, "pair" } },
    { "fma_64", evergreen = 10 },
  }),

  lds(2, "", {
    { "{add,sub,rsub,inc,dec,min_int,max_int,min_uint,max_uint,and,or,xor}", evergreen = 0 },
    { "write", evergreen = 13 },
    { "{byte,short}_write", evergreen = 18 },
  }),
  lds(3, "", {
    { "mskor", evergreen = 12 },
    { "{write_rel,write2,cmp_store,cmp_store_spf}", evergreen = 14 },
  }),
  lds(2, "returns", {
    { "{add,sub,rsub,inc,dec,min_int,max_int,min_uint,max_uint,and,or,xor}_ret", evergreen = 32 },
    { "xchg_ret", evergreen = 45 },
  }),
  lds(3, "returns", {
    { "mskor_ret", evergreen = 44 },
    { "cmp_xchg{,_spf}_ret", evergreen = 48 },
    { "readwrite_ret", evergreen = 53 },
  }),
  lds(3, "returns returns_two", { { "xchg{_rel,2}_ret", evergreen = 46 } }),
  lds(1, "returns", {
    { "read_ret", evergreen = 50 },
    { "{byte,ubyte,short,ushort}_read_ret", evergreen = 54 },
  }),
  lds(1, "returns returns_two", { { "read_rel_ret", evergreen = 51 } }),
  lds(2, "returns returns_two", { { "read2_ret", evergreen = 52 } }),

  { format = "vertex", prefix = "vtx_",
    { "{fetch,semantic}", r600 = 0 },
    { "get_buffer_resinfo", evergreen = 14 },
  },
  { format = "memory_read", prefix = "mem_read_",
    { "scratch", r700 = 0 },
    { "reduction", r700 = 1, evergreen = false },
    { "scatter", r700 = 2 },
  },
  { format = "texture", prefix = "tex_",
    { "ld", r600 = 3 },
    { "get_{texture_resinfo,number_of_samples,comp_tex_lod,gradients_h,gradients_v}", r600 = 4 },
    { "get_lerp", r600 = 9, evergreen = false },
    { "set_texture_offsets", evergreen = 9 },
    { "keep_gradients", r700 = 10 },
    { "set_gradients_{h,v}", r600 = 11 },
    { "pass", r600 = 13, r700 = false },
    { "sample{,_l,_lb,_lz,_g}", r600 = 16 },
    { "sample_g_l", r600 = 21, evergreen = false },
    { "sample_g_lb", r600 = 22 },
    { "sample_g_lz", r600 = 23, evergreen = false },
    { "sample_c{,_l,_lb,_lz,_g}", r600 = 24 },
    { "sample_c_g_l", r600 = 29, evergreen = false },
    { "sample_c_g_lb", r600 = 30 },
    { "sample_c_g_lz", r600 = 31, evergreen = false },
    { "gather4", evergreen = 21 },
    { "gather4_o", evergreen = 23 },
    { "gather4_c", evergreen = 29 },
    { "gather4_c_o", evergreen = 31 },
  },

  -- TC and VC are the TEX and VTX of the older manuals.
  { format = "fetch_clause", prefix = "cf_",
    { "tc", r600 = 1 },
    { "vc", r600 = 2, cayman = false },
    { "vtx_tc", r600 = 3, evergreen = false },
    { "tc_ack", evergreen = 27 },
    { "vc_ack", evergreen = 28, cayman = false },
  },
  { format = "flow", prefix = "cf_", traits = "has_target",
    { "loop_{start,end,start_dx10,start_no_al,continue,break}", r600 = 4 },
    { "{jump,push}", r600 = 10 },
    { "push_else", r600 = 12, evergreen = false },
    { "{else,pop}", r600 = 13 },
    { "pop_{jump,push,push_else}", r600 = 15, evergreen = false },
    { "call", r600 = 18 },
    { "jumptable", evergreen = 29 },
    { "{push_wqm,pop_wqm,else_wqm,jump_any}", cayman = 34 },
  },
  { format = "flow", prefix = "cf_",
    { "nop", r600 = 0 },
    { "{call_fs,return,emit_vertex,emit_cut_vertex,cut_vertex,kill}", r600 = 19 },
    { "wait_ack", r700 = 26 },
    { "halt", evergreen = 31 },
    { "{end,lds_dealloc}", cayman = 32 },
    { "{reactivate,reactivate_wqm,interrupt,interrupt_and_sleep,set_priority}", cayman = 38 },
  },
  { format = "alu_clause", prefix = "cf_alu",
    { "{,_push_before,_pop_after,_pop2_after}", r600 = 8 },
    { "_{continue,break}", r600 = 13, cayman = false },
    { "_{reactivate_before,valid_pixel_mode}", cayman = 13 },
    { "_else_after", r600 = 15 },
  },
  { format = "alu_extension", { "cf_alu_extended", evergreen = 12 } },
  { format = "export", { "cf_export{,_done}", r600 = 39, evergreen = 83 } },
  { format = "memory_write", prefix = "cf_mem_",
    { "stream{0,1,2,3}", r600 = 32, evergreen = false },
    { "stream{0,1,2,3}_buf{0,1,2,3}", evergreen = 64 },
    { "scratch", r600 = 36, evergreen = 80 },
    { "reduction", r600 = 37, evergreen = false },
    { "ring", r600 = 38, evergreen = 82 },
    { "ring{1,2,3}", evergreen = 88 },
    { "export", r700 = 58, evergreen = 85 },
    { "export_combined", evergreen = 91 },
  },
  { format = "rat_write", prefix = "cf_mem_rat",
    { "{,_cacheless}", evergreen = 86 },
    { "_combined_cacheless", evergreen = 92 },
  },
  -- Cayman's manual does not list mskor, but llc relies on it there.
  { format = "rat_op", prefix = "rat_",
    { "{nop,store_typed}", evergreen = 0 },
    { "store_raw{,_fdenorm}", evergreen = 2, cayman = false },
    { "cmpxchg_int", evergreen = 4 },
    { "cmpxchg_{flt,fdenorm}", evergreen = 5, cayman = false },
    { "{add,sub,rsub,min_int,min_uint,max_int,max_uint,and,or,xor,mskor,inc_uint,dec_uint}", evergreen = 7 },
    { "store_{dword,short,byte}", cayman = 20 },
  },
  { format = "rat_op", prefix = "rat_", traits = "returns",
    { "nop_rtn", evergreen = 32 },
    { "xchg_rtn", evergreen = 34 },
    { "xchg_fdenorm_rtn", evergreen = 35, cayman = false },
    { "cmpxchg_int_rtn", evergreen = 36 },
    { "cmpxchg_{flt,fdenorm}_rtn", evergreen = 37, cayman = false },
    { "{add,sub,rsub,min_int,min_uint,max_int,max_uint,and,or,xor}_rtn", evergreen = 39 },
    { "{mskor,inc_uint,dec_uint}_rtn", evergreen = 49 },
  },
}
