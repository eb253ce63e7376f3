-- Each kind of call, run on the simulator. tests/random/calls covers signatures and conventions at large.
local wk = require "wavekiln"

local c, split = wk.conventions.c, wk.split
local CHIPS, ITEMS = { "gfx900", "gfx1100", "gfx1200" }, 70

local tight = c:derive {
  name = "tight",
  split = split.packed,
  vgpr_args = "v[0:7]", vgpr_results = "v[0:3]", sgpr_args = "s[16:23]",
  preserved = "v[16:19] v21 v23 s[34:47]",
}

local kernel = require "tests.support.kernel" "llvm.amdgcn.workitem.id.x"

local function try_compile(source, options)
  options.chip, options.verify = options.chip or "gfx1100", options.engine ~= "llvm" or nil
  return wk.compile(assert(wk.parse(source, "calls.ll")), options)
end

local function compile(source, options) return assert(try_compile(source, options)) end

local function check_values(program, expect)
  local out, got, expected = wk.buffer(4 * ITEMS), {}, {}
  assert(program:run("test", { grid = { ITEMS }, group = { ITEMS }, args = { out, 7 } }))
  for id = 0, ITEMS - 1 do
    got[id + 1], expected[id + 1] = string.unpack("<i4", out:bytes(), 4 * id + 1), expect(id)
  end
  assert.same(expected, got)
end

local function check_under(conventions, source, expect)
  for _, chip in ipairs(CHIPS) do
    for _, convention in ipairs(conventions) do
      check_values(compile(source, { chip = chip, convention = function() return convention end }), expect)
    end
  end
end

local function check(source, expect) check_under({ c, tight, c:derive { split = split.memory } }, source,
  expect) end

local function listing_of(program, name)
  return assert(program:asm():match("\n" .. name .. ":(.-)%.size"))
end

local function refused(message, source, options)
  local program, problem = try_compile(source, options)
  assert.is_nil(program)
  assert.matches(message, problem, 1, true)
end

local ADD = [[
define internal i32 @add(i32 %a, i32 %b) noinline {
  %sum = add i32 %a, %b
  ret i32 %sum
}
]]
local CALL_ADD = kernel "%result = call i32 @add(i32 %id, i32 %seven)"

