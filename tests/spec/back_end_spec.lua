-- Control flow, allocation and selection in the GCN back end, run on the simulator. The random programs
-- cover these at large; here are the shapes that each mechanism exists for.
local wk = require "wavekiln"

local TARGETS = { { "gfx900", 64 }, { "gfx1100", 32 }, { "gfx1100", 64 }, { "gfx1200", 32 } }
local ITEMS = 70

local kernel = require "tests.support.kernel" "llvm.amdgcn.workitem.id.x"

local function compile(source, options)
  options.verify = true
  return wk.compile(assert(wk.parse(source, "back_end.ll")), options)
end

local function results_of(run)
  local out = wk.buffer(4 * ITEMS)
  assert(run("test", { grid = { ITEMS }, group = { ITEMS }, args = { out, 7 } }))
  return { string.unpack("<" .. ("i4"):rep(ITEMS), out:bytes()) }
end

-- With no `expect`, the interpreter says what is right. Returns the last target's program.
local function check(source, expect, budgets)
  local program
  for _, target in ipairs(TARGETS) do
    local options = { chip = target[1], wave = target[2] }
    for name, value in pairs(budgets or {}) do options[name] = value end
    program = assert(compile(source, options))
    local expected = { [ITEMS + 1] = 4 * ITEMS + 1 }
    for id = 0, ITEMS - 1 do expected[id + 1] = expect and expect(id, target[2]) end
    if not expect then
      local module = assert(wk.parse(source, "back_end.ll"))
      expected = results_of(function(...) return module:interpret(...) end)
    end
    assert.same(expected, results_of(function(...) return program:run(...) end))
  end
  return program
end

local function lines(count, make)
  local list = {}
  for i = 1, count do list[i] = make(i) end
  return table.concat(list, "\n")
end

describe("control flow", function()
  it("takes a uniform value and a condition out of a loop that lanes leave in turn", function()
    check(kernel [[
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %odd = trunc i32 %i to i1
  %more = icmp ult i32 %i, %id
  br i1 %more, label %loop, label %done
done:
  %minus = sub i32 0, %next
  %result = select i1 %odd, i32 %minus, i32 %next]],
      function(id) return id % 2 == 1 and -id - 1 or id + 1 end)
  end)

  it("runs a cycle that is entered at both of its blocks", function()
    check(kernel [[
  %low = icmp ult i32 %id, 20
  br i1 %low, label %a, label %b
a:
  %x = phi i32 [ %id, %entry ], [ %y.next, %b ]
  %x.next = mul i32 %x, 2
  br label %b
b:
  %y = phi i32 [ %id, %entry ], [ %x.next, %a ]
  %y.next = add i32 %y, %seven
  %more = icmp ult i32 %y.next, 200
  br i1 %more, label %a, label %done
done:
  %result = add i32 %y.next, 0]])
  end)

  it("ends although an endless loop is there for no lane to enter", function()
    check(kernel [[
  %never = icmp ugt i32 %id, 1000
  br i1 %never, label %spin, label %done
spin:
  store volatile i32 0, ptr addrspace(1) %out
  br label %spin
done:
  %result = add i32 %id, %seven]], function(id) return id + 7 end)
  end)
end)

describe("a frozen value", function()
  it("is one value to all its readers, although the add behind it wrapped", function()
    check(kernel [[
  %wrapped = add nsw i32 %id, 2147483647
  %frozen = freeze i32 %wrapped
  %sign = lshr i32 %frozen, 31
  %hidden = call i32 asm "v_lshrrev_b32 $0, 31, $1", "=v,v"(i32 %frozen)
  %result = sub i32 %sign, %hidden]], function() return 0 end)
  end)
end)

