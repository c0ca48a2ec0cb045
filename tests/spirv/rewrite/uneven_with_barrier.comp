#version 450
#extension GL_GOOGLE_include_directive : require
#define BEFORE_ALL barrier()
#include "uneven.glsl"
