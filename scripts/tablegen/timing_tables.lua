-- targets/timing.lua as a `cost_timing` for each chip that has one.
local c = require("tablegen.c")

local function row(name, timing)
  local fields = { ".chip = " .. c.string(name) }
  for key, value in c.sorted_pairs(timing) do
    fields[#fields + 1] = type(value) == "table"
      and (".alu[COST_%s] = %s"):format(key:upper(), c.braces(value))
      or (".%s = %s"):format(key, value)
  end
  return c.braces(fields)
end

return {
  ["sim/timings.c"] = function()
    local timing_of, rows = require("targets.timing"), {}
    for _, chip in ipairs(require("targets.chips")) do
      local timing = timing_of(chip)
      if timing then rows[#rows + 1] = row(chip.name, timing) end
    end
    rows[#rows + 1] = "{0}"
    local file = c.source("sim/cost.h")
    file:array("const cost_timing cost_timings[]", rows)
    return file:text()
  end,
}
