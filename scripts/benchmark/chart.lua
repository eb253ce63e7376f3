-- The README's chart: two panels of horizontal bars, as SVG.

local ROW, TOP, LABEL, PANEL, BAR = 26, 34, 70, 330, 250
local TEXT = '<text x="%.0f" y="%d"%s>%s</text>'

local function add_panel(parts, results, panel)
  local function add(format, ...) parts[#parts + 1] = format:format(...) end
  local most = 1
  for _, result in ipairs(results) do most = math.max(most, result[panel.figure]) end
  add(TEXT, panel.left, 20, ' font-weight="bold"', panel.title)
  for i, result in ipairs(results) do
    local y, width = TOP + (i - 1) * ROW, BAR * result[panel.figure] / most
    add('<rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/>', panel.left, y, width, panel.colour)
    add(TEXT, panel.left + width - 6, y + 14, ' fill="#fff" text-anchor="end"',
      panel.format:format(result[panel.figure]))
  end
  local x, bottom = panel.left + BAR / most, TOP + #results * ROW
  add('<path d="M%.0f %dV%d" stroke="#222" stroke-dasharray="3 2"/>', x, TOP - 4, bottom)
  add(TEXT, x, bottom + 14, ' text-anchor="middle"', "llc")
end

--- `results` is a list of `{ chip =, times =, instructions = }`.
return function(results)
  local parts = { ('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" '
    .. 'font-size="13">\n<rect width="100%%" height="100%%" fill="#fff"/>'):format(LABEL + PANEL + BAR + 30,
    TOP + #results * ROW + 24) }
  for i, result in ipairs(results) do parts[#parts + 1] =
    TEXT:format(8, TOP + (i - 1) * ROW + 14, "", result.chip) end
  add_panel(parts, results, { left = LABEL, figure = "times", title = "Compile speed (more is better)",
    format = "%.0f times", colour = "#b4451f" })
  add_panel(parts, results,
    { left = LABEL + PANEL, figure = "instructions", title = "Instructions (fewer is better)",
    format = "%.2f", colour = "#2a6496" })
  return table.concat(parts, "\n") .. "\n</svg>\n"
end
