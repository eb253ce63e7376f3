#version 450
layout(local_size_x = 4) in;
layout(constant_id = 0) const float FACTOR = 2.0;
layout(set = 0, binding = 0) buffer Values { float values[]; };

void main() { values[gl_GlobalInvocationID.x] *= FACTOR; }
