-- What a script can change on the R600 family: layouts, pipelines, machine code and the scheduler's choices.
local r600 = require "tests.support.r600"
local wk = require "wavekiln"

local check, compile, floats, kernel, lines = r600.check, r600.compile, r600.floats, r600.kernel, r600.lines

local function raises(part, ...)
  local finished, problem = pcall(...)
  assert.is_false(finished)
  assert.matches(part, tostring(problem), 1, true)
end

describe("an R600 stage convention", function()
  local SIGNATURE = "amdgpu_vs void (float inreg, <2 x float>, <5 x i32>, i64)"

  local function first_places(convention)
    local places = {}
    for i, parameter in ipairs(assert(convention:layout(SIGNATURE, { chip = "rv770" })).parameters) do
      places[i] = parameter.pieces[1].place
    end
    return places
  end

  it("starts a GPR for each parameter, unless a script says otherwise", function()
    assert.same({ "v0", "v4", "v8", "v16" }, first_places(wk.conventions.r600_vs))
    local dense = wk.conventions.r600_vs:derive { parameter_align = 1 }
    assert.same({ "v0", "v1", "v3", "v8" }, first_places(dense))
  end)

  local shader = [[
define amdgpu_ps void @main(<2 x float> %scale, float %shift, <4 x i8> %colour) {
  %wide = uitofp <4 x i8> %colour to <4 x float>
  %factors = shufflevector <2 x float> %scale, <2 x float> poison, <4 x i32> <i32 0, i32 1, i32 0, i32 1>
  %one = insertelement <4 x float> poison, float %shift, i32 0
  %shifts = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  %out = call <4 x float> @llvm.fmuladd(<4 x float> %wide, <4 x float> %factors, <4 x float> %shifts)
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}]]

  local function shade(chip, convention, gprs)
    local program = assert(compile(shader, chip, { convention = function() return convention end }))
    local out = wk.buffer(16)
    assert(program:run("main", { grid = { 1 }, args = gprs, inputs = { pixel0 = out } }))
    assert.equal(floats { 110, 500, 130, 900 }, out:bytes())
    return program
  end

  for _, chip in ipairs(r600.SHADER_CHIPS) do
    it("packs, moves and reserves registers on " .. chip, function()
      local usual, unused = wk.conventions.r600_ps, floats { 0, 0, 0, 0 }
      local shift, colour = floats { 100, 0, 0, 0 }, string.pack("<i4i4i4i4", 1, 2, 3, 4)
      shade(chip, usual, { floats { 10, 200, 0, 0 }, shift, colour })
      shade(chip, usual:derive { parameter_align = 1, split = wk.split.packed },
        { floats { 10, 200, 100 } .. "\1\2\3\4" })
      local moved = usual:derive { vgpr_args = "v[4:15]", pinned = { [1] = "v[18:19]" }, reserved = "v[0:3]" }
      local program = shade(chip, moved, { unused, shift, colour, unused, floats { 0, 0, 10, 200 } })
      assert.not_matches("%f[%w]R0%f[%W]", program:asm())
    end)
  end

  it("is refused where the chip cannot follow it", function()
    for part, changes in pairs {
      ["exit: must be 'end'"] = { exit = "fall_through" },
      ["stage: must be 'ps', 'vs', 'gs' or 'cs'"] = { stage = "hs" },
      ["has no room for parameter 3"] = { vgpr_args = "v[0:7]" },
      ["cypress has no s4"] = { pinned = { [2] = "s4" } },
    } do
      local convention = wk.conventions.r600_ps:derive(changes)
      local _, problem = compile(shader, "cypress", { convention = function() return convention end })
      assert.matches(part, problem, 1, true)
    end
  end)

  it("gives a shader no result, kernel input or local memory", function()
    local EXPORT = "\n call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)\n ret void }"
    for part, source in pairs {
      ["cannot return any"] = "define amdgpu_ps float @main() { ret float 0.0 }",
      ["cannot read local_id_x"] = [[define amdgpu_ps void @main() {
        %id = call i32 @llvm.r600.read.tidig.x()
        %bits = bitcast i32 %id to float
        %out = insertelement <4 x float> poison, float %bits, i32 0]] .. EXPORT,
      ["local memory in a shader"] = [[@shared = addrspace(3) global <4 x float> poison
        define amdgpu_ps void @main() { %out = load <4 x float>, ptr addrspace(3) @shared]] .. EXPORT,
    } do
      local _, problem = compile(source, "cypress")
      for _, each in ipairs { part, "cypress", "'main'" } do assert.matches(each, problem, 1, true) end
    end
  end)
end)

describe("an environment that is derived for R600", function()
  it("has fields of its own in front of the arguments and behind them", function()
    local environment = wk.environments.none:derive { header = { frame = 4 }, hidden = { seed = 4 } }
    local source = kernel([[
  %frame = call i32 @wk.input.frame()
  %seed = call i32 @wk.input.seed()
  %size = call i32 @llvm.r600.read.local.size.x()
  %a = mul i32 %frame, %seven
  %b = add i32 %a, %seed
  %result = sub i32 %b, %size]], "declare i32 @wk.input.frame()\ndeclare i32 @wk.input.seed()")
    local program, out = assert(compile(source, "cayman", { environment = environment })), wk.buffer(8)
    local inputs = { frame = 1000, seed = 52 }
    assert(program:run("test", { grid = { 2 }, group = { 2 }, args = { out, 7 }, inputs = inputs }))
    assert.equal(string.pack("<i4i4", 7050, 7050), out:bytes())
    assert.equal(40, assert(environment:layout("void (i32)", { chip = "cayman" })).arguments[11].offset)
  end)
end)

describe("an R600 pipeline", function()
  local default = wk.pipeline("default", "cypress")

  it("is refused if a pass that needs only entry points comes before keep-entries", function()
    for pass, pipeline in pairs {
      ["lower-abi"] = default:remove("keep-entries"),
      expand = default:insert_before("inline", "expand"),
    } do
      local expected = ("pass '%s' needs the property only_entries, which no earlier pass gives"):format(pass)
      assert.equal(expected, select(2, pipeline:check()))
      raises(expected, compile, kernel "%result = add i32 %id, 1", "cypress", { pipeline = pipeline })
    end
  end)

  it("inlines every call, wherever inline is and whatever its options are", function()
    local source = kernel("  %result = call i32 @twice(i32 %id)",
      "define internal i32 @twice(i32 %x) noinline {\n %y = add i32 %x, %x\n ret i32 %y\n}")
    for _, pipeline in ipairs {
      default:remove("inline"),
      default:move_after("inline", "keep-entries"),
      default:set("inline", { everything = false, limit = 0 }),
    } do
      check(source, function(id) return 2 * id end, { pipeline = pipeline })
    end
  end)
end)

describe("a pass on R600 machine code", function()
  -- The loop leaves the first multiple of seven that is above the id.
  local source = kernel [[
  br label %loop
loop:
  %sum = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %sum, %seven
  %more = icmp ule i32 %next, %id
  br i1 %more, label %loop, label %end
end:
  %result = mul i32 %next, %id]]

  local function with_pass(run)
    local pass = wk.pass { name = "mine", stage = "machine", run = run }
    return { pipeline = wk.pipeline("default", "cypress"):insert_after("select", pass) }
  end

  local function find(f, op)
    for inst in f:instructions() do
      if inst.op:find(op) then return inst end
    end
  end

  it("matches and builds ALU instructions", function()
    check(source, function(id) return (id // 7 + 1) * 7 * id + 1000 end, with_pass(function(f)
      for inst in f:instructions() do
        local found = inst:match { "MULLO_INT", "x", "y" }
        if found then inst.result:replace(f:before(inst):MULADD_UINT24(found.x, found.y, 1000)) end
      end
    end))
  end)

  it("can build in front of a branch", function()
    check(source, function(id) return (id // 7 + 1) * 7 << 4 end, with_pass(function(f)
      local next = find(f, "^ADD_INT").result
      find(f, "MULLO_INT").result:replace(f:before(find(f, "branch")):LSHL_INT(next, 4))
    end))
  end)

  it("gets moves for constants that one instruction cannot read", function()
    local sizes = kernel [[
  %groups = call i32 @llvm.r600.read.ngroups.x()
  %size = call i32 @llvm.r600.read.local.size.x()
  %a = xor i32 %groups, %size
  %result = mul i32 %a, %seven]]
    check(sizes, function() return 1 * r600.ITEMS + 7 end, with_pass(function(f)
      local product = find(f, "MULLO_INT")
      local found = product:match { "MULLO_INT", { "XOR_INT", "x", "y" }, "z" }
        or product:match { "MULLO_INT", "z", { "XOR_INT", "x", "y" } }
      product.result:replace(f:before(product):MULADD_UINT24(found.x, found.y, found.z))
    end))
  end)

  for part, run in pairs {
    ["cannot build KILLGT"] = function(f) f:before(find(f, "MULLO")):KILLGT(0, 1) end,
    ["cannot build ADD_PREV"] = function(f) f:before(find(f, "MULLO")):ADD_PREV(1) end,
    ["cannot build fetch"] = function(f) f:before(find(f, "MULLO")):fetch(0) end,
    ["cypress has no MUL_INT24"] = function(f) f:before(find(f, "MULLO")):MUL_INT24(1, 2) end,
    ["ADD_INT has 2 sources, not 1"] = function(f) f:before(find(f, "MULLO")):ADD_INT(1) end,
    ["has 32 bits, not 64"] = function(f) f:before(find(f, "MULLO")):NOT_INT(f:constant(1, 64)) end,
    ["the branch has lost its predicate"] = function(f) find(f, "PRED_SET"):remove() end,
  } do
    it("is told: " .. part, function() raises(part, compile, source, "cypress", with_pass(run)) end)
  end
end)

describe("the R600 scheduler", function()
  -- Forty loads that do not merge, each multiplied into a running value.
  local COUNT = 40
  local module = r600.parse([[
define amdgpu_kernel void @test(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %row = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %v0
]] .. lines(COUNT, function(i)
    return (([[
  %at# = getelementptr [8 x <4 x i32>], ptr addrspace(1) %row, i32 #
  %x# = load <4 x i32>, ptr addrspace(1) %at#
  %sum# = call i32 @llvm.vector.reduce.xor(<4 x i32> %x#)
  %scaled# = mul i32 %v]] .. i - 1 .. [[, 31
  %v# = add i32 %scaled#, %sum#]]):gsub("#", i))
  end) .. [[
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v40, ptr addrspace(1) %at
  ret void
}]])
  local words = {}
  for i = 1, 32 * (COUNT + 9) do words[i] = string.pack("<I4", i * 2654435761 & 0xffffffff) end

  local function launch()
    return { grid = { 64 }, group = { 64 }, args = { wk.buffer(256), wk.buffer(table.concat(words)) } }
  end

  local expected = launch()
  assert(module:interpret("test", expected))

  local function measure(options)
    options.chip = "cypress"
    local program, given = assert(wk.compile(module, options)), launch()
    local stats, counters = program:stats("test"), assert(program:run("test", given))
    assert.equal(expected.args[1]:bytes(), given.args[1]:bytes())
    stats.cycles, stats.wave_cycles = counters.cycles, counters.wave_cycles
    return stats
  end

  it("trades registers for latency, by strategy or by occupancy", function()
    local usual, few = measure {}, measure { ["schedule.strategy"] = "pressure" }
    local fast, aimed = measure { ["schedule.strategy"] = "latency" }, measure { ["schedule.waves"] = 20 }
    assert.is_true(few.vgprs < usual.vgprs and usual.vgprs < aimed.vgprs and aimed.vgprs < fast.vgprs)
    assert.is_true(few.wave_cycles > usual.wave_cycles and usual.wave_cycles > fast.wave_cycles)
    assert.is_true(aimed.waves >= 20)
  end)

  it("keeps clauses as short as it is told, which costs cycles", function()
    local long = measure { ["schedule.strategy"] = "latency" }
    for option, length in pairs { fetch_clause = 2, alu_clause = 16 } do
      local short = measure { ["schedule.strategy"] = "latency", ["schedule." .. option] = length }
      assert.is_true(short.clauses > long.clauses and short.wave_cycles > long.wave_cycles, option)
    end
  end)

  it("is tuned in the default space, and the winner's options give its cycles again", function()
    local settings = { launch = launch(), options = { chip = "cypress" }, trials = 40, jobs = 1 }
    local result = assert(wk.tune(module, settings))
    assert.same({ ok = 40 }, result.statuses)
    assert.is_true(result.best.metrics.cycles < result.baseline.metrics.cycles)
    assert.equal(result.best.metrics.cycles, measure(result.best.options).cycles)
  end)
end)
