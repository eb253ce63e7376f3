-- Decides which forms an opcode has on an instruction set, and the encoding of each.
local layouts = require("tablegen.layouts")

local forms = {}

local SHORT = { vop1 = true, vop2 = true, vopc = true, vintrp = true }
local LONG = { vop3 = true, vop3p = true, vinterp = true }

--- The name of the changes that an opcode's long form needs, if any.
local function variant_of(op)
  if op.traits.mixed then return "mixed" end
  if op.format == "vintrp" then return "interpolation" end
  return op.variant or op.defs[2] and "carry"
end

-- SDWA and DPP move single dwords between lanes or bytes.
local function has_lane_forms(op)
  for _, operands in ipairs({ op.defs, op.srcs }) do
    for _, operand in ipairs(operands) do
      if operand and operand.dwords ~= 1 and operand.type ~= "mask" then return false end
    end
  end
  return not (op.traits.no_lane_forms or op.traits.matrix or op.format == "vintrp" or op.format == "vinterp")
end

local function add_short_forms(result, op, encoding, encodings, set)
  result.e32 = encoding
  if encodings.sdwa and op.traits.sdwa_source then
    result.sdwa = layouts.extended(encoding, layouts.changed(encodings.sdwa, encodings.sdwa_source))
  end
  if not has_lane_forms(op) then return end
  local compare = op.format == "vopc"
  local lacks_sdwa = op.traits.dot or op.traits.tied and set.descends.gfx9
  if encodings.sdwa and not lacks_sdwa and not result.sdwa then
    result.sdwa = layouts.extended(encoding, layouts.changed(encodings.sdwa,
      compare and encodings.sdwa_compare or {}))
  end
  if compare and not encodings.long_dpp then return end
  result.dpp = encodings.dpp and layouts.extended(encoding, encodings.dpp) or nil
  result.dpp8 = encodings.dpp8 and layouts.extended(encoding, encodings.dpp8) or nil
end

local function add_long_forms(result, op, encoding, encodings)
  result.e64 = layouts.changed(encoding, encodings[variant_of(op) or ""] or {})
  if encodings.long_dpp and has_lane_forms(op) then
    result.e64_dpp = layouts.extended(result.e64, encodings.long_dpp)
    result.e64_dpp8 = layouts.extended(result.e64, encodings.dpp8)
  end
end

--- A string that is equal for opcodes whose forms are the same on a set.
function forms.key(op, encoding_name)
  local traits = op.traits
  return table.concat({ encoding_name, variant_of(op) or "", has_lane_forms(op) and "lanes" or "",
    (traits.short_only or traits.one_form) and "one" or "", traits.tied and "tied" or "",
    traits.dot and "dot" or "", op.dual and "dual" or "", traits.sdwa_source and "source" or "",
    op.long_since or "" }, " ")
end

--- A table from the name of each isa_form that the opcode has to its encoding.
function forms.of(op, encoding_name, encodings, set)
  local result, encoding = { dual = op.dual and encodings.vopd or nil }, encodings[encoding_name]
  if SHORT[encoding_name] then
    add_short_forms(result, op, encoding, encodings, set)
    local lacks_long = op.traits.short_only or op.traits.one_form
      or op.long_since and not set.descends[op.long_since]
    if encoding.long and not lacks_long then
      add_long_forms(result, op, encodings.vop3, encodings)
    end
  elseif LONG[encoding_name] then
    add_long_forms(result, op, encoding, encodings)
  else
    result.plain = encoding
  end
  return result
end

return forms
