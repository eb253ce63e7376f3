-- Buffers and images through their intrinsics and through buffer pointers, run on the simulator.
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local dword, float, half = lanes.dword, lanes.float, lanes.half

local EVERY = "gfx700 gfx803 gfx900 gfx1030 gfx1100/64 gfx1200"
local WITH_HALVES = "gfx803 gfx900 gfx1030 gfx1100/64 gfx1200"
local SIZE = 16384

local COUNTING = lanes.pack("<I4", SIZE // 4, function(i) return 1000 + i end)
local FLOATS = lanes.pack("<f", SIZE // 4, function(i) return i + 0.0 end)

-- The number of the format of four floats, and a descriptor's last word with it.
local function four_floats(chip, is_indexed)
  local generation = tonumber(chip:match("^gfx(%d+)%x%x"))
  if generation < 10 then return 7 << 4 | 14, 0xfac | 7 << 12 | 14 << 15 end
  local format = generation == 10 and 77 or 63
  return format, 0xfac | format << 12 | (generation == 10 and 1 << 24 or 0) | (is_indexed and 1 or 3) << 28
end

-- The code finds %memory's descriptor as %buffer, and as dwords in %words. $last is its last word.
local function on_chip(chip, case)
  local format, last = four_floats(chip, case.stride)
  local copy = { memory = COUNTING }
  for key, value in pairs(case) do copy[key] = value end
  copy.code = ([[%%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(
      ptr addrspace(1) %%memory, i16 %d, i64 %d, i32 $last)
    %%whole = ptrtoint ptr addrspace(8) %%buffer to i128 %%words = bitcast i128 %%whole to <4 x i32>
    %%fat = addrspacecast ptr addrspace(8) %%buffer to ptr addrspace(7)
    %%at = shl i32 %%lane, 4
    %s]]):format(case.stride or 0, case.records or SIZE, case.code)
    :gsub("%$(%a+)", { last = last, format = format, buffer = "ptr addrspace(8) %buffer" })
  return copy
end

-- `leaves(memory, lane)` checks the memory. LLVM's code runs on the last chip too, to test the expectation.
local function runs(what, chips, case)
  local function check(chip, engine)
    local memory, wave = lanes.check(chip, on_chip(chip, case), engine)
    for lane = 0, case.leaves and wave - 1 or -1 do case.leaves(memory, lane) end
  end
  it(what, function()
    for chip in chips:gmatch("%S+") do check(chip) end
    if not case.ours_only then check(chips:match("%S+$"), "llvm") end
  end)
end

describe("a raw buffer", function()
  runs("loads at the sum of its offsets, however large", EVERY, { type = "<3 x i32>",
    code = "%o = add i32 %at, 8200 "
      .. "%r = call <3 x i32> @llvm.amdgcn.raw.ptr.buffer.load($buffer, i32 %o, i32 400, i32 0)",
    wanted = function(lane) return 3150 + 4 * lane, 3151 + 4 * lane, 3152 + 4 * lane end })

  runs("gives zeros past its end", EVERY, { records = 64,
    code = "%r = call i32 @llvm.amdgcn.raw.buffer.load(<4 x i32> %words, i32 %at, i32 0, i32 0)",
    wanted = function(lane) return lane < 4 and 1000 + 4 * lane or 0 end })

  runs("moves values that are not whole dwords", EVERY, { ours_only = true,
    code = [[%v = call <7 x i8> @llvm.amdgcn.raw.ptr.buffer.load($buffer, i32 %at, i32 0, i32 0)
      call void @llvm.amdgcn.raw.ptr.buffer.store(<7 x i8> %v, $buffer, i32 %at, i32 8, i32 0)
      %s = extractelement <7 x i8> %v, i32 4 %r = sext i8 %s to i32]],
    wanted = function(lane) return ((1001 + 4 * lane) % 256 ~ 128) - 128 end,
    leaves = function(memory, lane)
      assert.equal(memory:sub(16 * lane + 1, 16 * lane + 7) .. "\0",
        memory:sub(16 * lane + 9, 16 * lane + 16))
    end })

  runs("keeps a load behind a store", EVERY, {
    code = [[%p = getelementptr i8, ptr addrspace(1) %memory, i32 %at %old = load i32, ptr addrspace(1) %p
      call void @llvm.amdgcn.raw.ptr.buffer.store(i32 %b, $buffer, i32 %at, i32 0, i32 0)
      %new = load i32, ptr addrspace(1) %p %r = add i32 %old, %new]],
    wanted = function(lane) return 1000 + 11 * lane end })

  runs("serves lanes whose descriptors and scalar offsets differ", EVERY, {
    code = [[%k = urem i32 %lane, 3 %p = getelementptr [100 x i32], ptr addrspace(1) %memory, i32 %k
      %own = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %p, i16 0,
        i64 4096, i32 $last)
      %s = and i32 %lane, 4
      %r = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add(i32 1, ptr addrspace(8) %own,
        i32 %at, i32 %s, i32 0)]],
    wanted = function(lane)
      if lane < 25 then return 1000 + lane % 3 * 100 + 4 * lane + (lane & 4) // 4 end
    end })

  runs("compares and swaps 64 bits", EVERY, { type = "i64",
    code = [[%v = shufflevector <4 x i32> %abcd, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
      %w = bitcast <2 x i32> %v to i64
      %r = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap(i64 5, i64 %w, $buffer,
        i32 %at, i32 0, i32 0)]],
    given = function(lane) return 1000 + 4 * lane, 1001 + 4 * lane + lane % 2 end,
    wanted = function(lane) return 1000 + 4 * lane, 1001 + 4 * lane end,
    leaves = function(memory, lane)
      assert.equal(lane % 2 == 0 and 5 or 1000 + 4 * lane, dword(memory, 4 * lane))
    end })

  runs("adds floats with no result", "gfx90a gfx1100 gfx1200", { memory = FLOATS,
    code = "call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd(float 0.5, $buffer, i32 %at, i32 0, i32 0) "
      .. "%r = add i32 0, 0",
    wanted = function() end,
    leaves = function(memory, lane) assert.equal(float(4 * lane + 0.5), dword(memory, 4 * lane)) end })

  for what, offset in pairs { uniform = "1028", divergent = "%at" } do
    runs("is read as constants at a " .. what .. " offset", EVERY, {
      code = ([[%%v = call <8 x i32> @llvm.amdgcn.s.buffer.load(<4 x i32> %%words, i32 %s, i32 0)
        %%r = call i32 @llvm.vector.reduce.add(<8 x i32> %%v)]]):format(offset),
      wanted = function(lane) return 8028 + 8 * (what == "uniform" and 257 or 4 * lane) end })
  end

  for what, load in pairs {
    buffer = "raw.ptr.buffer.load.lds($buffer, ptr addrspace(3) @shared, i32 4, "
      .. "i32 %at, i32 4, i32 8, i32 0)",
    global = "global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) @shared, i32 4, i32 8, i32 0)",
  } do
    runs("is copied to the LDS by a " .. what .. " load", "gfx900 gfx942 gfx1030", { ours_only = true,
      prelude = "@shared = addrspace(3) global [80 x i32] poison",
      code = "%o = add i32 %at, 4 %p = getelementptr i8, ptr addrspace(1) %memory, i32 %o "
        .. "call void @llvm.amdgcn." .. load .. [[ %i = xor i32 %lane, 1
        %q = getelementptr i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @shared, i32 2), i32 %i
        %r = load i32, ptr addrspace(3) %q]],
      wanted = function(lane) return 1003 + 4 * (lane ~ 1) end })
  end
end)

