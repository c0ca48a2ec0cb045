#version 450
#extension GL_GOOGLE_include_directive : require
#define VECTOR vec4
#include "arithmetic.glsl"
