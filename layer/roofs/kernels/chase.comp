#version 450
#extension GL_GOOGLE_include_directive : require
// One invocation makes a chain of loads, each at a random place that depends on the one before. `argument` is the last
// word that it may load. Word 0 carries the chain from call to call, so that no call finds its loads cached.
#include "trial.glsl"

void main() {
    if (OWN != 0u)
        return;
    uint state = words[0];
    for (uint round = 0u; round < rounds; round++)
        state = (state + (words[(state >> 4) & argument] & never)) * 747796405u + 2891336453u;
    words[0] = state;
}
