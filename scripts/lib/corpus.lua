-- OpenCL sources from Debian's packages, and their LLVM bitcode. Both are kept in the user's cache folder.
local format = require "scripts.lib.piglit_format"
local system = require "scripts.lib.system"

local corpus = {}

local cache = (os.getenv("XDG_CACHE_HOME") or os.getenv("HOME") .. "/.cache") .. "/wavekiln"
corpus.cache = cache

--- The folder with those files of a package that match the patterns. The package is not installed.
function corpus.package(name, patterns)
  local folder = ("%s/packages/%s"):format(cache, name)
  if system.exists(folder) then return folder end
  io.stderr:write(("Fetching the Debian package %s into %s\n"):format(name, folder))
  local draft =
    system.lines { "mktemp", "-d", system.make_folder(cache .. "/packages") .. "/draft.XXXXXX" }[1]
  local status, _, errors = system.run(table.concat({
    system.quote { "cd", draft },
    system.quote { "apt-get", "-qq", "download", name },
    "mkdir files",
    "dpkg-deb --fsys-tarfile ./*.deb | "
      .. system.quote { "tar", "-x", "-C", "files", "--wildcards", patterns },
    system.quote { "mv", "-T", "files", folder },
  }, " && "))
  system.output { "rm", "-rf", draft }
  if status ~= 0 and not system.exists(folder) then error(("cannot fetch %s: %s"):format(name, errors), 0) end
  return folder
end

--- The files under a folder that have one of the extensions, in order.
function corpus.files(folder, ...)
  local found = {}
  for _, path in ipairs(system.lines { "find", folder, "-type", "f" }) do
    for _, extension in ipairs { ... } do
      if path:sub(-#extension) == extension then found[#found + 1] = path end
    end
  end
  table.sort(found)
  return found
end

-- OpenCL's built-in functions come from ROCm's device libraries. Small modules configure them; Debian's
-- release knows no chip after gfx1036, and its gfx1030 code suits the later ones.
local function library_flags(chip, wave)
  local root = corpus.package("rocm-device-libs", { "*.bc" })
  local folder = system.lines { "find", root, "-name", "opencl.bc" }[1]:match("(.*)/")
  local isa = "oclc_isa_version_" .. chip:sub(#"gfx" + 1)
  local flags = {}
  for i, name in ipairs {
    "opencl", "ocml", "ockl", "oclc_abi_version_500", "oclc_correctly_rounded_sqrt_off", "oclc_daz_opt_off",
    "oclc_finite_only_off", "oclc_unsafe_math_off", "oclc_wavefrontsize64_" .. (wave == 64 and "on" or "off"),
    system.exists(folder .. "/" .. isa .. ".bc") and isa or "oclc_isa_version_1030",
  } do
    flags[i] = { "-Xclang", "-mlink-builtin-bitcode", "-Xclang", ("%s/%s.bc"):format(folder, name) }
  end
  return flags
end

-- The R600 family has only libclc's.
local function libclc_flags(chip)
  return { "-Xclang", "-mlink-builtin-bitcode", "-Xclang", ("/usr/lib/clc/%s-r600--.bc"):format(chip) }
end

local function default_wave(chip)
  for _, known in ipairs(require "wavekiln".chips()) do
    if known.name == chip then return known.wave32 and 32 or 64 end
  end
  error(("unknown chip '%s'; `wavekiln chips` lists them"):format(chip), 0)
end

local function fingerprint(text)
  local hash = 0xcbf29ce484222325
  for i = 1, #text do hash = (hash ~ text:byte(i)) * 0x100000001b3 end
  return ("%08x"):format(hash >> 32)
end

-- Leaves `path`, or else `path`.why if clang refuses the source or a built-in function is missing.
local function build_command(clang, path)
  local draft, log = system.quote { path .. ".draft" }, system.quote { path .. ".log" }
  return ("%s -o %s 2>%s && llvm-nm-22 --undefined-only %s >%s; status=$?; "):format(clang, draft, log, draft,
    log)
    .. ("if [ $status = 0 ] && [ ! -s %s ]; then mv %s %s; "):format(log, draft, system.quote { path })
    .. ("elif [ $status -le 1 ]; then mv %s %s; fi; "):format(log, system.quote { path .. ".why" })
    .. ("rm -f %s %s"):format(draft, log)
end

--- Sets `bitcode` to the path of optimised IR in each unit `{ name, source, flags }` that clang can build.
function corpus.build(units, chip)
  system.output { "clang-22", "--version" }
  local folder, commands = system.make_folder(cache .. "/bitcode/" .. chip), {}
  local is_r600 = not chip:find("^gfx")
  local common = {
    "clang-22", "-x", "cl", is_r600 and "--target=r600--" or "--target=amdgcn-amd-amdhsa", "-mcpu=" .. chip,
    "-O2", "-c", "-emit-llvm", "-nogpulib",
    "-w", "-Wno-incompatible-pointer-types", "-mllvm", "-amdgpu-internalize-symbols",
    is_r600 and libclc_flags(chip) or library_flags(chip, default_wave(chip)),
  }
  for _, unit in ipairs(units) do
    local clang = system.quote { common, unit.flags, "-I" .. unit.source:match("(.*)/"), unit.source }
    unit.bitcode = ("%s/%s-%s.bc"):format(folder, unit.name, fingerprint(clang))
    if not system.exists(unit.bitcode) and not system.exists(unit.bitcode .. ".why") then
      commands[#commands + 1] = build_command(clang, unit.bitcode)
    end
  end
  if commands[1] then io.stderr:write(("Running clang on %d files for %s\n"):format(#commands, chip)) end
  system.run_in_parallel(commands)
  for _, unit in ipairs(units) do
    if not system.exists(unit.bitcode) then unit.bitcode = nil end
  end
end

--- Builds those of darktable's files whose name has the Lua pattern, and returns their units.
function corpus.darktable(chip, pattern)
  local units = {}
  for _, path in ipairs(corpus.files(corpus.package("darktable", { "*/kernels/*" }), ".cl")) do
    local name = "darktable-" .. path:match("([^/]*)%.cl$")
    if name:find(pattern) then
      units[#units + 1] = { name = name, source = path, flags = { "-cl-std=CL1.2" } }
    end
  end
  corpus.build(units, chip)
  return units
end

--- The units, not yet built, of piglit's files that run kernels and whose name `is_selected`.
function corpus.piglit(is_selected)
  local root = corpus.package("piglit", { "*/tests/cl/program/execute/*", "*/generated_tests/cl/*" })
  local units = {}
  for _, path in ipairs(corpus.files(root, ".cl", ".program_test")) do
    local unit = { name = path:match("([^/]*)%.[^.]*$"):gsub("%.generated$", "") }
    if is_selected(unit.name) then
      unit.cases, unit.source, unit.flags = format.read(path)
      units[#units + 1] = unit.cases[1] and unit
    end
  end
  return units
end

return corpus
