-- The simulator's shortcuts must give the bits of its general way. One undefined lane sends an instruction
-- that way; running it a lane at a time keeps one unusual value from doing the same to the others.
local assembly = require "tests.support.assembly"
local wk = require "wavekiln"

local ITEMS, ROUNDS = 256, 6

local EDGES = {
  0, 1, 2, 31, 32, 33, 63, 126, 127, 128, 0xffff, 0x7fffff, 0x800000, 0x800001, 0xffffff, 0x1000000,
  0xb800000, 0xc000000, 0x1f800000, 0x33000000, 0x3effffff, 0x3f000000, 0x3f7fffff, 0x3f800000, 0x3fc00000,
  0x40200000, 0x4b000001, 0x4effffff, 0x4f000000, 0x4f800000, 0x6f800000, 0x7e000000, 0x7e800000, 0x7f7fffff,
  0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffff81, 0x7fffff82, 0x7fffffff,
}

local function random_word()
  local kind, sign = math.random(8), math.random(0, 1) << 31
  if kind <= 4 then return EDGES[math.random(#EDGES)] | sign end
  if kind == 5 then return sign end
  if kind == 6 then return math.random(-200, 200) & 0xffffffff end
  if kind == 7 then return math.random(118, 136) << 23 | math.random(0, 0x7fffff) | sign end
  return math.random(0, 0xffffffff)
end

local function random_inputs()
  math.randomseed(1)
  local rounds = {}
  for round = 1, ROUNDS do
    local words = {}
    for i = 1, 4 * ITEMS do words[i] = string.pack("I4", random_word()) end
    rounds[round] = table.concat(words)
  end
  return rounds
end

local function forms(operands, names)
  local list = {}
  for name in names:gmatch "%S+" do list[#list + 1] = ("v_%s %s"):format(name, operands) end
  return list
end

-- Each reads v2 to v5 and perhaps the mask vcc, and writes v[6:7] or vcc.
local SHARED = {
  forms("v6, v2", "mov_b32 not_b32 floor_f32 ceil_f32 trunc_f32 rndne_f32 fract_f32 rcp_f32 sqrt_f32 \z
    rsq_f32 exp_f32 log_f32 frexp_mant_f32 frexp_exp_i32_f32 cvt_f32_i32 cvt_f32_u32 cvt_i32_f32 \z
    cvt_u32_f32"),
  forms("v6, v2, v3", "mul_lo_u32 mul_hi_u32 mul_hi_i32 mul_u32_u24 mul_i32_i24 min_u32 max_u32 min_i32 \z
    max_i32 and_b32 or_b32 xor_b32 lshlrev_b32 lshrrev_b32 ashrrev_i32 add_f32 sub_f32 subrev_f32 mul_f32 \z
    min_f32 max_f32 ldexp_f32"),
  forms("v6, v2, v3, v4", "add3_u32 mad_u32_u24 mad_i32_i24 med3_i32 or3_b32 and_or_b32 bfi_b32 bfe_u32 \z
    lshl_add_u32 lshl_or_b32 add_lshl_u32 alignbit_b32 fma_f32 min3_f32 max3_f32 med3_f32 div_fmas_f32 \z
    div_fixup_f32"),
  forms("$vcc, v2, v3", "cmp_lt_f32 cmp_nge_f32 cmp_lg_f32 cmp_u_f32 cmp_eq_f32 cmp_class_f32 cmp_le_i32 \z
    cmp_ne_i32 cmp_gt_u32 cmp_ge_u32"),
  forms("v6, $vcc, v2, v3", "add_co_u32 sub_co_u32 subrev_co_u32"),
  forms("v[6:7], v2, v[4:5]", "lshlrev_b64 lshrrev_b64 ashrrev_i64"),
  forms("v[6:7], $vcc, v2, v3, v[4:5]", "mad_u64_u32 mad_i64_i32"),
  { "v_cndmask_b32 v6, -v2, |v3|, $vcc", "v_div_scale_f32 v6, $vcc, v2, v2, v3", "v_mul_f32 v6, -|v2|, s10",
    "v_div_scale_f32 v6, $vcc, v2, v3, v2", "v_add_f32 v6, v2, v3 clamp", "v_fma_f32 v6, v2, -4.0, v3",
    "v_mad_i64_i32 v[6:7], $vcc, v2, v3, -5" },
}

local TARGETS = {
  { chip = "gfx90a", wave = 64, vcc = "vcc", exec = "exec",
    forms("v6, v2, v3", "add_u32 sub_u32 subrev_u32"), forms("v6, v2, v3, v4", "mad_f32"),
    forms("v6, vcc, v2, v3, vcc", "addc_co_u32 subb_co_u32 subbrev_co_u32"),
    { "v_pk_add_f32 v[6:7], v[2:3], v[4:5] op_sel:[1,0] neg_hi:[0,1]", "v_pk_mul_f32 v[6:7], v[2:3], v[4:5]",
      "v_pk_fma_f32 v[6:7], v[2:3], v[4:5], v[2:3] op_sel_hi:[1,0,0]" } },
  { chip = "gfx1100", wave = 32, vcc = "vcc_lo", exec = "exec_lo",
    forms("v6, v2, v3, v4", "minmax_i32 maxmin_i32 minmax_f32 maxmin_f32 xor3_b32 xad_u32"),
    { "v_dual_fmac_f32 v6, v2, v3 :: v_dual_cndmask_b32 v7, v3, v4",
      "v_dual_mov_b32 v6, v2 :: v_dual_add_nc_u32 v7, v3, v4", "v_fmaak_f32 v6, v2, v3, 0x40490fdb" } },
}

local SETTLE = { gfx90a = "s_nop 7", gfx1100 = "s_waitcnt_depctr 0" }

local WRAPPERS = {
  general = "v_writelane_b32 v2, s20, $last; $once",
  whole = "$once",
  single = "s_mov_b$wave $exec, 1; 1: $once; s_lshl_b$wave $exec, $exec, 1; s_cbranch_execnz 1b; \z
    s_mov_b$wave $exec, -1",
}

local function body(target, instruction, way, denormals)
  local fields = { last = target.wave - 1, wave = target.wave, exec = target.exec, vcc = target.vcc,
    settle = SETTLE[target.chip], denormals = denormals, instruction = instruction:gsub("%$vcc", target.vcc) }
  fields.once = ("v_cmp_gt_i32 $vcc, 0, v5; $settle; $instruction; $settle; v_cndmask_b32 v8, 0, 1, $vcc")
    :gsub("%$(%w+)", fields)
  return (("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), $denormals; s_mov_b32 s10, 0x3e99999a; \z
    v_mov_b32 v6, v4; v_mov_b32 v7, 0;" .. WRAPPERS[way]
    .. "; v_mov_b32 v2, v6; v_mov_b32 v3, v7; v_mov_b32 v4, v8"):gsub("%$(%w+)", fields))
end

local function run(program, number, input)
  local data = wk.buffer(input)
  assert(program:run("k" .. number, { grid = { ITEMS }, group = { ITEMS }, args = { data } }))
  return data:bytes()
end

local function words_at(bytes, item)
  return ("%08x %08x %08x %08x"):format(string.unpack("I4I4I4I4", bytes, 16 * item + 1))
end

local function compare(target, instruction, input, expected, found)
  for first = 0, ITEMS - 1, target.wave do
    local from, to = 16 * first + 1, 16 * (first + target.wave - 1)
    for item = first, expected:sub(from, to) == found:sub(from, to) and -1 or first + target.wave - 2 do
      assert.are.equal(words_at(expected, item), words_at(found, item),
        instruction .. " of " .. words_at(input, item))
    end
  end
end

describe("the simulator's shortcuts", function()
  local inputs = random_inputs()
  for _, target in ipairs(TARGETS) do
    it("agree with its general way on " .. target.chip, function()
      for _, group in ipairs(table.move(SHARED, 1, #SHARED, #target + 1, { table.unpack(target) })) do
        local bodies = {}
        for _, instruction in ipairs(group) do
          for _, denormals in ipairs { 3, 0 } do
            for _, way in ipairs { "general", "whole", "single" } do
              bodies[#bodies + 1] = body(target, instruction, way, denormals)
            end
          end
        end
        local program = assembly.kernels(bodies, target.chip)
        for number = 1, #bodies, 3 do
          local instruction = group[(number - 1) // 6 + 1]
          for round, input in ipairs(inputs) do
            compare(target, instruction, input, run(program, number, input),
              run(program, number + (round == 1 and 1 or 2), input))
          end
        end
      end
    end)
  end
end)

-- Each reads s[4:5], s[6:7] and scc, and writes s[8:9] or scc.
describe("the simulator's scalar shortcuts", function()
  local instructions = { "s_mov_b32 s8, s4", "s_mov_b64 s[8:9], s[4:5]", "s_mov_b64 s[8:9], -3",
    "s_movk_i32 s8, 0x8001", "s_addk_i32 s8, 0x8001", "s_mulk_i32 s8, 0x8001", "s_add_u32 s8, -7, s6",
    "s_and_b64 s[8:9], s[4:5], 0x80000001", "s_add_i32 null, s4, s6" }
  for name in ("cselect_b and_b or_b xor_b and_not1_b"):gmatch "%S+" do
    table.insert(instructions, ("s_%s32 s8, s4, s6"):format(name))
    table.insert(instructions, ("s_%s64 s[8:9], s[4:5], s[6:7]"):format(name))
  end
  for name in ("add_u addc_u sub_u subb_u add_i sub_i mul_i lshl_b lshr_b ashr_i"):gmatch "%S+" do
    table.insert(instructions, ("s_%s32 s8, s4, s6"):format(name))
  end
  for relation in ("eq lg gt ge lt le"):gmatch "%S+" do
    table.insert(instructions, ("s_cmp_%s_i32 s4, s6"):format(relation))
    table.insert(instructions, ("s_cmp_%s_u32 s4, s6"):format(relation))
  end

  -- s20 is undefined, and holds 0xcdcdcdcd. So s21 is an undefined zero, with which `blur` makes the sources
  -- undefined and leaves their values.
  local function over_lanes(instruction, blur)
    return ("s_mov_b32 s21, 0xcdcdcdcd; s_xor_b32 s21, s21, s20; s_mov_b32 s10, 0; 1: \z
      v_readlane_b32 s4, v2, s10; v_readlane_b32 s5, v3, s10; v_readlane_b32 s6, v4, s10; \z
      v_readlane_b32 s7, v5, s10; %s; s_mov_b32 s8, s4; s_mov_b32 s9, 5; s_bitcmp1_b32 s10, 0; %s; \z
      s_cselect_b32 s11, 1, 0; v_writelane_b32 v2, s8, s10; v_writelane_b32 v3, s9, s10; \z
      v_writelane_b32 v4, s11, s10; s_add_u32 s10, s10, 1; s_cmp_lt_u32 s10, 32; s_cbranch_scc1 1b")
      :format(blur and "s_xor_b32 s4, s4, s21; s_xor_b32 s6, s6, s21" or "", instruction)
  end

  it("agree with its general way", function()
    local bodies = {}
    for i, instruction in ipairs(instructions) do
      bodies[2 * i - 1], bodies[2 * i] = over_lanes(instruction, true), over_lanes(instruction, false)
    end
    local program = assembly.kernels(bodies, "gfx1100")
    for _, input in ipairs(random_inputs()) do
      for i, instruction in ipairs(instructions) do
        compare({ wave = 32 }, instruction, input, run(program, 2 * i - 1, input), run(program, 2 * i, input))
      end
    end
  end)
end)

describe("the simulator's shortcuts for memory", function()
  local ADDRESSES = { adjacent = "v_mov_b32 v6, v0", reversed = "v_xor_b32 v6, 63, v0",
    ["reversed by blocks"] = "v_xor_b32 v6, 56, v0", overlapping = "v_and_b32 v6, 0xc7, v0" }
  local WAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)"
  local ACCESSES = {
    { 4, "global_store_dword v6, v2, s[2:3]", "global_load_dword v3, v6, s[2:3]" },
    { 16, "global_store_dwordx4 v6, v[2:5], s[2:3]", "global_load_dwordx4 v[2:5], v6, s[2:3]" },
    { 4, "ds_write_b32 v6, v2", "ds_read_b32 v3, v6" },
    { 8, "ds_write_b64 v6, v[2:3]", "ds_read_b64 v[4:5], v6" },
    { 16, "ds_write_b128 v6, v[2:5]", "ds_read_b128 v[2:5], v6" },
  }

  local function lane_by_lane(access)
    return ("s_mov_b64 exec, 1; 1: %s; s_lshl_b64 exec, exec, 1; s_cbranch_execnz 1b; s_mov_b64 exec, -1")
      :format(access)
  end

  for name, address in pairs(ADDRESSES) do
    it("move " .. name .. " lanes as if one by one", function()
      local bodies, input = {}, random_inputs()[1]
      for i, access in ipairs(ACCESSES) do
        local start = ("%s; v_mul_u32_u24 v6, %d, v6"):format(address, access[1])
        bodies[2 * i - 1] =
          table.concat({ start, lane_by_lane(access[2]), lane_by_lane(access[3]), WAIT }, ";")
        bodies[2 * i] = table.concat({ start, access[2], access[3], WAIT }, ";")
      end
      local program = assembly.kernels(bodies, "gfx900")
      local function run_wave(number)
        local data = wk.buffer(input)
        assert(program:run("k" .. number, { grid = { 64 }, group = { 64 }, args = { data } }))
        return data:bytes()
      end
      for i, access in ipairs(ACCESSES) do assert(run_wave(2 * i - 1) == run_wave(2 * i), access[2]) end
    end)
  end
end)

-- An address with a level, even level 0, sends an image instruction the general way.
describe("the simulator's shortcuts for images", function()
  local KERNEL = [[
    define amdgpu_kernel void @%s(ptr addrspace(1) %%data, ptr addrspace(4) %%image,
      ptr addrspace(4) %%sampler,
                                  i32 %%level) {
      %%item = call i32 @llvm.amdgcn.workitem.id.x()
      %%slot = getelementptr <4 x float>, ptr addrspace(1) %%data, i32 %%item
      %%at = load <2 x float>, ptr addrspace(1) %%slot
      %%x = extractelement <2 x float> %%at, i32 0 %%y = extractelement <2 x float> %%at, i32 1
      %%column = fptosi float %%x to i32 %%row = fptosi float %%y to i32 %%lod = bitcast i32 %%level to float
      %%t = load <8 x i32>, ptr addrspace(4) %%image %%s = load <4 x i32>, ptr addrspace(4) %%sampler
      %%texel = call <4 x float> @llvm.amdgcn.image.%s, i32 0, i32 0)
      store <4 x float> %%texel, ptr addrspace(1) %%slot
      ret void
    }]]
  local SAMPLER = "<8 x i32> %t, <4 x i32> %s, i1 0"
  local source = KERNEL:format("sample", "sample.lz.2d(i32 15, float %x, float %y, " .. SAMPLER)
    .. KERNEL:format("sample_level", "sample.l.2d(i32 15, float %x, float %y, float %lod, " .. SAMPLER)
    .. KERNEL:format("load", "load.2d(i32 15, i32 %column, i32 %row, <8 x i32> %t")
    .. KERNEL:format("load_level", "load.mip.2d(i32 15, i32 %column, i32 %row, i32 %level, <8 x i32> %t")

  local function floats(count, value)
    local packed = {}
    for i = 1, count do packed[i] = string.pack("f", value(i)) end
    return table.concat(packed)
  end

  -- The first waves stay well inside the image, and the others go past its edges.
  local function coordinates(scale)
    return floats(4 * ITEMS, function(i)
      local texels = i <= 2 * ITEMS and math.random(512, 7 * 1024) or math.random(-3 * 1024, 11 * 1024)
      return (i % 3 == 0 and texels // 256 * 256 - 2 or texels) / 1024 * scale
    end)
  end

  local function agree(program, kernel, image, sampler)
    local results, input = {}, coordinates(sampler.normalized and 1 / 8 or 1)
    for i, name in ipairs { kernel, kernel .. "_level" } do
      local data = wk.buffer(input)
      assert(program:run(name,
        { grid = { ITEMS }, group = { ITEMS }, args = { data, image, wk.sampler(sampler), 0 } }))
      results[i] = data:bytes()
    end
    for item = 0, results[1] == results[2] and -1 or ITEMS - 1 do
      assert.are.equal(words_at(results[2], item), words_at(results[1], item), words_at(input, item))
    end
  end

  local function compiled(text, chip)
    return assert(wk.compile(assert(wk.parse(text, "images.ll")), { chip = chip }))
  end

  local STORE = [[
    define amdgpu_kernel void @%s(ptr addrspace(4) %%image, i32 %%level) {
      %%item = call i32 @llvm.amdgcn.workitem.id.x()
      %%x = urem i32 %%item, 9 %%y = udiv i32 %%item, 9 %%red = uitofp i32 %%item to float
      %%data = insertelement <2 x float> <float 0.0, float 0.5>, float %%red, i32 0
      %%t = load <8 x i32>, ptr addrspace(4) %%image
      call void @llvm.amdgcn.image.store%s.2d(<2 x float> %%data, i32 %d, i32 %%x, i32 %%y, %s <8 x i32> %%t,
        i32 0, i32 0)
      ret void
    }]]

  for _, chip in ipairs { "gfx900", "gfx1200" } do
    it("store some components as its general way does on " .. chip, function()
      for _, mask in ipairs { 3, 5, 12 } do
        local program = compiled(STORE:format("store", "", mask, "")
          .. STORE:format("level", ".mip", mask, "i32 %level,"), chip)
        local function stored(kernel)
          local image = wk.image { width = 8, height = 8, bytes = floats(256, function() return -1 end) }
          assert(program:run(kernel, { grid = { 64 }, group = { 64 }, args = { image, 0 } }))
          return image:bytes()
        end
        assert(stored("store") == stored("level"), "mask " .. mask)
      end
    end)
  end

  it("notice that an instruction gets another descriptor", function()
    local program = compiled([[
      define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %even, ptr addrspace(4) %odd) {
        %group = call i32 @llvm.amdgcn.workgroup.id.x() %is_odd = trunc i32 %group to i1
        %image = select i1 %is_odd, ptr addrspace(4) %odd, ptr addrspace(4) %even
        %t = load <8 x i32>, ptr addrspace(4) %image
        %red = call float @llvm.amdgcn.image.load.2d(i32 1, i32 0, i32 0, <8 x i32> %t, i32 0, i32 0)
        %to = getelementptr float, ptr addrspace(1) %out, i32 %group
        store float %red, ptr addrspace(1) %to
        ret void
      }]], "gfx900")
    local function texel(value)
      return wk.image { width = 1, height = 1, bytes = string.pack("f", value):rep(4) }
    end
    local out = wk.buffer(12)
    assert(program:run("k", { grid = { 3 }, group = { 1 }, args = { out, texel(1), texel(2) } }))
    assert.are.equal(string.pack("fff", 1, 2, 1), out:bytes())
  end)

  for _, chip in ipairs { "gfx900", "gfx1100" } do
    it("agree with its general way on " .. chip, function()
      local program = compiled(source, chip)
      math.randomseed(1)
      for _, channels in ipairs { "r", "rg", "rgba" } do
        local image = wk.image { width = 8, height = 8, channels = channels,
          bytes = floats(64 * #channels, function(i) return i == 9 and math.huge or math.random() - 0.5 end) }
        agree(program, "load", image, {})
        for _, addressing in ipairs { "clamp_to_edge", "clamp", "repeat" } do
          for bits = 0, 3 do
            agree(program, "sample", image,
              { addressing = addressing, filter = bits % 2 == 1 and "linear" or "nearest",
                normalized = bits > 1 })
          end
        end
      end
    end)
  end
end)
