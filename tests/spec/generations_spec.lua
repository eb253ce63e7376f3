-- What only some generations have, or do in a way of their own.
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local float, half = lanes.float, lanes.half

local function runs(what, chips, case)
  it(what, function()
    for chip in chips:gmatch("%S+") do lanes.check(chip, case) end
    if not case.ours_only then lanes.check(chips:match("%S+$"), case, "llvm") end
  end)
end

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
