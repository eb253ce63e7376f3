-- The R600 back end, run on the simulator. Here are the shapes that each of its mechanisms exists for; the
-- random programs cover them at large.
local generate = require "tests.random.generate"
local r600 = require "tests.support.r600"
local trial = require "tests.random.trial"
local wk = require "wavekiln"

local COMPUTE_CHIPS, ITEMS = r600.COMPUTE_CHIPS, r600.ITEMS
local check, compile, kernel, lines, results_of = r600.check, r600.compile, r600.kernel, r600.lines,
  r600.results_of

describe("R600 kernels", function()
  it("split a straight line of 1,000 dependent operations into clauses", function()
    local body = "  %v0 = add i32 %id, %seven\n" .. lines(1000, function(i)
      return ("  %%v%d = %s i32 %%v%d, %d"):format(i, ({ "xor", "mul", "add" })[i % 3 + 1], i - 1, 2 * i + 1)
    end) .. "  %result = add i32 %v1000, 0"
    local stats = check(kernel(body), function(id)
      local v = id + 7
      for i = 1, 1000 do v = ({ v ~ (2 * i + 1), v * (2 * i + 1), v + (2 * i + 1) })[i % 3 + 1] end
      return v
    end)
    assert.is_true(stats.clauses > 1000 / 128 and stats.vgprs <= 2)
  end)

  it("nest 30 branches and loops", function()
    -- Odd levels are entered by the lanes above them; the loops at even ones turn twice for one lane each.
    local body = "  %sum = alloca i32, addrspace(5)\n  store i32 0, ptr addrspace(5) %sum\n  br label %in1\n"
    body = body .. lines(30, function(i)
      local text = i % 2 == 1 and [[
in#:
  %enters# = icmp ugt i32 %id, #
  br i1 %enters#, label %body#, label %out#
body#:]] or [[
in#:
  br label %body#
body#:
  %again# = phi i1 [true, %in#], [false, %latch#] ]]
      return ((text .. [[

  %old# = load volatile i32, ptr addrspace(5) %sum
  %new# = add i32 %old#, #
  store volatile i32 %new#, ptr addrspace(5) %sum
  br label %in]] .. i + 1):gsub("#", i))
    end) .. "in31:\n  br label %out31\nout31:\n  br label %latch30\n" .. lines(30, function(n)
      local i = 31 - n
      local text = i % 2 == 1 and "latch#:\n  br label %out#\nout#:\n" or [[
latch#:
  %mine# = icmp eq i32 %id, ]] .. 30 + i .. [[

  %turns# = and i1 %mine#, %again#
  br i1 %turns#, label %body#, label %out#
out#:
]]
      return text:gsub("#", i) .. "  br label %latch" .. i - 1
    end) .. "latch0:\n  %result = load volatile i32, ptr addrspace(5) %sum"
    local function sum(id, i)
      if i > 30 or (i % 2 == 1 and id <= i) then return 0 end
      return (i + sum(id, i + 1)) * (i % 2 == 0 and id == 30 + i and 2 or 1)
    end
    assert.is_true(check(kernel(body), function(id) return sum(id, 1) end).cf_stack_entries > 15)
  end)

  it("leave two loops at once, and swap values around one", function()
    check(kernel [[
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%next_i, %step]
  %a = phi i32 [%id, %entry], [%b, %step]
  %b = phi i32 [%seven, %entry], [%a, %step]
  br label %inner
inner:
  %k = phi i32 [0, %outer], [%next_k, %more]
  %product = mul i32 %i, %k
  %found = icmp ugt i32 %product, %id
  br i1 %found, label %hit, label %more
more:
  %next_k = add i32 %k, 1
  %goes_on = icmp ult i32 %next_k, %seven
  br i1 %goes_on, label %inner, label %step
step:
  %next_i = add i32 %i, 1
  %repeats = icmp ult i32 %next_i, %seven
  br i1 %repeats, label %outer, label %end
hit:
  %scaled = mul i32 %a, 1000
  %code = add i32 %scaled, %product
  br label %end
end:
  %result = phi i32 [%code, %hit], [%b, %step] ]], function(id)
      for i = 0, 6 do
        for k = 0, 6 do
          if i * k > id then return (i % 2 == 0 and id or 7) * 1000 + i * k end
        end
      end
      return 7
    end)
  end)

  for size, in_scratch in pairs { [24] = false, [300] = true } do
    it(("index %d dwords of private memory, and bytes in them"):format(size), function()
      local stats = check(kernel(([[
  %frame = alloca [# x i32], addrspace(5)
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%next, %fill]
  %cell = getelementptr i32, ptr addrspace(5) %frame, i32 %i
  store i32 %i, ptr addrspace(5) %cell
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, #
  br i1 %more, label %fill, label %read
read:
  %byte = getelementptr i8, ptr addrspace(5) %frame, i32 %id
  store i8 -1, ptr addrspace(5) %byte
  %index = lshr i32 %id, 2
  %dword = getelementptr i32, ptr addrspace(5) %frame, i32 %index
  %result = load i32, ptr addrspace(5) %dword]]):gsub("#", size), ""),
        function(id) return id // 4 | 255 << id % 4 * 8 end)
      assert.equal(in_scratch, stats.scratch_bytes > 0)
    end)
  end

  it("spill to meet a budget of GPRs", function()
    local body = "  %v0 = add i32 %id, %seven\n"
      .. lines(60, function(i) return ("  %%v%d = mul i32 %%v%d, %%v0"):format(i, i - 1) end)
      .. "  %s60 = add i32 %v60, 1\n"
      .. lines(60, function(n) return ("  %%s%d = xor i32 %%s%d, %%v%d"):format(60 - n, 61 - n, 60 - n) end)
    local stats = check(kernel(body .. "  %result = add i32 %s0, 0"), function(id)
      local power, mixed = id + 7, 0
      for _ = 1, 60 do power, mixed = power * (id + 7), mixed ~ power end
      return power + 1 ~ mixed
    end, { max_vgprs = 6, pipeline = "minimal" })
    assert.is_true(stats.vgprs <= 6 and stats.vgpr_spills > 0)
  end)

  it("exchange values through local memory, also by a flat address", function()
    check(kernel([[
  %own = getelementptr i16, ptr addrspace(3) @shared, i32 %id
  %negative = sub i32 0, %id
  %short = trunc i32 %negative to i16
  store i16 %short, ptr addrspace(3) %own
  call void @llvm.r600.group.barrier()
  %mirror = sub i32 69, %id
  %flat = addrspacecast ptr addrspace(3) @shared to ptr
  %other = getelementptr i16, ptr %flat, i32 %mirror
  %loaded = load i16, ptr %other
  %result = sext i16 %loaded to i32]], "@shared = addrspace(3) global [70 x i16] poison"),
      function(id) return id - 69 end)
  end)

  for name, step in pairs {
    ["an atomic update"] = "%result = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic",
    ["a compare-and-swap loop"] = "%result = atomicrmw uinc_wrap ptr addrspace(1) %counter, i32 99 monotonic",
  } do
    it("give each work-item its own old value from " .. name, function()
      for _, chip in ipairs(COMPUTE_CHIPS) do
        local source = kernel("  %counter = getelementptr i32, ptr addrspace(1) %out, i32 70\n  " .. step)
        local tickets, counter = results_of(assert(compile(source, chip)))
        table.sort(tickets)
        for i, ticket in ipairs(tickets) do assert.equal(i - 1, ticket) end
        assert.equal(ITEMS, counter)
      end
    end)
  end

  it("read the program's constants through a table of their addresses, in an inlined function", function()
    check(kernel("  %result = call i32 @look_up(i32 %id)", [[
@even = addrspace(4) constant [2 x i8] [i8 1, i8 -2]
@odd = addrspace(4) constant [2 x i8] [i8 3, i8 -4]
@tables = addrspace(4) constant [2 x ptr addrspace(4)] [ptr addrspace(4) @even, ptr addrspace(4) @odd]
define i32 @look_up(i32 %id) noinline {
  %parity = and i32 %id, 1
  %row = getelementptr ptr addrspace(4), ptr addrspace(4) @tables, i32 %parity
  %table = load ptr addrspace(4), ptr addrspace(4) %row
  %half = lshr i32 %id, 1
  %column = and i32 %half, 1
  %at = getelementptr i8, ptr addrspace(4) %table, i32 %column
  %byte = load i8, ptr addrspace(4) %at
  %result = sext i8 %byte to i32
  ret i32 %result
}]]), function(id) return ({ 1, 3, -2, -4 })[id % 4 + 1] end)
  end)

  it("round a fused multiply-add once, with or without the instruction", function()
    local function bits(x) return (string.unpack("<I4", string.pack("<f", x))) end
    check(kernel [[
  %bits = add i32 %id, 1065353216
  %x = bitcast i32 %bits to float
  %square = fmul float %x, %x
  %less = fneg float %square
  %error = call float @llvm.fma(float %x, float %x, float %less)
  %result = bitcast float %error to i32]], function(id)
      local x = 1 + id * 2 ^ -23
      return bits(x * x - string.unpack("<f", string.pack("<f", x * x)))
    end)
  end)

  it("saturate a conversion to a signed integer", function()
    check(kernel [[
  %centred = sub i32 %id, 35
  %x = sitofp i32 %centred to float
  %large = fmul float %x, 134217728.0
  %result = call i32 @llvm.fptosi.sat(float %large)]], function(id)
      return math.max(math.min((id - 35) * (1 << 27), 0x7fffffff), -0x80000000)
    end)
  end)

  it("spill the values that a loop rotates, where they outnumber the registers", function()
    local body = "  br label %loop\nloop:\n  %turn = phi i32 [0, %entry], [%next, %loop]\n"
      .. lines(40, function(i)
        return ("  %%v%d = phi i32 [%d, %%entry], [%%v%d, %%loop]"):format(i, i, i % 40 + 1)
      end) .. [[
  %next = add i32 %turn, 1
  %more = icmp ult i32 %turn, %id
  br i1 %more, label %loop, label %end
end:
  %result = add i32 %v1, 0]]
    check(kernel(body), function(id) return id % 40 + 1 end, { max_vgprs = 5 })
  end)

  it("give spills that are never live together the same scratch memory", function()
    local ROUNDS = 8
    local body = "  %s0.0 = add i32 %id, %seven\n" .. lines(ROUNDS, function(round)
      return (("  %v#.0 = or i32 %s" .. round - 1 .. ".0, 1\n"
        .. lines(40, function(i) return ("  %%v#.%d = mul i32 %%v#.%d, %%v#.0"):format(i, i - 1) end)
        .. "  %s#.40 = add i32 %v#.40, 1\n"
        .. lines(40, function(n)
          return ("  %%s#.%d = xor i32 %%s#.%d, %%v#.%d"):format(40 - n, 41 - n, 40 - n)
        end)
      ):gsub("#", round))
    end)
    local stats = check(kernel(body .. "  %result = add i32 %s" .. ROUNDS .. ".0, 0"), function(id)
      local seed = id + 7
      for _ = 1, ROUNDS do
        local power, mixed = seed | 1, 0
        for _ = 1, 40 do power, mixed = power * (seed | 1), mixed ~ power end
        seed = power + 1 ~ mixed
      end
      return seed
    end, { max_vgprs = 6, pipeline = "minimal" })
    assert.is_true(stats.vgpr_spills > 100 and stats.scratch_bytes <= 16 * 42)
  end)

  it("read the grid's dimensions and offset behind the arguments, as the interpreter does", function()
    local source = kernel [[
  %hidden = call ptr addrspace(7) @llvm.r600.implicitarg.ptr()
  %field = getelementptr i32, ptr addrspace(7) %hidden, i32 %id
  %result = load i32, ptr addrspace(7) %field]]
    for run, runner in pairs { run = assert(compile(source, "cypress")), interpret = r600.parse(source) } do
      local out = wk.buffer(12)
      assert(runner[run](runner, "test", { grid = { 3, 1 }, offset = { 50, 60 }, args = { out, 7 } }))
      assert.equal(string.pack("<i4i4i4", 2, 50, 60), out:bytes(), run)
    end
  end)

  it("keep null through casts between address spaces", function()
    check(kernel([[
  %odd = trunc i32 %id to i1
  %local_null = addrspacecast ptr null to ptr addrspace(3)
  %near = select i1 %odd, ptr addrspace(3) %local_null, ptr addrspace(3) @one
  %flat = addrspacecast ptr addrspace(3) %near to ptr
  %is_null = icmp eq ptr %flat, null
  %back = addrspacecast ptr %flat to ptr addrspace(3)
  %is_same = icmp eq ptr addrspace(3) %back, %near
  %low = zext i1 %is_null to i32
  %high = select i1 %is_same, i32 2, i32 0
  %result = or i32 %low, %high]], "@one = addrspace(3) global i32 poison"),
      function(id) return 2 | id % 2 end)
  end)

  it("insert and extract at a variable index", function()
    check(kernel [[
  %to = and i32 %id, 7
  %shifted = lshr i32 %id, 3
  %from = and i32 %shifted, 7
  %vector = insertelement <8 x i32> <i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17>,
    i32 %seven, i32 %to
  %result = extractelement <8 x i32> %vector, i32 %from]], function(id)
      return id % 8 == id // 8 % 8 and 7 or 10 + id // 8 % 8
    end)
  end)

  it("merge four bytes into one store, and split a dword that is not aligned", function()
    for _, chip in ipairs(COMPUTE_CHIPS) do
      local function run(body)
        local program = assert(compile("define amdgpu_kernel void @test(ptr addrspace(1) %out, i8 %x) {\n"
          .. body .. "  ret void\n}", chip))
        local out = wk.buffer "........"
        assert(program:run("test", { grid = { 1 }, args = { out, ("x"):byte() } }))
        return out:bytes(), program:stats("test").vector_memory
      end
      assert.same({ "xxxx....", 1 }, { run(lines(4, function(i)
        return ("  %%at%d = getelementptr i8, ptr addrspace(1) %%out, i32 %d\n"):format(i, i - 1)
          .. ("  store i8 %%x, ptr addrspace(1) %%at%d, align %d"):format(i, i == 1 and 4 or 1)
      end)) })
      assert.equal("...abcd.", (run [[
  %at = getelementptr i8, ptr addrspace(1) %out, i32 3
  store i32 u0x64636261, ptr addrspace(1) %at, align 1
]]))
    end
  end)

  it("store texels to an image, in its format", function()
    for _, chip in ipairs(COMPUTE_CHIPS) do
      local program = assert(compile([[
define amdgpu_kernel void @test() {
  %x = call i32 @llvm.r600.read.tidig.x()
  %at = insertelement <4 x i32> <i32 0, i32 1, i32 0, i32 0>, i32 %x, i32 0
  %red = uitofp i32 %x to float
  %colour = insertelement <4 x float> <float 0.0, float 0.5, float 2.0, float 1.0>, float %red, i32 0
  %bits = bitcast <4 x float> %colour to <4 x i32>
  call void @llvm.r600.rat.store.typed(<4 x i32> %bits, <4 x i32> %at, i32 2)
  ret void
}]], chip))
      local image = wk.image { width = 2, height = 2, type = "unorm8" }
      assert(program:run("test", { grid = { 3 }, inputs = { rat2 = image } }))
      assert.equal(("\0"):rep(8) .. "\0\128\255\255\255\128\255\255", image:bytes())
    end
  end)

  it("name the least budget of GPRs that works", function()
    local source = kernel "  %result = add i32 %id, %seven"
    local _, problem = compile(source, "cypress", { max_vgprs = 1 })
    assert.matches("the least that works is max_vgprs = 4", problem)
    check(source, function(id) return id + 7 end, { max_vgprs = 4 })
  end)

  it("agree with the interpreter on random programs, under built-in and random pipelines", function()
    for seed = 1, 24 do
      local target = { chip = COMPUTE_CHIPS[seed % #COMPUTE_CHIPS + 1] }
      local program = generate.program(seed, trial.features_of(target.chip), 6)
      local options = trial.options(seed, program, target, seed > 9)
      assert.is_nil((trial.run(trial.case(seed, program), { options })))
    end
  end)
end)

describe("R600 refuses, with the chip, the function and the reason,", function()
  for reason, case in pairs {
    ["it is recursive"] = kernel("%result = call i32 @f(i32 %id)",
      "define i32 @f(i32 %x) {\n %y = call i32 @f(i32 %x)\n ret i32 %y\n}"),
    ["it is external"] = kernel("%result = call i32 @f()", "declare i32 @f()"),
    ["writing to global memory"] = { kernel "%result = add i32 %id, 1", "rv770" },
    ["of 64 bits"] = kernel [[
  %x = uitofp i32 %id to double
  %y = fmul double %x, %x
  %result = fptoui double %y to i32]],
    ["local memory (LDS)"] = kernel("%result = load i32, ptr addrspace(3) @big",
      "@big = addrspace(3) global [9000 x i32] poison"),
    ["a flat address"] = kernel([[
  %near = addrspacecast ptr addrspace(3) @one to ptr
  %far = addrspacecast ptr addrspace(1) %out to ptr
  %odd = trunc i32 %id to i1
  %either = select i1 %odd, ptr %near, ptr %far
  %result = load i32, ptr %either]], "@one = addrspace(3) global i32 poison"),
  } do
    it(reason, function()
      local chip = case[2] or "cypress"
      local program, problem = compile(case[1] or case, chip)
      assert.is_nil(program)
      for _, part in ipairs { chip, "'test'", reason } do assert.matches(part, tostring(problem), 1, true) end
    end)
  end
end)

describe("a function that is no entry point", function()
  it("leaves no symbol, with a warning if it was external", function()
    local module = assert(wk.parse([[
define i32 @shown(i32 %x) { ret i32 %x }
define internal i32 @hidden(i32 %x) { ret i32 %x }
define amdgpu_kernel void @k() { ret void }]], "plain.ll"))
    local program = assert(wk.compile(module, { chip = "cypress" }))
    assert.same({ "plain.ll: the external function 'shown' leaves no symbol, since cypress has no calls" },
      program:warnings())
    assert.not_matches("shown", program:asm())
    assert.same({}, assert(wk.compile(module, { chip = "gfx900" })):warnings())
  end)
end)
