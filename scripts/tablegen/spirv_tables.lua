-- The SPIR-V grammar of spirv-headers, and targets/gcn/stages.lua, as the tables of spirv/tables.h.
local c = require("tablegen.c")

local function grammar(name)
  local folder = os.getenv("WK_SPIRV_HEADERS") or "/usr/include"
  local file <close> = assert(io.open(("%s/spirv/unified1/%s.grammar.json"):format(folder, name), "rb"))
  return assert((require("dkjson").decode(file:read("a"))))
end

--- Rows in the order of their numbers. Of two names for one number, the one without a vendor's tag wins.
local function by_number(items, number_key, name_key, make_row)
  local chosen = {}
  for _, item in ipairs(items) do
    local number = item[number_key]
    if not chosen[number] or chosen[number][name_key]:find("NV$") then chosen[number] = item end
  end
  local rows = {}
  for number, item in c.sorted_pairs(chosen) do rows[#rows + 1] = make_row(number, item) end
  return rows
end

local function add_names(file, name, items, number_key, name_key)
  local rows = by_number(items, number_key, name_key, function(number, item)
    return c.braces({ number, c.string(item[name_key]) })
  end)
  file:array(("static const spirv_word %s[]"):format(name), rows)
  file:line("const spirv_words spirv_%s = {%s, %d};", name, name, #rows)
end

local function add_head_ids(file, instructions)
  local counts, last = {}, 0
  for _, item in ipairs(instructions) do
    local first = item.operands and item.operands[1] or {}
    counts[item.opcode + 1] = first.kind == "IdResultType" and 2 or first.kind == "IdResult" and 1 or 0
    last = math.max(last, item.opcode + 1)
  end
  for i = 1, last do counts[i] = counts[i] or 0 end
  file:array("const uint8_t spirv_head_ids[]", counts)
  file:line("const uint32_t spirv_head_count = %d;", last)
end

local ENUMERATIONS = {
  BuiltIn = "builtins",
  Capability = "capabilities",
  ExecutionModel = "models",
  ImageFormat = "image_formats",
  StorageClass = "storage_classes",
}

local function stage_row(generation, facts)
  local fields = { ".generation = " .. c.string(generation) }
  for name, value in c.sorted_pairs(facts) do fields[#fields + 1] = (".%s = %s"):format(name, value) end
  return c.braces(fields)
end

return {
  ["spirv/grammar_tables.c"] = function()
    local file, core = c.source("spirv/tables.h"), grammar("spirv.core")
    add_names(file, "opcodes", core.instructions, "opcode", "opname")
    add_head_ids(file, core.instructions)
    for _, kind in ipairs(core.operand_kinds) do
      local name = ENUMERATIONS[kind.kind]
      if name then add_names(file, name, kind.enumerants, "value", "enumerant") end
    end
    return file:text()
  end,
  ["spirv/stage_tables.c"] = function()
    local file, rows = c.source("spirv/tables.h"), {}
    for generation, facts in c.sorted_pairs((require("targets.gcn.stages"))) do
      rows[#rows + 1] = stage_row(generation, facts)
    end
    rows[#rows + 1] = "{0}"
    file:array("const spirv_chip_facts spirv_chips[]", rows)
    return file:text()
  end,
}
