-- Matrix instructions, 8-bit floats and transposing loads, in LLVM's code and in ours.
local assembly = require "tests.support.assembly"
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local function on_both_engines(chip, case, check)
  for _, engine in ipairs { "llvm", "native" } do
    local memory, wave = lanes.check(chip, case, engine)
    if check then check(memory, wave) end
  end
end

local function nothing() end

-- The bits of a small whole number in each type of element.
local function small_float(exponent_bits, fraction_bits, bias)
  return function(x)
    local bits = lanes.float(x)
    return x == 0 and 0 or bits >> 31 << exponent_bits + fraction_bits
      | (bits >> 23 & 0xff) - 127 + bias << fraction_bits | (bits & 0x7fffff) >> 23 - fraction_bits
  end
end

local function element_type(name, chip)
  local more = chip == "gfx942" and 1 or 0
  return table.unpack(({
    f16 = { 16, lanes.half }, bf16 = { 16, small_float(8, 7, 127) }, f32 = { 32, lanes.float },
    fp8 = { 8, small_float(4, 3, 7 + more) }, bf8 = { 8, small_float(5, 2, 15 + more) },
    i8 = { 8, math.tointeger }, i4 = { 4, math.tointeger },
    f64 = { 64, function(x) return (string.unpack("i8", string.pack("d", x))) end },
  })[name])
end

local function pack_items(name, chip, count, value)
  local bits, encode = element_type(name, chip)
  local words = { 0, 0, 0, 0 }
  for item = 0, count - 1 do
    local word = item * bits // 64 + 1
    words[word] = words[word] | (encode(value(item)) & -1 >> 64 - bits) << item * bits % 64
  end
  return string.pack("i8i8i8i8", table.unpack(words))
end

