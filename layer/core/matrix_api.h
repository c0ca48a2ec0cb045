/* The declarations of VK_KHR_cooperative_matrix and VK_NV_cooperative_matrix2, in the manner of api.h. */
#ifndef VKLAP_LAYER_CORE_MATRIX_API_H
#define VKLAP_LAYER_CORE_MATRIX_API_H

#include "core/api.h"

#define STRUCTURE_MATRIX_FEATURES ((VkStructureType)1000506000)
#define STRUCTURE_MATRIX_KIND ((VkStructureType)1000506001)
#define STRUCTURE_MATRIX2_FEATURES ((VkStructureType)1000593000)
#define STRUCTURE_FLEXIBLE_MATRIX_KIND ((VkStructureType)1000593001)

enum component_type {
    COMPONENT_FP16 = 0,
    COMPONENT_FP32 = 1,
    COMPONENT_INT8 = 3,
    COMPONENT_INT32 = 5,
};

/* SPIR-V has the same numbers. */
enum matrix_scope {
    MATRIX_SCOPE_WORKGROUP = 2,
    MATRIX_SCOPE_SUBGROUP = 3,
};

struct matrix_features {
    VkBaseOutStructure base;
    VkBool32 matrices, robust_access;
};

struct matrix2_features {
    VkBaseOutStructure base;
    VkBool32 workgroup_scope, flexible_dimensions, reductions, conversions, per_element, tensors, block_loads;
};

struct matrix_facts {
    uint32_t m, n, k;
    enum component_type a, b, c, result;
    VkBool32 saturates;
    enum matrix_scope scope;
};

struct matrix_kind {
    VkBaseOutStructure base;
    struct matrix_facts facts;
};

/* Any multiples of its sizes are allowed. */
struct flexible_matrix_kind {
    VkBaseOutStructure base;
    struct matrix_facts facts;
    uint32_t lanes; /* in the workgroup */
};

#ifdef VK_NV_cooperative_matrix2
SAME_SIZE(matrix_features, VkPhysicalDeviceCooperativeMatrixFeaturesKHR);
SAME_SIZE(matrix2_features, VkPhysicalDeviceCooperativeMatrix2FeaturesNV);
SAME_SIZE(matrix_kind, VkCooperativeMatrixPropertiesKHR);
SAME_SIZE(flexible_matrix_kind, VkCooperativeMatrixFlexibleDimensionsPropertiesNV);
#endif

#endif