describe("a structured buffer", function()
  runs("loads by index and offset", EVERY, { stride = 32, records = 500,
    code = "%r = call i32 @llvm.amdgcn.struct.ptr.buffer.load($buffer, i32 %lane, i32 %a, i32 0, i32 0)",
    given = function(lane) return lane % 8 * 4 end,
    wanted = function(lane) return 1000 + 8 * lane + lane % 8 end })

  runs("converts three channels to halves and back", WITH_HALVES,
    { stride = 16, records = 500, memory = FLOATS, type = "<2 x half>",
      code = [[%v = call <3 x half> @llvm.amdgcn.struct.ptr.buffer.load.format($buffer,
          i32 %lane, i32 0, i32 0, i32 0)
        %w = shufflevector <3 x half> %v, <3 x half> poison, <4 x i32> <i32 2, i32 1, i32 0, i32 2>
        call void @llvm.amdgcn.struct.ptr.tbuffer.store(<4 x half> %w, $buffer,
          i32 %lane, i32 0, i32 0, i32 $format, i32 0)
        %r = shufflevector <3 x half> %v, <3 x half> poison, <2 x i32> <i32 2, i32 1>]],
      wanted = function(lane) return half(4 * lane + 1) << 16 | half(4 * lane + 2) end,
      leaves = function(memory, lane)
        for i, channel in ipairs { 2, 1, 0, 2 } do
          assert.equal(float(4 * lane + channel), dword(memory, 4 * lane + i - 1))
        end
      end })

  runs("reports that it is resident", EVERY, { stride = 16, records = 500, type = "{ <2 x i32>, i32 }",
    code = "%r = call { <2 x i32>, i32 } "
      .. "@llvm.amdgcn.struct.ptr.buffer.load.format($buffer, i32 %lane, i32 0, i32 0, i32 0)",
    wanted = function(lane) return 1000 + 4 * lane, 1001 + 4 * lane, 0 end })
end)

