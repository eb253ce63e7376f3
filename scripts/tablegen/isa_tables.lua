-- The opcode enum, the facts about each opcode, and each instruction set's encodings.
local c = require("tablegen.c")
local forms = require("tablegen.forms")
local layouts = require("tablegen.layouts")
local shortcuts = require("tablegen.shortcuts")

local function enum_header()
  local file = c.header("gcn/isa/opcodes.h")
  file:line("typedef enum isa_op {\n  ISA_INVALID,")
  for _, op in ipairs(require("tablegen.opcodes").list) do file:line("  %s,", op.enum) end
  file:line("  ISA_OP_COUNT\n} isa_op;")
  return file:text()
end

local function operand_info(operand)
  if not operand then return "{0}" end
  return c.braces({ "ISA_" .. operand.type:upper(), operand.dwords, c.flags("ISA_IN_", operand.places),
    operand.wave32_dwords or 0 })
end

local function info_row(op)
  local traits = layouts.changed(op.traits, {})
  traits.short_only, traits.one_form, traits.no_lane_forms, traits.sdwa_source = nil, nil, nil, nil
  local function all(list)
    local rows = {}
    for index = 1, math.max(#list, 1) do rows[index] = operand_info(list[index]) end
    return c.braces(rows)
  end
  return ("[%s] = "):format(op.enum) .. c.braces({ c.flags("ISA_", traits),
    op.swapped and op.swapped.enum or 0,
    c.flags("ISA_IMAGE_", op.image), "ISA_" .. op.format:upper(), "ISA_IMM_" .. op.immediate:upper(),
    op.float_sources, op.access_bytes, op.channels, op.d16, #op.defs, #op.srcs, all(op.defs), all(op.srcs) })
end

local function info_source()
  local file = c.source("gcn/isa/isa.h")
  file:array("const isa_info isa_infos[ISA_OP_COUNT]", c.map(require("tablegen.opcodes").list, info_row))
  return file:text()
end

--- Returns a function that defines a static constant, once for each distinct text, and gives its name.
local function constant_pool(file)
  local names, count = {}, 0
  return function(type, suffix, text)
    if not names[type .. text] then
      count = count + 1
      names[type .. text] = ("%s_%d"):format(type, count)
      file:line("static const %s %s%s = %s;", type, names[type .. text], suffix, text)
    end
    return names[type .. text]
  end
end

--- Returns an array's rows, and a function that gives a row's index, adding it if it is new. Row 0 is none.
local function row_pool()
  local rows, index_of = { "{{0}}" }, {}
  return rows, function(text)
    if text and not index_of[text] then index_of[text], rows[#rows + 1] = #rows, text end
    return index_of[text] or 0
  end
end

local function designated(map)
  local elements = {}
  for index, value in c.sorted_pairs(map) do elements[#elements + 1] = ("[%s] = %s"):format(index, value) end
  return c.braces(elements)
end

--- Returns the set's opcode rows and families of forms, and the opcode of each number in each encoding.
local function number_opcodes(set, encodings, define, name_index, shortcut_index)
  local opcodes = require("tablegen.opcodes")
  local rows, families, family_of, numbered = {}, { "{0}" }, {}, {}
  local function claim(encoding, number, op)
    numbered[encoding] = numbered[encoding] or {}
    local other = numbered[encoding][number]
    if other then error(("%s and %s share a number on %s"):format(other, op.enum, set.name)) end
    numbered[encoding][number] = op.enum
  end
  for _, op in ipairs(opcodes.list) do
    local on = op.on[set.name] or { encoding = "none", number = 0 }
    local encoding = on.encoding == "sample" and not encodings.sample and "image" or on.encoding
    local key = forms.key(op, encoding)
    if not family_of[key] then
      local members, by_form = {}, forms.of(op, encoding, encodings, set)
      for form, layout in c.sorted_pairs(by_form) do
        members["ISA_" .. form:upper()] = "&" .. define("isa_layout", "", layouts.initialiser(layout))
      end
      family_of[key] = { index = next(members) and #families, members = members, by_form = by_form,
        forms = c.flags("1 << ISA_", by_form) }
      families[#families + 1] = next(members) and designated(members) or nil
    end
    local family = family_of[key]
    if family.index then
      local long = family.members.ISA_E32 and family.members.ISA_E64 and encodings[encoding].long
      if encodings[encoding] then claim(encoding, on.number, op) end
      if long then claim("vop3", on.number + long, op) end
      if family.members.ISA_DUAL then claim("vopd", op.dual, op) end
      local long_number = on.number + (long or 0)
      rows[#rows + 1] = ("[%s] = "):format(op.enum) .. c.braces({ on.number, long_number,
        name_index(opcodes.mnemonic(op.name, set), op), family.index, op.dual or 0, family.forms,
        tostring(family.members.ISA_DUAL ~= nil and layouts.holds(encodings.vopd.op, op.dual)),
        shortcut_index(shortcuts.of(op, family.by_form, on.number, long_number)) })
    end
  end
  return rows, families, numbered
end

local DECODED_FORM = { vop1 = "E32", vop2 = "E32", vopc = "E32", vintrp = "E32", vop3 = "E64", vop3p = "E64",
  vinterp = "E64", vopd = "DUAL" }

--- Returns the encodings to try, most specific first, and where to start for each value of the top nine bits.
local function decoders(encodings, numbered, define)
  local list = {}
  for name, ops in c.sorted_pairs(numbered) do
    local mask, value = layouts.identity(encodings[name])
    local count = 0
    for number in pairs(ops) do count = math.max(count, number + 1) end
    local text = ("{0x%xU, 0x%xU, %d, ISA_%s, &%s, %s}"):format(mask, value, count,
      DECODED_FORM[name] or "PLAIN", define("isa_layout", "", layouts.initialiser(encodings[name])),
      define("uint16_t", "[]", designated(ops)))
    list[#list + 1] = { mask = mask, value = value, text = text }
  end
  table.sort(list, function(a, b) return a.mask > b.mask or a.mask == b.mask and a.value < b.value end)
  local first = {}
  for top = 0, 511 do
    local index = 1
    while list[index] and (top ~ list[index].value >> 23) & list[index].mask >> 23 ~= 0 do
      index = index + 1
    end
    first[top + 1] = index - 1
  end
  return c.map(list, function(decoder) return decoder.text end), first
end

local function register_codes(registers)
  local codes, numbers, lanes = {}, {}, {}
  for index = 0, 255 do lanes[("REG_VGPR0 + %d"):format(index)] = ("LANE_USUAL | %d"):format(256 + index) end
  for name, run in pairs(registers) do
    for index = 0, run and run[2] - 1 or -1 do
      local register = ("REG_%s + %d"):format(name:upper(), index)
      codes[register], numbers[run[1] + index] = run[1] + index + 1, register .. " + 1"
      lanes[register] = ("LANE_USUAL | LANE_ON_BUS | %d"):format(run[1] + index)
    end
  end
  return designated(codes), designated(numbers), designated(lanes)
end

local function waitcnt_masks(counters)
  return c.braces(c.map({ counters.vm, counters.exp, counters.lgkm }, function(pieces)
    local mask = 0
    for _, piece in ipairs(pieces) do mask = mask | (2 << piece[1]) - (1 << piece[2]) end
    return mask
  end))
end

local function name_list(prefix, numbers)
  local rows = {}
  for name, number in c.sorted_pairs(numbers) do
    rows[#rows + 1] = number and c.braces({ c.string(prefix .. name:upper()), number }) or nil
  end
  rows[#rows + 1] = "{0}"
  return c.braces(rows)
end

local function write_set(file, set, define, name_index, shortcut_index)
  local encodings = layouts.inherited(require("targets.gcn.encodings"), set)
  local operands = layouts.inherited(require("targets.gcn.operands"), set)
  local rows, families, numbered = number_opcodes(set, encodings, define, name_index, shortcut_index)
  local decoder_rows, first_decoders = decoders(encodings, numbered, define)
  local codes, registers, lanes = register_codes(operands.registers)
  local function names(prefix, numbers) return define("syntax_name", "[]", name_list(prefix, numbers)) end
  file:array("const isa_set isa_set_" .. set.name, {
    ".opcodes = " .. define("isa_opcode", "[ISA_OP_COUNT]", c.braces(rows)),
    ".families = " .. define("isa_family", "[]", c.braces(families)),
    ".decoders = " .. define("isa_decoder", "[]", c.braces(decoder_rows)),
    ".decoder_count = " .. #decoder_rows,
    ".first_decoder = " .. c.braces(first_decoders),
    ".code_of_register = " .. codes,
    ".register_of_code = " .. registers,
    ".lane_of_register = " .. lanes,
    ".waitcnt_masks = " .. waitcnt_masks(operands.waitcnt),
    ".hardware_registers = " .. names("HW_REG_", operands.hardware_registers),
    ".messages = " .. names("MSG_", operands.messages),
    ".operation_messages = " .. names("MSG_", operands.operation_messages),
    ".buffer_formats = " .. names("BUF_", operands.buffer_formats),
  })
end

local function sets_source()
  local opcodes = require("tablegen.opcodes")
  local file = c.source("gcn/isa/tables.h")
  local names, index_of, spellings = {}, {}, {}
  local function name_index(name, op)
    if not index_of[name] then index_of[name], names[#names + 1] = #names, c.string(name) end
    if op then spellings[name .. " " .. op.name] = c.braces({ index_of[name], op.enum }) end
    return index_of[name]
  end
  name_index("invalid")
  for _, op in ipairs(opcodes.list) do name_index(op.name, op) end
  for alias, name in c.sorted_pairs(require("targets.gcn.opcodes.init").aliases) do
    name_index(alias, opcodes.by_name[name])
  end
  local define = constant_pool(file)
  local shortcut_rows, shortcut_index = row_pool()
  for _, set in ipairs(opcodes.sets) do write_set(file, set, define, name_index, shortcut_index) end
  file:array("const isa_shortcut isa_shortcuts[][SHORTCUT_COUNT]", shortcut_rows)
  file:array("const char *const isa_names[]", names)
  local sorted = {}
  for _, spelling in c.sorted_pairs(spellings) do sorted[#sorted + 1] = spelling end
  file:array("const isa_spelling isa_spellings[]", sorted)
  file:line("const unsigned isa_spelling_count = %d;", #sorted)
  return file:text()
end

return {
  ["gcn/isa/opcodes.h"] = enum_header,
  ["gcn/isa/infos.c"] = info_source,
  ["gcn/isa/sets.c"] = sets_source,
}
