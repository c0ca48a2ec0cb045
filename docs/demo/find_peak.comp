#version 450
// Notes the hottest cell of each column of the new plate.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint side = 1;
layout(binding = 0) buffer Plates { uint heat[]; }; // two plates: one is read and the other written, by turns
layout(binding = 1) writeonly buffer Peaks { uint peaks[]; };
layout(push_constant) uniform Push { uint step; };

void main() {
    uint x = gl_GlobalInvocationID.x, peak = 0;
    for (uint y = 0; y < side; y++)
        peak = max(peak, heat[((step + 1) % 2 * side + y) * side + x]);
    peaks[step * side + x] = peak;
}