describe("a buffer pointer", function()
  runs("walks backwards through a loop", EVERY, {
    code = [[%end = getelementptr i32, ptr addrspace(7) %fat, i32 %a br label %loop
      loop: %p = phi ptr addrspace(7) [%end, %entry], [%next, %loop] %sum = phi i32 [0, %entry], [%r, %loop]
        %next = getelementptr i32, ptr addrspace(7) %p, i32 -1
        %v = load i32, ptr addrspace(7) %next %r = add i32 %sum, %v
        %more = icmp ne ptr addrspace(7) %next, %fat br i1 %more, label %loop, label %done
      done:]],
    given = function(lane) return 1 + lane % 5 end,
    wanted = function(lane) return (1 + lane % 5) * (2000 + lane % 5) // 2 end })

  runs("takes atomics that the hardware has, and others", EVERY, {
    code = [[%p = getelementptr i8, ptr addrspace(7) %fat, i32 %at
      %x = atomicrmw add ptr addrspace(7) %p, i32 3 seq_cst
      %r = atomicrmw nand ptr addrspace(7) %p, i32 255 syncscope("agent") monotonic]],
    ours_only = true, wanted = function(lane) return 1003 + 4 * lane end,
    leaves = function(memory, lane)
      assert.equal(~(1003 + 4 * lane & 255) & 0xffffffff, dword(memory, 4 * lane))
    end })

  runs("is copied from", EVERY, {
    code = [[%p = getelementptr i8, ptr addrspace(7) %fat, i32 %at
      call void @llvm.memcpy.p1.p7.i32(ptr addrspace(1) align 4 %row, ptr addrspace(7) align 4 %p,
        i32 %a, i1 0)
      %r = add i32 0, 0]],
    given = function(lane) return lane % 2 == 0 and 16 or 6 end,
    wanted = function(lane) return 0, 1001 + 4 * lane, lane % 2 == 0 and 1002 + 4 * lane or 0 end })
end)

describe("a float atomic in global memory", function()
  local function case(metadata)
    return { prelude = "!0 = !{}", type = "float", memory = FLOATS,
      code = '%p = getelementptr float, ptr addrspace(1) %memory, i32 %lane '
        .. '%r = atomicrmw fadd ptr addrspace(1) %p, float 0.5 syncscope("agent") monotonic' .. metadata,
      wanted = float }
  end

  local COARSE = ", !amdgpu.no.fine.grained.memory !0"
  for _, row in ipairs {
    { "gfx1100", "", false }, { "gfx1100", COARSE, true }, { "gfx900", COARSE, false },
    { "gfx90a", COARSE, false }, { "gfx90a", COARSE .. ", !amdgpu.ignore.denormal.mode !0", true },
  } do
    local chip, metadata, is_native = table.unpack(row)
    it(("is %s on %s%s"):format(is_native and "one instruction" or "a loop", chip, metadata), function()
      assert.equal(float(3.5), dword(lanes.check(chip, case(metadata)), 3))
      for _, engine in ipairs { "native", "llvm" } do
        local listing = assert(lanes.compile(lanes.target(chip), case(metadata), engine)):asm()
        assert.equal(is_native, not listing:find("cmpswap"))
      end
    end)
  end
end)

describe("an image", function()
  local function check(chips, fields, case)
    case.parameters = ", ptr addrspace(4) %image"
    case.code = "%words = load <8 x i32>, ptr addrspace(4) %image " .. case.code
    for chip in chips:gmatch("%S+") do
      local image = wk.image(fields)
      case.arguments = { image }
      local _, wave = lanes.check(chip, case)
      for lane = 0, case.leaves and wave - 1 or -1 do case.leaves(image:bytes(), lane) end
    end
  end

  local integers = { width = 64, height = 2, channels = "r", type = "uint32", bytes = COUNTING:sub(1, 512) }
  local colours = { width = 64, height = 1, bytes = FLOATS:sub(1, 1024) }

  it("takes atomics", function()
    check(EVERY, integers, {
      code = [[%x = call i32 @llvm.amdgcn.image.atomic.add.2d(i32 %b, i32 %lane, i32 1,
          <8 x i32> %words, i32 0, i32 0)
        %r = call i32 @llvm.amdgcn.image.atomic.cmpswap.2d(i32 5, i32 %x, i32 %lane, i32 1, <8 x i32> %words,
          i32 0, i32 0)]],
      wanted = function(lane) return 1064 + 8 * lane end,
      leaves = function(bytes, lane)
        assert.equal(lane == 0 and 5 or 1064 + 8 * lane, dword(bytes, 64 + lane))
      end })
  end)

  it("takes 16-bit coordinates and channels", function()
    check(WITH_HALVES, colours, { type = "<2 x half>",
      code = [[%x = trunc i32 %lane to i16
        %v = call <4 x half> @llvm.amdgcn.image.load.2d(i32 15, i16 %x, i16 0, <8 x i32> %words, i32 0, i32 0)
        %w = shufflevector <4 x half> %v, <4 x half> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
        call void @llvm.amdgcn.image.store.2d(<4 x half> %w, i32 15, i16 %x, i16 0,
          <8 x i32> %words, i32 0, i32 0)
        %r = shufflevector <4 x half> %v, <4 x half> poison, <2 x i32> <i32 1, i32 2>]],
      wanted = function(lane) return half(4 * lane + 2) << 16 | half(4 * lane + 1) end,
      leaves = function(bytes, lane) assert.equal(float(4 * lane + 3), dword(bytes, 4 * lane)) end })
  end)

  it("reports that it is resident", function()
    check(EVERY, colours, { type = "{ <2 x float>, i32 }",
      code = "%r = call { <2 x float>, i32 } "
        .. "@llvm.amdgcn.image.load.2d(i32 10, i32 %lane, i32 0, <8 x i32> %words, i32 1, i32 0)",
      wanted = function(lane) return float(4 * lane + 1), float(4 * lane + 3), 0 end })
  end)
end)
