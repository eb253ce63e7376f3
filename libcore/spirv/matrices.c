/* Linear algebra. A matrix's leaves are its columns in turn. */
#include "spirv/reader.h"

enum { MOST_ROWS = 4 };

typedef struct matrix {
  const ir_value *at;
  uint32_t rows, columns;
} matrix;

/* A vector is one column. */
static matrix matrix_of(reader *r, const spirv_value *value, unsigned bits) {
  const spirv_type *type = value->type;
  uint32_t columns = type->kind == KIND_MATRIX ? type->count : 1;
  return (matrix){spirv_components(r, value, KIND_FLOAT, bits, type->leaves), type->leaves / columns,
                  columns};
}

static matrix as_row(matrix vector) { return (matrix){vector.at, vector.columns, vector.rows}; }

static matrix product(reader *r, matrix x, matrix y) {
  if (x.columns != y.rows) spirv_fail(r, "its operands do not fit each other");
  ir_value *at = arena_array(r->arena, ir_value, x.rows * y.columns);
  spirv_charge(r, x.rows * y.columns * y.rows);
  for (size_t column = 0; column < y.columns; column++) {
    for (size_t row = 0; row < x.rows; row++)
      at[column * x.rows + row] = spirv_dot(r, x.at + row, x.rows, y.at + column * y.rows, 1, y.rows);
  }
  return (matrix){at, x.rows, y.columns};
}

/* A vector goes through the factors of a product one by one, for a fraction of what the product costs. */
static matrix transform(reader *r, const spirv_value *by, matrix vector, bool is_row, unsigned *steps_left) {
  if (by->factors[0] && (r->b.flags & IR_REASSOCIATE) && *steps_left) {
    --*steps_left;
    vector = transform(r, by->factors[!is_row], vector, is_row, steps_left);
    return transform(r, by->factors[is_row], vector, is_row, steps_left);
  }
  matrix m = matrix_of(r, by, ir_bits(r->f, vector.at[0]));
  return is_row ? product(r, vector, m) : product(r, m, vector);
}

static spirv_value *define_matrix(reader *r, matrix m) {
  spirv_value *result = spirv_result(r, KIND_FLOAT);
  if (result->type->leaves != m.rows * m.columns || result->type->bits != ir_bits(r->f, m.at[0]))
    spirv_fail(r, "its result has the wrong type");
  memcpy(result->leaves, m.at, result->type->leaves * sizeof *m.at);
  return result;
}

static void multiply(reader *r) {
  const spirv_value *left = spirv_argument(r, 0), *right = spirv_argument(r, 1);
  matrix x = matrix_of(r, left, 0), y = matrix_of(r, right, left->type->bits);
  unsigned steps = 2 * MOST_ROWS;
  switch (r->inst.op) {
  case SpvOpMatrixTimesVector: define_matrix(r, transform(r, left, y, false, &steps)); break;
  case SpvOpVectorTimesMatrix: define_matrix(r, transform(r, right, as_row(x), true, &steps)); break;
  case SpvOpDot: define_matrix(r, product(r, as_row(x), y)); break;
  case SpvOpOuterProduct: define_matrix(r, product(r, x, as_row(y))); break;
  case SpvOpMatrixTimesMatrix: {
    spirv_value *result = define_matrix(r, product(r, x, y));
    if (!(r->b.flags & IR_REASSOCIATE)) break;
    result->factors[0] = left;
    result->factors[1] = right;
    break;
  }
  default: define_matrix(r, product(r, (matrix){x.at, x.rows * x.columns, 1}, y));
  }
}

static void transpose(reader *r) {
  matrix m = matrix_of(r, spirv_argument(r, 0), 0);
  ir_value at[MOST_ROWS * MOST_ROWS] = {0};
  for (uint32_t i = 0; i < m.rows * m.columns; i++) at[i % m.rows * m.columns + i / m.rows] = m.at[i];
  define_matrix(r, (matrix){at, m.columns, m.rows});
}

/* The determinants of a square matrix's parts, by the sets of their rows and columns. */
typedef struct minors {
  matrix m;
  ir_value known[1 << MOST_ROWS][1 << MOST_ROWS];
} minors;

/* A part is expanded along the column whose partner, of 0 with 1 and 2 with 3, it lacks. The sixteen
 * cofactors of an inverse then share twelve small determinants. */
static unsigned column_to_expand(unsigned columns) {
  unsigned partners = (columns & 5) << 1 | (columns & 10) >> 1;
  return trailing_zeros(columns & ~partners ? columns & ~partners : columns);
}

static unsigned rank_in(unsigned set, unsigned member) { return count_ones(set & low_bits(member)); }

static ir_value minor_of(reader *r, minors *all, unsigned rows, unsigned columns) {
  ir_value *sum = &all->known[rows][columns];
  if (*sum) return *sum;
  unsigned column = column_to_expand(columns);
  for (unsigned rest = rows; rest; rest &= rest - 1) {
    unsigned row = trailing_zeros(rest);
    ir_value x = all->m.at[column * all->m.rows + row];
    if (is_power_of_two(rows)) return x;
    if ((rank_in(rows, row) + rank_in(columns, column)) % 2) x = ir_op1(&r->b, IR_FNEG, x);
    ir_value y = minor_of(r, all, rows & ~(1U << row), columns & ~(1U << column));
    *sum = *sum ? spirv_multiply_add(r, x, y, *sum) : ir_op2(&r->b, IR_FMUL, x, y);
  }
  return *sum;
}

static minors *square_argument(reader *r) {
  minors *all = arena_new(r->arena, minors, 1);
  all->m = matrix_of(r, spirv_argument(r, 0), 0);
  if (all->m.rows != all->m.columns || all->m.rows < 2) spirv_fail(r, "its operand is not a square matrix");
  spirv_charge(r, COUNT_OF(all->known) * COUNT_OF(all->known));
  return all;
}

void spirv_read_determinant(reader *r) {
  minors *all = square_argument(r);
  unsigned every = (unsigned)low_bits(all->m.rows);
  spirv_define_scalar(r, minor_of(r, all, every, every));
}

void spirv_read_inverse(reader *r) {
  minors *all = square_argument(r);
  unsigned size = all->m.rows, every = (unsigned)low_bits(size);
  ir_value at[MOST_ROWS * MOST_ROWS] = {0}, determinant = minor_of(r, all, every, every);
  ir_value scale = spirv_divide(r, spirv_real(r, ir_bits(r->f, determinant), 1), determinant);
  for (unsigned i = 0; i < size * size; i++) {
    unsigned row = i / size, column = i % size;
    ir_value cofactor = minor_of(r, all, every & ~(1U << row), every & ~(1U << column));
    at[i] = ir_op2(&r->b, IR_FMUL, cofactor, (row + column) % 2 ? ir_op1(&r->b, IR_FNEG, scale) : scale);
  }
  define_matrix(r, (matrix){at, size, size});
}

bool spirv_read_matrix(reader *r) {
  if (r->inst.op == SpvOpTranspose) {
    transpose(r);
    return true;
  }
  if (r->inst.op < SpvOpVectorTimesScalar || r->inst.op > SpvOpDot) return false;
  r->b.flags = r->float_flags;
  multiply(r);
  return true;
}
