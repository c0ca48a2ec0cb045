/* The words of a small module, whose body differs with `n`. */
#ifndef VKLAP_TESTS_NAMES_MODULE_H
#define VKLAP_TESTS_NAMES_MODULE_H

/* A header, OpTypeInt, OpConstant, OpFunction and OpFunctionEnd. */
#define MODULE_WORDS(n) 0x07230203, 0x10000, 0, 9, 0, 0x40015, 1, 32, 0, 0x4002b, 1, 2, n, 0x50036, 1, 3, 0, 4, 0x10038

#endif
