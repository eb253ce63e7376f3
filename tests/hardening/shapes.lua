-- Kernels in LLVM IR that are extreme in one way each. `shapes.NAME(n)` is the text, of a size in proportion
-- to n.
local shapes = {}

local function kernel(body, before)
  return (before or "") .. [[
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %u) {
entry:
  %v0 = call i32 @llvm.amdgcn.workitem.id.x()
]] .. body .. "\n  ret void\n}\n"
end

-- Lines for i from `first` to `last`, in which $h, $i and $j are i - 1, i and i + 1.
local function repeated(first, last, template)
  local lines = {}
  for i = first, last, first <= last and 1 or -1 do
    lines[#lines + 1] = template:gsub("%$(%a)", { h = i - 1, i = i, j = i + 1 })
  end
  return table.concat(lines, "\n") .. "\n"
end

local function store(n) return ("store i32 %%v%d, ptr addrspace(1) %%p"):format(n) end

function shapes.chain(n)
  return kernel(repeated(1, n, "%t$i = mul i32 %v$h, %v$h\n%v$i = xor i32 %t$i, $i") .. store(n))
end

function shapes.pressure(n)
  return kernel(repeated(1, n, "%v$i = load volatile i32, ptr addrspace(1) %p")
    .. repeated(1, n, "store volatile i32 %v$i, ptr addrspace(1) %p"))
end

function shapes.stores(n)
  return kernel(repeated(1, n, "%a$i = getelementptr i32, ptr addrspace(1) %p, i32 $i\n"
    .. "%l$i = load i32, ptr addrspace(1) %a$i\n%v$i = add i32 %l$i, %v$h\n"
    .. "store i32 %v$i, ptr addrspace(1) %a$i"))
end

function shapes.diamonds(n)
  return kernel("br label %b1\n" .. repeated(1, n, [[
b$i: %c$i = icmp ult i32 %v$h, $i
  br i1 %c$i, label %t$i, label %m$i
t$i: %l$i = load volatile i32, ptr addrspace(1) %p
  br label %m$i
m$i: %v$i = phi i32 [%l$i, %t$i], [%v$h, %b$i]
  br label %b$j]]) .. ("b%d: "):format(n + 1) .. store(n))
end

function shapes.nested_branches(n)
  return kernel("br label %b1\n" .. repeated(1, n, [[
b$i: %c$i = icmp ugt i32 %v0, $i
  br i1 %c$i, label %b$j, label %m$i]]) .. ("b%d: br label %%m%d\n"):format(n + 1, n)
    .. repeated(n, 1, "m$i: store volatile i32 $i, ptr addrspace(1) %p\n  br label %m$h") .. "m0:")
end

function shapes.nested_loops(n)
  return kernel("br label %b1\n"
    .. repeated(1, n, "b$i: store volatile i32 $i, ptr addrspace(1) %p\n  br label %b$j")
    .. ("b%d: br label %%m%d\n"):format(n + 1, n) .. repeated(n, 1, [[
m$i: %l$i = load volatile i32, ptr addrspace(1) %p
  %c$i = icmp ult i32 %l$i, %v0
  br i1 %c$i, label %b$i, label %m$h]]) .. "m0:")
end

-- Each runs 1,000 times.
function shapes.counted_loops(n)
  return kernel("br label %m0\nm0: br label %b1\n" .. repeated(1, n, [[
b$i: %i$i = phi i32 [0, %m$h], [%n$i, %b$i]
  store volatile i32 %i$i, ptr addrspace(1) %p
  %n$i = add i32 %i$i, 1
  %c$i = icmp ult i32 %n$i, 1000
  br i1 %c$i, label %b$i, label %m$i
m$i: br label %b$j]]) .. ("b%d:"):format(n + 1))
end

function shapes.switch(n)
  return kernel("switch i32 %v0, label %done [" .. repeated(1, n, "i32 $i, label %b$i") .. "]\n"
    .. repeated(1, n, "b$i: store volatile i32 $i, ptr addrspace(1) %p\n  br label %done") .. "done:")
end

function shapes.call_chain(n)
  return kernel(("%%v1 = call i32 @f%d(i32 %%v0)\n"):format(n) .. store(1),
    "define internal i32 @f0(i32 %x) { ret i32 %x }\n" .. repeated(1, n, [[
define internal i32 @f$i(i32 %x) {
  %y = call i32 @f$h(i32 %x)
  %z = mul i32 %y, %x
  ret i32 %z
}]]))
end

-- Inlined, it has 2^n loads.
function shapes.call_tree(n)
  return kernel(("call void @f%d(ptr addrspace(1) %%p)"):format(n), [[
define internal void @f0(ptr addrspace(1) %p) alwaysinline {
  store volatile i32 0, ptr addrspace(1) %p
  ret void
}
]] .. repeated(1, n, [[
define internal void @f$i(ptr addrspace(1) %p) alwaysinline {
  call void @f$h(ptr addrspace(1) %p)
  call void @f$h(ptr addrspace(1) %p)
  ret void
}]]))
end

return shapes
