#version 450
// Compiled with an entry point that is not named main.

layout(local_size_x = 8) in;

void main() {}
