struct Light {
  vec4 position; // w is the range
  vec4 colour;
};

vec3 shade(Light light, vec3 position, vec3 normal, vec3 to_eye, bool specular) {
  vec3 to_light = light.position.xyz - position;
  float falloff = 1.0 - length(to_light) / light.position.w;
  if (falloff <= 0.0) return vec3(0.0);
  to_light = normalize(to_light);
  float amount = max(dot(normal, to_light), 0.0);
  if (specular) amount += pow(max(dot(normal, normalize(to_light + to_eye)), 0.0), 32.0);
  return light.colour.rgb * amount * falloff;
}