describe("a call", function()
  it("runs in a divergent loop", function()
    check(ADD .. kernel [[
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %result, %loop ]
  %result = call i32 @add(i32 %sum, i32 %i)
  %next = add i32 %i, 1
  %more = icmp ule i32 %next, %id
  br i1 %more, label %loop, label %done
done:]], function(id) return id * (id + 1) // 2 end)
  end)

  it("recurses to a different depth in each lane", function()
    check([[
define internal i32 @fibonacci(i32 %n) noinline {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %leaf, label %inner
leaf:
  ret i32 %n
inner:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %a, %b
  ret i32 %sum
}
]] .. kernel [[
  %n = and i32 %id, 7
  %result = call i32 @fibonacci(i32 %n)]], function(id) return ({ 0, 1, 1, 2, 3, 5, 8, 13 })[id % 8 + 1] end)
  end)

  for name, chooser in pairs { uniform = "%seven", divergent = "%id" } do
    it("goes through a table to a " .. name .. " target", function()
      check(ADD .. [[
@table = internal addrspace(4) constant [2 x ptr] [ptr @add, ptr @times_id]
define internal i32 @times_id(i32 %a, i32 %b) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %product = mul i32 %id, %b
  ret i32 %product
}
]] .. kernel("%index = and i32 1, " .. chooser .. [[

  %entry.at = getelementptr ptr, ptr addrspace(4) @table, i32 %index
  %target = load ptr, ptr addrspace(4) %entry.at
  %result = call i32 %target(i32 %id, i32 5)]]), function(id)
        return (name == "uniform" or id % 2 == 1) and id * 5 or id + 5
      end)
    end)
  end

  it("in tail position is a jump, with stack arguments too", function()
    local source = ADD .. [[
define internal i32 @swap(i32 %a, i32 %b) noinline {
  %twice = shl i32 %a, 1
  %sum = tail call i32 @add(i32 %b, i32 %twice)
  ret i32 %sum
}
]] .. kernel "%result = call i32 @swap(i32 %id, i32 %seven)"
    local on_stack = c:derive { vgpr_args = "" }
    check_under({ c, tight, on_stack }, source, function(id) return 2 * id + 7 end)
    for _, convention in ipairs { c, on_stack } do
      assert.not_matches("s_swappc", listing_of(compile(source, { convention = convention }), "swap"))
    end
  end)

  it("passes variadic arguments", function()
    check([[
define internal i32 @pick(i32 %first, ...) noinline {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  %a = va_arg ptr addrspace(5) %list, i32
  %b = va_arg ptr addrspace(5) %list, double
  %c = va_arg ptr addrspace(5) %list, i32
  call void @llvm.va_end.p5(ptr addrspace(5) %list)
  %whole = fptosi double %b to i32
  %ab = mul i32 %a, %whole
  %abc = sub i32 %ab, %c
  %sum = add i32 %abc, %first
  ret i32 %sum
}
]] .. kernel "%result = call i32 (i32, ...) @pick(i32 1000, i32 %id, double 3.0, i32 %seven)",
      function(id) return 1000 + 3 * id - 7 end)
  end)

  it("copies a byval argument, shares a byref one and fills an sret one", function()
    check([[
define internal void @f(ptr addrspace(5) sret(i32) %out, ptr addrspace(5) byval([3 x i32]) align 64 %copy,
                        ptr addrspace(5) byref([3 x i32]) %shared) noinline {
  %a = load volatile i32, ptr addrspace(5) %copy
  store volatile i32 -1, ptr addrspace(5) %copy
  %b = load volatile i32, ptr addrspace(5) %shared
  %address = ptrtoint ptr addrspace(5) %copy to i32
  %misaligned = urem i32 %address, 64
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %misaligned
  store i32 %sum, ptr addrspace(5) %out
  ret void
}
]] .. kernel [[
  %sum = alloca i32, addrspace(5)
  %array = alloca [3 x i32], align 64, addrspace(5)
  store i32 %id, ptr addrspace(5) %array
  call void @f(ptr addrspace(5) sret(i32) %sum, ptr addrspace(5) byval([3 x i32]) align 64 %array,
               ptr addrspace(5) byref([3 x i32]) %array)
  %twice = load i32, ptr addrspace(5) %sum
  %kept = load i32, ptr addrspace(5) %array
  %result = add i32 %twice, %kept]], function(id) return 3 * id end)
  end)

  it("is made from a frame with dynamic and over-aligned allocas", function()
    check([[
define internal void @fill(ptr addrspace(5) %to, i32 %value) noinline {
  %own = alloca [8 x i32], addrspace(5)
  store volatile [8 x i32] zeroinitializer, ptr addrspace(5) %own
  store i32 %value, ptr addrspace(5) %to
  ret void
}
define internal i32 @f(i32 %id) noinline {
  %aligned = alloca i32, align 256, addrspace(5)
  %last = and i32 %id, 7
  %count = add i32 %last, 1
  %dynamic = alloca i32, i32 %count, addrspace(5)
  %end = getelementptr i32, ptr addrspace(5) %dynamic, i32 %last
  call void @fill(ptr addrspace(5) %end, i32 %id)
  call void @fill(ptr addrspace(5) %aligned, i32 100)
  %a = load i32, ptr addrspace(5) %end
  %b = load i32, ptr addrspace(5) %aligned
  %sum = add i32 %a, %b
  ret i32 %sum
}
]] .. kernel "%result = call i32 @f(i32 %id)", function(id) return id + 100 end)
  end)

  it("extends odd widths for a callee that relies on it", function()
    local callee = [[
define hidden i32 @widen(i32 %signed, i32 %unsigned) {
  %sum = add i32 %signed, %unsigned
  ret i32 %sum
}]]
    local caller = "declare hidden i32 @widen(i5 signext, i3 zeroext)\n" .. kernel [[
  %five = trunc i32 %id to i5
  %three = trunc i32 %id to i3
  %result = call i32 @widen(i5 signext %five, i3 zeroext %three)]]
    for _, chip in ipairs(CHIPS) do
      check_values(assert(wk.link {
        compile(caller, { chip = chip, output = "relocatable" }),
        compile(callee, { chip = chip, output = "relocatable", engine = "llvm" }),
      }), function(id) return (id + 16) % 32 - 16 + id % 8 end)
    end
  end)

  it("needs no scratch for scalars spilled to a register that no callee touches", function()
    local source = kernel([[
  %square = mul i32 %seven, %seven
  %doubled = call i32 @double(i32 %id)
  call void asm sideeffect "", "~{s[0:31]},~{s[34:63]},~{s[64:95]},~{s[96:105]},~{vcc}"()
  %result = add i32 %doubled, %square]], [[
define internal i32 @double(i32 %x) noinline {
  %y = add i32 %x, %x
  ret i32 %y
}]])
    local program = compile(source, {})
    check_values(program, function(id) return 2 * id + 49 end)
    assert.is_true(program:stats("test").sgpr_spills > 0)
    assert.equal(0, program:stats("test").scratch_bytes)
  end)

  it("passes booleans as lane masks", function()
    local source = [[
define internal i1 @differ(i1 %a, i1 %b) noinline {
  %x = xor i1 %a, %b
  ret i1 %x
}
]] .. kernel [[
  %odd = trunc i32 %id to i1
  %low = icmp ult i32 %id, 40
  %x = call i1 @differ(i1 %odd, i1 %low)
  %result = zext i1 %x to i32]]
    local masks = c:derive { split = split.masks, sgpr_results = "s[16:17]" }
    check_under({ masks }, source, function(id) return (id % 2 == 1) ~= (id < 40) and 1 or 0 end)
    assert.not_matches("%sv_", listing_of(compile(source, { convention = masks }), "differ"))
  end)

  it("passes uniform arguments in lanes, and keeps the caller's caller's register", function()
    local lanes = c:derive { sgpr_args = "s16", sgpr_overflow = "lanes", lane_register = "v40" }
    local source = [[
define internal i32 @inner(i32 inreg %a, i32 inreg %b, i32 inreg %c) noinline {
  %ab = mul i32 %a, %b
  %abc = sub i32 %ab, %c
  ret i32 %abc
}
define hidden i32 @outer(i32 inreg %n) noinline {
  %r = call i32 @inner(i32 inreg 100, i32 inreg %n, i32 inreg 1)
  ret i32 %r
}
]] .. kernel [[
  %high = icmp ugt i32 %id, 4
  br i1 %high, label %call, label %done
call:
  %r = call i32 @outer(i32 inreg %seven)
  br label %done
done:
  %result = phi i32 [ %id, %entry ], [ %r, %call ]
]]
    for _, chip in ipairs(CHIPS) do
      local program = compile(source, { chip = chip, convention = lanes })
      check_values(program, function(id) return id > 4 and 699 or id end)
      assert.matches("v_readlane_b32 s%d+, v40, 1", listing_of(program, "inner"))
    end
  end)

  it("moves a constant vector straight into its registers", function()
    local program = compile([[
declare hidden void @f(<3 x i16>)
define amdgpu_kernel void @test() {
  call void @f(<3 x i16> <i16 11, i16 12, i16 13>)
  ret void
}]], { chip = "gfx900", output = "relocatable",
  convention = function() return c:derive { split = split.scalarize } end })
    for i = 0, 2 do assert.matches(("v_mov_b32_e32 v%d, %d\n"):format(i, 11 + i), program:asm()) end
  end)

  it("hands the wave over to a function that never returns", function()
    local source = [[
define internal void @finish(ptr addrspace(1) inreg %out, i32 %id) noinline {
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %id, ptr addrspace(1) %at
  ret void
}
define internal void @step(i32 %id, ptr addrspace(1) inreg %out) noinline {
  tail call void @finish(ptr addrspace(1) inreg %out, i32 %id)
  ret void
}
define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %seven) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  tail call void @step(i32 %id, ptr addrspace(1) inreg %out)
  ret void
}]]
    check_under({ wk.conventions.chain, c:derive { exit = "end" } }, source, function(id) return id end)
    assert.matches("s_endpgm", listing_of(compile(source, { convention = wk.conventions.chain }), "finish"))
  end)

  it("to an internal function uses what that really clobbers", function()
    local source = ADD .. kernel [[
  %kept = load volatile i32, ptr addrspace(1) %out
  %sum = call i32 @add(i32 %id, i32 %seven)
  %result = add i32 %sum, %kept]]
    local stats = compile(source, { convention = c:derive { preserved = "" } }):stats("test")
    assert.equal(0, stats.scratch_bytes)
    assert.is_true(stats.vgprs <= 8)
  end)
