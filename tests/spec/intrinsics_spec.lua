-- Intrinsics of the ALU, across lanes and on the wave, run on the simulator.
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local float, half = lanes.float, lanes.half

local EVERY = "gfx700 gfx900 gfx1030 gfx1100 gfx1100/64 gfx1200"
local SINCE_GFX8 = "gfx803 gfx900 gfx1030 gfx1100 gfx1100/64 gfx1200"
local RDNA = "gfx1030 gfx1100 gfx1100/64 gfx1200"

local runs = lanes.tester(it)

local function call(name, arguments, type)
  return ("%%r = call %s @llvm.amdgcn.%s(%s)"):format(type or "i32", name, arguments)
end

local function always(...)
  local values = { ... }
  return function() return table.unpack(values) end
end

local AS_FLOATS = "%x = bitcast i32 %a to float %y = bitcast i32 %b to float %z = bitcast i32 %c to float\n"

describe("a change of lanes", function()
  local PAIR = "{ i64, i32 }"
  for _, name in ipairs { "wqm", "strict.wqm", "strict.wwm", "set.inactive" } do
    local arguments = PAIR .. " %whole" .. (name == "set.inactive" and ", " .. PAIR .. " poison" or "")
    runs(name .. " keeps members of unequal widths", "gfx900 gfx1100", { type = PAIR, ours_only = true,
      code = "%whole = load " .. PAIR .. ", ptr addrspace(1) %row " .. call(name, arguments, PAIR),
      given = function(lane) return lane, 0x11223344, 0x55667788 end,
      wanted = function(lane) return lane, 0x11223344, 0x55667788 end })
  end
end)

describe("arithmetic", function()
  local ABC = "i32 %a, i32 %b, i32 %c"
  for _, row in ipairs {
    { "sad.u8", EVERY, ABC, { 0x0100ff05, 0x02070003, 1000 }, 1000 + 1 + 7 + 255 + 2 },
    { "lerp", EVERY, ABC, { 0xff010102, 0xfe020204, 0x01000101 }, 0xff010203 },
    { "perm", SINCE_GFX8, "i32 %a, i32 %b, i32 u0x0c070400", { 0x11223344, 0x55667788 }, 0x00114488 },
    { "sdot4", "gfx906 " .. RDNA, ABC .. ", i1 0", { 0xff02, 0x03fc, 100 }, 100 - 3 - 8 },
    { "sdot8", "gfx906 " .. RDNA, ABC .. ", i1 1", { 8, 7, -0x7fffffff }, -0x80000000 },
    { "udot4", "gfx906 " .. RDNA, ABC .. ", i1 1", { 0xff, 0xff, -2 }, -1 },
    { "sudot4", "gfx1100 gfx1200", "i1 1, i32 %a, i1 0, i32 %b, i32 %c, i1 0", { 0xff, 0xff, 1 }, -254 },
  } do
    runs(row[1], row[2],
      { code = call(row[1], row[3]), given = always(table.unpack(row[4])), wanted = always(row[5]) })
  end

  runs("a dot product of halves", "gfx906 " .. RDNA, { type = "float",
    code = AS_FLOATS .. "%p = bitcast i32 %a to <2 x half> %q = bitcast i32 %b to <2 x half> "
      .. "%n = fneg float %z " .. call("fdot2", "<2 x half> %p, <2 x half> %q, float %n, i1 0", "float"),
    given = function(lane) return half(2) << 16 | half(lane), half(3) << 16 | half(4), float(0.5) end,
    wanted = function(lane) return float(5.5 + 4 * lane) end })

  runs("a dot product that adds an absolute value", "gfx906 gfx1100", { type = "float",
    code = AS_FLOATS .. "%p = bitcast i32 %a to <2 x half> %n = call float @llvm.fabs(float %z) "
      .. call("fdot2", "<2 x half> %p, <2 x half> %p, float %n, i1 0", "float"),
    given = always(half(2) << 16 | half(1), 0, float(-0.5)), wanted = always(float(5.5)) })

  runs("packing, with a negated source", EVERY, { type = "<2 x half>",
    code = AS_FLOATS .. "%n = fneg float %y " .. call("cvt.pkrtz", "float %x, float %n", "<2 x half>"),
    given = function(lane) return float(lane + 1.0001), float(2) end,
    wanted = function(lane) return half(-2) << 16 | half(lane + 1) end })

  runs("the face of a cube", EVERY, { type = "float",
    code = AS_FLOATS .. call("cubeid", "float %x, float %y, float %z", "float"),
    given = function(lane) return float(1), float(lane % 2 == 0 and 5 or -5), float(2) end,
    wanted = function(lane) return float(2 + lane % 2) end })

  runs("a result of two dwords that may not overlap its sources", EVERY, { type = "i64",
    code = "%w = zext i32 %a to i64 " .. call("qsad.pk.u16.u8", "i64 %w, i32 %b, i64 1", "i64"),
    given = always(0x04030201, 0), wanted = always(9 << 16 | 11, 4 << 16 | 7) })

  runs("masks of quads", EVERY, {
    code = "%u = call i32 @llvm.amdgcn.readfirstlane(i32 %a) " .. call("s.wqm", "i32 %u"),
    given = always(0x10000402), wanted = always(0xf0000f0f) })
end)

