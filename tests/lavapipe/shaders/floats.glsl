// Arithmetic, comparisons, conversions, and the parts of GLSL.std.450 that work on single floats.
void test() {
  NEAR(vec4(a.x + b.x, a.y - b.y, a.z * b.z, -a.w), 1, 0.0);
  NEAR(a / b, 3, 0.0);
  SUM(fma(a, b, c), 16.0);
  precise vec4 unfused = a * b + c;
  EQUAL(unfused);
  SUM(mod(a, b), 16.0);
  EQUAL(vec4(round(a.x), roundEven(floor(b.x * 4.0) * 0.5), trunc(a.y), floor(a.z)));
  EQUAL(vec4(ceil(a.x), abs(a.y), sign(a.z), sign(trunc(a.w))));
  SUM(fract(a), 1.0);
  NEAR(vec4(radians(a.xy), degrees(a.zw)), 3, 0.0);
  NEAR(vec4(sin(a.xy * 0.78), cos(a.zw * 0.78)), 0, exp2(-11.0));
  NEAR(tan(a * 0.25), 0, exp2(-9.0));
  NEAR(vec4(asin(a.xy * 0.25), acos(a.zw * 0.25)), 4096, exp2(-12.0));
  NEAR(vec4(atan(a.xy), atan(a.zw, b.zw)), 4096, 0.0);
  NEAR(vec4(sinh(a.x), cosh(a.y), tanh(a.z), tanh(a.w * 30.0)), 24, exp2(-20.0));
  NEAR(vec4(asinh(a.xy), acosh(1.0 + abs(a.z)), atanh(a.w * 0.2)), 24, exp2(-17.0));
  NEAR(pow(abs(a), b), 48, 0.0);
  NEAR(vec4(exp(a.xy), exp2(a.zw)), 11, 0.0);
  NEAR(vec4(log(abs(a.xy)), log2(abs(a.zw))), 3, exp2(-21.0));
  NEAR(vec4(sqrt(abs(a.xy)), inversesqrt(abs(a.zw))), 4, 0.0);
  EQUAL(vec4(min(a.x, b.x), max(a.y, b.y), clamp(a.z, -1.0, 2.0), clamp(a.w, 0.0, 1.0)));
  SUM(mix(a, b, p), 8.0);
  EQUAL(mix(a, b, lessThan(p, vec4(0.5))));
  EQUAL(step(a, b));
  SUM(smoothstep(vec4(-3.0), abs(b), a), 4.0);
  vec4 whole;
  EQUAL(modf(a, whole));
  EQUAL(whole);
  ivec4 exponent;
  EQUAL(frexp(a * 100.0, exponent));
  EXACT(exponent);
  EQUAL(ldexp(a, i % 32 & 31));
  EXACT(bvec4(a.x < b.x, a.y <= b.y, floor(a.z) == floor(b.z), floor(a.w) != floor(b.w)));
  EXACT(bvec4(a.x > b.x, a.y >= b.y, any(lessThan(a, b)), all(lessThan(a.xy, b.xy))));
  vec4 odd = uintBitsToFloat(uvec4(0x7f800000) | u & 0x80400000);
  EXACT(uvec4(isnan(odd)) + 2 * uvec4(isinf(odd)) + 4 * uvec4(lessThan(odd, a))
    + 8 * uvec4(notEqual(odd, odd)));
  EXACT(uvec4(ivec2(a.xy * 1000.0), uvec2(abs(a.zw) * 1e9)));
  NEAR(vec4(i.xy, u.zw), 1, 0.0);
  EQUAL(vec4(lessThan(a, b)));
}
