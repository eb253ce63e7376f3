-- Works out an opcode's isa_shortcuts (libcore/gcn/isa/tables.h) from its operands and its encodings.
local c = require("tablegen.c")
local layouts = require("tablegen.layouts")

local shortcuts = {}

local FORMATS = { salu = true, sopk = true, sopp = true, valu = true, vopc = true }
local SIXTEEN_BITS = { b16 = true, f16 = true, bf16 = true }
local LANES, LANE_BITS, FIRST_SOURCE_LANE = 5, 12, 2
local CODE_VCC, CODE_LITERAL, CODE_VGPR0 = 106, 255, 256
local LANE_USUAL, LANE_WIDE = 2 * CODE_VGPR0, 4 * CODE_VGPR0

-- The field of each lane, in an instruction on its own or first in a pair, and in the second of a pair.
local OWN_FIELDS = { "def0", "def1", "src0", "src1", "src2", op = "op" }
local SECOND_FIELDS = { "def1", "none", "src3", "src4", "none", op = "dual_op" }

--- The bits of a value that a field of one piece has room for, and how far left the value goes.
local function room(field)
  local from = field.from or 0
  return (2 << field[1] - field[2] + from) - 1, field[2] - from
end

--- What an operand's code is xor-ed with, and the bits that it may then have; nothing for rare places.
local function lane_of(operand, field)
  local places = operand.places
  if places.inline or SIXTEEN_BITS[operand.type] then return end
  if places.literal then return not field and not places.constant and CODE_LITERAL or nil, 0 end
  if not field then return operand.type == "mask" and CODE_VCC or nil, 0 end
  local mask = room(field)
  if places.vgpr and (mask < CODE_VGPR0 or not places.sgpr and not places.constant) then
    return CODE_VGPR0, mask & 0xff
  end
  if places.agpr and not places.vgpr or not places.sgpr or places.vgpr and not places.constant then return end
  return 0, mask & (places.vgpr and 0x1ff or places.constant and 0xff or 0x7f)
end

--- The operand and the name of the field of each lane that is in use. The K of fmamk leaves its field to the
--- addend, and a tied source has none.
local function operands_by_lane(op, fields)
  local lanes = {}
  for index, def in ipairs(op.defs) do lanes[index] = { operand = def, field = fields[index] } end
  local field = FIRST_SOURCE_LANE
  for index = 1, #op.srcs - (op.traits.tied and 1 or 0) do
    local is_literal = op.srcs[index].places.literal
    field = is_literal and field or field + 1
    lanes[FIRST_SOURCE_LANE + index] = { operand = op.srcs[index], field = not is_literal and fields[field] }
  end
  return lanes
end

--- Where the first source's bit of a modifier is, and the float sources whose bits follow it in order.
local function modifier_bits(op, encoding, name)
  local first, sources = encoding[name .. 0] or 0, 0
  for index = 0, 2 do
    if encoding[name .. index] == first + index then sources = sources | 1 << index end
  end
  return first, sources & op.float_sources
end

--- The initialiser of an isa_shortcut, or nothing if the form is too unusual to have one.
local function shortcut(op, encoding, fields)
  local flips, allowed, shifts = 1 << LANES * LANE_BITS, 0, { 0, 0, 0, 0, 0 }
  local _, blank = layouts.identity(encoding)
  for lane, use in pairs(operands_by_lane(op, fields)) do
    local field = encoding[use.field]
    local flip, mask = lane_of(use.operand, field)
    if not flip or use.operand.dwords == 0 and use.operand.type ~= "mask" then return end
    flip = flip | LANE_USUAL | (use.operand.dwords > 1 and LANE_WIDE or 0)
    flips, allowed = flips | flip << (lane - 1) * LANE_BITS, allowed | mask << (lane - 1) * LANE_BITS
    if field then
      local field_mask, shift = room(field)
      blank, shifts[lane] = blank | (flip & field_mask) << shift, shift
    end
  end
  local neg, negated = modifier_bits(op, encoding, "neg")
  local abs, absolute = modifier_bits(op, encoding, "abs")
  return ("{0x%xU, 0x%xU, 0x%xU, %s, %d, %d, %d, %d, %d}"):format(flips, allowed, blank, c.braces(shifts),
    encoding[fields.op][2], layouts.word_count(encoding), neg, abs, negated & absolute)
end

local function checked(op, encoding, number, fields)
  return encoding and layouts.holds(encoding[fields.op], number) and shortcut(op, encoding, fields)
end

--- The initialiser of an opcode's row of isa_shortcuts, given its forms and its numbers in them, or nothing.
function shortcuts.of(op, forms, number, long_number)
  if not FORMATS[op.format] or op.format == "vopc" and op.traits.writes_exec or #op.srcs > 3 then return end
  local shortest = forms.plain or forms.e32
  local short = checked(op, shortest, number, OWN_FIELDS)
  local long = checked(op, forms.e64, long_number, OWN_FIELDS)
  -- Without the short one, the long one would be taken where the short form fits.
  if shortest and not short then return end
  return c.braces({ short or "{0}", long or "{0}", checked(op, forms.dual, op.dual, OWN_FIELDS) or "{0}",
    checked(op, forms.dual, op.dual, SECOND_FIELDS) or "{0}" })
end

return shortcuts
