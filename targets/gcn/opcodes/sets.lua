-- The instruction sets, each after its parent. A set has its parent's opcode numbers, encodings and
-- mnemonics except where a table says otherwise.
return {
  { "gfx6" },
  { "gfx7", parent = "gfx6" },
  { "gfx8", parent = "gfx7" },
  { "gfx9", parent = "gfx8" },
  { "gfx900", parent = "gfx9" },
  { "gfx904", parent = "gfx9" },
  { "gfx906", parent = "gfx904" },
  { "gfx908", parent = "gfx906" },
  { "gfx90a", parent = "gfx908" },
  { "gfx942", parent = "gfx90a" },
  { "gfx9_4", parent = "gfx942" },
  { "gfx950", parent = "gfx942" },
  { "gfx10", parent = "gfx904" },
  { "gfx1011", parent = "gfx10" },
  { "gfx1013", parent = "gfx10" },
  { "gfx10_3", parent = "gfx1011" },
  { "gfx11", parent = "gfx10_3" },
  { "gfx11_5", parent = "gfx11" },
  { "gfx12", parent = "gfx11_5" },
}
