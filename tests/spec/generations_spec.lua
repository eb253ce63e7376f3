-- What only some generations have, or do in a way of their own.
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local float, half = lanes.float, lanes.half

local runs = lanes.tester(it)

local function compile(source, options) return wk.compile(assert(wk.parse(source, "a.ll")), options) end

describe("the wave's registers", function()
  runs("m0 is written and read by name", "gfx700 gfx900 gfx1100", { ours_only = true,
    code = [[
      %first = call i32 @llvm.amdgcn.readlane(i32 %a, i32 3)
      call void @llvm.write_register(metadata !{!"m0"}, i32 %first)
      %r = call i32 @llvm.read_register.i32(metadata !{!"m0"})]],
    wanted = function() return 103 end })

  runs("exec is narrowed by name, and widened by end.cf", "gfx900 gfx1100/64", { ours_only = true,
    code = [[
      call void @llvm.write_register(metadata !{!"exec"}, i64 u0xf0)
      call void @llvm.amdgcn.end.cf(i64 u0x100000001)
      %r = call i32 asm "v_mov_b32 $0, 5", "=v"()]],
    wanted = function(lane) return (0x1000000f1 >> lane & 1 == 1) and 5 or 100 + lane end })

  it("tell each wave of a group its number, and one of them that it signalled first", function()
    local program = assert(compile([[
      define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
        call void @llvm.amdgcn.s.barrier.wait(i16 -1)
        %wave = call i32 @llvm.amdgcn.wave.id()
        %at = getelementptr i8, ptr addrspace(1) %out, i32 %wave
        %mark = select i1 %first, i8 70, i8 76
        store i8 %mark, ptr addrspace(1) %at
        ret void
      }]], { chip = "gfx1200", verify = true }))
    local out = wk.buffer(4)
    assert(program:run("k", { grid = { 96 }, group = { 96 }, args = { out } }))
    assert.matches("^L*FL*%z$", out:bytes())
  end)
end)

describe("a multiply-add that the chip lacks", function()
  runs("rounds twice and flushes denormals", "gfx1030 gfx942 gfx900", { type = "float", ours_only = true,
    code = [[
      %x = bitcast i32 %a to float %y = bitcast i32 %b to float %z = bitcast i32 %c to float
      %r = call float @llvm.amdgcn.fmad.ftz(float %x, float %y, float %z)]],
    given = function(lane)
      if lane % 2 == 0 then return float(1 + 2 ^ -13), float(1 - 2 ^ -13), float(-1) end
      return float(2 ^ -100), float(2 ^ -27), float(2 ^ -126)
    end,
    wanted = function(lane) return lane % 2 == 0 and 0 or float(2 ^ -126) end })

  runs("takes halves", "gfx942", { type = "half", ours_only = true,
    code = "%h = trunc i32 %a to i16 %x = bitcast i16 %h to half "
      .. "%r = call half @llvm.amdgcn.fmad.ftz(half %x, half 2.0, half 1.0)",
    given = function(lane) return half(lane) end, wanted = function(lane) return half(2 * lane + 1) end })
end)

describe("local memory", function()
  runs("has an address that a global variable can start with", "gfx700 gfx1100", { ours_only = true,
    prelude = [[
      @before = addrspace(3) global [64 x i32] poison
      @shared = addrspace(3) global [65 x i32] poison
      @holder = addrspace(1) global ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @shared, i32 1)]],
    code = [[
      %held = load volatile ptr addrspace(3), ptr addrspace(1) @holder
      %there = getelementptr i32, ptr addrspace(3) %held, i32 %lane
      store volatile i32 %a, ptr addrspace(3) %there
      %other = getelementptr i32, ptr addrspace(3) @before, i32 %lane
      store volatile i32 0, ptr addrspace(3) %other
      %next = add i32 %lane, 1
      %here = getelementptr i32, ptr addrspace(3) @shared, i32 %next
      %r = load volatile i32, ptr addrspace(3) %here]],
    wanted = function(lane) return 100 + lane end })

  for _, os in ipairs { "none", "amdpal" } do
    it("has flat addresses on gfx8 under " .. os, function()
      local program = assert(compile([[
        @shared = addrspace(3) global i32 poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %is_local) {
          %global = addrspacecast ptr addrspace(1) %out to ptr
          %flat = select i1 %is_local, ptr addrspacecast (ptr addrspace(3) @shared to ptr), ptr %global
          store volatile i32 41, ptr %flat
          %x = load volatile i32, ptr addrspace(3) @shared
          %y = add i32 %x, 1
          store i32 %y, ptr addrspace(1) %out
          ret void
        }]], { chip = "gfx803", os = os }))
      local out = wk.buffer(4)
      assert(program:run("k", { grid = { 1 }, group = { 1 }, args = { out, 1 } }))
      assert.equal(42, lanes.dword(out:bytes(), 0))
    end)
  end
