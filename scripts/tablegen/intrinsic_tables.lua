-- targets/gcn/intrinsics.lua as the tables of ir/intrinsic.h and gcn/select/intrinsics.h.
local c = require("tablegen.c")

local MOST_OPCODES = 2

--- Every row, with its group's fields, its full name, and its name as one word.
local function rows()
  local list = {}
  for _, group in ipairs((require("targets.gcn.intrinsics"))) do
    for _, row in ipairs(group) do
      local name = row[1]:find("^llvm%.") and row[1] or "llvm.amdgcn." .. row[1]
      local word = row[1]:gsub("^llvm%.", ""):gsub("%.", "_")
      list[#list + 1] = setmetatable({ name = name, word = word, opcodes = c.words(row[2]), roles = row[3] },
        { __index = group })
    end
  end
  return list
end

local function generic_row(row)
  return c.braces({ c.string(row.name), c.string(row.roles), "IR_TARGET_" .. row.kind:upper(),
    tostring(row.divergent or false), tostring(row.each_dword or false) })
end

local function choice(text)
  local opcode, immediate = text:match("^([%w_]+)=?(%d*)$")
  return c.braces({ "ISA_" .. opcode:upper(), tonumber(immediate) or 0 })
end

local function machine_row(row)
  assert(#row.opcodes <= MOST_OPCODES, row.name .. " has too many opcodes")
  local choices = #row.opcodes > 0 and c.map(row.opcodes, choice) or { "{0}" }
  return c.braces({ c.braces(choices), "FEATURE_" .. (row.needs or "count"):upper(),
    tostring(row.signed or false) })
end

return {
  ["ir/intrinsic_rows.h"] = function()
    local file = c.header("ir/intrinsic_rows.h")
    file:line("typedef enum ir_intrinsic {")
    for _, row in ipairs(rows()) do file:line("  INTRINSIC_%s,", row.word:upper()) end
    file:line("  INTRINSIC_COUNT\n} ir_intrinsic;")
    return file:text()
  end,
  ["ir/intrinsic_tables.c"] = function()
    local file = c.source("ir/intrinsic.h")
    file:array("const ir_intrinsic_info ir_intrinsics[INTRINSIC_COUNT]", c.map(rows(), generic_row))
    file:array("static const char *const words[]", c.map(rows(), function(row) return c.string(row.word) end))
    file:line("const ir_names ir_intrinsic_words = {words, INTRINSIC_COUNT};")
    return file:text()
  end,
  ["gcn/select/intrinsic_tables.c"] = function()
    local file = c.source("gcn/select/intrinsics.h")
    file:array("const gcn_intrinsic gcn_intrinsics[INTRINSIC_COUNT]", c.map(rows(), machine_row))
    return file:text()
  end,
}
