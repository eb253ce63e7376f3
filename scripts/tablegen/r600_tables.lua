-- The opcode enum of the R600 family, and each of its sets' numbers and encodings.
local c = require("tablegen.c")
local r600 = require("tablegen.r600_opcodes")

local SETS = r600.sets

local STRUCT_OF_FORMAT = { op2 = "alu", op3 = "alu", lds = "alu", vertex = "fetch", texture = "fetch",
  memory_read = "fetch" }

-- The mask of slots and the width, with a trans slot and without.
local SLOTS = { any = { "31, 1", "15, 1" }, vector = { "15, 1" }, trans = { "16, 1", "15, 3" },
  pair = { "15, 2" }, all = { "15, 4" } }

local function enum_header()
  local file = c.header("r600/isa/opcodes.h")
  file:line("typedef enum r600_op {\n  R600_INVALID,")
  for _, op in ipairs(r600.list) do file:line("  %s,", op.enum) end
  file:line("  R600_OP_COUNT\n} r600_op;")
  return file:text()
end

local function info_row(op)
  local traits = {}
  for _, trait in ipairs(c.words(op.group.traits)) do traits[trait] = true end
  return ("[%s] = {%s, %s, R600_FORMAT_%s, %d}"):format(op.enum, c.string(op.name), c.flags("R600_", traits),
    op.group.format:upper(), op.group.sources or 0)
end

local function encodings_of(last_set)
  local formats = {}
  for _, set in ipairs(SETS) do
    for format, changes in pairs(require("targets.r600.encodings")[set]) do
      formats[format] = formats[format] or {}
      for name, field in pairs(changes) do formats[format][name] = field or nil end
    end
    if set == last_set then return formats end
  end
end

local function struct_of(format) return STRUCT_OF_FORMAT[format] or "cf" end

--- The sorted names of the members of each struct that any set encodes.
local function members_of_structs()
  local found, members = { alu = {}, fetch = {}, cf = {} }, {}
  for _, set in ipairs(SETS) do
    for format, fields in pairs(encodings_of(set)) do
      for name in pairs(fields) do found[struct_of(format)][name] = name ~= "fixed" or nil end
    end
  end
  for struct, names in pairs(found) do
    members[struct] = {}
    for name in c.sorted_pairs(names) do table.insert(members[struct], name) end
  end
  return members
end

local function pieces_of(field)
  if type(field) == "number" then return { { field, field } } end
  if not field.bits and type(field[1]) == "number" then return { field } end
  return c.map(field, function(piece) return type(piece) == "number" and { piece, piece } or piece end)
end

local function layout(fields, members)
  local pieces, places, used = {}, {}, { 0, 0, 0, 0 }
  for index, name in ipairs(members) do
    local field, width = fields[name], 0
    for _, piece in ipairs(field and pieces_of(field) or {}) do
      local word, shift, bits = piece[2] // 32, piece[2] % 32, piece[1] - piece[2] + 1
      local mask = (1 << bits) - 1 << shift
      assert(used[word + 1] & mask == 0 and mask >> 32 == 0, name .. " overlaps another field or word")
      used[word + 1] = used[word + 1] | mask
      pieces[#pieces + 1] = c.braces({ index - 1, word, shift, bits, width })
      width = width + bits
    end
    places[index] = c.braces({ width, type(field) == "table" and field.less or 0 })
  end
  local high, low, value = table.unpack(fields.fixed or { -1, 0, 0 })
  return ("{(const r600_place[])%s, (const r600_piece[])%s, %d, %d, %dU, %dU, {%s}}"):format(c.braces(places),
    c.braces(pieces), #pieces, low // 32, (1 << high - low + 1) - 1 << low % 32, value << low % 32,
    table.concat(used, "U, ") .. "U")
end

local function write_set(file, set, opcodes, members)
  local rows, layouts, numbered, decoders = {}, {}, {}, {}
  for _, op in ipairs(opcodes) do
    local on, format = op.on[set], op.group.format
    if on then
      local slots = SLOTS[on.slots] or { "0, 0" }
      slots = slots[set == "cayman" and #slots or 1]
      rows[#rows + 1] = ("[%s] = {true, %d, %s}"):format(op.enum, on.number, slots)
      numbered[format] = numbered[format] or {}
      assert(not numbered[format][on.number], op.name .. " shares its number on " .. set)
      numbered[format][on.number] = ("[%d] = %s"):format(on.number, op.enum)
    end
  end
  for format, fields in c.sorted_pairs(encodings_of(set)) do
    local text = layout(fields, members[struct_of(format)])
    layouts[#layouts + 1] = ("[R600_FORMAT_%s] = %s"):format(format:upper(), text)
  end
  for format, ops in c.sorted_pairs(numbered) do
    local entries = {}
    for _, entry in c.sorted_pairs(ops) do entries[#entries + 1] = entry end
    decoders[#decoders + 1] = ("[R600_FORMAT_%s] = %s"):format(format:upper(), c.braces(entries))
  end
  file:array("const r600_set r600_set_" .. set, c.map({ rows, layouts, decoders }, c.braces))
end

local function tables_source()
  local file = c.source("r600/isa/tables.h")
  local opcodes, members = r600.list, members_of_structs()
  file:array("const r600_info r600_infos[R600_OP_COUNT]", { '{"INVALID", 0, R600_FORMAT_RAT_OP, 0}',
    table.unpack(c.map(opcodes, info_row)) })
  for struct, names in c.sorted_pairs(members) do
    file:array(("static const r600_member %s_members[]"):format(struct), c.map(names, function(name)
      return ("R600_MEMBER(r600_%s, %s, %s)"):format(struct, name:gsub("%.(%d)", "[%1]"), c.string(name))
    end))
    local op_index = 0
    while names[op_index + 1] ~= "op" do op_index = op_index + 1 end
    file:line("const r600_kind r600_%s_kind = {%s_members, %d, %d, sizeof(r600_%s)};", struct, struct, #names,
      op_index, struct)
  end
  for _, set in ipairs(SETS) do write_set(file, set, opcodes, members) end
  return file:text()
end

return { ["r600/isa/opcodes.h"] = enum_header, ["r600/isa/tables.c"] = tables_source }