end)

describe("a function for other chips", function()
  local LIBRARY = [[
    define i32 @newer(i32 %x) noinline "target-features"="+gfx10-insts,+wavefrontsize64" {
      %y = call i32 @llvm.amdgcn.permlane16(i32 %x, i32 %x, i32 0, i32 0, i1 0, i1 0)
      ret i32 %y
    }]]
  local function case(limit)
    return { prelude = LIBRARY, wanted = function(lane) return 100 + lane end, code = [[
      %calls = icmp ugt i32 %lane, ]] .. limit .. [[ br i1 %calls, label %call, label %join
    call:
      %y = call i32 @newer(i32 %a)
      br label %join
    join:
      %r = phi i32 [%a, %entry], [%y, %call] ]] }
  end

  it("compiles with a warning, and traps only if it is called", function()
    lanes.check("gfx900", case(1000))
    assert.error_matches(function() lanes.check("gfx900", case(5)) end, "trap")
    local warning = compile(LIBRARY, { chip = "gfx900" }):warnings()[1]
    assert.matches("'newer': gfx900 lacks %+gfx10%-insts", warning)
  end)
end)

describe("a constant that the loader supplies", function()
  it("is linked in", function()
    local user = assert(compile([[
      define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %x = call i32 @llvm.amdgcn.reloc.constant(metadata !{!"answer"})
        %y = add i32 %x, 2
        store i32 %y, ptr addrspace(1) %out
        ret void
      }]], { chip = "gfx1100", os = "none" }))
    local out = wk.buffer(4)
    local linked = assert(wk.link { user, assert(wk.assemble(".globl answer\nanswer = 40", nil, "gfx1100")) })
    assert(linked:run("k", { grid = { 1 }, group = { 1 }, args = { out } }))
    assert.equal(42, lanes.dword(out:bytes(), 0))
  end)
end)

describe("a target id", function()
  local EMPTY = "define amdgpu_kernel void @k() { ret void }"

  it("sets xnack and sramecc in the object, and they must agree at the link", function()
    local on = assert(compile(EMPTY, { chip = "gfx90a:sramecc-:xnack+", output = "relocatable" }))
    assert.equal(0xb00, string.unpack("<I4", on:bytes(), 49) & 0xf00)
    assert.equal(on:asm(), assert(wk.assemble(on:asm())):asm())
    local off = assert(compile(EMPTY:gsub("@k", "@l"), { chip = "gfx90a:xnack-", output = "relocatable" }))
    assert.equal(0x600, string.unpack("<I4", off:bytes(), 49) & 0xf00)
    assert.matches("another xnack setting", select(2, wk.link { on, off }))
  end)

  it("names only what the chip has", function()
    assert.error_matches(function() compile(EMPTY, { chip = "gfx1100:xnack+" }) end, "gfx1100 has no xnack")
    assert.error_matches(function() compile(EMPTY, { chip = "gfx900:xnack" }) end, "each with '%+' or '%-'")
  end)
end)

