#version 450
#extension GL_GOOGLE_include_directive : require
#define BEFORE_ALL
#include "uneven.glsl"
