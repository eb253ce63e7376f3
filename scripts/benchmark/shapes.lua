-- Kernels that grow in one direction each.

local KERNEL = [[
define amdgpu_kernel void @k(ptr addrspace(1) %%out) {
b0:
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
  %%p = getelementptr i32, ptr addrspace(1) %%out, i32 %%id
  %%v0 = load i32, ptr addrspace(1) %%p
%s
  ret void
}
]]

-- The text for each number from `first` to `last`, which # stands for; ~ stands for the one before.
local function each(first, last, text)
  local parts = {}
  for i = first, last, first > last and -1 or 1 do
    parts[#parts + 1] = text:gsub("[#~]", { ["#"] = i, ["~"] = i - 1 })
  end
  return table.concat(parts, "\n") .. "\n"
end

local LOAD, STORE = " = load volatile i32, ptr addrspace(1) %p\n", ", ptr addrspace(1) %p\n"

local function store_last(n) return "store i32 %v" .. n .. STORE end

local function instructions(n)
  return KERNEL:format(each(1, n // 2, "%m# = mul i32 %v~, %v~\n%v# = xor i32 %m#, #") .. store_last(n // 2))
end

local function accesses(n)
  return KERNEL:format(each(1, n, [[%g# = getelementptr i32, ptr addrspace(1) %p, i32 #00
    %l# = load i32, ptr addrspace(1) %g#
    %v# = mul i32 %v~, %l#
    store i32 %v#, ptr addrspace(1) %g#]]))
end

local function branches(n)
  return KERNEL:format(each(1, n, "%c# = icmp ult i32 %v~, #\nbr i1 %c#, label %t#, label %b#\nt#:\n%l#"
    .. LOAD
    .. "br label %b#\nb#:\n%v# = phi i32 [%v~, %b~], [%l#, %t#]") .. store_last(n))
end

local function cases(n)
  return KERNEL:format("switch i32 %v0, label %end [" .. each(1, n, "i32 #0, label %t#") .. "]\n"
    .. each(1, n, "t#:\nstore volatile i32 #" .. STORE .. "br label %end") .. "end:")
end

local function nested_loops(n)
  return KERNEL:format(each(1, n, "br label %b#\nb#:\n%v#" .. LOAD .. "store volatile i32 %v#" .. STORE)
    .. each(n, 1, "%w#" .. LOAD .. "%c# = icmp ult i32 %w#, 5\nbr i1 %c#, label %b#, label %e#\ne#:"))
end

local function live_values(n)
  return KERNEL:format(each(1, n, "%v#" .. LOAD) .. each(1, n, "store volatile i32 %v#" .. STORE))
end

local function functions(n)
  return "define i32 @f0(i32 %x) { ret i32 %x }\n" .. each(1, n, [[define i32 @f#(i32 %x) noinline {
    %y = mul i32 %x, #
    %z = call i32 @f~(i32 %y)
    %w = add i32 %z, %x
    ret i32 %w }]])
end

-- What grows, its largest count, and the module for a count. The largest have up to 200,000 instructions.
return {
  { "instructions", 200000, instructions },
  { "loads and stores", 50000, accesses },
  { "branches", 40000, branches },
  { "switch cases", 50000, cases },
  { "nested loops", 500, nested_loops },
  { "live values", 20000, live_values },
  { "functions", 10000, functions },
}
