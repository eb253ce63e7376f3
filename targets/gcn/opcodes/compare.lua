-- Vector compares, and the scalar float ones. A family is in the order of its relations, and has an opcode
-- for each even where no chip does, so that code can add a relation to the first.
local FLOAT = { "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
  "nlt", "t" }
local INTEGER = { "f", "lt", "eq", "le", "gt", "ne", "ge", "t" }

-- The first number of each family. `trimmed` lists the sets where it lacks `f` and `t`.
local FAMILIES = {
  { "f16", FLOAT, { gfx8 = 32, gfx10 = 200, gfx11 = 0, gfx12 = 0 } },
  { "f32", FLOAT, { gfx6 = 0, gfx8 = 64, gfx10 = 0, gfx11 = 16, gfx12 = 16 } },
  { "f64", FLOAT, { gfx6 = 32, gfx8 = 96, gfx10 = 32, gfx11 = 32, gfx12 = 32 } },
  { "i16", INTEGER, { gfx8 = 160, gfx10 = 136, gfx11 = 48 }, trimmed = { gfx10 = true, gfx11 = true } },
  { "u16", INTEGER, { gfx8 = 168, gfx10 = 168, gfx11 = 56 }, trimmed = { gfx10 = true, gfx11 = true } },
  { "i32", INTEGER, { gfx6 = 128, gfx8 = 192, gfx10 = 128, gfx11 = 64, gfx12 = 64 } },
  { "u32", INTEGER, { gfx6 = 192, gfx8 = 200, gfx10 = 192, gfx11 = 72, gfx12 = 72 } },
  { "i64", INTEGER, { gfx6 = 160, gfx8 = 224, gfx10 = 160, gfx11 = 80, gfx12 = 80 } },
  { "u64", INTEGER, { gfx6 = 224, gfx8 = 232, gfx10 = 224, gfx11 = 88, gfx12 = 88 } },
}

-- How far a v_cmpx is from its v_cmp.
local EXEC_DISTANCE = { gfx6 = 16, gfx8 = 16, gfx10 = 16, gfx11 = 128, gfx12 = 128 }

local function family(prefix, writes_exec, spec)
  local type, relations, firsts = table.unpack(spec)
  local group = { encoding = "vopc", operands = "mask = S S", traits = writes_exec and "writes_exec" }
  for index, relation in ipairs(relations) do
    local row = { ("%s_%s_%s"):format(prefix, relation, type) }
    for set, first in pairs(firsts) do
      local number = first + index - 1 + (writes_exec and EXEC_DISTANCE[set] or 0)
      -- gfx10 fitted the f16 compares into two gaps.
      if set == "gfx10" and type == "f16" and index > 8 then number = number + 24 end
      local constant = relation == "f" or relation == "t"
      row[set] = not (constant and (spec.trimmed or { gfx12 = true })[set]) and number
    end
    group[index] = row
  end
  return group
end

local groups = {
  { encoding = "vopc", operands = "mask = S b32", traits = "-takes_clamp",
    { "v_cmp_class_f32", gfx6 = 136, gfx8 = 16, gfx10 = 136, gfx11 = 126 },
    { "v_cmp_class_f64", gfx6 = 168, gfx8 = 18, gfx10 = 168, gfx11 = 127 },
  },
  { encoding = "vopc", operands = "mask = S b16", traits = "-takes_clamp",
    { "v_cmp_class_f16", gfx8 = 20, gfx10 = 143, gfx11 = 125 },
  },
  { encoding = "vopc", operands = "mask = S b32", traits = "writes_exec -takes_clamp",
    { "v_cmpx_class_f32", gfx6 = 152, gfx8 = 17, gfx10 = 152, gfx11 = 254 },
    { "v_cmpx_class_f64", gfx6 = 184, gfx8 = 19, gfx10 = 184, gfx11 = 255 },
  },
  { encoding = "vopc", operands = "mask = S b16", traits = "writes_exec -takes_clamp",
    { "v_cmpx_class_f16", gfx8 = 21, gfx10 = 159, gfx11 = 253 },
  },
}

for _, spec in ipairs(FAMILIES) do
  groups[#groups + 1] = family("v_cmp", false, spec)
  groups[#groups + 1] = family("v_cmpx", true, spec)
end

-- Compares that signal on any NaN.
for type, first in ipairs({ 64, 96 }) do
  local spec = { "f" .. 32 * type, FLOAT, { gfx6 = first } }
  for _, group in ipairs({ family("v_cmps", false, spec), family("v_cmpsx", true, spec) }) do
    for _, row in ipairs(group) do row.gfx8 = false end
    groups[#groups + 1] = group
  end
end

for _, spec in ipairs({ { "f32", 64 }, { "f16", 80 } }) do
  local group = { encoding = "sopc", operands = "= S S", traits = "writes_scc" }
  for index, relation in ipairs(FLOAT) do
    local exists = relation ~= "f" and relation ~= "t"
    group[index] = { ("s_cmp_%s_%s"):format(relation, spec[1]), gfx11_5 = exists and spec[2] + index - 1 }
  end
  groups[#groups + 1] = group
end

return groups
