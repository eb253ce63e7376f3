-- Compiles the selection rules to a C function for each generic operation, and a switch over those.
local c = require("tablegen.c")

local commutes = {}
for _, name in ipairs(c.words("add mul umul24 smul24 and or xor umin umax smin smax fmin fmax")) do
  commutes[name] = true
end

local function is_constant(term)
  return term.number or term.predicate
end

-- Constants are always on the right, and two plain names match the same in either order.
local function is_worth_swapping(term, names)
  if not commutes[term.name] or is_constant(term[2]) then return false end
  return #term[1] > 0 or #term[2] > 0 or names[term[1].name] > 1 or names[term[2].name] > 1
end

local function count_names(term, names)
  if term.name and #term == 0 then names[term.name] = (names[term.name] or 0) + 1 end
  for _, argument in ipairs(term) do count_names(argument, names) end
  return names
end

-- Each order of the operands that commute, as a set of the terms to swap.
local function orders_of(term, names, orders)
  if #term == 0 then return orders end
  for index = 1, is_worth_swapping(term, names) and #orders or 0 do
    orders[#orders + 1] = setmetatable({ [term] = true }, { __index = orders[index] })
  end
  for _, argument in ipairs(term) do orders_of(argument, names, orders) end
  return orders
end

local function width_test(bits, width)
  if width[1] == width[2] then return ("%s == %d"):format(bits, width[1]) end
  return ("%s <= %d"):format(bits, width[2])
end

local function match_leaf(match, term, value)
  local tests = match.tests
  if term.number then
    tests[#tests + 1] = ("ir_is_const_equal(s->g, %s, %d)"):format(value, term.number)
  elseif match.values[term.name] then
    tests[#tests + 1] = ("%s == %s"):format(value, match.values[term.name])
  else
    match.values[term.name] = value
    match.predicates[#match.predicates + 1] = term.predicate and term
  end
end

local function match_operands(match, term, instruction)
  for index, argument in ipairs(term) do
    local source = match.swapped[term] and index <= 2 and 2 - index or index - 1
    local value = ("ir_src(%s, %d)"):format(instruction, source)
    if argument.width then
      table.insert(match.tests, width_test("ir_bits(s->g, " .. value .. ")", argument.width))
    end
    if #argument == 0 then
      match_leaf(match, argument, value)
    else
      local inner = ("inner[%d]"):format(match.inner_count)
      match.inner_count = match.inner_count + 1
      local op = "IR_" .. argument.name:upper()
      table.insert(match.tests, ("(%s = swallowed(s, %s, %s))"):format(inner, value, op))
      match_operands(match, argument, inner)
    end
  end
end

local function call(name, values, first, term)
  local arguments = { "s", first }
  for _, argument in ipairs(term) do arguments[#arguments + 1] = assert(values[argument.name]) end
  return ("%s(%s)"):format(name, table.concat(arguments, ", "))
end

-- Adds the statements that compute the term, and returns the operand that holds it.
local function build(target, lines, values, term, reader, flags)
  if term.number then return ("number(s, (uint32_t)%d)"):format(term.number) end
  if #term == 0 and lines.half then
    return ("halves_of(s, operand_of(s, %s)).%s"):format(values[term.name], lines.half)
  end
  if #term == 0 and not reader then return ("operand_of(s, %s)"):format(values[term.name]) end
  if #term == 0 then
    return ("rule_operand(s, %s, %s, %s)"):format(reader, values[term.name], term.negated)
  end
  if term.name:sub(1, 1) == "@" then return call("rule_" .. term.name:sub(2), values, nil, term) end
  local op = target.prefix .. term.name:upper()
  local sources = {}
  for index, argument in ipairs(term) do
    sources[index] = build(target, lines, values, argument, ("%s, %d"):format(op, index - 1))
  end
  local name = "x" .. #lines
  lines[#lines + 1] = ("ir_operand %s = " .. target.emit .. ";")
    :format(name, op, flags or "0", table.concat(sources, ", "))
  return name
end

-- `first_test` comes before those of the pattern's operands.
local function match_rule(target, alternative, swapped, first_test)
  local match = { tests = { first_test }, values = {}, predicates = {}, swapped = swapped, inner_count = 0 }
  match_operands(match, alternative.pattern, "s->inst")
  for _, term in ipairs(match.predicates) do
    local name = "rule_is_" .. term.predicate.name
    table.insert(match.tests, call(name, match.values, match.values[term.name], term.predicate))
  end
  for _, opcode in ipairs(alternative.instructions) do
    table.insert(match.tests, ("has_op(s, %s%s)"):format(target.prefix, opcode.name:upper()))
  end
  return match
end

local function write_branch(file, match, lines, result)
  file:line("  if (%s) {", table.concat(match.tests, " &&\n      "))
  for _, line in ipairs(lines) do file:line("    %s", line) end
  file:line("    return %s;\n  }", result)
end

local function write_case(target, file, alternative, swapped)
  local unit_test = alternative.unit == "scalar" and "s->scalar && " or ""
  local match =
    match_rule(target, alternative, swapped, unit_test .. width_test("bits", alternative.pattern.width))
  local lines = {}
  write_branch(file, match, lines,
    build(target, lines, match.values, alternative.output, nil, alternative.clamp and target.clamp or nil))
end

local function write_case_for_halves(target, file, alternative, swapped)
  local match = match_rule(target, alternative, swapped, "bits == 64 && !s->scalar")
  for _, value in c.sorted_pairs(match.values) do
    table.insert(match.tests, ("rule_has_no_constant_half(s, %s)"):format(value))
  end
  local lines = { half = "low" }
  local low = build(target, lines, match.values, alternative.output)
  lines.half = "high"
  local high = build(target, lines, match.values, alternative.output)
  write_branch(file, match, lines, ("join_halves(s, %s, %s)"):format(low, high))
end

local function generate(target, opcodes, chips)
  local data, by_operation = require(("targets.%s.rules"):format(target.name)), {}
  for _, alternative in ipairs(require("tablegen.rules").load(data, opcodes, chips)) do
    local name = alternative.pattern.name
    by_operation[name] = by_operation[name] or {}
    table.insert(by_operation[name], alternative)
  end
  local file = c.source(target.name .. "/select/rules.h")
  for name, alternatives in c.sorted_pairs(by_operation) do
    file:line("\nstatic ir_operand apply_%s(selector *s, unsigned bits) {", name)
    file:line("  const ir_inst *inner[4] = {0};\n  (void)inner;")
    for _, alternative in ipairs(alternatives) do
      local pattern = alternative.pattern
      for _, swapped in ipairs(orders_of(pattern, count_names(pattern, {}), { {} })) do
        write_case(target, file, alternative, swapped)
        if alternative.halves then write_case_for_halves(target, file, alternative, swapped) end
      end
    end
    file:line("  return %s;\n}", target.absent)
  end
  file:line("\nir_operand %s(selector *s) {\n  switch (s->inst->op) {", target.entry)
  for name in c.sorted_pairs(by_operation) do
    file:line("  case IR_%s: return apply_%s(s, result_bits(s));", name:upper(), name)
  end
  file:line("  default: return %s;\n  }\n}", target.absent)
  return file:text()
end

local function generate_gcn()
  local opcodes, chips = require("tablegen.opcodes"), {}
  for _, chip in ipairs(require("targets.chips")) do
    if opcodes.sets[chip.isa] then chips[#chips + 1] = chip end
  end
  return generate({ name = "gcn", prefix = "ISA_", clamp = "ISA_CLAMP", absent = "GCN_ABSENT",
    entry = "apply_rules", emit = "result_of(emit_alu(s, %s, %s, false, GCN_LIST(%s)), 0)" },
    opcodes.by_name, chips)
end

local function generate_r600()
  local opcodes = require("tablegen.r600_opcodes")
  return generate({ name = "r600", prefix = "R600_", clamp = "R600_CLAMPS", absent = "R600_ABSENT",
    entry = "r600_apply_rules", emit = "r600_emit_alu(s, %s, %s, R600_LIST(%s))" },
    opcodes.by_name, c.map(opcodes.sets, function(set) return { name = set, isa = set } end))
end

return { ["gcn/select/apply_rules.c"] = generate_gcn, ["r600/select/apply_rules.c"] = generate_r600 }
