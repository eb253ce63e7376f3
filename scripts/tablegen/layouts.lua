-- Turns an encoding of targets/gcn/encodings.lua into an isa_layout (libcore/gcn/isa/tables.h).
local c = require("tablegen.c")

local layouts = {}

-- The isa_field of each name in the data and, where it is only part of one, the constant whose lowest bit is
-- where that part starts.
local FIELDS = { address = { "SRC0" }, base = { "SRC1" }, soffset = { "SRC2" }, sampler = { "SRC2" },
  data = { "SRC3" }, data2 = { "SRC4" }, src1_is_vgpr = { "SRC1", "REG_VGPR0" },
  hint = { "CACHE", "ISA_HINT_MASK" }, scope = { "CACHE", "ISA_SCOPE_MASK" } }

for _, name in ipairs(c.words([[op dual_op def0 def1 src0 src1 src2 src3 src4 select_def select0 select1 imm
  omod offset marker control row_mask bank_mask dmask dim more_addresses address_words enable attribute
  channel wait_exp wait_vdst wait_vsrc cbsz abid blgp]])) do
  FIELDS[name] = { name:upper() }
end
for _, name in ipairs(c.words("glc slc dlc scc")) do FIELDS[name] = { "CACHE", "ISA_" .. name:upper() } end
for _, name in ipairs(c.words([[clamp offen idxen addr64 to_lds tfe lwe gds unorm array r128 a16 d16 done
  compressed valid_mask row bound_ctrl fetch_inactive high_attribute]])) do
  FIELDS[name] = { "FLAGS", "ISA_" .. name:upper() }
end
for _, name in ipairs(c.words([[has_offset has_soffset has_address has_def agpr_data agpr_src0
  agpr_src1]])) do
  FIELDS[name] = { "SWITCHES", "SWITCH_" .. name:upper() }
end
for name, modifier in pairs({ neg = "NEG", abs = "ABS", high = "HIGH_HALF", high_from_low = "HIGH_FROM_LOW",
  neg_high = "NEG_HIGH", mix_f16_ = "MIX_F16", sext = "SEXT", preserve = "PRESERVE" }) do
  for _, operand in ipairs({ "0", "1", "2", "_def" }) do
    FIELDS[name .. operand] = { "MODIFIERS" .. operand:upper(), "ISA_" .. modifier }
  end
end

local NOT_FIELDS = { prefix = true, fixed = true, ones = true, long = true, literal_offset = true }

--- `base` with `changes` made to it.
function layouts.changed(base, changes)
  local result = {}
  for name, value in pairs(not changes.fresh and base or {}) do result[name] = value end
  for name, value in pairs(changes) do result[name] = value end
  result.fresh = nil
  return result
end

--- The tables that a set has, given the changes that each set makes.
function layouts.inherited(data, set)
  local tables = layouts.changed(set.parent and layouts.inherited(data, set.parent), {})
  for name, changes in pairs(data[set.name] or {}) do
    tables[name] = changes and layouts.changed(tables[name], changes)
  end
  return tables
end

local function pieces_of(field)
  if type(field) == "number" then return { { field, field } } end
  return type(field[1]) == "table" and field or { field }
end

local function each_piece(encoding, visit)
  for name, field in c.sorted_pairs(encoding) do
    if field and not NOT_FIELDS[name] then
      for _, piece in ipairs(pieces_of(field)) do visit(assert(FIELDS[name], name), piece) end
    end
  end
end

function layouts.word_count(encoding)
  local words = 1
  each_piece(encoding, function(_, piece) words = math.max(words, piece[1] // 32 + 1) end)
  return words
end

--- An encoding followed by an extra word, which takes over its first source and leaves a marker there.
function layouts.extended(encoding, extension)
  local start = 32 * layouts.word_count(encoding)
  local changes = { marker = encoding.src0 }
  for name, field in pairs(extension) do
    local of_missing_source = name:find("1") and not encoding.src1
    changes[name] = field and not of_missing_source and c.map(pieces_of(field), function(piece)
      return { piece[1] + start, piece[2] + start, from = piece.from, inverted = piece.inverted }
    end)
  end
  return layouts.changed(encoding, changes)
end

local function ones(high, low) return (1 << high - low + 1) - 1 end

--- Whether a field of one piece has room for a number.
function layouts.holds(field, number) return number <= ones(field[1], field[2]) end

--- The mask and the value of the bits in the first word that identify an encoding.
function layouts.identity(encoding)
  local shift = 32 - #encoding.prefix
  local mask, value = ones(31, shift) << shift, tonumber(encoding.prefix, 2) << shift
  local high, low, fixed = table.unpack(encoding.fixed or { -1, 0, 0 })
  return mask | ones(high, low) << low, value | fixed << low
end

local function hex(number) return ("0x%xU"):format(number) end

--- The initialiser of an isa_layout.
function layouts.initialiser(encoding)
  local _, identity = layouts.identity(encoding)
  local blank, used, pieces, masks = { identity, 0, 0 }, { 0, 0, 0 }, {}, {}
  local function mark(words, low, bits) words[low // 32 + 1] = words[low // 32 + 1] | bits << low % 32 end
  for _, piece in ipairs(encoding.ones and pieces_of(encoding.ones) or {}) do
    mark(blank, piece[2], ones(piece[1], piece[2]))
    mark(used, piece[2], ones(piece[1], piece[2]))
  end
  each_piece(encoding, function(field, piece)
    local low, bits = piece[2], ones(piece[1], piece[2])
    local from = field[2] and ("LOWEST_BIT(%s)"):format(field[2]) or piece.from or 0
    local mask = ("%s << %s"):format(hex(bits), from)
    assert(piece[1] // 32 == low // 32, "a piece crosses words")
    mark(used, low, bits)
    if piece.inverted then mark(blank, low, bits) end
    local rotation = ("(%d - %s) & 31"):format(low, from)
    pieces[field[1]] = pieces[field[1]] or {}
    table.insert(pieces[field[1]], c.braces({ mask, "FIELD_" .. field[1], low // 32, rotation }))
    masks[field[1]] = (masks[field[1]] and masks[field[1]] .. " | " or "") .. mask
  end)
  local mask_rows, first_rows, piece_rows = {}, {}, {}
  for field, mask in c.sorted_pairs(masks) do
    mask_rows[#mask_rows + 1] = ("[FIELD_%s] = %s"):format(field, mask)
    first_rows[#first_rows + 1] = ("[FIELD_%s] = %d"):format(field, #piece_rows)
    table.move(pieces[field], 1, #pieces[field], #piece_rows + 1, piece_rows)
  end
  piece_rows[#piece_rows + 1] = "{0, FIELD_COUNT, 0, 0}"
  return c.braces({ c.braces(mask_rows), c.braces(c.map(blank, hex)), c.braces(c.map(used, hex)),
    layouts.word_count(encoding), tostring(encoding.literal_offset or false), #piece_rows - 1,
    c.braces(first_rows), "(const isa_piece[])" .. c.braces(piece_rows) })
end

return layouts