describe("global wave sync", function()
  -- The first wave waits at a semaphore for what the second one stores, and then both meet at a barrier.
  local SOURCE = [[
    define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %resource) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %second = icmp uge i32 %id, 64
      br i1 %second, label %give, label %take
    take:
      call void @llvm.amdgcn.ds.gws.init(i32 1, i32 2)
      call void @llvm.amdgcn.ds.gws.sema.p(i32 %resource)
      fence acquire
      %x = load volatile i32, ptr addrspace(1) %out
      %y = add i32 %x, 1
      store volatile i32 %y, ptr addrspace(1) %out
      br label %meet
    give:
      store volatile i32 41, ptr addrspace(1) %out
      fence release
      call void @llvm.amdgcn.ds.gws.sema.v(i32 %resource)
      br label %meet
    meet:
      fence release
      call void @llvm.amdgcn.ds.gws.barrier(i32 1, i32 2)
      fence acquire
      %seen = load volatile i32, ptr addrspace(1) %out
      %at = getelementptr i32, ptr addrspace(1) %out, i32 1
      atomicrmw add ptr addrspace(1) %at, i32 %seen monotonic
      ret void
    }]]

  for _, chip in ipairs { "gfx600", "gfx803", "gfx900", "gfx90a", "gfx1100" } do
    it("holds one wave for another on " .. chip, function()
      local program = assert(wk.compile(assert(wk.parse(SOURCE)), { chip = chip, wave = 64, verify = true }))
      local out = wk.buffer(8)
      assert(program:run("k", { grid = { 128 }, group = { 128 }, args = { out, 5 } }))
      assert.equal(string.pack("<I4I4", 42, 128 * 42), out:bytes())
      assert.equal(chip < "gfx9" and #chip == 6, program:asm():find("HW_REG_TRAPSTS") ~= nil)
    end)
  end
end)

local AS_FLOATS = "%x = bitcast i32 %a to float %y = bitcast i32 %b to float\n"

describe("a scaled conversion", function()
  local function converts(name, type, arguments, given, ...)
    local wanted = { ... }
    runs(name, "gfx950", { type = type, given = function() return table.unpack(given) end,
      code = AS_FLOATS .. ([[%%halves = bitcast i32 %%a to <2 x half> %%old = bitcast i32 %%c to <2 x i16>
        %%older = bitcast i32 %%c to <2 x half> %%r = call %s @llvm.amdgcn.cvt.%s(%s)]])
        :format(type, name, arguments),
      wanted = function() return table.unpack(wanted) end })
  end
  local OLD = 0x11223344

  converts("scalef32.f32.fp8", "float", "i32 %a, float 4.0, i32 1", { 0xc43c }, float(-12))
  converts("scalef32.pk.f16.bf8", "<2 x half>", "i32 %a, float 2.0, i1 1", { 0xc23e0000 },
    half(-6) << 16 | half(3))
  converts("scalef32.pk.f32.fp4", "<2 x float>", "i32 %a, float 0.5, i32 2", { 0xf30000 },
    float(0.75), float(-3))
  converts("scalef32.f16.fp8", "<2 x half>", "<2 x half> %older, i32 %a, float 2.0, i32 1, i1 1",
    { 0xc43c, 0, OLD }, half(-6) << 16 | 0x3344)
  converts("scalef32.pk.fp8.f32", "<2 x i16>", "<2 x i16> %old, float %x, float %y, float 2.0, i1 1",
    { float(3), float(-6), OLD }, 0xc43c3344)
  converts("scalef32.pk.bf8.f16", "<2 x i16>", "<2 x i16> %old, <2 x half> %halves, float 2.0, i1 0",
    { half(-6) << 16 | half(3), 0, OLD }, 0x1122c23e)
  converts("scalef32.pk.fp4.f32", "i32", "i32 %c, float %x, float %y, float 2.0, i32 2",
    { float(5), float(-100), OLD }, 0x11f43344)
  converts("scalef32.pk.fp4.f16", "i32", "i32 %c, <2 x half> %halves, float 1.0, i32 1",
    { half(-1) << 16 | half(3), 0, OLD }, 0x1122a544)
  converts("scalef32.sr.fp8.f32", "i32", "i32 %c, float %x, i32 %b, float 2.0, i32 3",
    { float(3.01), -1, OLD }, 0x3d223344)
  converts("sr.f16.f32", "<2 x half>", "<2 x half> %older, float %x, i32 %b, i1 1",
    { float(1.0009), 0, OLD }, half(1) << 16 | 0x3344)

  runs("packs 32 values into six dwords, and back", "gfx950", { type = "<4 x float>",
    code = AS_FLOATS .. [[
      %evens = insertelement <16 x float> splat (float 1.0), float %x, i32 15
      %odds = insertelement <16 x float> splat (float -2.0), float %y, i32 2
      %six = call <6 x i32> @llvm.amdgcn.cvt.scalef32.2xpk16.fp6.f32(<16 x float> %evens, <16 x float> %odds,
        float 2.0)
      %wide = call <32 x half> @llvm.amdgcn.cvt.scalef32.pk32.f16.fp6(<6 x i32> %six, float 4.0)
      %again = call <6 x i32> @llvm.amdgcn.cvt.scalef32.pk32.bf6.f16(<32 x half> %wide, float 1.0)
      %all = call <32 x float> @llvm.amdgcn.cvt.scalef32.pk32.f32.bf6(<6 x i32> %again, float 1.0)
      %r = shufflevector <32 x float> %all, <32 x float> poison, <4 x i32> <i32 0, i32 1, i32 5, i32 30>]],
    given = function(lane) return float(lane % 8), float(-3) end,
    wanted = function(lane) return float(2), float(-4), float(-6), float(2 * (lane % 8)) end })
end)

