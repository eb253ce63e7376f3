-- Puts a job's resources into simulated memory, and fills the tables and user SGPRs that lead to them.
local check = require "wavekiln.check"
local descriptors = require "wavekiln.shade_descriptors"

local Bindings = {}
Bindings.__index = Bindings

local FIRST_ADDRESS, TABLE_GAP = 1 << 36, 1 << 16

--- `inputs` becomes that field of the launch.
function Bindings.new(shader, layout, job)
  return setmetatable({
    shader = shader, layout = layout, job = job, inputs = {}, addresses = {}, next = FIRST_ADDRESS,
    next_table = TABLE_GAP,
  }, Bindings)
end

function Bindings:map(address, memory, what)
  self.inputs[("memory0x%x %s"):format(address, what)] = memory
  return address
end

--- A buffer or a string as it is, or a list of them joined, in which a buffer stands for its address.
function Bindings:memory_of(data, what)
  local kind = check.type_of(data)
  if kind == "string" or kind == "wavekiln.Buffer" then return data end
  if kind ~= "table" then
    check.misuse("%s must be a buffer, a string or a list of them, not %s", what, kind)
  end
  local pieces = {}
  for i, piece in ipairs(data) do
    pieces[i] = type(piece) == "string" and piece
      or string.pack("<i8", (self:place(piece, "what " .. what .. " points to")))
  end
  return table.concat(pieces)
end

