-- The optimiser's passes. Every case runs on the interpreter before and after them, and must give the same
-- memory; what is left of the IR then shows that the passes did their work, or held back.
local Random = require "tests.random.random"
local wk = require "wavekiln"

local LANES, WORDS = 8, 512

local function kernel(body, rest)
  return ([[
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @test(GLOBAL noalias %%out, GLOBAL noalias %%in, GLOBAL %%alias, i32 %%n) {
entry:
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
  %%mine = getelementptr inbounds [16 x i32], GLOBAL %%out, i32 %%id
  %%from = getelementptr inbounds i32, GLOBAL %%in, i32 %%id
  %%x = load i32, GLOBAL %%from
%s
  ret void
}
%s]]):format(body, rest or ""):gsub("GLOBAL", "ptr addrspace(1)"):gsub("PRIVATE", "ptr addrspace(5)")
    :gsub("CONSTANT", "ptr addrspace(4)")
end

local function memory_after(module, lanes)
  lanes = lanes or LANES
  local random, words = Random.new(7), {}
  for i = 1, WORDS do words[i] = string.pack("<I4", random:bits() & 0xffffffff) end
  local input = table.concat(words)
  local out, alias = wk.buffer(input:reverse()), wk.buffer(input)
  assert(module:interpret("test",
    { grid = { lanes }, group = { lanes }, args = { out, wk.buffer(input), alias, 5 } }))
  return out:bytes() .. alias:bytes()
end

