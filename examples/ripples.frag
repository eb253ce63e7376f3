// A glazed ball on a rippling floor, which is the texture.
#version 450
layout(location = 0) in vec2 place; // from 0 to 1 across the picture
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D picture;
layout(push_constant) uniform Frame { vec2 size; };

const vec3 SUN = normalize(vec3(-0.6, 0.7, -0.4)), BALL = vec3(0, 0.75, 3);

// How far a ray goes before it meets the ball, or a negative number.
float to_ball(vec3 from, vec3 ray) {
  float along = dot(BALL - from, ray), inside = 0.5625 - dot(BALL - from, BALL - from) + along * along;
  return inside > 0 ? along - sqrt(inside) : -1;
}

vec3 surroundings(vec3 from, vec3 ray) {
  vec3 sky = mix(vec3(1.0, 0.62, 0.36), vec3(0.1, 0.2, 0.45), sqrt(abs(ray.y)));
  sky += pow(max(dot(ray, SUN), 0), 80);
  float reach = from.y / max(-ray.y, 1e-3), haze = exp(-0.09 * reach);
  vec3 spot = from + reach * ray;
  float ring = distance(spot.xz, BALL.xz);
  vec3 ground = texture(picture, (spot.xz + 0.05 * sin(9 * ring) * normalize(spot.xz - BALL.xz)) * 0.25).rgb;
  return mix(sky, ground * (to_ball(spot, SUN) > 0 ? 0.35 : 1), haze);
}

void main() {
  vec3 from = vec3(0, 1.1, 0), ray = normalize(vec3((place - 0.5) * vec2(size.x / size.y, -1), 1.25) - vec3(0, 0.2, 0));
  vec3 tint = vec3(1), glow = vec3(0);
  float reach = to_ball(from, ray);
  if (reach > 0) {
    from += reach * ray;
    vec3 normal = normalize(from - BALL);
    tint = mix(vec3(0.25, 0.6, 0.55), vec3(1), pow(1 + dot(ray, normal), 3));
    glow = vec3(0.01, 0.12, 0.1) * max(dot(normal, SUN), 0);
    ray = reflect(ray, normal);
  }
  colour = vec4(sqrt(glow + tint * surroundings(from, ray)), 1);
}