end)

describe("the option convention", function()
  local source = ADD .. ADD:gsub("internal", "hidden"):gsub("@add", "@exported") .. kernel [[
  %sum = call i32 @add(i32 %id, i32 %seven)
  %result = call i32 @exported(i32 %sum, i32 %seven)]]

  it("as a value applies to internal functions only", function()
    local program = compile(source, { convention = c:derive { vgpr_args = "v[10:11]" } })
    check_values(program, function(id) return id + 14 end)
    assert.matches("v10", listing_of(program, "add"))
    assert.not_matches("v10", listing_of(program, "exported"))
  end)

  it("as a function is asked about each one, and its policy once for each signature", function()
    local asked, splits = {}, 0
    local counting = c:derive { split = function() splits = splits + 1 end }
    compile(source, { convention = function(f)
      asked[f.name] = ("%s %s %s"):format(f.signature, f.internal, f.parameters[2])
      return counting
    end })
    assert.same({ add = "i32 (i32, i32) true i32", exported = "i32 (i32, i32) false i32" }, asked)
    assert.equal(3, splits)
  end)

  it("may itself compile", function()
    check_values(compile(source, { convention = function()
      collectgarbage()
      compile(source, { convention = tight })
      return tight:derive { split = function() collectgarbage() return split.memory end }
    end }), function(id) return id + 14 end)
  end)
end)

