-- targets/chips.lua as the rows of `struct chip`.
local c = require("tablegen.c")

local NUMBERS = c.words([[elf_machine generic_version max_waves simds max_groups constant_bus_limit
  max_user_sgprs nsa_limit lds_bytes lds_pool_bytes lds_granule scratch_granule max_scratch
  sgpr_occupancy_unit max_fetches stack_entry_size stack_reserve
  scratch_descriptor_word]])

local function designated(prefix, map, spell)
  local elements = {}
  for key, value in c.sorted_pairs(map) do
    elements[#elements + 1] = ("[%s%s] = %s"):format(prefix, key:upper(), spell(value))
  end
  return c.braces(elements)
end

local function row(chip)
  local fields = {}
  local function field(name, value) fields[#fields + 1] = (".%s = %s"):format(name, value) end
  local aliases = c.map(c.words(chip.aliases), c.string)
  aliases[#aliases + 1] = "0"
  field("name", c.string(chip.name))
  field("aliases", "(const char *const[])" .. c.braces(aliases))
  field("generation", c.string(chip.generation))
  if chip.isa then field("isa", "&isa_set_" .. chip.isa) end
  if chip.r600 then field("r600", "&r600_set_" .. chip.r600) end
  field("architecture", "CHIP_" .. chip.architecture:upper())
  field("version", c.braces(chip.version))
  field("native", chip.native or false)
  field("default_wave_size", chip.wave_sizes[1])
  field("wave_sizes", table.concat(chip.wave_sizes, " | "))
  for _, name in ipairs(NUMBERS) do field(name, chip[name] or 0) end
  for _, name in ipairs({ "sgprs", "vgprs_wave32", "vgprs_wave64" }) do
    local file = chip[name]
    if file then field(name, c.braces({ file.per_simd, file.granule, file.encoding_granule, file.limit })) end
  end
  field("counter_bits", designated("COUNTER_", chip.counter_bits, tostring))
  if next(chip.offsets) then field("offsets", designated("ACCESS_", chip.offsets, c.braces)) end
  field("features", designated("FEATURE_", chip.features, tostring))
  return "{" .. table.concat(fields, ",\n   ") .. "}"
end

return {
  ["target/chips.c"] = function()
    local chips = require("targets.chips")
    local file = c.source("target/chip_rows.h")
    local sets, features = {}, {}
    for _, chip in ipairs(chips) do
      if chip.isa then sets["isa_set isa_set_" .. chip.isa] = true end
      if chip.r600 then sets["r600_set r600_set_" .. chip.r600] = true end
      for feature in pairs(chip.features) do features[feature] = feature end
    end
    for set in c.sorted_pairs(sets) do file:line("extern const %s;", set) end
    file:array("const chip chip_rows[]", c.map(chips, row))
    file:line("const unsigned chip_row_count = %d;", #chips)
    file:line("const char *const chip_feature_names[FEATURE_COUNT] = %s;",
      designated("FEATURE_", features, c.string))
    return file:text()
  end,
}
