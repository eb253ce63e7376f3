// Pixels that end early, in loops and in calls, store nothing afterwards. Nor do the helpers at the edges.
#version 460
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer Marks { uint before, after; uint pixels[]; } marks;
layout(binding = 1) uniform sampler2D plane;
layout(binding = 2, r32ui) uniform uimage2D image;
layout(input_attachment_index = 0, binding = 3) uniform subpassInput earlier;

void end_if(bool condition) {
  if (condition) discard;
}

void main() {
  uvec2 pixel = uvec2(gl_FragCoord.xy);
  colour = texture(plane, place * 0.2) + subpassLoad(earlier);
  atomicAdd(marks.before, 1);
  for (uint i = 0; i < pixel.x; i++) {
    marks.pixels[pixel.y * 16 + pixel.x] = i + 10;
    end_if(i * pixel.y % 7 == 5);
  }
  atomicAdd(marks.after, 1);
  imageStore(image, ivec2(pixel), pixel.xxxx + pixel.y);
}