describe("bad input is refused:", function()
  local nested = ADD .. [[
define internal i32 @outer(i32 %a) noinline {
  %sum = call i32 @add(i32 %a, i32 %a)
  %more = add i32 %sum, 1
  ret i32 %more
}
]] .. kernel "%result = call i32 @outer(i32 %id)"
  local function only(name, changes)
    return { convention = function(f) return f.name == name and c:derive(changes) end }
  end

  it("a broken convention, even with no call", function()
    refused("vgpr_args: overlaps preserved", kernel "%result = add i32 %id, 1",
      { convention = c:derive { preserved = "v1" } })
  end)

  it("a policy or a chooser that raises", function()
    refused("calls.ll: in function 'add': convention 'c+': split: the result (i32): oops", ADD .. CALL_ADD,
      { convention = c:derive { split = function() error("oops", 0) end } })
    refused("convention: oops", ADD .. CALL_ADD, { convention = function() error("oops", 0) end })
  end)

  it("a custom convention or environment with the llvm engine", function()
    refused("cannot use a custom convention", ADD .. CALL_ADD, { engine = "llvm", convention = tight })
    refused("cannot use a custom environment", ADD .. CALL_ADD,
      { engine = "llvm", environment = wk.environments.hsa_v4 })
  end)

  it("a callee that disagrees with its caller about the frame", function()
    refused("stack_pointer: differs from the caller's", nested, only("add", { stack_pointer = "s40" }))
    refused("stack_align: is more than the caller's", nested, only("add", { stack_align = 64 }))
    refused("preserved: lacks s40, which the caller reserves", nested, only("outer", { reserved = "s40" }))
    refused("exit: is 'end', so only a function that never returns", [[
declare void @stop()
define void @f() {
  call void @stop()
  ret void
}]], only("stop", { exit = "end" }))
  end)

  it("an indirect call whose target has another layout", function()
    refused("an indirect call may reach 'add', but the layouts differ", ADD .. kernel [[
  %low = icmp ult i32 %id, 99
  %target = select i1 %low, ptr @add, ptr null
  %result = call i32 %target(i32 %id, i32 5)]], only("add", { vgpr_args = "v[4:5]" }))
  end)

  it("an input that an exported function's convention does not pass", function()
    refused("inputs: does not pass local_ids", [[
define i32 @f() {
  %id = call i32 @llvm.amdgcn.workitem.id.y()
  ret i32 %id
}]], only("f", { inputs = { local_ids = false } }))
  end)

  it("linking a caller and a callee whose layouts differ, with both shown", function()
    local caller = compile("declare hidden i32 @add(i32, i32)\n" .. CALL_ADD, { output = "relocatable" })
    local options = only("add", { name = "mine", vgpr_args = "v[4:5]" })
    options.output = "relocatable"
    local program, problem = wk.link { caller, compile(ADD:gsub("internal", "hidden"), options) }
    assert.is_nil(program)
    assert.matches("under c on.-parameter 1 +i32 +0%-31 +v0", problem)
    assert.matches("under mine on.-parameter 1 +i32 +0%-31 +v4", problem)
  end)
end)

describe("the example", function()
  local system = require "scripts.lib.system"
  for _, chip in ipairs(CHIPS) do
    local function output(name) return system.output { arg[-1], "examples/" .. name .. ".lua", chip } end

    it("of split policies gets one pixel from three layouts on " .. chip, function()
      local text = output("split_policies")
      assert.matches("whole +3 +7 .- 11223344\nscalarize +9 +7 .- 11223344\npacked +3 +7 .- 11223344", text)
    end)

    it("of a ray payload needs no scratch on " .. chip, function()
      assert.matches("ray +0 scratch accesses, +0 bytes", output("ray_payload"))
    end)

    it("of a fetch routine links and runs on " .. chip, function()
      assert.matches("0%-31 +v4\n.-return_address +s%[0:1%].-y %* alpha: 3 10\n", output("fetch_routine"))
    end)
  end
end)
