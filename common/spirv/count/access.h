/* Finds what an instruction loads or stores, and adds the code that tells where. */
#ifndef VKLAP_SPIRV_COUNT_ACCESS_H
#define VKLAP_SPIRV_COUNT_ACCESS_H

#include "spirv/count/pass.h"
#include "spirv/count/study/study.h"

/* One direction of one instruction. */
struct count_access {
    struct spirv_instruction instruction;
    enum capture_site_kind kind;
    uint32_t pointer;         /* or an image */
    uint32_t coordinate;      /* of a texel, if it is named by integers */
    uint32_t type;            /* of what moves */
    uint64_t needed;          /* its leaves */
    uint32_t alignment_bytes; /* as the instruction states it, or 0 */
    bool is_image;
    uint32_t site; /* in the plan */
};

/* Returns how many there are. */
uint32_t count_accesses_of(const struct count_kernel *kernel, const struct count_statement *statement,
                           struct count_access accesses[2]);

/* The global variable that a pointer or an image comes from. COUNT_UNKNOWN if that cannot be told. */
uint32_t count_origin(const struct count_kernel *kernel, uint32_t id);

/* False for an invocation's own memory, and for push constants. */
bool count_is_counted(const struct count_kernel *kernel, const struct count_access *access);

/* The resource that an access reaches, from 1, which it adds to the plan if need be. 0 if it reaches none. */
uint32_t count_resource_of(struct count_pass *pass, const struct count_access *access);

/* The file of that string, from 1, which it adds to the plan if need be. */
uint32_t count_file_of(struct count_pass *pass, uint32_t string);

/* The bytes of a texel, or 0 if the module does not state its format. */
uint32_t count_texel_bytes(const struct count_kernel *kernel, uint32_t image);

/* Where an access is. The first two are values in the twin. */
struct count_address {
    uint32_t low;             /* an offset in the resource, or the low half of a device address */
    uint32_t salt;            /* added to a sector's number, to tell descriptors and high halves apart; or 0 */
    uint32_t offset_bytes;    /* still to be added to `low` */
    uint32_t varying_bits;    /* no bit below the lowest of these is set in `low` */
    uint32_t index_count;     /* of the access chains that lead there */
    struct count_place place; /* what lies there */
};

/* Adds code at the cursor. False if the address cannot be told. */
bool count_locate(struct count_pass *pass, const struct count_access *access, struct count_address *address);

#endif