describe("lanes", function()
  runs("count those below", EVERY, {
    code = "%l = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0) " .. call("mbcnt.hi", "i32 -1, i32 %l"),
    wanted = function(lane) return lane end })

  runs("take a branch each after a count with uniform arguments", EVERY, {
    code = [[%l = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0) %low = icmp ult i32 %l, 5
      br i1 %low, label %then, label %join
      then: %v = load volatile i32, ptr addrspace(1) %row br label %join
      join: %r = phi i32 [%v, %then], [0, %entry] ]],
    wanted = function(lane) return lane < 5 and 100 + lane or 0 end })

  runs("shift by DPP, and keep the old value at a row's start", SINCE_GFX8, {
    code = call("update.dpp", "i32 %b, i32 %a, i32 u0x111, i32 15, i32 15, i1 0"),
    wanted = function(lane) return lane % 16 == 0 and 7 * lane or 99 + lane end })

  runs("obey DPP's masks and bound control, in 64 bits", SINCE_GFX8, { type = "i64",
    code = "%v = shufflevector <4 x i32> %abcd, <4 x i32> poison, <2 x i32> <i32 0, i32 1> "
      .. "%w = bitcast <2 x i32> %v to i64 "
      .. call("update.dpp", "i64 -1, i64 %w, i32 u0x101, i32 1, i32 14, i1 1", "i64"),
    wanted = function(lane)
      if lane < 4 or lane > 15 then return -1, -1 end
      if lane == 15 then return 0, 0 end
      return 101 + lane, 7 * (lane + 1)
    end })

  runs("move a constant by DPP", SINCE_GFX8, {
    code = call("update.dpp", "i32 3, i32 9, i32 u0x111, i32 15, i32 15, i1 0"),
    wanted = function(lane) return lane % 16 == 0 and 3 or 9 end })

  runs("reverse by DPP8", RDNA, { code = call("mov.dpp8", "i32 %a, i32 " .. tonumber("01234567", 8)),
    wanted = function(lane) return 100 + (lane ~ 7) end })

  runs("permute across rows", RDNA, {
    code = call("permlanex16", "i32 %b, i32 %a, i32 u0x89abcdef, i32 u0x01234567, i1 0, i1 0"),
    wanted = function(lane) return 100 + (lane ~ 31) end })

  runs("permute by a selector of their own", "gfx1200", {
    code = "%s = xor i32 %lane, 5 " .. call("permlane16.var", "i32 %b, i32 %a, i32 %s, i1 0, i1 0"),
    wanted = function(lane) return 100 + (lane ~ 5) end })

  runs("swap halves", "gfx1100/64", { code = call("permlane64", "i32 %a"),
    wanted = function(lane) return 100 + (lane ~ 32) end })

  runs("swizzle", EVERY, { code = call("ds.swizzle", "i32 %a, i32 u0x0c1f"),
    wanted = function(lane) return 100 + (lane ~ 3) end })

  for name, step in pairs { ["ds.bpermute"] = 1, ["ds.permute"] = -1 } do
    runs(name, SINCE_GFX8, { code = call(name, "i32 %b, i32 %a"),
      given = function(lane) return lane, 4 * (lane & 32 | (lane + 1) % 32) end,
      wanted = function(lane) return lane & 32 | (lane + step) % 32 end })
  end

  runs("shuffle over the whole wave", "gfx900 gfx1100/64", { ours_only = true,
    code = "%s = xor i32 %lane, 37 " .. call("wave.shuffle", "i32 %a, i32 %s"),
    wanted = function(lane) return 100 + (lane ~ 37) end })

  runs("read their bit of a mask", "gfx900 gfx1100/64", {
    code = "%bit = call i1 @llvm.amdgcn.inverse.ballot(i64 u0x500000006) %r = select i1 %bit, i32 %a, i32 0",
    wanted = function(lane) return (0x500000006 >> lane & 1) * (100 + lane) end })

  local function in_odd_lanes(code)
    return ([[%%odd = trunc i32 %%lane to i1 br i1 %%odd, label %%then, label %%join
      then: %s br label %%join
      join: %%r = phi i32 [%%v, %%then], [0, %%entry] ]]):format((code:gsub("%%r =", "%%v =")))
  end

  for name, total in pairs {
    add = function(wave) return 50 * wave + wave * wave // 4 end,
    sub = function(wave) return -50 * wave - wave * wave // 4 end,
    umin = always(101),
    max = function(wave) return 99 + wave end,
  } do
    runs("reduce by " .. name .. ", where some are active", EVERY, {
      code = in_odd_lanes(call("wave.reduce." .. name, "i32 %a, i32 0")),
      wanted = function(lane, wave) return lane % 2 * total(wave) end })
  end

  runs("append to a counter", EVERY, {
    prelude = "@counter = addrspace(3) global [2 x i32] poison",
    code = [[%p = getelementptr i32, ptr addrspace(3) @counter, i32 1
      store volatile i32 5, ptr addrspace(3) %p
      %first = call i32 @llvm.amdgcn.ds.append(ptr addrspace(3) %p, i1 0)
      %second = call i32 @llvm.amdgcn.ds.consume(ptr addrspace(3) %p, i1 0)
      %last = load volatile i32, ptr addrspace(3) %p
      %both = mul i32 %first, %second %r = add i32 %both, %last]],
    ours_only = true, wanted = function(_, wave) return 5 * (5 + wave) + 5 end })