describe("allocation", function()
  -- Every phi takes its neighbour's value, so the back edge is one long cycle.
  local function rotation(count, seed)
    return kernel(lines(count, function(i) return ("  %%s%d = mul i32 %s, %d"):format(i, seed, i) end) .. [[

  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %n.next, %loop ]
]] .. lines(count, function(i)
      return ("  %%p%d = phi i32 [ %%s%d, %%entry ], [ %%p%d, %%loop ]"):format(i, i, i % count + 1)
    end) .. [[

  %n.next = add i32 %n, 1
  %more = icmp ult i32 %n.next, %seven
  br i1 %more, label %loop, label %done
done:
  %h0 = add i32 %id, 0
]] .. lines(count, function(i)
      return ("  %%m%d = mul i32 %%h%d, 31\n  %%h%d = xor i32 %%m%d, %%p%d"):format(i, i - 1, i, i, i)
    end) .. ("\n  %%result = add i32 %%h%d, 0"):format(count))
  end

  it("permutes registers on a back edge", function()
    check(rotation(6, "%id"))
    check(rotation(6, "%seven"))
  end)

  it("keeps more phis than there are registers", function()
    assert.is_true(check(rotation(40, "%id"), nil, { max_vgprs = 12 }):stats("test").vgprs <= 12)
    assert.is_true(check(rotation(90, "%seven"), nil, { max_sgprs = 32 }):stats("test").sgprs <= 32)
  end)

  it("reaches spill slots past the range of an immediate", function()
    check((rotation(30, "%id"):gsub("  br label %%loop\n", [[
  %%big = alloca [2000 x i32], addrspace(5)
  %%cell = getelementptr i32, ptr addrspace(5) %%big, i32 %%id
  store volatile i32 1, ptr addrspace(5) %%cell
%0]], 1)), nil, { max_vgprs = 12 })
  end)

  it("names the least budget that would work, and meets that one", function()
    local source = kernel [[
  %wide = sitofp i32 %id to double
  %other = sitofp i32 %seven to double
  %ratio = fdiv double %wide, %other
  %result = fptosi double %ratio to i32]]
    local program, problem = compile(source, { chip = "gfx1100", max_vgprs = 4 })
    assert.is_nil(program)
    local least = tonumber(tostring(problem):match "in function 'test'.*max_vgprs = (%d+)")
    assert.is_nil((compile(source, { chip = "gfx1100", max_vgprs = least - 1 })))
    check(source, function(id) return id // 7 end, { max_vgprs = least })
  end)
end)

describe("16-bit arithmetic", function()
  local halves = [[
  %f = uitofp i32 %id to half
  %g = fmul half %f, 0xH3400
  %x.0 = insertelement <2 x half> poison, half %f, i32 0
  %x.1 = insertelement <2 x half> %x.0, half %g, i32 1
  %bits = bitcast <2 x half> %x.1 to i32
  %opaque = xor i32 %bits, %seven
  %x = bitcast i32 %opaque to <2 x half>
]]

  it("works on both halves at once, swapped, repeated and negated", function()
    local program = check(kernel(halves .. [[
  %swapped = shufflevector <2 x half> %x, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %high = shufflevector <2 x half> %x, <2 x half> poison, <2 x i32> <i32 1, i32 1>
  %low = shufflevector <2 x half> %x, <2 x half> poison, <2 x i32> zeroinitializer
  %difference = fsub <2 x half> %swapped, %low
  %negated = fneg <2 x half> %high
  %y = call <2 x half> @llvm.fma.v2f16(<2 x half> %difference, <2 x half> <half 2.0, half 3.0>,
    <2 x half> %negated)
  %result = bitcast <2 x half> %y to i32]]))
    assert.matches("v_pk_fma_f16", program:asm())
  end)

  it("packs integer arithmetic", function()
    local program = check(kernel(halves .. [[
  %i = bitcast i32 %opaque to <2 x i16>
  %product = mul <2 x i16> %i, <i16 3, i16 -5>
  %y = call <2 x i16> @llvm.smax.v2i16(<2 x i16> %product, <2 x i16> %i)
  %result = bitcast <2 x i16> %y to i32]]))
    assert.matches("v_pk_max_i16", program:asm())
  end)

  it("widens halves inside a multiply-add", function()
    local program = check(kernel(halves .. [[
  %wide = fpext <2 x half> %x to <2 x float>
  %a = extractelement <2 x float> %wide, i32 0
  %b = extractelement <2 x float> %wide, i32 1
  %minus = fneg float %b
  %y = call float @llvm.fma.f32(float %a, float %minus, float 1.5)
  %result = bitcast float %y to i32]]))
    assert.matches("v_fma_mix_f32", program:asm())
  end)
end)

describe("inline assembly", function()
  it("takes free, fixed, tied and immediate operands", function()
    check(kernel [[
  %pair = call { i32, i32 } asm "v_xor_b32 $1, $4, $1\0Av_lshlrev_b32 $0, $5, $0", "=v,=v,1,0,{s20},i"(
    i32 %id, i32 %id, i32 %seven, i32 3)
  %shifted = extractvalue { i32, i32 } %pair, 0
  %flipped = extractvalue { i32, i32 } %pair, 1
  %sum = add i32 %shifted, %flipped
  %result = add i32 %sum, %id]], function(id) return (id << 3) + (id ~ 7) + id end)
  end)

  it("keeps values out of what it clobbers", function()
    check(kernel [[
  call void asm sideeffect "v_mov_b32 v0, 0\0Av_mov_b32 v1, 0\0As_mov_b64 s[4:5], 0",
    "~{v0},~{v1},~{s[4:5]}"()
  %result = add i32 %id, %seven]], function(id) return id + 7 end)
  end)

  it("branches to labels of its own", function()
    check(kernel [[
  %sum = call i32 asm "s_mov_b32 $0, 0\0Aagain: s_add_u32 $0, $0, $1 ; once more\0As_cmp_lt_u32 $0, 30
    s_cbranch_scc1 again", "=&s,s,~{scc}"(i32 %seven)
  %result = add i32 %sum, %id]], function(id) return 35 + id end)
  end)

  it("is refused with the statement that is wrong", function()
    local source = kernel '  %result = call i32 asm "v_frobnicate $0", "=v"()'
    local _, problem = compile(source, { chip = "gfx900" })
    assert.matches("in function 'test': inline assembly: .*v_frobnicate v%d+", tostring(problem))
  end)
end)

