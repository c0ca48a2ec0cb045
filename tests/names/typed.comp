#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 3) const double wide = 1;
layout(constant_id = 4) const float16_t narrow = 1.0hf;
layout(constant_id = 5) const uint count = 1;
struct Pair { int index; float weight; };
layout(push_constant) uniform Push {
    layout(offset = 4) f16vec2 halves;
    double exact;
    Pair pairs[2];
    layout(row_major) mat3x2 turn;
    uint64_t address;
};
layout(binding = 0) buffer Data { float result; };
void main() {
    result = float(wide + narrow + count + halves.x + exact + pairs[1].weight + turn[0].x + address);
}
