-- No simulator sees a wrong cache bit, so fences and atomics are compared with what LLVM's back end emits.
local wk = require "wavekiln"

local CHIPS = { "gfx600", "gfx700", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100",
  "gfx1200" }
local SCOPES = { "singlethread", "wavefront", "workgroup", "agent", "", "workgroup-one-as", "agent-one-as" }

local OPERATIONS = {
  { "fence $order", "acquire release acq_rel seq_cst" },
  { "%r = load atomic i32, ptr addrspace($space) %p $order, align 4", "monotonic acquire seq_cst" },
  { "store atomic i32 %id, ptr addrspace($space) %p $order, align 4", "monotonic release seq_cst" },
  { "%r = atomicrmw xchg ptr addrspace($space) %p, i32 %id $order", "monotonic acquire release acq_rel" },
  { "%unused = atomicrmw add ptr addrspace($space) %q, i32 %id $order", "acquire seq_cst" },
}

-- Stores of a byte are in flight before the operation, and one of a short follows it.
local KERNEL = [[
define amdgpu_kernel void @$name(ptr addrspace(1) %global, ptr addrspace(3) %local,
    ptr addrspace($space) %base) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace($space) %base, i32 %id
  %q = getelementptr i32, ptr addrspace($space) %p, i32 1
  %byte = trunc i32 %id to i8
  store i8 %byte, ptr addrspace(1) %global
  store i8 %byte, ptr addrspace(3) %local
  call void asm sideeffect "s_sleep 1", "v,v,~{memory}"(ptr addrspace($space) %p, ptr addrspace(1) %global)
  $operation
  call void asm sideeffect "s_sleep 2", "~{memory}"()
  $use
  ret void
}
]]

local function each_case(visit)
  for _, row in ipairs(OPERATIONS) do
    for ordering in row[2]:gmatch "%S+" do
      for _, scope in ipairs(SCOPES) do
        for _, space in ipairs(row[1]:find "^fence" and { 1 } or { 1, 3 }) do
          local order = (scope == "" and "" or ('syncscope("%s") '):format(scope)) .. ordering
          visit((row[1]:gsub("%$(%a+)", { order = order, space = space })), space)
        end
      end
    end
  end
end

local operations, source = {}, {}
each_case(function(operation, space)
  operations[#operations + 1] = operation
  source[#source + 1] = KERNEL:gsub("%$(%a+)", {
    name = "k" .. #operations, space = space, operation = operation,
    use = operation:find "^%%r" and "store i32 %r, ptr addrspace(1) %global" or "",
  })
end)

local CACHE_WORDS = { glc = true, slc = true, dlc = true, sc0 = true, sc1 = true, nt = true }

local function describe_memory_instruction(line)
  local words = { line:match "^%S+":find "_[wi][bn][lvi]?" and line:match "^%S+" or "access" }
  for word in line:gmatch "[%w_:]+" do
    if CACHE_WORDS[word] or word:find "^scope:" or word:find "^th:" then words[#words + 1] = word end
  end
  return table.concat(words, " ")
end

local function counters_drained_by(line)
  local drained = {}
  for counter in line:gmatch "(%a+)cnt%(0%)" do drained[#drained + 1] = counter end
  local split = line:match "^s_wait_(%S+) 0x0$"
  for counter in (split or ""):gmatch "(%a+)cnt" do drained[#drained + 1] = counter end
  if line:find "^s_waitcnt_vscnt null, 0x0" then drained[#drained + 1] = "vs" end
  return drained
end

-- What lies between the markers, by kernel.
local function bodies_of(program)
  local bodies = {}
  for name, body in program:asm():gmatch "\n(k%d+):.-s_sleep 1\n(.-)s_sleep 2" do bodies[name] = body end
  return bodies
end

-- The accesses and cache operations between the markers, and for each counter the first place among those
-- where it is drained, before the access and behind it.
local function sequence_of(body)
  local steps, waits, side = {}, {}, "before"
  for line in body:gmatch "%s*([^\n]+)" do
    if line:find "^global_" or line:find "^flat_" or line:find "^buffer_" or line:find "^ds_" then
      steps[#steps + 1] = describe_memory_instruction(line)
      if steps[#steps]:find "^access" then side = "behind" end
    end
    for _, counter in ipairs(counters_drained_by(line)) do
      waits[side .. " " .. counter] = waits[side .. " " .. counter] or #steps
    end
  end
  return table.concat(steps, "; "), waits
end

-- LLVM waits on every counter that the sequence names. We leave out those with nothing in flight: here no
-- load or scalar access is outstanding before the operation, and behind it only the access itself.
local function has_something_in_flight(wait, operation, chip)
  local side, counter = wait:match "(%a+) (%a+)"
  local counts_stores_apart = #chip > 6
  if side == "before" then
    return counter == "lgkm" or counter == "ds" or counter == "store" or counter == "vs"
      or counter == "vm" and not counts_stores_apart
  end
  if operation:find "addrspace%(3%)" then return counter == "lgkm" or counter == "ds" end
  if operation:find "^%%unused" and counts_stores_apart then return counter == "vs" or counter == "store" end
  return counter == "vm" or counter == "load"
end

describe("fences and atomics", function()
  local module = assert(wk.parse(table.concat(source), "ordering.ll"))
  for _, chip in ipairs(CHIPS) do
    it("have LLVM's cache control and waits on " .. chip, function()
      local ours = bodies_of(assert(wk.compile(module, { chip = chip })))
      local theirs = bodies_of(assert(wk.compile(module, { chip = chip, engine = "llvm" })))
      local differences = {}
      for i, operation in ipairs(operations) do
        local steps, waits = sequence_of(ours["k" .. i])
        local their_steps, their_waits = sequence_of(theirs["k" .. i])
        if steps ~= their_steps then
          differences[#differences + 1] = ("%s: [%s], not [%s]"):format(operation, steps, their_steps)
        end
        for wait, place in pairs(their_waits) do
          if has_something_in_flight(wait, operation, chip) and (waits[wait] or math.huge) > place then
            differences[#differences + 1] = ("%s: no wait %s"):format(operation, wait)
          end
        end
      end
      assert.equal("", table.concat(differences, "\n"))
    end)
  end
end)
