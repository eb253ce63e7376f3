// Vectors and matrices.
mat4 tame(vec4 x, vec4 y) { return mat4(x, y, x.wzyx, y.zwxy) * 0.1 + mat4(2.0); }

void test() {
  SUM(vec4(dot(a, b), dot(a.xyz, c.xyz), dot(a.xy, b.zw), length(a)), 64.0);
  SUM(vec4(distance(a, b), distance(a.x, b.x), length(a.y), normalize(a.z)), 16.0);
  SUM(vec4(cross(a.xyz, b.xyz), 0), 32.0);
  NEAR(normalize(a), 8, 0.0);
  EQUAL(faceforward(a, b, c));
  SUM(reflect(a, normalize(b)), 64.0);
  NEAR(refract(normalize(a), normalize(b), p.x * 2.0), 4, 1e-4);
  EQUAL(vec4(a[u.x & 3], b.zyx[u.y % 3], c.ww));
  vec4 changed = a;
  changed[v.x & 3] = 9.0;
  changed.zx += b.xy;
  EQUAL(changed);

  mat4 m = tame(a, b), n = tame(c, a);
  SUM(m * c, 16.0);
  SUM(c * m, 16.0);
  mat4 product = m * n - transpose(n) + matrixCompMult(m, n) + outerProduct(a, p), undone = inverse(m);
  for (int k = 0; k < 4; k++) {
    SUM(product[k], 32.0);
    SUM(undone[k], 4.0);
  }
  SUM(vec4(determinant(m), determinant(mat3(m)), determinant(mat2(m)), m[u.x & 3][u.y & 3]), 64.0);
  mat3 three = inverse(mat3(n));
  mat2 two = inverse(mat2(n));
  SUM(vec4(three * p.xyz, three[u.z % 3].y), 4.0);
  SUM(vec4(two[0], two[1]), 4.0);
  mat2x3 tall = mat2x3(a.xyz, b.xyz);
  mat4x2 wide = mat4x2(c, p);
  SUM(vec4((tall * wide) * p, 0), 128.0);
  SUM(vec4(c.xyz * tall, transpose(tall) * p.xyz), 64.0);
  m[v.y & 3] = c;
  m[v.z & 3][v.w & 3] = 5.0;
  SUM(-m * p / 2.0, 16.0);
}