--- The IR after `passes`. The closing `inline` is there because a module pass shows the whole module.
local function optimise(text, passes, lanes)
  local module, result = assert(wk.parse(text, "case.ll")), nil
  local pipeline = table.move(passes, 1, #passes, 1, {})
  pipeline[#pipeline + 1] = "inline"
  local _, refusal = wk.compile(module, { chip = "gfx1100", pipeline = pipeline, verify = true,
    print_after = "inline", after_pass = function(event) result = event.ir end })
  assert(result, tostring(refusal))
  local same = memory_after(module, lanes) == memory_after(assert(wk.parse(result, "case.ir")), lanes)
  assert(same, ("the passes changed the result:\n%s\n%s"):format(text, result))
  return result
end

local function count(ir, operation)
  return select(2, ir:gsub("[\n=] +" .. operation .. "%f[^%w_]", ""))
end

describe("simplify", function()
  it("shares equal values, between branches too if asked", function()
    local text = kernel [[
      %a = mul i32 %x, %n
      %odd = trunc i32 %x to i1
      br i1 %odd, label %left, label %right
    left:
      %b = mul i32 %n, %x
      %l = xor i32 %b, %id
      store i32 %l, GLOBAL %mine
      br label %join
    right:
      %r = xor i32 %a, %id
      store volatile i32 %r, GLOBAL %mine
      br label %join
    join:]]
    local ir = optimise(text, { "simplify(siblings=0)" })
    assert.same({ 1, 2 }, { count(ir, "mul"), count(ir, "xor") })
    assert.equal(1, count(optimise(text, { "simplify" }), "xor"))
  end)

  it("keeps one of two counters that run in step", function()
    local ir = optimise(kernel [[
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next_i, %loop]
      %twin = phi i32 [0, %entry], [%next_twin, %loop]
      %other = phi i32 [1, %entry], [%next_other, %loop]
      %at = getelementptr i32, GLOBAL %mine, i32 %twin
      store i32 %other, GLOBAL %at
      %next_i = add i32 %i, 1
      %next_twin = add i32 %twin, 1
      %next_other = add i32 %other, 1
      %more = icmp ult i32 %next_i, %n
      br i1 %more, label %loop, label %done
    done:]], { "simplify" })
    assert.equal(2, count(ir, "phi"))
  end)

  it("does not take bytes apart only to put them together again", function()
    local body = [[
      %bytes = load <8 x i8>, GLOBAL %from, align 4
      %chosen = shufflevector <8 x i8> %bytes, <8 x i8> poison, <4 x i32> <i32 4, i32 5, LAST>
      store <4 x i8> %chosen, GLOBAL %mine]]
    local passes = { "expand", "simplify" }
    assert.equal(0, count(optimise(kernel((body:gsub("LAST", "i32 6, i32 7"))), passes), "or"))
    assert.not_equal(0, count(optimise(kernel((body:gsub("LAST", "i32 2, i32 3"))), passes), "or"))
  end)

  it("adds a lane's own offset to an address last", function()
    local ir = optimise(kernel [[
      %first = zext i32 %n to i64
      %lane = zext i32 %id to i64
      %index = add i64 %lane, %first
      %at = getelementptr i32, GLOBAL %alias, i64 %index
      store i32 %x, GLOBAL %at]], { "simplify" })
    local offset = ir:match("= add %%%d+, (%%%d+)\n +store")
    assert.truthy(ir:find(offset .. ":64 = zext", 1, true))
  end)

  it("forwards a store past a write to another object, but not past one that may alias", function()
    local body = [[
      store i32 %x, GLOBAL %mine
      %index = and i32 %x, 1
      %other = getelementptr i32, GLOBAL TARGET, i32 %index
      store i32 7, GLOBAL %other
      %again = load i32, GLOBAL %mine
      %last = getelementptr i32, GLOBAL %mine, i32 3
      store i32 %again, GLOBAL %last]]
    assert.equal(1, count(optimise(kernel((body:gsub("TARGET", "%%alias"))), { "simplify" }), "load"))
    assert.equal(2, count(optimise(kernel((body:gsub("TARGET", "%%mine"))), { "simplify" }), "load"))
  end)

  it("reloads in a loop what a later part of the loop writes", function()
    optimise(kernel [[
      store i32 %x, GLOBAL %mine
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %old = load i32, GLOBAL %mine
      %new = mul i32 %old, 3
      store i32 %new, GLOBAL %mine
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %n
      br i1 %more, label %loop, label %done
    done:]], { "simplify" })
  end)

  it("decides branches, and drops a loop that they cut off", function()
    local ir = optimise(kernel [[
      %never = icmp ugt i32 %id, 5000
      br i1 %never, label %loop, label %done
    loop:
      %i = phi i32 [%x, %entry], [%next, %loop]
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %n
      br i1 %more, label %loop, label %done
    done:
      %v = phi i32 [%x, %entry], [%next, %loop]
      store i32 %v, GLOBAL %mine]], { "simplify" })
    assert.same({ 0, 0, 0 }, { count(ir, "branch"), count(ir, "jump"), count(ir, "phi") })
  end)

  it("contracts a multiply and an add only if both allow it", function()
    local body = [[
      %f = uitofp i32 %id to float
      %product = fmul FLAG float %f, 3.0
      %sum = fsub contract float 100.0, %product
      store float %sum, GLOBAL %mine]]
    assert.equal(1, count(optimise(kernel((body:gsub("FLAG", "contract"))), { "simplify" }), "fmuladd"))
    assert.equal(0, count(optimise(kernel((body:gsub("FLAG", ""))), { "simplify" }), "fmuladd"))
  end)
end)

describe("promote-allocas", function()
  local indexed = kernel [[
    %array = alloca [6 x i32], addrspace(5)
    call void @llvm.memcpy.p5.p1.i32(PRIVATE align 4 %array, GLOBAL align 4 %from, i32 24, i1 false)
    %index = urem i32 %x, 6
    %written = getelementptr inbounds i32, PRIVATE %array, i32 %index
    store i32 %n, PRIVATE %written
    %second = and i32 %id, 3
    %read = getelementptr inbounds i32, PRIVATE %array, i32 %second
    %pair = load i64, PRIVATE %read, align 4
    store i64 %pair, GLOBAL %mine]]

  it("promotes an array with variable indices, within its limit", function()
    assert.equal(0, count(optimise(indexed, { "promote-allocas" }), "slot"))
    assert.equal(1, count(optimise(indexed, { "promote-allocas(indexed_cells=5)" }), "slot"))
  end)

  it("follows a pointer through a loop, and one kept in another slot", function()
    local ir = optimise(kernel [[
      %array = alloca [4 x i32], addrspace(5)
      %holder = alloca PRIVATE, addrspace(5)
      call void @llvm.memset.p5.i32(PRIVATE align 4 %array, i8 3, i32 16, i1 false)
      store PRIVATE %array, PRIVATE %holder
      %end = getelementptr i32, PRIVATE %array, i32 3
      br label %loop
    loop:
      %at = phi PRIVATE [%array, %entry], [%next, %loop]
      %old = load i32, PRIVATE %at
      %new = add i32 %old, %x
      %next = getelementptr i32, PRIVATE %at, i32 1
      store i32 %new, PRIVATE %next
      %more = icmp ne PRIVATE %next, %end
      br i1 %more, label %loop, label %done
    done:
      %kept = load PRIVATE, PRIVATE %holder
      %all = load <4 x i32>, PRIVATE %kept, align 4
      store <4 x i32> %all, GLOBAL %mine]], { "promote-allocas" })
    assert.equal(0, count(ir, "slot"))
  end)

  it("leaves a slot whose address is passed on", function()
    local ir = optimise(kernel([[
      %slot = alloca i32, addrspace(5)
      call void @set(PRIVATE %slot, i32 %x)
      %v = load i32, PRIVATE %slot
      store i32 %v, GLOBAL %mine]], [[
    define void @set(PRIVATE %p, i32 %v) {
      store i32 %v, PRIVATE %p
      ret void
    }]]), { "promote-allocas" })
    assert.equal(1, count(ir, "slot"))
  end)
end)

describe("match-addresses and merge-memory", function()
  local neighbours = [[
    %row = mul i32 %id, %n
    %x1 = add FLAG i32 %n, 1
    %i0 = add FLAG i32 %row, %n
    %i1 = add FLAG i32 %row, %x1
    %p0 = getelementptr i32, GLOBAL %alias, i32 %i0
    %p1 = getelementptr i32, GLOBAL %alias, i32 %i1
    %v1 = load i32, GLOBAL %p1
    %v0 = load i32, GLOBAL %p0
    %second = getelementptr i32, GLOBAL %mine, i32 1
    store i32 %v0, GLOBAL %second
    store i32 %v1, GLOBAL %mine]]
  local passes = { "match-addresses", "merge-memory" }

  it("join neighbours, but not across an index that may wrap", function()
    local ir = optimise(kernel((neighbours:gsub("FLAG", "nsw"))), passes)
    assert.same({ 1, 1 }, { count(ir, "load"), count(ir, "store") })
    assert.equal(2, count(optimise(kernel((neighbours:gsub("FLAG", ""))), passes), "load"))
  end)

  it("join neighbours whose indices were wider than their addresses", function()
    local ir = optimise(kernel [[
      %wide = zext i32 %id to i64
      %even = shl i64 %wide, 1
      %odd = or disjoint i64 %even, 1
      %i0 = trunc i64 %even to i32
      %i1 = trunc i64 %odd to i32
      %cells = alloca [256 x i32], addrspace(5)
      call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %cells, GLOBAL %in, i32 1024, i1 false)
      %p0 = getelementptr i32, ptr addrspace(5) %cells, i32 %i0
      %p1 = getelementptr i32, ptr addrspace(5) %cells, i32 %i1
      %v0 = load i32, ptr addrspace(5) %p0
      %v1 = load i32, ptr addrspace(5) %p1
      %sum = sub i32 %v0, %v1
      store i32 %sum, GLOBAL %mine]], { "simplify", "match-addresses", "merge-memory" })
    assert.equal(1, count(ir, "load"))
  end)

  it("read small constants through their dwords, across gaps", function()
    local ir = optimise(kernel [[
      %table = addrspacecast GLOBAL %in to CONSTANT
      %p1 = getelementptr i8, CONSTANT %table, i32 6
      %p2 = getelementptr i8, CONSTANT %table, i32 13
      %a = load i32, CONSTANT %table, align 4
      %b = load i16, CONSTANT %p1, align 2
      %c = load i8, CONSTANT %p2, align 1
      %wide_b = sext i16 %b to i32
      %wide_c = zext i8 %c to i32
      %ab = add i32 %a, %wide_b
      %abc = xor i32 %ab, %wide_c
      store i32 %abc, GLOBAL %mine]], passes)
    assert.equal(1, count(ir, "load"))
  end)
end)

