local wk = require "wavekiln"

-- A kernel `k` whose first parameter is %out and whose body knows its work-item as %id.
local function kernel(parameters, body, rest)
  return ([[
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %%out%s) #0 {
entry:
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
  %%mine = getelementptr i32, ptr addrspace(1) %%out, i32 %%id
%s
  ret void
}
%s]]):format(parameters, body, rest or "")
end

-- The dwords of %out after a run, or nil and the error.
local function interpret(text, dwords, launch)
  local out = wk.buffer(("\0"):rep(4 * dwords))
  launch = launch or {}
  launch.grid = launch.grid or { 1 }
  launch.args = { out, table.unpack(launch.args or {}) }
  local ok, err = assert(wk.parse(text, "k.ll")):interpret("k", launch)
  if not ok then return nil, tostring(err) end
  local values = { string.unpack(("I4"):rep(dwords), out:bytes()) }
  values[#values] = nil
  return values
end

local function failure(body, launch, rest)
  local values, err = interpret(kernel("", body, rest), 1, launch)
  assert.is_nil(values)
  return err
end

describe("the interpreter", function()
  it("computes at widths past 64 bits", function()
    local text = kernel(", i128 %x", [[
      %square = mul i128 %x, %x
      %q = sdiv i128 %square, -7
      store i128 %q, ptr addrspace(1) %out]])
    assert.same({ 0, 0, 0, 0xfffffff9 }, interpret(text, 4, { args = { 7 << 48 } }))
  end)

  it("rounds halves to even and keeps their denormals", function()
    local text = kernel(", half %x, half %y", [[
      %tie = fadd half %x, 1.0
      %tiny = fdiv half %y, %x
      %pair = insertelement <2 x half> poison, half %tie, i32 0
      %both = insertelement <2 x half> %pair, half %tiny, i32 1
      store <2 x half> %both, ptr addrspace(1) %out]])
    assert.same({ 0x00026800 }, interpret(text, 1, { args = { 2048, 2 ^ -12 } }))
  end)

  it("flushes denormals only where the function says so", function()
    local body = "%half = fmul float %x, 0.5\n store float %half, ptr addrspace(1) %out"
    local flushing = 'attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }'
    assert.same({ 0x80400000 }, interpret(kernel(", float %x", body), 1, { args = { -2 ^ -126 } }))
    assert.same({ 0x80000000 }, interpret(kernel(", float %x", body, flushing), 1, { args = { -2 ^ -126 } }))
  end)

  it("calls recursively through a table of functions", function()
    local text = kernel("", [[
      %f = load ptr, ptr addrspace(4) @table
      %r = call i32 %f(i32 %id)
      store i32 %r, ptr addrspace(1) %mine]], [[
      @table = addrspace(4) constant ptr @factorial
      define i32 @factorial(i32 %n) {
        %done = icmp eq i32 %n, 0
        br i1 %done, label %one, label %more
      one:
        ret i32 1
      more:
        %less = sub i32 %n, 1
        %below = call i32 @factorial(i32 %less)
        %r = mul i32 %below, %n
        ret i32 %r
      }]])
    assert.same({ 1, 1, 2, 6, 24 }, interpret(text, 5, { grid = { 5 } }))
  end)

  it("copies byval arguments and passes variadic ones", function()
    local text = kernel("", [[
      %cell = alloca i32, addrspace(5)
      store i32 100, ptr addrspace(5) %cell
      %r = call i32 (ptr addrspace(5), ...) @sum(ptr addrspace(5) byval(i32) %cell, i64 20, i32 3)
      %kept = load i32, ptr addrspace(5) %cell
      %total = add i32 %r, %kept
      store i32 %total, ptr addrspace(1) %out]], [[
      define i32 @sum(ptr addrspace(5) byval(i32) %copy, ...) {
        %slot = alloca ptr, addrspace(5)
        %list = addrspacecast ptr addrspace(5) %slot to ptr
        call void @llvm.va_start.p0(ptr %list)
        %long = va_arg ptr %list, i64
        %b = va_arg ptr %list, i32
        %a = trunc i64 %long to i32
        %c = atomicrmw xchg ptr addrspace(5) %copy, i32 0 monotonic
        %ab = add i32 %a, %b
        %abc = add i32 %ab, %c
        ret i32 %abc
      }]])
    assert.same({ 223 }, interpret(text, 1))
  end)

  it("holds every wave at a barrier", function()
    local text = kernel(", ptr addrspace(3) %shared", [[
      %own = getelementptr i32, ptr addrspace(3) %shared, i32 %id
      store i32 %id, ptr addrspace(3) %own
      call void @llvm.amdgcn.s.barrier()
      %mirror = sub i32 99, %id
      %other = getelementptr i32, ptr addrspace(3) %shared, i32 %mirror
      %flat = addrspacecast ptr addrspace(3) %other to ptr
      %v = load i32, ptr %flat
      store i32 %v, ptr addrspace(1) %mine]])
    local values = interpret(text, 100, { grid = { 100 }, group = { 100 }, args = { wk.shared(400) } })
    for i = 1, 100 do assert.equal(100 - i, values[i]) end
  end)

  it("keeps the turns of a loop apart for lane operations", function()
    -- Lane n votes in turn n / 2 only.
    local text = kernel("", [[
      br label %turn
    turn:
      %i = phi i32 [ 0, %entry ], [ %next, %latch ]
      %pair = lshr i32 %id, 1
      %now = icmp eq i32 %pair, %i
      br i1 %now, label %vote, label %latch
    vote:
      %mask = call i32 @llvm.amdgcn.ballot.i32(i1 true)
      %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
      %high = shl i32 %first, 8
      %v = or i32 %mask, %high
      store i32 %v, ptr addrspace(1) %mine
      br label %latch
    latch:
      %next = add i32 %i, 1
      %again = icmp ult i32 %next, 3
      br i1 %again, label %turn, label %done
    done:]])
    assert.same({ 3, 3, 0x20c, 0x20c, 0x410 }, interpret(text, 5, { grid = { 5 }, wave = 32 }))
  end)

  it("supplies the hidden arguments and the dispatch packet", function()
    local text = kernel("", [[
      %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
      call void @llvm.memcpy.p1.p4.i32(ptr addrspace(1) %out, ptr addrspace(4) %hidden, i32 52, i1 false)
      %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
      %grid = getelementptr i8, ptr addrspace(4) %packet, i32 12
      %width = load i32, ptr addrspace(4) %grid
      %last = getelementptr i32, ptr addrspace(1) %out, i32 13
      store i32 %width, ptr addrspace(1) %last]])
    assert.same({ 2, 3, 1, 0x20004, 0x20001, 0, 0, 0, 0, 0, 7, 0, 9, 10 },
      interpret(text, 14, { grid = { 10, 6 }, group = { 4, 2 }, offset = { 7, 9 } }))
  end)

  it("samples and stores images", function()
    local text = kernel(", ptr addrspace(4) %image", [[
      %d = load <8 x i32>, ptr addrspace(4) %image
      %v = call float @llvm.amdgcn.image.sample.lz.2d.f32.f32(i32 1, float 1.0, float 0.5, <8 x i32> %d,
        <4 x i32> <i32 32786, i32 0, i32 5242880, i32 0>, i1 false, i32 0, i32 0)
      call void @llvm.amdgcn.image.store.2d.f32.i32(float %v, i32 1, i32 1, i32 0, <8 x i32> %d,
        i32 0, i32 0)]])
    local pixels = string.pack("ff", 1, 4)
    local image = wk.image { width = 2, height = 1, channels = "r", type = "float32", bytes = pixels }
    assert(interpret(text, 1, { args = { image } }))
    assert.equal(string.pack("ff", 1, 2.5), image:bytes())
  end)

  it("names the work-item that strays from its buffer", function()
    local err = failure("store i32 1, ptr addrspace(1) %mine", { grid = { 2 } })
    assert.matches("out of bounds, at 'store' in work%-item %(1, 0, 0%)", err)
  end)

  it("stops at a trap, an endless loop and endless recursion", function()
    assert.matches("trap", failure("call void @llvm.trap()"))
    assert.matches("step limit", failure("br label %spin\nspin: br label %spin\nnever:", { max_steps = 50 }))
    local endless = "define void @f() { call void @f() ret void }"
    assert.matches("calls nest", failure("call void @f()", nil, endless))
  end)

  it("refuses arguments that do not suit the kernel", function()
    assert.matches("takes 1 arguments, not 2", failure("", { args = { 1 } }))
    local _, err = interpret(kernel(", i32 %n", ""), 1, { args = { 1.5 } })
    assert.matches("argument 2 does not suit a parameter of type i32", err)
  end)
end)
