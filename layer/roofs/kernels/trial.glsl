// What all the roofs' kernels share. `never` is 0, which no compiler can know: it keeps unused results alive.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint never; uint rounds; uint argument; };

#define GROUP (gl_WorkGroupID.x + gl_WorkGroupID.y * gl_NumWorkGroups.x)
#define OWN gl_LocalInvocationID.x
#define KEEP(result) if (((result) & never) != 0u) words[0] = 1u
#define TIMES_4(code) code; code; code; code