end)

describe("the wave", function()
  runs("reads back a hardware register", EVERY, {
    code = "call void @llvm.amdgcn.s.setreg(i32 u0x1801, i32 9) call void @llvm.amdgcn.s.sleep(i32 1) "
      .. call("s.getreg", "i32 u0x1801"),
    wanted = always(9) })

  for _, mode in ipairs { 0, 2, 3, 8, 13, 19 } do
    runs("keeps rounding mode " .. mode, "gfx900 gfx1200", {
      code = "call void @llvm.set.rounding(i32 %a) %m = call i32 @llvm.get.rounding() "
        .. "%f = call i32 @llvm.amdgcn.s.getreg(i32 u0x1801) %s = shl i32 %f, 8 %r = or i32 %s, %m",
      given = always(mode),
      wanted = always(({ [0] = 15, [2] = 5, [3] = 10, [8] = 4, [13] = 13, [19] = 11 })[mode] << 8 | mode) })
  end

  for _, clock in ipairs { "readcyclecounter", "readsteadycounter" } do
    runs("sees time pass by " .. clock, "gfx900 gfx1030 gfx1100 gfx1200", {
      code = ([[%%early = call i64 @llvm.%s() call void @llvm.amdgcn.s.nop(i16 7) %%late = call i64 @llvm.%s()
        %%later = icmp ugt i64 %%late, %%early %%r = zext i1 %%later to i32]]):format(clock, clock),
      wanted = always(1) })
  end

  runs("finds its own code", "gfx900 gfx1200", {
    prelude = "define void @f(ptr addrspace(1) %p) noinline { %back = call ptr @llvm.returnaddress(i32 0) "
      .. "store ptr %back, ptr addrspace(1) %p ret void }",
    code = [[%here = call i64 @llvm.amdgcn.s.getpc() call void @f(ptr addrspace(1) %row)
      %back = load i64, ptr addrspace(1) %row %gap = sub i64 %back, %here
      %far = call i64 @llvm.abs(i64 %gap, i1 0)
      %near = icmp ult i64 %far, 256 %r = zext i1 %near to i32]],
    wanted = always(1) })
end)

