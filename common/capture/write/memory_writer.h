/* A writer that keeps its capture in memory, for capture_reader_open_memory(). It has no thread and no size limit. */
#ifndef VKLAP_CAPTURE_MEMORY_WRITER_H
#define VKLAP_CAPTURE_MEMORY_WRITER_H

#include <stddef.h>

#include "capture/write/writer.h"

/* Takes source, mode and kernel_filter from `process`. NULL when memory runs out. */
struct capture_writer *capture_writer_open_memory(const struct capture_process *process);

/* Completes the capture and frees the writer. The caller frees the result, which is NULL when memory ran out. */
void *capture_writer_close_memory(struct capture_writer *writer, size_t *size_bytes);

#endif
