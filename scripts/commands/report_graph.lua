-- A function's control-flow graph. Blocks stand in a column in the order of the code, with forward branches
-- on their right and loops on their left.
local graph = {}

local BOX_WIDTH, BOX_HEIGHT, PITCH, LANE, MARGIN = 400, 28, 46, 14, 6

--- Sets `block` in each instruction, and returns the blocks: `{ number, first, last, next, target }`, with
--- the indices of instructions and the blocks that may follow.
function graph.blocks(instructions)
  local is_target, blocks, at_offset = {}, {}, {}
  for _, inst in ipairs(instructions) do is_target[inst.target or false] = true end
  for i, inst in ipairs(instructions) do
    local before = instructions[i - 1]
    if not before or is_target[inst.offset] or before.target or not before.falls_through then
      blocks[#blocks + 1] = { number = #blocks, first = i }
      at_offset[inst.offset] = blocks[#blocks]
    end
    inst.block, blocks[#blocks].last = blocks[#blocks], i
  end
  for i, block in ipairs(blocks) do
    local last = instructions[block.last]
    block.next, block.target = last.falls_through and blocks[i + 1] or nil, at_offset[last.target]
  end
  return blocks
end

-- Short branches get the inner lanes. Those to one block share a lane. Returns how many lanes there are.
local function assign_lanes(branches)
  table.sort(branches, function(a, b)
    if a.high - a.low ~= b.high - b.low then return a.high - a.low < b.high - b.low end
    return a.low < b.low
  end)
  local taken, count = {}, 0
  for _, branch in ipairs(branches) do
    branch.lane = 1
    for row = branch.low, branch.high - 1 do branch.lane = math.max(branch.lane, (taken[row] or 0) + 1) end
    for row = branch.low, branch.high - 1 do taken[row] = branch.lane end
    count = math.max(count, branch.lane)
  end
  return count
end

-- In half rows: a branch arrives in the upper half of a block, and leaves from the lower.
local function gather_branches(blocks)
  local forward, backward, by_target = {}, {}, {}
  for _, block in ipairs(blocks) do
    local target = block.target
    if target then
      local list = target.number > block.number and forward or backward
      local key, from = 2 * target.number + (list == forward and 0 or 1), 2 * block.number + 1
      if not by_target[key] then
        by_target[key] = { target = target, low = 2 * target.number, high = 2 * target.number }
        list[#list + 1] = by_target[key]
      end
      local branch = by_target[key]
      table.insert(branch, block)
      branch.low, branch.high = math.min(branch.low, from), math.max(branch.high, from)
    end
  end
  return forward, backward
end

local function top_of(block) return MARGIN + PITCH * block.number end

local function draw_branches(page, branches, edge, direction, class)
  for _, branch in ipairs(branches) do
    local lane, arrival = edge + direction * LANE * (branch.lane + 0.5),
      top_of(branch.target) + BOX_HEIGHT / 4
    for _, block in ipairs(branch) do
      page:add('<path class="%s" d="M%d %.1fH%.1fV%.1fH%d"/>', class, edge,
        top_of(block) + 3 * BOX_HEIGHT / 4,
        lane, arrival, edge + 6 * direction)
    end
    page:add('<path class="%s head" d="M%d %.1fl%d -4v8z"/>', class, edge, arrival, 8 * direction)
  end
end

--- `about(block)` gives a block's link, its label, and whether it is marked.
function graph.draw(page, blocks, about)
  local forward, backward = gather_branches(blocks)
  local left = MARGIN + LANE * (assign_lanes(backward) + 1)
  local right, middle = left + BOX_WIDTH, left + BOX_WIDTH // 2
  page:add('<div class="graph"><svg width="%d" height="%d" role="img" aria-label="control-flow graph">',
    right + LANE * (assign_lanes(forward) + 1) + MARGIN, top_of(blocks[#blocks]) + BOX_HEIGHT + MARGIN)
  for _, block in ipairs(blocks) do
    local link, label, is_marked = about(block)
    local top = top_of(block)
    page:add('<a href="#%s"><rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="4"/>'
      .. '<text x="%d" y="%d">%s</text></a>', link, is_marked and "box hot" or "box", left, top, BOX_WIDTH,
      BOX_HEIGHT, left + 10, top + 19, label)
    if block.next then
      page:add('<path class="edge" d="M%d %dV%d"/><path class="edge head" d="M%d %dl-4 -8h8z"/>', middle,
        top + BOX_HEIGHT, top + PITCH - 6, middle, top + PITCH)
    end
  end
  draw_branches(page, forward, right, 1, "edge")
  draw_branches(page, backward, left, -1, "edge loop")
  page:add("</svg></div>")
end

return graph
