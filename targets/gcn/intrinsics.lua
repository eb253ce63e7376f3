-- The intrinsics that are one instruction each. A group is a list of rows that share these fields:
--
--   family      its heading in docs/support.md
--   kind        pure; convergent (it depends on the active lanes); or effect (it also stays in its place)
--   divergent   the result may differ between lanes even if no argument does
--   each_dword  it takes any type, a dword at a time
--   signed      an opcode that asks is told that both factors are signed
--   needs       a chip feature, beyond the opcode
--
-- A row is a name, its opcodes and its roles. The name lacks "llvm.amdgcn." unless it starts with "llvm.".
-- The first opcode is taken that the chip has and that suits the sizes; "=N" gives it an immediate. A row
-- with none has code of its own in libcore/gcn/select/wave_state.c. The roles are a character an argument:
--
--   0 to 4  that source of the instruction     o  the result in lanes that are not written
--   m       the value of m0                    w  a wave-sync resource, which goes in m0
--   _       nothing
--
-- and for arguments that are constants:
--
--   i  the immediate or offset      c  clamp                 n  the next source is signed
--   f  fetch inactive lanes         b  bound control         h, H  use the high half of source 2, the result
--   d  a DPP control                e  a DPP8 control        r, k  DPP's row and bank masks
--   x, y, z  cbsz, abid, blgp
--   p, P  the byte or the word of source 0 to read           q, l, u  an ordered count's index, release, done
local function each(names, make)
  local rows = {}
  for name in names:gmatch("%S+") do rows[#rows + 1] = make(name) end
  return rows
end

local function group(fields, ...)
  for _, rows in ipairs({ ... }) do table.move(rows, 1, #rows, #fields + 1, fields) end
  return fields
end

--- Rows whose opcode is their name with a prefix and a suffix.
local function named(prefix, suffix, roles, names)
  return each(names, function(name) return { name, prefix .. name:gsub("%.", "_") .. suffix, roles } end)
end

local EIGHT_BIT_PAIRS = "fp8.fp8 fp8.bf8 bf8.fp8 bf8.bf8"

local function with_eight_bit_pairs(stems)
  return (stems:gsub("%S+", function(stem) return (EIGHT_BIT_PAIRS:gsub("%S+", stem .. ".%0")) end))
end

--- The older MFMA names run the type into the shape, and leave out how many blocks there are.
local function older_mfma(name)
  local result, size, depth, type = name:match("^(%w+)%.(%d+)x%d+x(%d+)(%a+%d+)")
  local per_lane = ({ f32 = 1, f64 = 1, f16 = 4, i8 = 4, bf16 = name:find("1k$") and 4 or 2 })[type]
  local blocks = type == "f64" and size == "4" and 4 or 64 * per_lane // (tonumber(size) * tonumber(depth))
  local shape = ("%sx%sx%s%s"):format(size, size, depth, blocks > 1 and "_" .. blocks .. "b" or "")
  return { "mfma." .. name, ("v_mfma_%s_%s_%s"):format(result, shape, type), "012xyz" }
end

local function prefixed(prefix, names) return (names:gsub("%S+", prefix .. "%0")) end

local function scaled(roles, names) return named("v_", "", roles, prefixed("cvt.scalef32.", names)) end

local function each_pair(format, firsts, seconds)
  return (firsts:gsub("%S+", function(first)
    return (seconds:gsub("%S+", function(second) return format:format(first, second) end))
  end))
end

return {
  group({ family = "Bytes and bits", kind = "pure",
    { "lerp", "v_lerp_u8", "012" },
    { "perm", "v_perm_b32", "012" },
    { "prng.b32", "v_prng_b32", "0" },
    { "bitop3", "v_bitop3_b32", "012i" },
  }, named("v_", "", "012", "sad.u8 sad.hi.u8 sad.u16 msad.u8 qsad.pk.u16.u8 mqsad.pk.u16.u8 mqsad.u32.u8"),
    named("v_", "", "012", "ashr.pk.i8.i32 ashr.pk.u8.i32")),
  { family = "Bytes and bits", kind = "convergent",
    { "s.wqm", "s_wqm_b32 s_wqm_b64", "0" },
    { "s.quadmask", "s_quadmask_b32 s_quadmask_b64", "0" },
    { "s.bitreplicate", "s_bitreplicate_b64_b32", "0" },
  },
  group({ family = "Cube maps and legacy arithmetic", kind = "pure" },
    named("v_", "_f32", "012", "cubeid cubesc cubetc cubema"),
    named("v_", "_f32", "0", "rcp.legacy rsq.legacy log.clamp")),
  group({ family = "Packing conversions", kind = "pure",
    { "cvt.pkrtz", "v_cvt_pk_rtz_f16_f32", "01" },
    { "cvt.pknorm.i16", "v_cvt_pk_norm_i16_f32", "01" },
    { "cvt.pknorm.u16", "v_cvt_pk_norm_u16_f32", "01" },
    { "cvt.pk.i16", "v_cvt_pk_i16_i32", "01" },
    { "cvt.pk.u16", "v_cvt_pk_u16_u32", "01" },
    { "cvt.pk.u8.f32", "v_cvt_pk_u8_f32", "012" },
    { "cvt.off.f32.i4", "v_cvt_off_f32_i4", "0" },
  }),
  group({ family = "8-bit floats", kind = "pure" },
    named("v_", "", "0p", "cvt.f32.fp8 cvt.f32.bf8"),
    named("v_", "", "0P", "cvt.pk.f32.fp8 cvt.pk.f32.bf8"),
    named("v_", "", "012H", "cvt.pk.fp8.f32 cvt.pk.bf8.f32"),
    named("v_", "", "012i", "cvt.sr.fp8.f32 cvt.sr.bf8.f32"),
    named("v_", "", "012", with_eight_bit_pairs("dot4.f32"))),
  group({ family = "Scaled and stochastic conversions", kind = "pure" },
    scaled("01p", "f32.fp8 f32.bf8 pk.f32.fp4 pk.f16.fp4 pk.bf16.fp4"),
    scaled("01P", each_pair("pk.%s.%s", "f32 f16 bf16", "fp8 bf8")),
    scaled("201pH", "f16.fp8 f16.bf8"),
    scaled("3012H", "pk.fp8.f32 pk.bf8.f32"),
    scaled("201H", each_pair("pk.%s.%s", "fp8 bf8", "f16 bf16")),
    scaled("201i", "pk.fp4.f16 pk.fp4.bf16"),
    scaled("3012i", "pk.fp4.f32 " .. each_pair("sr.%s.%s", "fp8 bf8 pk.fp4", "f32 f16 bf16")),
    scaled("01", each_pair("pk32.%s.%s", "f32 f16 bf16", "fp6 bf6")),
    scaled("01", each_pair("pk32.%s.%s", "fp6 bf6", "f16 bf16")),
    scaled("012", "2xpk16.fp6.f32 2xpk16.bf6.f32 " .. each_pair("sr.pk32.%s.%s", "fp6 bf6", "f32 f16 bf16")),
    named("v_", "", "201H", "cvt.sr.f16.f32 cvt.sr.bf16.f32")),
  { family = "Dot products", kind = "pure", signed = true,
    { "sdot2", "v_dot2_i32_i16", "012c" },
    { "sdot4", "v_dot4_i32_i8 v_dot4_i32_iu8", "012c" },
    { "sdot8", "v_dot8_i32_i4 v_dot8_i32_iu4", "012c" },
  },
  { family = "Dot products", kind = "pure",
    { "udot2", "v_dot2_u32_u16", "012c" },
    { "udot4", "v_dot4_u32_u8", "012c" },
    { "udot8", "v_dot8_u32_u4", "012c" },
    { "sudot4", "v_dot4_i32_iu8", "n0n12c" },
    { "sudot8", "v_dot8_i32_iu4", "n0n12c" },
    { "fdot2", "v_dot2_f32_f16", "012c" },
    { "fdot2.f32.bf16", "v_dot2_f32_bf16", "012c" },
    { "fdot2c.f32.bf16", "v_dot2_f32_bf16", "012c" },
    { "fdot2.f16.f16", "v_dot2_f16_f16", "012" },
    { "fdot2.bf16.bf16", "v_dot2_bf16_bf16", "012" },
  },

  { family = "Lanes", kind = "pure", divergent = true,
    { "mbcnt.lo", "v_mbcnt_lo_u32_b32", "01" },
    { "mbcnt.hi", "v_mbcnt_hi_u32_b32", "01" },
  },
  { family = "Lanes", kind = "convergent", divergent = true,
    { "inverse.ballot", "", "0" },
    { "ds.swizzle", "ds_swizzle_b32", "0i" },
    { "ds.permute", "ds_permute_b32", "03" },
    { "ds.bpermute", "ds_bpermute_b32", "03" },
    { "ds.bpermute.fi.b32", "ds_bpermute_fi_b32", "03" },
    { "permlane16.var", "v_permlane16_var_b32", "201fb" },
    { "permlanex16.var", "v_permlanex16_var_b32", "201fb" },
    { "permlane16.swap", "v_permlane16_swap_b32", "o0fb" },
    { "permlane32.swap", "v_permlane32_swap_b32", "o0fb" },
  },
  { family = "Lanes", kind = "convergent", divergent = true, each_dword = true,
    { "permlane16", "v_permlane16_b32", "3012fb" },
    { "permlanex16", "v_permlanex16_b32", "3012fb" },
    { "permlane64", "v_permlane64_b32", "0" },
  },
  { family = "Lanes", kind = "convergent", divergent = true, each_dword = true, needs = "dpp",
    { "mov.dpp", "v_mov_b32", "0drkb" },
    { "update.dpp", "v_mov_b32", "o0drkb" },
  },
  { family = "Lanes", kind = "convergent", divergent = true, each_dword = true, needs = "dpp8",
    { "mov.dpp8", "v_mov_b32", "0e" },
  },

  group({ family = "WMMA", kind = "convergent", divergent = true,
    { "wmma.f16.16x16x16.f16.tied", "v_wmma_f16_16x16x16_f16", "012h" },
    { "wmma.bf16.16x16x16.bf16.tied", "v_wmma_bf16_16x16x16_bf16", "012h" },
  }, named("v_", "", "012", "wmma.f32.16x16x16.f16 wmma.f32.16x16x16.bf16"),
    named("v_", "", "012", with_eight_bit_pairs("wmma.f32.16x16x16")),
    named("v_", "", "012h", "wmma.f16.16x16x16.f16 wmma.bf16.16x16x16.bf16"),
    named("v_", "", "n0n12c", prefixed("wmma.i32.", "16x16x16.iu8 16x16x16.iu4 16x16x32.iu4")),
    named("v_", "", "0132", prefixed("swmmac.", [[f32.16x16x32.f16 f32.16x16x32.bf16 f16.16x16x32.f16
      bf16.16x16x32.bf16 ]] .. with_eight_bit_pairs("f32.16x16x32"))),
    named("v_", "", "n0n132c", prefixed("swmmac.i32.", "16x16x32.iu8 16x16x32.iu4 16x16x64.iu4"))),
  { family = "WMMA", kind = "effect", divergent = true,
    { "global.load.tr.b64", "global_load_tr_b64", "0" },
    { "global.load.tr.b128", "global_load_tr_b128", "0" },
  },
  group({ family = "MFMA", kind = "convergent", divergent = true, needs = "agprs" },
    each([[f32.32x32x1f32 f32.16x16x1f32 f32.4x4x1f32 f32.32x32x2f32 f32.16x16x4f32
      f32.32x32x4f16 f32.16x16x4f16 f32.4x4x4f16 f32.32x32x8f16 f32.16x16x16f16
      i32.32x32x4i8 i32.16x16x4i8 i32.4x4x4i8 i32.32x32x8i8 i32.16x16x16i8
      f32.32x32x2bf16 f32.16x16x2bf16 f32.4x4x2bf16 f32.32x32x4bf16 f32.16x16x8bf16
      f32.32x32x4bf16.1k f32.16x16x4bf16.1k f32.4x4x4bf16.1k f32.32x32x8bf16.1k f32.16x16x16bf16.1k
      f64.16x16x4f64 f64.4x4x4f64]], older_mfma),
    named("v_", "", "012xyz", prefixed("mfma.", [[i32.16x16x32.i8 i32.32x32x16.i8 i32.16x16x64.i8
      i32.32x32x32.i8 f32.16x16x8.xf32 f32.32x32x4.xf32 f32.16x16x32.f16 f32.32x32x16.f16 f32.16x16x32.bf16
      f32.32x32x16.bf16 ]] .. with_eight_bit_pairs("f32.16x16x32 f32.32x32x16"))),
    named("v_", "", "0132xy", prefixed("smfmac.", [[f32.16x16x32.f16 f32.32x32x16.f16 f32.16x16x32.bf16
      f32.32x32x16.bf16 i32.16x16x64.i8 i32.32x32x32.i8 f32.16x16x64.f16 f32.32x32x32.f16 f32.16x16x64.bf16
      f32.32x32x32.bf16 i32.16x16x128.i8 i32.32x32x64.i8 ]]
      .. with_eight_bit_pairs("f32.16x16x64 f32.32x32x32 f32.16x16x128 f32.32x32x64")))),

  { family = "MFMA", kind = "effect", divergent = true,
    { "ds.read.tr4.b64", "ds_load_b64_tr_b4", "0" },
    { "ds.read.tr6.b96", "ds_load_b96_tr_b6", "0" },
    { "ds.read.tr8.b64", "ds_load_b64_tr_b8", "0" },
    { "ds.read.tr16.b64", "ds_load_b64_tr_b16", "0" },
  },
  { family = "Ray stacks", kind = "effect", divergent = true,
    { "ds.bvh.stack.rtn", "ds_bvh_stack_rtn_b32 ds_bvh_stack_push4_pop1_rtn_b32", "034i" },
    { "ds.bvh.stack.push4.pop1.rtn", "ds_bvh_stack_push4_pop1_rtn_b32 ds_bvh_stack_rtn_b32", "034i" },
    { "ds.bvh.stack.push8.pop1.rtn", "ds_bvh_stack_push8_pop1_rtn_b32", "034i" },
    { "ds.bvh.stack.push8.pop2.rtn", "ds_bvh_stack_push8_pop2_rtn_b64", "034i" },
  },

  group({ family = "Counters in memory", kind = "effect", divergent = true,
    { "ds.ordered.add", "ds_ordered_count", "m0___qlu" },
    { "ds.ordered.swap", "ds_ordered_count=4096", "m0___qlu" },
    { "global.atomic.ordered.add.b64", "global_atomic_ordered_add_b64", "03" },
  }, named("", "", "m_", "ds.append ds.consume"), named("", "", "3i", "ds.add.gs.reg.rtn ds.sub.gs.reg.rtn")),
  group({ family = "Global wave sync", kind = "effect" },
    named("", "", "0w", "ds.gws.init ds.gws.barrier ds.gws.sema.br"),
    named("", "", "w", "ds.gws.sema.v ds.gws.sema.p ds.gws.sema.release.all")),

  group({ family = "Wave control", kind = "effect",
    { "s.getreg", "s_getreg_b32", "i" },
    { "s.setreg", "s_setreg_b32", "i0" },
    { "s.sendmsg.rtn", "s_sendmsg_rtn_b32 s_sendmsg_rtn_b64", "i" },
    { "s.ttracedata", "s_ttracedata", "m" },
    { "s.wait.event.export.ready", "s_wait_event=2", "" },
    { "s.get.barrier.state", "s_get_barrier_state", "0" },
    { "s.barrier.signal.isfirst", "s_barrier_signal_isfirst", "0" },
    { "llvm.read_register", "", "i" },
    { "llvm.write_register", "", "i0" },
  }, named("", "", "i", [[s.nop s.sleep s.sethalt s.setprio s.incperflevel s.decperflevel s.ttracedata.imm
      s.barrier.wait s.waitcnt s.wait.loadcnt s.wait.storecnt s.wait.samplecnt s.wait.bvhcnt s.wait.expcnt
      s.wait.dscnt s.wait.kmcnt]]),
    named("", "", "im", "s.sendmsg s.sendmsghalt"),
    named("", "", "0", "s.sleep.var s.barrier.signal"),
    named("", "", "", "s.get.waveid.in.workgroup")),
  { family = "Wave control", kind = "effect", divergent = true, { "init.whole.wave", "", "" } },
  { family = "Wave control", kind = "effect", needs = "pops_register", { "pops.exiting.wave.id", "", "" } },
  { family = "Wave control", kind = "pure", needs = "group_ids_in_ttmp", { "wave.id", "", "" } },
  { family = "Wave control", kind = "convergent",
    { "s.getpc", "", "" },
    { "llvm.returnaddress", "", "_" },
  },
  group({ family = "Clocks", kind = "effect",
    { "llvm.readcyclecounter", "", "" },
    { "llvm.readsteadycounter", "s_memrealtime s_sendmsg_rtn_b64=131", "" },
  }, named("", "", "", "s.memtime s.memrealtime")),
  group({ family = "Cache control", kind = "effect" },
    named("", "", "", [[s.dcache.inv s.dcache.inv.vol s.dcache.wb s.dcache.wb.vol buffer.wbinvl1
      buffer.wbinvl1.vol buffer.wbinvl1.sc]])),
}