describe("matrices", function()
  local function a(row, k) return (row + 2 * k) % 5 - 2 end
  local function b(k, column) return (3 * column + k) % 7 - 3 end

  local function product(row, column, depth)
    local sum = 0
    for k = 0, depth - 1 do sum = sum + a(row, k) * b(k, column) end
    return sum
  end

  -- Each lane has 32 bytes of A and then 32 of B in %memory, and leaves its part of the result there.
  local function multiplies(what, chip, shape)
    local function factors(lane)
      local first = shape.per_lane == shape.depth and 0 or lane // 16 * shape.per_lane
      local function padded(make) return ("c32"):pack(lanes.pack(shape.format, shape.per_lane, make)) end
      return padded(function(k) return shape.encode(a(lane % 16, first + k)) end)
        .. padded(function(k) return shape.encode(b(first + k, lane % 16)) end)
    end
    local code = ([[%%p = getelementptr [64 x i8], ptr addrspace(1) %%memory, i32 %%lane
      %%q = getelementptr i8, ptr addrspace(1) %%p, i32 32
      %%x = load $factor, ptr addrspace(1) %%p, align 4 %%y = load $factor, ptr addrspace(1) %%q, align 4
      %%once = call $result @llvm.amdgcn.%s %%twice = call $result @llvm.amdgcn.%s
      store $result %%twice, ptr addrspace(1) %%p, align 4 %%r = add i32 0, 0]])
      :format(shape.call:gsub("%$sum", "zeroinitializer"), (shape.call:gsub("%$sum", "%%once")))
    local case = { code = code:gsub("%$(%a+)", shape), memory = lanes.pack("c64", 64, factors),
      wanted = always() }
    it(what .. " on " .. chip, function()
      for _, engine in ipairs { "native", "llvm" } do
        local memory, wave = lanes.check(chip, case, engine)
        for lane = 0, wave - 1 do
          for item = 0, 256 // wave - 1 do
            assert.equal(2 * product(shape.row(lane, item), lane % 16, shape.depth),
              (string.unpack(shape.read, memory, 64 * lane + 4 * item + 1)))
          end
        end
      end
    end)
  end

  local function halves(result, per_lane, row, name)
    return { call = name, factor = ("<%d x half>"):format(per_lane), result = result, per_lane = per_lane,
      depth = 16, format = "<I2", encode = half, read = "<f", row = row }
  end

  local WMMA = "wmma.f32.16x16x16.f16($factor %x, $factor %y, $result $sum)"
  multiplies("halves", "gfx1100",
    halves("<8 x float>", 16, function(lane, item) return 2 * item + lane // 16 end, WMMA))
  multiplies("halves", "gfx1100/64",
    halves("<4 x float>", 16, function(lane, item) return 4 * item + lane // 16 end, WMMA))
  multiplies("halves", "gfx1200",
    halves("<8 x float>", 8, function(lane, item) return item + lane // 16 * 8 end, WMMA))
  multiplies("signed bytes", "gfx1200", {
    call = "wmma.i32.16x16x16.iu8(i1 1, $factor %x, i1 1, $factor %y, $result $sum, i1 0)",
    factor = "<2 x i32>", result = "<8 x i32>", per_lane = 8, depth = 16, format = "<i1", read = "<i4",
    encode = function(x) return x end, row = function(lane, item) return item + lane // 16 * 8 end })
  for _, chip in ipairs { "gfx908", "gfx90a", "gfx942" } do
    multiplies("halves", chip, halves("<4 x float>", 4, function(lane, item) return item + lane // 16 * 4 end,
      "mfma.f32.16x16x16f16($factor %x, $factor %y, $result $sum, i32 0, i32 0, i32 0)"))
  end
end)

describe("constructors", function()
  local function appender(name, digit)
    return ([[define void @%s() { %%x = load i32, ptr addrspace(1) @log %%y = mul i32 %%x, 10
      %%z = add i32 %%y, %d store i32 %%z, ptr addrspace(1) @log ret void }]]):format(name, digit)
  end

  -- Each launch starts with fresh variables, so the last function to run checks the order itself.
  local function run(list, kernel, priority, expected)
    local text = ([[@log = addrspace(1) global i32 0
      @llvm.global_%s = appending addrspace(1) global [3 x { i32, ptr, ptr }] [
        { i32, ptr, ptr } { i32 %d, ptr @check, ptr null }, { i32, ptr, ptr } { i32 20, ptr @two, ptr null },
        { i32, ptr, ptr } { i32 10, ptr @one, ptr null }]
      %s %s
      define void @check() { %%x = load i32, ptr addrspace(1) @log %%ok = icmp eq i32 %%x, %d
        br i1 %%ok, label %%done, label %%wrong
        wrong: call void @llvm.trap() unreachable
        done: ret void }]]):format(list, priority, appender("one", 1), appender("two", 2), expected)
    local program = assert(wk.compile(assert(wk.parse(text, "test.ll")), { chip = "gfx1100", verify = true }))
    assert.truthy(program:asm():find("%.kind: *['\"]?" .. kernel))
    return program:run("amdgcn.device." .. kernel, { grid = { 1 }, group = { 1 } })
  end

  it("run by rising priority, and destructors by falling", function()
    assert(run("ctors", "init", 30, 12))
    assert(run("dtors", "fini", 5, 21))
    assert.is_nil((run("ctors", "init", 30, 21)))
  end)
end)

describe("an intrinsic that the chip lacks", function()
  for _, row in ipairs {
    { "gfx900", "sdot4", "i32 %a, i32 %b, i32 %c, i1 0" },
    { "gfx900", "mov.dpp8", "i32 %a, i32 0" },
    { "gfx700", "update.dpp", "i32 %a, i32 %b, i32 1, i32 15, i32 15, i1 0" },
    { "gfx1100", "s.get.waveid.in.workgroup", "" },
  } do
    it("is refused by name: " .. row[2], function()
      local program, message = lanes.compile(lanes.target(row[1]), { code = call(row[2], row[3]) })
      assert.is_nil(program)
      assert.truthy(message:find(("llvm.amdgcn.%s is not supported on %s"):format(row[2], row[1]), 1, true))
    end)
  end
end)

describe("an intrinsic on a type that no instruction takes", function()
  for _, row in ipairs {
    { "exp", "i32 0, i32 15, half 1.0, half 1.0, half 1.0, half 1.0, i1 1, i1 1" },
    { "image.store.1d", "float 1.0, i32 1, i64 5, <8 x i32> zeroinitializer, i32 0, i32 0" },
  } do
    it("is refused by name: " .. row[1], function()
      local code = ("call void @llvm.amdgcn.%s(%s) %%r = add i32 %%a, 1"):format(row[1], row[2])
      local program, problem = lanes.compile(lanes.target("gfx1030"), { code = code })
      assert.is_nil(program)
      assert.truthy(problem:find("llvm.amdgcn." .. row[1], 1, true), problem)
    end)
  end
end)
