-- A helper for busted that saves what the specs give to Wavekiln, and get from it, as seeds for the fuzz
-- targets. They go to the folders under $WAVEKILN_SEEDS.
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local MOST_BYTES, MOST_PER_TARGET = 12000, 60
local REGISTER_SETS = { "vgpr_args", "sgpr_args", "vgpr_results", "sgpr_results", "preserved", "reserved" }

local root = os.getenv("WAVEKILN_SEEDS")
local counts, seen = {}, {}

-- Inputs of nearly the same size are mostly the same test on another chip.
local function save(target, bytes)
  if type(bytes) ~= "string" or #bytes > MOST_BYTES then return end
  local key, count = target .. #bytes // 8, (counts[target] or 0) + 1
  if seen[key] or count > MOST_PER_TARGET then return end
  seen[key], counts[target] = true, count
  system.write(("%s/%s/seed-%d-%d"):format(root, target, #bytes, count), bytes)
end

local function save_program(program)
  if not program or #program:bytes() > MOST_BYTES then return end
  save("elf", program:bytes())
  save("simulator", program:bytes())
  if (counts.assembly or 0) < MOST_PER_TARGET then save("assembly", program:asm()) end
end

local function listen(owner, name, listener)
  local original = owner[name]
  owner[name] = function(...)
    local results = table.pack(original(...))
    listener(results[1], ...)
    return table.unpack(results, 1, results.n)
  end
end

listen(wk, "parse", function(module, bytes)
  if bytes:find("^\3\2\35\7") then save("spirv", bytes) end
  if module then save("ir", module:ir()) end
end)
for _, name in ipairs { "compile", "load", "link" } do listen(wk, name, save_program) end
listen(wk, "assemble", function(_, text) save("assembly", text) end)
listen(getmetatable(wk.conventions.c), "layout", function(_, convention, signature)
  local lines = { signature }
  for _, name in ipairs(REGISTER_SETS) do
    if type(convention[name]) == "string" then lines[#lines + 1] = name .. "=" .. convention[name] end
  end
  if type(convention.split) == "table" and convention.split.name then
    lines[#lines + 1] = "split=" .. convention.split.name
  end
  save("signature", table.concat(lines, "\n"))
end)
listen(getmetatable(wk.environments.amdpal), "layout", function(_, _, signature)
  save("signature", "amdgpu_kernel " .. signature)
end)
