-- Calls that do not come back: musttail, and llvm.amdgcn.cs.chain.
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local CHIPS = { "gfx900", "gfx1030", "gfx1100/64", "gfx1200" }

describe("a musttail call", function()
  -- Each keeps a value across a plain call, so each has a frame. 3,000 of those would overrun the stack.
  local function stepping(name, other, count)
    return ([[
      define internal i32 @$name(i32 $count %n, i32 %sum) noinline {
        %done = icmp eq i32 %n, 0
        br i1 %done, label %leave, label %again
      again:
        %one = call i32 @same(i32 $step)
        %more = add i32 %sum, %one
        %less = sub i32 %n, 1
        %all = musttail call i32 @$other(i32 $count %less, i32 %more)
        ret i32 %all
      leave:
        ret i32 %sum
      }]]):gsub("%$(%a+)", { name = name, other = other, count = count, step = #name })
  end
  local SAME = "define weak i32 @same(i32 %x) { ret i32 %x }"

  it("is a jump at any exit that the whole wave takes", function()
    for _, chip in ipairs(CHIPS) do
      lanes.check(chip, {
        prelude = SAME .. stepping("odd", "even", "inreg") .. stepping("even", "odd", "inreg"),
        code = "%s = call i32 @odd(i32 inreg 3000, i32 %a) %r = add i32 %s, %b",
        wanted = function(lane) return 100 + 8 * lane + 1500 * 7 end })
    end
  end)

  it("of the function itself is a loop, which lanes leave in turn", function()
    for _, chip in ipairs(CHIPS) do
      lanes.check(chip, { prelude = SAME .. stepping("self", "self", ""),
        code = "%n = add i32 %lane, 3000 %r = call i32 @self(i32 %n, i32 %a)",
        wanted = function(lane) return 100 + lane + 4 * (3000 + lane) end })
    end
  end)

  it("that cannot recur may be a plain call", function()
    lanes.check("gfx1100", { prelude = SAME .. stepping("once", "product", "") .. [[
      define internal i32 @product(i32 %x, i32 %y) noinline { %p = mul i32 %x, %y ret i32 %p }]],
      code = "%r = call i32 @once(i32 %lane, i32 %a)",
      wanted = function(lane) return lane == 0 and 100 or (lane - 1) * (104 + lane) end })
  end)

  it("is refused where lanes would part", function()
    local _, problem = lanes.compile(lanes.target "gfx1100", { code = "%r = call i32 @odd(i32 %b, i32 %a)",
      prelude = SAME .. stepping("odd", "even", "") .. stepping("even", "odd", "") })
    assert.matches("a musttail call must be a jump of the whole wave", problem)
  end)
end)

describe("a chain", function()
  -- The kernel stands in for a driver. It makes room in registers and scratch, and jumps to @first with the
  -- output in s[0:1], 7 in s40, the lane's number in v8 and 1000 more in v9, and half of the lanes active.
  local LAUNCHER = [[
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %other = add i32 %lane, 1000
      %room = alloca [64 x i32], addrspace(5)
      store volatile i32 0, ptr addrspace(5) %room
      call void asm sideeffect "$descriptor\0As_mov_b64 s[0:1], $0\0As_mov_b32 exec_lo, 0xffff
        s_setpc_b64 $1", "{s[20:21]},{s[22:23]},{s40},{v8},{v9},~{v63},~{s99}"(
        ptr addrspace(1) %out, ptr @first, i32 7, i32 %lane, i32 %other)
      ret void
    }]]
  local DESCRIPTOR = "s_mov_b64 s[48:49], s[0:1]\\0As_mov_b64 s[50:51], s[2:3]"
  local LAST = [[
    define amdgpu_cs_chain void @last(ptr addrspace(1) inreg %out, i32 %lane, i32 %x) {
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
      store i32 %x, ptr addrspace(1) %at
      ret void
    }]]

  local function chain_to(target, mask, x)
    return ([[
      %scalars = insertvalue { ptr addrspace(1) } poison, ptr addrspace(1) %out, 0
      %half = insertvalue { i32, i32 } poison, i32 %lane, 0
      %vectors = insertvalue { i32, i32 } %half, i32 $x, 1
      call void (ptr, i32, { ptr addrspace(1) }, { i32, i32 }, i32, ...) @llvm.amdgcn.cs.chain(ptr $target,
        i32 $mask, { ptr addrspace(1) } inreg %scalars, { i32, i32 } %vectors, i32 0)
      unreachable]]):gsub("%$(%a+)", { target = target, mask = mask, x = x })
  end

  local function first(body, convention)
    return ("define %s void @first(ptr addrspace(1) inreg %%out, <38 x i32> inreg %%gap, i32 inreg %%seven, \z
      i32 %%lane, i32 %%other) {\n%s\n}"):format(convention or "amdgpu_cs_chain", body)
  end

  local function check(source, wanted, engine)
    for _, chip in ipairs { "gfx1030", "gfx1100", "gfx1200" } do
      local launcher = LAUNCHER:gsub("%$descriptor", chip == "gfx1030" and DESCRIPTOR or "")
      local program = assert(wk.compile(assert(wk.parse(launcher .. LAST .. source, "chain.ll")),
        { chip = chip, os = "none", engine = engine, verify = not engine or nil }))
      local out = wk.buffer(128)
      assert(program:run("k", { grid = { 32 }, group = { 32 }, args = { out } }))
      assert.equal(lanes.pack("<I4", 32, wanted), out:bytes(), chip)
    end
  end

  it("passes arguments past s31, and sets exec", function()
    check(first("%x = mul i32 %other, %seven " .. chain_to("@last", "u0xff0", "%x")),
      function(lane) return lane >= 4 and lane < 12 and 7 * (1000 + lane) or 0 end)
  end)

  it("has several exits, a stack of its own and calls", function()
    check([[
      define amdgpu_gfx i32 @through_memory(i32 %x, i32 inreg %y) noinline {
        %slot = alloca i32, addrspace(5)
        store volatile i32 %x, ptr addrspace(5) %slot
        %back = load volatile i32, ptr addrspace(5) %slot
        %sum = add i32 %back, %y
        ret i32 %sum
      }]] .. first([[
        %slot = alloca i32, addrspace(5)
        store volatile i32 %lane, ptr addrspace(5) %slot
        %stop = icmp ne i32 %seven, 7
        br i1 %stop, label %end, label %go
      end:
        ret void
      go:
        %sum = call amdgpu_gfx i32 @through_memory(i32 %other, i32 inreg %seven)
        %back = load volatile i32, ptr addrspace(5) %slot
        %x = add i32 %sum, %back
      ]] .. chain_to("@last", "u0xffff", "%x")), function(lane) return lane < 16 and 1007 + 2 * lane or 0 end)
  end)

  it("starts the whole wave and knows who was active", function()
    check(first([[
      %active = call i1 @llvm.amdgcn.init.whole.wave()
      %x = select i1 %active, i32 %seven, i32 %other
    ]] .. chain_to("@last", "-1", "%x")), function(lane) return lane < 16 and 7 or 1000 + lane end)
  end)

  it("reads an argument's inactive lanes", function()
    check(first([[
      %all = call i32 @llvm.amdgcn.set.inactive.chain.arg(i32 %seven, i32 %other)
      %far = call i32 @llvm.amdgcn.permlanex16(i32 %all, i32 %all, i32 0, i32 0, i1 0, i1 0)
      %x = call i32 @llvm.amdgcn.strict.wwm(i32 %far)
    ]] .. chain_to("@last", "u0xffff", "%x")), function(lane) return lane < 16 and 1016 or 0 end)
  end)

  it("preserves the VGPRs that it does not pass, if its convention says so", function()
    check(first([[
      call void asm sideeffect "v_mov_b32 v9, 0", "~{v9}"()
      call void (ptr, i32, ptr addrspace(1), i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @last, i32 u0xffff,
        ptr addrspace(1) inreg %out, i32 %lane, i32 0)
      unreachable]], "amdgpu_cs_chain_preserve"), function(lane) return lane < 16 and 1000 + lane or 0 end)
  end)
end)