describe("a swap of rows", function()
  for _, width in ipairs { 16, 32 } do
    runs("of " .. width .. " lanes rewrites both registers", "gfx950", { type = "<4 x i32>",
      code = ([[
        %both = call { i32, i32 } @llvm.amdgcn.permlane$.swap(i32 %a, i32 %b, i1 0, i1 0)
        %first = extractvalue { i32, i32 } %both, 0 %second = extractvalue { i32, i32 } %both, 1
        %p = insertelement <4 x i32> %abcd, i32 %first, i32 2
        %r = insertelement <4 x i32> %p, i32 %second, i32 3]]):gsub("%$", width),
      wanted = function(lane)
        if lane & width == 0 then return 100 + lane, 7 * lane, 100 + lane, 100 + lane + width end
        return 100 + lane, 7 * lane, 7 * (lane ~ width), 7 * lane
      end })
  end
end)

describe("the GDS", function()
  runs("takes loads, stores and atomics, apart from the LDS", "gfx700 gfx803 gfx900 gfx1030", {
    ours_only = true, -- llc selects no loads there
    prelude = "@gds = addrspace(2) global [64 x i64] poison @lds = addrspace(3) global [64 x i64] poison",
    code = [[
      %g = getelementptr i64, ptr addrspace(2) @gds, i32 %lane
      %l = getelementptr i64, ptr addrspace(3) @lds, i32 %lane
      store volatile i32 %a, ptr addrspace(2) %g
      store volatile i32 1, ptr addrspace(3) %l
      %old = atomicrmw add ptr addrspace(2) %g, i32 %b seq_cst
      %sum = add i32 %old, %b
      %twice = shl i32 %sum, 1
      cmpxchg ptr addrspace(2) %g, i32 %sum, i32 %twice acquire monotonic
      %r = load volatile i32, ptr addrspace(2) %g]],
    wanted = function(lane) return 2 * (100 + 8 * lane) end })

end)

describe("gfx6", function()
  runs("reaches global memory through a flat pointer", "gfx600", { ours_only = true,
    code = [[
      %flat = addrspacecast ptr addrspace(1) %row to ptr
      atomicrmw add ptr %flat, i32 %b monotonic
      %r = load volatile i32, ptr %flat]],
    wanted = function(lane) return 100 + 8 * lane end })

  runs("takes a wide shift as later chips write it", "gfx600 gfx700 gfx803", { type = "i64",
    code = '%w = zext i32 %a to i64 %r = call i64 asm "v_lshlrev_b64 $0, 33, $1", "=v,v"(i64 %w)',
    wanted = function(lane) return 0, 2 * (100 + lane) end })
end)

describe("wait states", function()
  for name, case in pairs {
    ["precede DPP over a new value"] = { "gfx900", "v_mov_b32 v4, 0", "v_mov_b32 v4, v2 row_shl:1" },
    ["follow packed math on gfx942"] = { "gfx942", "v_pk_add_f16 v4, v2, v2", "v_mov_b32 v5, v4" },
  } do
    it(name, function()
      local source = ('define void @f() { call void asm sideeffect "%s\\0A%s", "~{v4},~{v5}"() ret void }')
      local program = assert(compile(source:format(case[2], case[3]), { chip = case[1] }))
      assert.matches(" v4, [^\n]*\n\ts_nop %d\n\tv_mov_b32", program:asm())
    end)
  end
end)