local function a(row, k) return (row * 3 + k * 5 + k // 8) % 7 - 3 end
local function b(k, column) return (k * 2 + column * 3 + k // 4) % 5 - 2 end

-- The two places among four that a sparse A stores, for each row and each four of its columns.
local PAIRS = { { 0, 1 }, { 0, 2 }, { 0, 3 }, { 1, 2 }, { 1, 3 }, { 2, 3 } }
local function sparse_column(row, stored)
  return stored // 2 * 4 + PAIRS[(row + stored // 2) % 6 + 1][stored % 2 + 1]
end

-- A lane has one row of A and one column of B, or a run of each: `group` is which run.
local function lane_bytes(t, lane)
  local line, group, groups = lane % t.side, lane // t.side, t.wave // t.side
  local per_lane = t.depth // groups
  local stored = t.sparse and per_lane // 2 or per_lane
  local function column_of(item)
    return t.sparse and sparse_column(line, group * stored + item) or group * stored + item
  end
  local indices = 0
  for item = 0, t.sparse and stored - 1 or -1 do indices = indices | column_of(item) % 4 << 2 * item end
  local row_of = t.row_of_b or function(_, item) return group * per_lane + item end
  return pack_items(t.a, t.name, stored, function(item) return a(line, column_of(item)) end)
    .. pack_items(t.b, t.name, per_lane, function(item) return b(row_of(group, item), line) end)
    .. ("I4c60"):pack(indices << (t.index_shift or 0), "")
end

local function result_row(t, lane, item)
  local group = lane // t.side
  if t.name:find "^gfx12" then
    return t.wave == 32 and 8 * group + item or group % 2 * 8 + group // 2 * 4 + item
  end
  if t.a == "f64" then return group + 4 * item end
  return item % 4 + 4 * group + item // 4 * (256 // t.side)
end

local function product(t, row, column)
  local sum = 0
  for stored = 0, (t.sparse and t.depth // 2 or t.depth) - 1 do
    local k = t.sparse and sparse_column(row, stored) or stored
    sum = sum + a(row, k) * b(k, column)
  end
  return sum * (t.sign or 1)
end

-- The product is added twice, so that the second instruction depends on the first.
local function multiplies(chips, intrinsic, types, t)
  t.a, t.b, t.x, t.y = table.unpack(types)
  t.side, t.depth = intrinsic:match "%.(%d+)x%d+x(%d+)"
  t.side, t.depth, t.sparse = tonumber(t.side), tonumber(t.depth), intrinsic:find "^s"
  local kind, format = table.unpack(({ f32 = { "float", "f" }, i32 = { "i32", "i4" },
    f64 = { "double", "d" } })[intrinsic:match "%.(%w+)"])
  it(intrinsic .. " on " .. chips, function()
    for chip in chips:gmatch "%S+" do
      t.name, t.wave = chip, lanes.target(chip).wave
      local items = t.side * t.side // t.wave
      t.result, t.index = ("<%d x %s>"):format(items, kind), t.index or "i32"
      local call = ("call $result @llvm.amdgcn.%s(%s$x %%x, %s$y %%y, $result SUM%s%s)"):format(intrinsic,
        t.signed or "", t.signed or "", t.sparse and ", $index %i" or "", t.rest or "")
      local code = [[%p = getelementptr [128 x i8], ptr addrspace(1) %memory, i32 %lane
        %q = getelementptr i8, ptr addrspace(1) %p, i32 32 %s = getelementptr i8, ptr addrspace(1) %p, i32 64
        %x = load $x, ptr addrspace(1) %p, align 4 %y = load $y, ptr addrspace(1) %q, align 4
        %i = load $index, ptr addrspace(1) %s, align 4
        %once = ]] .. call:gsub("SUM", "zeroinitializer") .. " %twice = " .. call:gsub("SUM", "%%once")
        .. " store $result %twice, ptr addrspace(1) %p, align 4 %r = add i32 0, 0"
      local memory = lanes.pack("c128", t.wave, function(lane) return lane_bytes(t, lane) end)
      on_both_engines(chip, { code = code:gsub("%$(%a+)", t), memory = memory, wanted = nothing },
        function(bytes)
        for lane = 0, t.wave - 1 do
          local found, wanted = { format:rep(items):unpack(bytes, 128 * lane + 1) }, {}
          for item = 1,
            items do wanted[item] = 2 * product(t, result_row(t, lane, item - 1), lane % t.side) end
          assert.are.same(wanted, { table.unpack(found, 1, items) })
        end
      end)
    end
  end)
end

local function vector(count, type) return ("<%d x %s>"):format(count, type) end
local function alike(element, type) return { element, element, type, type } end

describe("MFMA", function()
  local function dense(chips, name, types, t)
    multiplies(chips, "mfma." .. name, types, t or { rest = ", i32 0, i32 0, i32 0" })
  end
  dense("gfx908 gfx90a gfx942 gfx950", "f32.32x32x2f32", alike("f32", "float"))
  dense("gfx908 gfx90a gfx942 gfx950", "f32.32x32x8f16", alike("f16", vector(4, "half")))
  dense("gfx908 gfx90a", "i32.16x16x16i8", alike("i8", "i32"))
  dense("gfx908", "f32.16x16x8bf16", alike("bf16", vector(2, "i16")))
  dense("gfx90a gfx942", "f32.16x16x16bf16.1k", alike("bf16", vector(4, "i16")))
  dense("gfx90a gfx942 gfx950", "f64.16x16x4f64", alike("f64", "double"))
  dense("gfx942", "f64.16x16x4f64", alike("f64", "double"), { rest = ", i32 0, i32 0, i32 2", sign = -1 })
  dense("gfx942", "f32.16x16x8.xf32", alike("f32", vector(2, "float")))
  dense("gfx942", "i32.32x32x16.i8", alike("i8", "i64"))
  dense("gfx942 gfx950", "f32.16x16x32.fp8.bf8", { "fp8", "bf8", "i64", "i64" })
  dense("gfx950", "f32.16x16x32.f16", alike("f16", vector(8, "half")))

  local FIRST_SET = ", i32 0, i32 0"
  multiplies("gfx942 gfx950", "smfmac.f32.16x16x32.f16",
    { "f16", "f16", vector(4, "half"), vector(8, "half") },
    { rest = ", i32 0, i32 2", index_shift = 16 })
  multiplies("gfx942", "smfmac.i32.32x32x32.i8", { "i8", "i8", vector(2, "i32"), vector(4, "i32") },
    { rest = FIRST_SET })
  multiplies("gfx942", "smfmac.f32.16x16x64.bf8.fp8", { "bf8", "fp8", vector(2, "i32"), vector(4, "i32") },
    { rest = ", i32 0, i32 1", index_shift = 16 })
  multiplies("gfx950", "smfmac.f32.16x16x64.f16", { "f16", "f16", vector(8, "half"), vector(16, "half") },
    { rest = FIRST_SET, row_of_b = function(group, item) return item // 8 * 32 + 8 * group + item % 8 end })
end)

describe("WMMA", function()
  local SIGNED = "i1 1, "
  multiplies("gfx1200", "wmma.f32.16x16x16.bf8.fp8", { "bf8", "fp8", vector(2, "i32"), vector(2, "i32") }, {})
  multiplies("gfx1200/64", "wmma.f32.16x16x16.fp8.fp8", alike("fp8", "i32"), {})
  multiplies("gfx1200", "wmma.i32.16x16x32.iu4", alike("i4", vector(2, "i32")),
    { signed = SIGNED, rest = ", i1 0" })
  multiplies("gfx1200", "swmmac.f32.16x16x32.f16", { "f16", "f16", vector(8, "half"), vector(16, "half") },
    { index = "i16" })
  multiplies("gfx1200/64", "swmmac.f32.16x16x32.bf16", { "bf16", "bf16", vector(4, "i16"), vector(8, "i16") },
    { index = "i8" })
  multiplies("gfx1200", "swmmac.i32.16x16x64.iu4", { "i4", "i4", vector(2, "i32"), vector(4, "i32") },
    { signed = SIGNED, rest = ", i1 0" })
end)

describe("the hazards of matrices", function()
  local MFMA = "v_mfma_f32_16x16x16f16 a[0:3], v[2:3], v[4:5], a[12:15]"
  local function nops(count) return ("s_nop 0;"):rep(count) end
  for _, row in ipairs {
    { "gfx908", MFMA, 10, "v_accvgpr_read_b32 v2, a3" },
    { "gfx908", MFMA, 7, "v_accvgpr_write_b32 a1, v2" },
    { "gfx908", "v_accvgpr_write_b32 a1, v2", 3, "v_accvgpr_read_b32 v2, a1" },
    { "gfx908", "v_mov_b32 v2, 0", 2, "v_accvgpr_write_b32 a1, v2" },
    { "gfx908", MFMA, 2, "v_mfma_f32_4x4x4f16 a[8:11], v[2:3], v[4:5], a[2:5]" },
    { "gfx90a", "v_mov_b32 v4, 0", 2, "v_mfma_f32_4x4x4f16 v[8:11], v[2:3], v[4:5], 0" },
    { "gfx90a", "v_mfma_f32_16x16x16f16 v[8:11], v[2:3], v[4:5], 0", 11, "v_mov_b32 v2, v9" },
    { "gfx90a", "v_mfma_f32_16x16x16f16 v[8:11], v[2:3], v[4:5], v[12:15]", 7, "v_mov_b32 v13, 0" },
    { "gfx90a", "v_mfma_f64_4x4x4f64 v[8:9], v[2:3], v[4:5], 0", 9, "global_store_dword v1, v8, s[2:3]" },
    { "gfx90a", "v_dot4_u32_u8 v6, v2, v3, v4", 3, "v_mov_b32 v2, v6" },
    { "gfx942", "v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], 0", 7, "v_mov_b32 v2, v9" },
    { "gfx942", "v_mfma_f32_16x16x4_f32 v[8:11], v2, v3, 0", 10,
      "v_mfma_f32_16x16x4_f32 v[12:15], v8, v3, 0" },
  } do
    local chip, first, states, second = table.unpack(row)
    it(("need %d wait states between %s and %s on %s"):format(states, first, second, chip), function()
      local program = assembly.kernels({ first .. ";" .. nops(states) .. second .. ";s_nop 15",
        first .. ";" .. nops(states - 1) .. second }, chip)
      local launch = { grid = { 64 }, args = { wk.buffer(1024) } }
      assert(program:run("k1", launch))
      assert.matches(("needs %d wait states"):format(states), tostring(select(2, program:run("k2", launch))))
    end)
  end

  it("include a WMMA that multiplies the result of the one before", function()
    local pair = "v_wmma_f16_16x16x16_f16 v[8:11], v[2:5], v[2:5], 0; %s \z
      v_wmma_f16_16x16x16_f16 v[12:15], v[8:11], v[2:5], 0"
    local program = assembly.kernels({ pair:format "v_nop;", pair:format "s_nop 0;" }, "gfx1200")
    local launch = { grid = { 32 }, args = { wk.buffer(512) } }
    assert(program:run("k1", launch))
    assert.matches("needs another vector instruction", tostring(select(2, program:run("k2", launch))))
  end)
end)

describe("8-bit floats", function()
  local float = lanes.float
  local FLOATS = "%x = bitcast i32 %a to float %y = bitcast i32 %b to float\n"

  -- Each row is a lane's inputs and then its results.
  local function computes(chips, type, call, inputs, rows)
    it(call .. " on " .. chips, function()
      for chip in chips:gmatch "%S+" do
        on_both_engines(chip,
          { type = type, code = FLOATS .. ("%%r = call %s @llvm.amdgcn.%s"):format(type, call),
          given = function(lane) return table.unpack(rows[lane % #rows + 1], 1, inputs) end,
          wanted = function(lane) return table.unpack(rows[lane % #rows + 1], inputs + 1) end })
      end
    end)
  end

  local OCP, NAN = "gfx950 gfx1200", 0x7fc00000
  computes(OCP, "float", "cvt.f32.fp8(i32 %a, i32 1)", 1,
    { { 0x7e00, float(448) }, { 0x8100, float(-2 ^ -9) }, { 0x7f00, NAN }, { 0xff8000, 0x80000000 } })
  computes("gfx942", "float", "cvt.f32.fp8(i32 %a, i32 2)", 1,
    { { 0x7f0000, float(240) }, { 0x10000, float(2 ^ -10) }, { 0x800000, NAN } })
  computes(OCP, "<2 x float>", "cvt.pk.f32.bf8(i32 %a, i1 1)", 1,
    { { 0xfc7b0000, float(57344), float(-math.huge) }, { 0x013c0000, float(1), float(2 ^ -16) } })
  computes(OCP, "i32", "cvt.pk.fp8.f32(float %x, float %y, i32 %c, i1 1)", 3,
    { { float(1.0625), float(-1.1875), 0x1234, 0xba381234 }, { float(464), float(480), 0, 0x7f7e0000 },
      { float(2 ^ -10), float(3 * 2 ^ -10), 0, 0x02000000 } })
  computes("gfx942", "i32", "cvt.pk.bf8.f32(float %x, float %y, i32 %c, i1 0)", 3,
    { { float(1), float(-1e-9), 0x12345678, 0x12340040 }, { float(57344), float(1e5), 0, 0x807f } })
  computes(OCP, "i32", "cvt.sr.fp8.f32(float %x, i32 %b, i32 %c, i32 2)", 3,
    { { float(1.0625), 0x7fffffff, -1, 0xff38ffff }, { float(1.0625), 0x80000000, 0, 0x390000 } })
  computes("gfx1200", "float", "dot4.f32.fp8.bf8(i32 %c, i32 %d, float %x)", 4,
    { { float(0.5), 0, 0xb8004038, 0x443c4240, float(0.5 + 1 * 2 + 2 * 3 - 1 * 4) } })
  computes("gfx950", "i16", "ashr.pk.i8.i32(i32 %a, i32 %b, i32 %c)", 3, { { -4000, 100, 2, 0xffff1980 } })
  computes("gfx950", "i32", "prng.b32(i32 %a)", 1, { { 0x80000001, 199 }, { 3, 6 } })
end)

describe("transposing loads", function()
  -- Element n of memory holds n, and each lane points at its own run of them.
  local function transposes(chip, intrinsic, type, bytes, format, wanted)
    it(intrinsic .. " on " .. chip, function()
      local in_lds, size = intrinsic:find "^ds", format:packsize()
      local code = ("%%p = getelementptr [%d x i8], ptr addrspace(1) %%memory, i32 %%lane\n"):format(bytes)
        .. (in_lds and [[%q = getelementptr i64, ptr addrspace(3) @tile, i32 %lane
          %v = load i64, ptr addrspace(1) %p store i64 %v, ptr addrspace(3) %q
            fence syncscope("workgroup") seq_cst
          ]] or "")
        .. ("%%r = call %s @llvm.amdgcn.%s(%s)"):format(type, intrinsic,
          in_lds and "ptr addrspace(3) %q" or "ptr addrspace(1) %p")
      on_both_engines(chip,
        { prelude = "@tile = addrspace(3) global [64 x i64] poison", type = type, code = code,
        memory = lanes.pack(format, 256, math.tointeger),
        wanted = function(lane)
          local packed = lanes.pack(format, 4 // size, function(item) return wanted(lane, item) end)
          return lanes.dword(packed, 0)
        end })
    end)
  end
  transposes("gfx1200", "global.load.tr.b128", vector(8, "i16"), 16, "I2",
    function(lane, item) return lane // 8 * 64 + 8 * item + lane % 8 end)
  transposes("gfx1200/64", "global.load.tr.b64", "i32", 8, "I1",
    function(lane, item) return lane % 32 // 8 * 64 + 8 * (item + lane // 32 * 4) + lane % 8 end)
  transposes("gfx950", "ds.read.tr16.b64", vector(4, "i16"), 8, "I2",
    function(lane, item) return lane // 16 * 64 + 16 * item + lane % 16 end)
end)
