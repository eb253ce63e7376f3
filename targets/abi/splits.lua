-- The built-in split policies, in the form that scripts use. docs/conventions.md has the fields.
return {
  -- What llc 22 does: a register for each scalar, but two 16-bit elements of a vector share one.
  llvm = { elements = "pairs" },
  scalarize = { elements = "apart" },
  packed = { elements = "shared" },
  whole = { elements = "tuple" },
  memory = { elements = "pairs", carrier = "stack" },

  masks = { when = { element = "i1" }, elements = "apart", carrier = "mask" },
  by_reference = { pass = "reference" },
  drop = { pass = "drop" },
}
