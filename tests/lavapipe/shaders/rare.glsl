// Instructions that other front ends emit, and that GLSL has no name for.
#define EXTENDED(number) spirv_instruction(set = "GLSL.std.450", id = number)
struct Parts { vec2 fraction, whole; };
EXTENDED(36) Parts modf_struct(vec2 x);
EXTENDED(51) vec2 frexp_pointer(vec2 x, spirv_by_reference ivec2 exponent);
EXTENDED(79) vec4 number_min(vec4 x, vec4 y);
EXTENDED(80) vec4 number_max(vec4 x, vec4 y);
EXTENDED(81) vec4 number_clamp(vec4 x, vec4 least, vec4 most);
spirv_instruction(id = 116) vec4 quantised(vec4 x);
spirv_instruction(id = 138) ivec4 signed_remainder(ivec4 x, ivec4 y);
spirv_instruction(id = 140) vec4 float_remainder(vec4 x, vec4 y);
spirv_instruction(id = 181) bvec4 unordered_equal(vec4 x, vec4 y);
spirv_instruction(id = 182) bvec4 ordered_unequal(vec4 x, vec4 y);
spirv_instruction(id = 185) bvec4 unordered_less(vec4 x, vec4 y);
spirv_instruction(id = 191) bvec4 unordered_at_least(vec4 x, vec4 y);

// lavapipe gives a modulus the sign of the dividend, as Vulkan allows. SPIR-V asks for the divisor's.
#ifdef ORACLE
ivec4 signed_modulus(ivec4 x, ivec4 y) { return signed_remainder(signed_remainder(x, y) + y, y); }
#else
spirv_instruction(id = 139) ivec4 signed_modulus(ivec4 x, ivec4 y);
#endif

void test() {
  Parts parts = modf_struct(a.xy);
  EQUAL(vec4(parts.fraction, parts.whole));
  ivec2 exponent;
  vec2 mantissa = frexp_pointer(b.xy, exponent);
  EQUAL(vec4(mantissa, exponent));
  vec4 odd = uintBitsToFloat(floatBitsToUint(b) | uvec4(i >> 31) & 0x7fc00000); // half of them no numbers
  EQUAL(number_min(a, odd));
  EQUAL(number_max(odd, a));
  EQUAL(number_clamp(a, -p, p));
  NEAR(quantised(a), 0, exp2(-9.0));
  EXACT(signed_remainder(i >> 1, j >> 24 | 1));
  EXACT(signed_modulus(i >> 1, j >> 24 | 1));
  SUM(float_remainder(a, b), 16.0);
  EXACT(uvec4(unordered_equal(a, odd)) + 2 * uvec4(ordered_unequal(a, odd))
    + 4 * uvec4(unordered_less(a, odd)) +
        8 * uvec4(unordered_at_least(a, odd)));
  NEAR(vec4(packDouble2x32(uvec2(u.x, 0x40000000 | u.y & 0x80ffffff))), 1, 0.0);
}
