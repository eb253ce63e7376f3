-- Parses and checks selection rules, whose format targets/gcn/rules.lua describes.

local rules = {}

local widths = { w = { 2, 32 }, n = { 2, 24 } }

-- Both sides of a rule are terms: { name, number, width, predicate, negated, arguments... }.
local function parse_term(text, at)
  local number, after = text:match("^%s*(%-?%d[%x]*x?%x*)()", at)
  if number then return { number = assert(tonumber(number)) }, after end
  local sign, name, next_at = text:match("^%s*(%-?)([@%w_]+)()", at)
  assert(name, "cannot read the rule " .. text)
  local term = { name = name, negated = sign == "-" }
  local width, after_width = text:match("^%.(%w+)()", next_at)
  if width then term.width, next_at = widths[width] or { tonumber(width), tonumber(width) }, after_width end
  if text:sub(next_at, next_at) == ":" then
    term.predicate, next_at = parse_term(text, next_at + 1)
  elseif text:sub(next_at, next_at) == "(" then
    repeat
      term[#term + 1], next_at = parse_term(text, next_at + 1)
    until text:sub(next_at, next_at) ~= ","
    assert(text:sub(next_at, next_at) == ")", "a parenthesis is missing in the rule " .. text)
    next_at = next_at + 1
  end
  return term, next_at
end

local function list_instructions(opcodes, term, list)
  if #term > 0 and term.name:sub(1, 1) ~= "@" then
    list[#list + 1] = assert(opcodes[term.name], "no instruction is called " .. term.name)
    for _, argument in ipairs(term) do list_instructions(opcodes, argument, list) end
  end
  return list
end

local function parse_alternative(opcodes, rule, unit, text)
  local output, at = parse_term(text, 1)
  local rest = text:sub(at)
  assert(rest == "" or rest == " clamp", "cannot read the rule " .. text)
  return {
    text = rule[1], pattern = parse_term(rule[1], 1), optional = rule.optional, unit = unit,
    halves = rule.halves and unit == "vector",
    output = output, clamp = rest ~= "", instructions = list_instructions(opcodes, output, {}),
  }
end

local function is_available(alternative, chip)
  for _, opcode in ipairs(alternative.instructions) do
    if not opcode.on[chip.isa] then return false end
  end
  return true
end

local function covers_width(general, special)
  return not general or (special and general[1] <= special[1] and special[2] <= general[2])
end

-- Whether everything that `special` matches, `general` does. Repeated names count as conditions.
local function covers(general, special, seen)
  if general.number then return general.number == special.number end
  if not covers_width(general.width, special.width) then return false end
  if #general == 0 then
    local is_free = not general.predicate and not seen[general.name]
    seen[general.name] = true
    return is_free
  end
  if general.name ~= special.name or #general ~= #special then return false end
  for index, argument in ipairs(general) do
    if not covers(argument, special[index], seen) then return false end
  end
  return true
end

local function is_shadowed_on(chip, alternatives, index)
  local alternative = alternatives[index]
  for earlier = 1, index - 1 do
    local other = alternatives[earlier]
    if other.pattern.name == alternative.pattern.name and other.unit == alternative.unit
      and is_available(other, chip) and covers(other.pattern, alternative.pattern, {}) then
      return true
    end
  end
  return false
end

local function check_reachable(alternatives, index, chips)
  for _, chip in ipairs(chips) do
    if is_available(alternatives[index], chip) and not is_shadowed_on(chip, alternatives, index) then
      return
    end
  end
  error(("the rule %s is shadowed or unavailable on every chip"):format(alternatives[index].text))
end

local function is_plain(pattern)
  for _, argument in ipairs(pattern) do
    if #argument > 0 or argument.number or argument.predicate then return false end
  end
  return true
end

-- Whatever a rule matches, a vector rule with no conditions must match too.
local function check_fallback(alternatives, wanted, chips)
  for _, chip in ipairs(chips) do
    local found = false
    for _, other in ipairs(alternatives) do
      found = found or other.pattern.name == wanted.pattern.name and other.unit == "vector"
        and is_plain(other.pattern) and covers(other.pattern, wanted.pattern, {})
        and (other.optional or is_available(other, chip))
    end
    assert(found, ("the rule %s has no fallback on %s"):format(wanted.text, chip.name))
  end
end

--- The alternatives of all rules, in the order in which they are tried. Raises an error for one that can
--- never apply on any of `chips`, or that has no fallback on one of them.
--- `opcodes` has the instructions by name, each with the sets that it is `on`; a chip names its set in `isa`.
function rules.load(data, opcodes, chips)
  local alternatives = {}
  for _, unit in ipairs({ "scalar", "vector" }) do
    for _, rule in ipairs(data) do
      for _, text in ipairs(type(rule[unit]) == "table" and rule[unit] or { rule[unit] }) do
        alternatives[#alternatives + 1] = parse_alternative(opcodes, rule, unit, text)
      end
    end
  end
  for index, alternative in ipairs(alternatives) do
    check_reachable(alternatives, index, chips)
    check_fallback(alternatives, alternative, chips)
  end
  return alternatives
end

return rules
