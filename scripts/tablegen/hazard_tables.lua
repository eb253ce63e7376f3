-- targets/gcn/hazards.lua as the rows of `struct hazard_table`.
local c = require("tablegen.c")

local FIELDS = { first = true, via = true, second = true, marks = true, meets = true, registers = true,
  wait_states = true, vector_alus = true, transcendentals = true, closed_by = true, fix = true,
  fix_after = true, wave = true, feature = true, closed_by_wait = true, across_calls = true }

local REGISTERS = {
  scalar = "0, REG_EXEC + 2", sgprs = "0, REG_VCC + 2", plain_sgprs = "0, REG_VCC", vcc = "REG_VCC, 2",
  exec = "REG_EXEC, 2", m0 = "REG_M0, 1", vgprs = "REG_VGPR0, REG_COUNT - REG_VGPR0",
}

local function flags(prefix, words)
  local set = {}
  for _, word in ipairs(c.words(words)) do set[word] = true end
  return c.flags(prefix, set)
end

local function operands(name) return "HAZARD_" .. (name or "none"):upper() end

local function row(rule)
  for key in pairs(rule) do assert(FIELDS[key], "a hazard rule has the unknown field " .. key) end
  assert(rule.marks or not rule.meets, "a hazard rule meets registers that it does not mark")
  local fields = {
    first = flags("GCN_", rule.first), via = flags("GCN_", rule.via), second = flags("GCN_", rule.second),
    closed_by = flags("GCN_", rule.closed_by), marks = operands(rule.marks), meets = operands(rule.meets),
    registers = c.braces({ rule.marks and assert(REGISTERS[rule.registers], "unknown registers") }),
    wait_states = rule.wait_states, vector_alus = rule.vector_alus, transcendentals = rule.transcendentals,
    fix = "HAZARD_FIX_" .. rule.fix:upper(), fix_after = rule.fix_after, wave_size = rule.wave,
    closed_by_wait = "HAZARD_FIX_" .. (rule.closed_by_wait or rule.fix):upper(),
    feature = "FEATURE_" .. (rule.feature or "count"):upper(), across_calls = rule.across_calls,
  }
  local elements = {}
  for name, value in c.sorted_pairs(fields) do elements[#elements + 1] = (".%s = %s"):format(name, value) end
  return c.braces(elements)
end

return {
  ["gcn/late/hazard_tables.c"] = function()
    local file = c.source("gcn/late/hazard_table.h")
    local tables = {}
    for generation, rules in c.sorted_pairs((require("targets.gcn.hazards"))) do
      assert(#rules <= 32, "a generation has room for 32 hazard rules")
      file:array(("static const hazard_rule %s_rules[]"):format(generation), c.map(rules, row))
      tables[#tables + 1] = c.braces({ c.string(generation), generation .. "_rules", #rules,
        flags("QUIRK_", rules.quirks) })
    end
    tables[#tables + 1] = "{0}"
    file:array("const hazard_table hazard_tables[]", tables)
    return file:text()
  end,
}