describe("the passes on memory", function()
  local sizes = { i8 = 1, i16 = 2, i32 = 4, i64 = 8 }

  --- Accesses at mixed widths and at constant and variable offsets, on two objects and through branches.
  local function random_accesses(random)
    local lines, sum = { [[
      %slot = alloca [12 x i32], align 8, addrspace(5)
      call void @llvm.memcpy.p5.p1.i32(PRIVATE align 8 %slot, GLOBAL align 4 %from, i32 48, i1 false)
      %bit = and i32 %x, 1
      %s0 = zext i32 %x to i64]] }, 0
    local function add(format, ...) lines[#lines + 1] = format:format(...) end
    local widths = random:pick { { "i32" }, { "i32", "i64" }, { "i8", "i16", "i32", "i64" } }
    for i = 1, 14 do
      local type = random:pick(widths)
      local space, base = table.unpack(random:pick { { "GLOBAL", "%mine" }, { "PRIVATE", "%slot" } })
      add("%%i%d = add nsw i32 %s, %d", i, random:chance(30) and "%bit" or "0", random:between(0, 4))
      add("%%p%d = getelementptr inbounds %s, %s %s, i32 %%i%d", i, type, space, base, i)
      if random:chance(50) then
        add("%%v%d = load %s, %s %%p%d, align %d", i, type, space, i, sizes[type])
        add("%%w%d = %s %s %%v%d to i64", i, type == "i64" and "bitcast" or "zext", type, i)
        add("%%m%d = mul i64 %%s%d, 31\n%%s%d = add i64 %%m%d, %%w%d", i, sum, i, i, i)
        sum = i
      else
        local is_guarded = random:chance(20)
        add("%%v%d = %s i64 %%s%d to %s", i, type == "i64" and "bitcast" or "trunc", sum, type)
        if is_guarded then
          add("%%c%d = trunc i64 %%s%d to i1\nbr i1 %%c%d, label %%then%d, label %%after%d", i, sum, i, i, i)
          add("then%d:", i)
        end
        add("store %s %%v%d, %s %%p%d, align %d", type, i, space, i, sizes[type])
        if is_guarded then add("br label %%after%d\nafter%d:", i, i) end
      end
    end
    add("%%result = getelementptr i64, GLOBAL %%mine, i32 7\nstore i64 %%s%d, GLOBAL %%result", sum)
    return kernel(table.concat(lines, "\n"))
  end

  it("keep the meaning of random accesses", function()
    for seed = 1, 150 do
      local text = random_accesses(Random.new(seed))
      optimise(text, { "simplify", "match-addresses", "merge-memory", "expand", "simplify", "sink" })
      assert.equal(0, count(optimise(text, { "promote-allocas(indexed_cells=48)", "simplify" }), "slot"))
    end
  end)
end)

describe("mark-unclobbered", function()
  --- Whether a load through %alias is marked, in a loop that has `before` and `after` around it.
  local function is_marked(before, after)
    local ir = optimise(kernel(([[
      br label %%loop
    loop:
      %%i = phi i32 [0, %%entry], [%%next, %%loop]
      %s
      %%v = load i16, GLOBAL %%alias
      %s
      %%next = add i32 %%i, 1
      %%more = icmp ult i32 %%next, %%n
      br i1 %%more, label %%loop, label %%done
    done:
      store i16 %%v, GLOBAL %%alias]]):format(before, after)), { "mark-unclobbered" }, 1)
    return ir:find("16 = load[^\n]*unclobbered") ~= nil
  end

  it("marks a load that only harmless things precede", function()
    assert.is_true(is_marked("store i32 %x, GLOBAL %mine", ""))
    assert.is_true(is_marked('fence syncscope("workgroup") acq_rel\ncall void @llvm.amdgcn.s.barrier()', ""))
  end)

  it("leaves one that a write may precede, on an earlier trip too", function()
    assert.is_false(is_marked("store i32 %x, GLOBAL %alias", ""))
    assert.is_false(is_marked("", "store i32 %x, GLOBAL %alias"))
  end)

  it("leaves one behind an acquire", function()
    assert.is_false(is_marked("%flag = load atomic i32, GLOBAL %out acquire, align 4", ""))
  end)
end)

describe("inline", function()
  local text = kernel([[
    %pair = alloca [2 x i32], addrspace(5)
    store i32 %x, PRIVATE %pair
    %a = call i32 @outer(PRIVATE byval([2 x i32]) %pair)
    %b = load i32, PRIVATE %pair
    %c = call i32 @factorial(i32 %id)
    %ab = xor i32 %a, %b
    %abc = add i32 %ab, %c
    store i32 %abc, GLOBAL %mine]], [[
  define internal i32 @outer(PRIVATE byval([2 x i32]) %p) alwaysinline {
    %v = load i32, PRIVATE %p
    store i32 0, PRIVATE %p
    %r = call i32 @inner(i32 %v)
    ret i32 %r
  }
  define internal i32 @inner(i32 %v) {
    %odd = trunc i32 %v to i1
    br i1 %odd, label %up, label %down
  up:
    %more = mul i32 %v, 3
    ret i32 %more
  down:
    %less = lshr i32 %v, 1
    ret i32 %less
  }
  define internal i32 @factorial(i32 %v) noinline {
    %last = icmp eq i32 %v, 0
    br i1 %last, label %one, label %recurse
  one:
    ret i32 1
  recurse:
    %before = sub i32 %v, 1
    %rest = call i32 @factorial(i32 %before)
    %product = mul i32 %rest, %v
    ret i32 %product
  }]])

  it("takes alwaysinline functions, copies byval arguments, and drops what is left unused", function()
    local ir = optimise(text, {})
    assert.same({ 3, 2 }, { count(ir, "call"), count(ir, "slot") })
  end)

  it("takes small functions on request, and ends on recursion", function()
    assert.equal(2, count(optimise(text, { "inline(threshold=20)" }), "call"))
    assert.equal(2, count(optimise(text, { "inline(everything=true)" }), "call"))
  end)
end)

describe("unroll", function()
  local nest = kernel [[
    br label %outer
  outer:
    %i = phi i32 [0, %entry], [%next_i, %latch]
    %a = phi i32 [%x, %entry], [%b, %latch]
    br label %inner
  inner:
    %k = phi i32 [6, %outer], [%next_k, %body]
    %b = phi i32 [%a, %outer], [%c, %body]
    %c = phi i32 [%id, %outer], [%d, %body]
    %stop = icmp slt i32 %k, 0
    br i1 %stop, label %latch, label %body
  body:
    %product = mul i32 %b, %k
    %d = add i32 %product, %i
    %next_k = sub i32 %k, 2
    br label %inner
  latch:
    %next_i = add i32 %i, 1
    %more = icmp ne i32 %next_i, 3
    br i1 %more, label %outer, label %done
  done:
    store i32 %b, GLOBAL %mine]]

  it("flattens a nest, as far as its limits allow", function()
    assert.equal(0, count(optimise(nest, { "unroll" }), "branch"))
    assert.equal(1, count(optimise(nest, { "unroll(levels=1)" }), "branch"))
    assert.equal(2, count(optimise(nest, { "unroll(trips=4)" }), "branch"))
  end)

  it("is left to simplify for a loop that never repeats", function()
    assert.equal(1, count(optimise(nest:gsub("%[6, ", "[-1, "), { "simplify" }), "branch"))
  end)

  it("is done by promote-allocas where that frees a slot", function()
    local text = kernel [[
      %array = alloca [40 x i32], addrspace(5)
      %counter = alloca i32, addrspace(5)
      store i32 0, PRIVATE %counter
      br label %loop
    loop:
      %i = load i32, PRIVATE %counter
      %element = getelementptr i32, PRIVATE %array, i32 %i
      %product = mul i32 %x, %i
      store i32 %product, PRIVATE %element
      %next = add i32 %i, 2
      store i32 %next, PRIVATE %counter
      %more = icmp ult i32 %next, 40
      br i1 %more, label %loop, label %done
    done:
      %chosen = getelementptr i32, PRIVATE %array, i32 22
      %result = load i32, PRIVATE %chosen
      store i32 %result, GLOBAL %mine]]
    assert.equal(0, count(optimise(text, { "promote-allocas" }), "slot"))
    assert.equal(1, count(optimise(text, { "promote-allocas(unroll=0)" }), "slot"))
  end)
end)

describe("if-convert", function()
  local nested = [[
    %odd = trunc i32 %x to i1
    br i1 %odd, label %left, label %right
  left:
    %small = icmp ult i32 %id, 3
    br i1 %small, label %inner, label %join
  inner:
    %a = INNER
    br label %join
  right:
    %b = xor i32 %x, %n
    br label %join
  join:
    %v = phi i32 [%id, %left], [%a, %inner], [%b, %right]
    store i32 %v, GLOBAL %mine]]

  it("turns nested branches into selects, but runs no load for nothing", function()
    local pure = kernel((nested:gsub("INNER", "mul i32 %%x, 3")))
    assert.equal(0, count(optimise(pure, { "if-convert" }), "branch"))
    local guarded = kernel((nested:gsub("INNER", "load i32, GLOBAL %%alias")))
    assert.equal(2, count(optimise(guarded, { "if-convert" }), "branch"))
  end)
end)

describe("code motion", function()
  local loop = kernel [[
    %late = mul i32 %x, 77
    br label %loop
  loop:
    %i = phi i32 [1, %entry], [%next, %loop]
    %sum = phi i32 [0, %entry], [%more_sum, %loop]
    %quotient = udiv i32 %i, %n
    %more_sum = add i32 %sum, %quotient
    %next = add i32 %i, 9
    %more = icmp ult i32 %next, 100
    br i1 %more, label %loop, label %done
  done:
    %v = add i32 %more_sum, %late
    store i32 %v, GLOBAL %mine]]

  local function is_before_loop(ir, text) return ir:find(text) < ir:find("= phi") end

  it("hoists a divisor's reciprocal", function()
    assert.is_false(is_before_loop(optimise(loop, { "expand" }), "hw_rcp"))
    assert.is_true(is_before_loop(optimise(loop, { "expand", "hoist" }), "hw_rcp"))
  end)

  it("sinks a value past a loop that does not use it", function()
    assert.is_true(is_before_loop(optimise(loop, {}), "= mul"))
    assert.is_false(is_before_loop(optimise(loop, { "sink" }), "= mul"))
  end)
end)