--- Returns the address and the size. As with a kernel's buffers, a lost carry leaves the memory.
function Bindings:place(data, what)
  local known = self.addresses[data or false]
  if not known then
    local memory = self:memory_of(data, what)
    known = { self:map(self.next - 256, memory, what), #memory }
    self.addresses[data], self.next = known, self.next + (2 + (#memory >> 32) << 32)
  end
  return known[1], known[2]
end

--- The address of a table, as a user SGPR holds it.
function Bindings:place_table(bytes, what)
  local high = self.shader.address_high
  if not high then return (self:place(bytes, what)) end
  local address = self:map(high << 32 | self.next_table, bytes, what)
  self.next_table = (self.next_table + #bytes) // TABLE_GAP * TABLE_GAP + 2 * TABLE_GAP
  return address
end

-- `size` bytes of zeros, with the strings of `pieces` at the offsets that are their keys.
local function assembled(pieces, size)
  local offsets, parts, position = {}, {}, 0
  for offset in pairs(pieces) do offsets[#offsets + 1] = offset end
  table.sort(offsets)
  for _, offset in ipairs(offsets) do
    parts[#parts + 1] =
      ("\0"):rep(offset - position) .. pieces[offset]:sub(math.max(position - offset, 0) + 1)
    position = math.max(position, offset + #pieces[offset])
  end
  return table.concat(parts) .. ("\0"):rep(size - position)
end

local resource_fields = {
  "data", "format", "width", "height", "depth", "layers", "levels", "samples", "first_level", "first_layer",
  "sampler",
}

local function describe_buffer(self, resource, _, what)
  local address, size = self:place(resource.data, what)
  return descriptors.buffer(self.layout, address, size, {})
end

local function describe_texel_buffer(self, resource, _, what)
  local address, size = self:place(resource.data, what)
  local texel = descriptors.image_shape({ width = 1, format = resource.format }, "1d", what)
  return descriptors.buffer(self.layout, address, size, { stride = texel.size, format = texel.format })
end

local function describe_image(self, resource, binding, what)
  local shape = descriptors.image_shape(resource, binding.dim, what)
  local address, size = self:place(resource.data, what)
  if size ~= shape.size then check.misuse("%s needs %d bytes, and has %d", what, shape.size, size) end
  if shape.layers > 1 and not (binding.arrayed or binding.dim == "cube") then
    check.misuse("%s is no array, and cannot have %d layers", what, shape.layers)
  end
  if (shape.samples > 1) ~= (binding.multisampled or false) then
    check.misuse("%s is %smultisampled in the shader", what, binding.multisampled and "" or "not ")
  end
  return descriptors.image(self.layout, address, shape, binding)
end

local function describe_sampler(self, resource)
  return descriptors.sampler(self.layout, resource.sampler or {})
end

local describers = {
  uniform_buffer = describe_buffer, storage_buffer = describe_buffer,
  uniform_texel_buffer = describe_texel_buffer, storage_texel_buffer = describe_texel_buffer,
  sampled_image = describe_image, storage_image = describe_image, input_attachment = describe_image,
  combined_image_sampler = describe_image, sampler = describe_sampler,
}

local function name_of(binding) return ("set %d, binding %d"):format(binding.set, binding.binding) end

-- What the job binds there: a list of tables, one for each element.
local function resources_of(self, binding)
  local set = (self.job.sets or {})[binding.set]
  local given = set and check.type(set, "table", "set " .. binding.set)[binding.binding]
  if not given then check.misuse("the shader uses %s, and the job has nothing there", name_of(binding)) end
  local list = {}
  for i, resource in ipairs(type(given) == "table" and given[1] and given or { given }) do
    list[i] = type(resource) == "table" and resource or { data = resource }
    check.fields(list[i], resource_fields, name_of(binding))
  end
  if #list > binding.count and not binding.unsized then
    check.misuse("%s has room for %d, and the job has %d", name_of(binding), binding.count, #list)
  end
  return list
end

-- Adds a binding's descriptors to `pieces`, from `offset` on.
local function describe(self, binding, pieces, offset)
  for i, resource in ipairs(resources_of(self, binding)) do
    local start = offset + (i - 1) * (binding.stride or 0)
    pieces[start] = describers[binding.kind](self, resource, binding, name_of(binding))
    if binding.kind == "combined_image_sampler" then
      pieces[start + (binding.sampler_offset or #pieces[start])] = describe_sampler(self, resource)
    end
  end
  return pieces
end

local function find(list, wanted)
  for _, item in ipairs(list or {}) do
    if item.set == wanted.set and (not wanted.binding or item.binding == wanted.binding) then return item end
  end
end

local function set_address(self, number)
  local set, pieces = find(self.shader.sets, { set = number }), {}
  if not set then return 0 end
  for _, binding in ipairs(self.shader.bindings) do
    if binding.set == number and not find(self.shader.user_sgprs, binding) then
      describe(self, binding, pieces, binding.offset)
    end
  end
  return self:place_table(assembled(pieces, set.size), "the table of set " .. number)
end

local function push_bytes(self)
  local bytes = self:memory_of(self.job.push_constants or "", "push_constants")
  local needed = self.shader.push_constants and self.shader.push_constants.size or 0
  if #bytes < needed then
    check.misuse("the shader has %d bytes of push constants, and the job %d", needed, #bytes)
  end
  return type(bytes) == "string" and bytes or bytes:bytes()
end

-- Each gives the value of a user SGPR item, as bytes or as a number.
local items = {}

function items.set(self, item) return set_address(self, item.set) end

function items.sets(self)
  local pieces = {}
  for _, set in ipairs(self.shader.sets or {}) do
    pieces[8 * set.set] = string.pack("<i8", set_address(self, set.set))
  end
  return self:place_table(assembled(pieces, 8), "the table of sets")
end

function items.descriptor(self, item)
  local binding = find(self.shader.bindings, item)
  if not binding then return 0 end
  return assembled(describe(self, setmetatable({ sampler_offset = false }, { __index = binding }), {}, 0), 0)
end

function items.address(self, item)
  local binding = find(self.shader.bindings, item)
  return binding and self:place(resources_of(self, binding)[1].data, name_of(binding)) or 0
end

function items.push_constants(self) return self:place_table(push_bytes(self), "the push constants") end

function items.push_values(self, item) return push_bytes(self):sub(item.offset + 1) end

--- `values` has what the stage itself gives, by the names of the items: numbers, or bytes.
function Bindings:fill_user_sgprs(values, count)
  for _, item in ipairs(self.shader.user_sgprs) do
    local value = items[item.name] and items[item.name](self, item) or values[item.name] or 0
    -- The hardware loads only as many as its register says.
    local size = 4 * math.min(item.dwords, count - item.register)
    if type(value) == "number" then value = string.pack("<i8", value) end
    if size > 0 then self.inputs["s" .. item.register] = (value .. ("\0"):rep(size)):sub(1, size) end
  end
end

Bindings.assembled = assembled

return Bindings