describe("a hazard that is open at a return", function()
  it("is waited out before the caller meets it", function()
    local program = assert(compile(kernel([[
  %offset = shl i32 %id, 2
  call void asm sideeffect "", "s,v"(ptr addrspace(1) %out, i32 %offset)
  call void @compare()
  call void asm sideeffect "s_mov_b64 s[4:5], $0\0Aglobal_store_dword $1, $1, s[4:5]", "s,v,~{s[4:5]}"(
    ptr addrspace(1) %out, i32 %offset)
  %result = add i32 %id, 1]], [[
define internal void @compare() noinline {
  call void asm sideeffect "v_cmp_eq_u32 s[4:5], v0, v0", "~{s[4:5]}"()
  ret void
}]]), { chip = "gfx900" }))
    assert.equal(ITEMS, results_of(function(...) return program:run(...) end)[ITEMS])
  end)
end)

describe("whole-wave mode", function()
  -- Odd lanes read their even neighbour, which is off, while that one's %kept waits in a register.
  local body = [[
  %kept = mul i32 %id, 3
  %odd = trunc i32 %id to i1
  br i1 %odd, label %inside, label %join
inside:
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 100)
  %raised = add i32 %filled, %seven
  %first = call i32 @llvm.amdgcn.readlane.i32(i32 %raised, i32 0)
  %second = call i32 @llvm.amdgcn.readlane.i32(i32 %raised, i32 1)
  %both = add i32 %first, %second
  %whole = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %both)
  store volatile i32 %whole, ptr addrspace(3) @sink
  br label %join
join:
  %result = phi i32 [ %kept, %entry ], [ %whole, %inside ]]

  it("computes in inactive lanes and leaves their values alone", function()
    check(kernel(body .. "]", "@sink = addrspace(3) global i32 poison"), function(id, wave)
      return id % 2 == 0 and 3 * id or 107 + id // wave * wave + 8
    end)
  end)

  -- Odd lanes are off throughout. Two sums swap places in each round, and lane 0's is read at the end.
  it("carries values through blocks and around a loop", function()
    check(kernel [[
  %odd = trunc i32 %id to i1
  br i1 %odd, label %inside, label %join
inside:
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 100)
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  br label %loop
loop:
  %x = phi i32 [ %filled, %inside ], [ %y, %loop ]
  %y = phi i32 [ %lane, %inside ], [ %sum, %loop ]
  %i = phi i32 [ 0, %inside ], [ %next, %loop ]
  %sum = add i32 %x, %filled
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %seven
  br i1 %again, label %loop, label %done
done:
  %first = call i32 @llvm.amdgcn.readlane.i32(i32 %sum, i32 2)
  %second = call i32 @llvm.amdgcn.readlane.i32(i32 %y, i32 2)
  %both = add i32 %first, %second
  %whole = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %both)
  br label %join
join:
  %result = phi i32 [ %id, %entry ], [ %whole, %done ] ]], function(id)
      return id % 2 == 0 and id or 500 + 302
    end)
  end)
end)

describe("a budget in a function's attributes", function()
  it("is exceeded when one instruction needs more", function()
    local source = kernel([[
  %wide = load volatile <4 x i32>, ptr addrspace(1) %out
  %result = add i32 %id, %seven]]):gsub("%) {", ') "amdgpu-num-vgpr"="2" "amdgpu-num-sgpr"="2" {', 1)
    assert.is_true(check(source, function(id) return id + 7 end):stats("test").vgprs <= 8)
  end)
end)

describe("the count of SGPRs", function()
  it("leaves room for the special ones on gfx7", function()
    local loads, sums = {}, {}
    for i = 1, 120 do
      loads[i] = ('%%s%d = call i32 asm sideeffect "s_mov_b32 $0, %d", "=s"()'):format(i, i)
      sums[i] = ("%%t%d = xor i32 %s, %%s%d"):format(i, i == 1 and "%id" or "%t" .. i - 1, i)
    end
    local body = table.concat(loads, "\n") .. "\n" .. table.concat(sums, "\n")
    local program = assert(compile(kernel(body .. "\n%result = add i32 %t120, 0"), { chip = "gfx700" }))
    assert.equal(120 ~ 5, results_of(function(...) return program:run(...) end)[6])
    assert.is_true(program:stats("test").sgprs <= 104)
  end)

  it("ignores a clobber that the chip lacks", function()
    local body = 'call void asm sideeffect "", "~{s105}"()\n%result = add i32 %id, 1'
    assert.is_true(assert(compile(kernel(body), { chip = "gfx900" })):stats("test").sgprs < 100)
  end)
end)
