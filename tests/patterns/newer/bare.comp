#version 450
// Needs neither descriptors nor push constants.

layout(local_size_x = 64) in;

void main() {
}
