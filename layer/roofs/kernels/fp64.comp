#version 450
#extension GL_GOOGLE_include_directive : require
#define VECTOR dvec4
#include "arithmetic.glsl"
