-- What the reports share: a page that needs no other file and has no script, and charts in inline SVG.
local html = {}

local STYLE = [[
:root { color-scheme: light dark; --ink: #1c2430; --faint: #66707e; --line: #d8dde4; --paper: #fff;
  --mark: #1f66c1; --dot: #9aa6b5; --worse: #c2491d }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #9aa4b2; --line: #343c48;
  --paper: #161a20; --mark: #6aa9f4; --dot: #5d6877; --worse: #f0916a } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem } h2 { font-size: 1.15rem; margin: 2.2rem 0 .3rem } p { margin: .3rem 0 .8rem }
.note { color: var(--faint) }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem 1.2rem .15rem 0; text-align: left; vertical-align: top }
th { color: var(--faint); font-weight: 500; border-bottom: 1px solid var(--line); overflow-wrap: normal }
.number { text-align: right; white-space: nowrap } .first td { border-top: 1px solid var(--line) }
.chosen { font-weight: 650 } .word { white-space: nowrap }
.chart { width: 100%; height: auto } .chart text { fill: var(--faint); font-size: 13px }
.grid { stroke: var(--line) } .dot { fill: var(--dot); opacity: .6 } .mark { fill: var(--mark) }
.path { fill: none; stroke: var(--mark); stroke-width: 2 } .worse { fill: var(--worse) }
.ring { fill: none; stroke: var(--worse); stroke-width: 2 }
]]

local WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 880, 320, 84, 24, 12, 48

--- Text that is not UTF-8 is taken for Latin-1.
function html.as_utf8(text)
  if utf8.len(text) then return text end
  return (text:gsub("[\128-\255]", function(byte) return utf8.char(byte:byte()) end))
end

local entities = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;", ['"'] = "&quot;", ["'"] = "&#39;",
  ["\0"] = "&#xfffd;" }

local function escaped(text) return (html.as_utf8(tostring(text)):gsub("[<>&\"'%z]", entities)) end

function html.number(value)
  return math.tointeger(value) and ("%d"):format(value) or ("%.4g"):format(value)
end

local Page = {}
Page.__index = Page

--- `style` adds to the common one.
function html.page(title, style)
  local page = setmetatable({}, Page)
  page:add('<!doctype html><html lang="en"><meta charset="utf-8">'
    .. '<meta name="viewport" content="width=device-width"><title>%s</title>', title)
  page[#page + 1] = "<style>\n" .. STYLE .. (style or "") .. "</style>"
  page:add("<h1>%s</h1>", title)
  return page
end

function Page:text() return table.concat(self, "\n") .. "\n</html>\n" end

--- Strings among the arguments are escaped.
function Page:add(format, ...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = type(values[i]) == "number" and values[i] or escaped(values[i]) end
  self[#self + 1] = format:format(table.unpack(values, 1, values.n))
end

--- A heading that starts with # is for numbers.
function Page:start_table(...)
  self:add("<table><tr>")
  for _, heading in ipairs { ... } do
    self:add('<th class="%s">%s</th>', heading:find("^#") and "number" or "", (heading:gsub("^#", "")))
  end
  self:add("</tr>")
end

function Page:numbers(...)
  for _, text in ipairs { ... } do self:add('<td class="number">%s</td>', text) end
end

-- An axis from a round number to a round number that holds the values.
local function axis(values, from, to)
  local least, most, is_whole = math.huge, -math.huge, true
  for _, value in ipairs(values) do
    least, most, is_whole = math.min(least, value), math.max(most, value), is_whole and value % 1 == 0
  end
  local span = most > least and most - least or math.max(math.abs(most) / 10, is_whole and 1 or 1e-9)
  local unit = 10 ^ math.floor(math.log(span / 5, 10))
  local step = unit * (span / unit > 25 and 10 or span / unit > 12 and 5 or 2)
  if is_whole then step = math.max(step, 1) end
  local first, last = math.floor(least / step), math.ceil(most / step)
  if first == last then first, last = first - 1, last + 1 end
  return { step = step, first = first, last = last,
    at = function(value) return from + (to - from) * (value / step - first) / (last - first) end }
end

--- Opens an <svg> whose axes hold the numbers in the lists `xs` and `ys`. Returns the function that gives
--- the place in it of an x and a y.
function Page:start_chart(x_name, xs, y_name, ys)
  local x, y = axis(xs, LEFT, WIDTH - RIGHT), axis(ys, HEIGHT - BOTTOM, TOP)
  self:add('<svg class="chart" viewBox="0 0 %d %d" role="img" aria-label="%s against %s">', WIDTH, HEIGHT,
    y_name, x_name)
  for tick = y.first, y.last do
    local at = y.at(tick * y.step)
    self:add('<line class="grid" x1="%d" x2="%d" y1="%.1f" y2="%.1f"/>', LEFT, WIDTH - RIGHT, at, at)
    self:add('<text x="%d" y="%.1f" text-anchor="end">%s</text>', LEFT - 8, at + 4,
      html.number(tick * y.step))
  end
  for tick = x.first, x.last do
    self:add('<text x="%.1f" y="%d" text-anchor="middle">%s</text>', x.at(tick * x.step),
      HEIGHT - BOTTOM + 20, html.number(tick * x.step))
  end
  self:add('<text x="%d" y="%d" text-anchor="middle">%s</text>', (LEFT + WIDTH) // 2, HEIGHT - 6, x_name)
  self:add('<text transform="translate(14 %d) rotate(-90)" text-anchor="middle">%s</text>',
    (HEIGHT - BOTTOM) // 2, y_name)
  return function(across, up) return x.at(across), y.at(up) end
end

return html
