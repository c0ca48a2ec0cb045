/* Writes the attachments that capture/read/attachment.h describes. */
#ifndef VKLAP_CAPTURE_WRITE_ATTACHMENT_H
#define VKLAP_CAPTURE_WRITE_ATTACHMENT_H

#include "capture/read/attachment.h"

/* Sets `attachment->hash`, and makes the folder and the file unless they are there. A reader never sees half a file,
 * and any threads or processes may write the same one at once. It waits for the disk, and a limit on file size raises
 * SIGXFSZ, so the layer uses capture_writer_attach() instead. False, with errno, on failure. */
bool capture_attachment_write(struct capture_attachment *attachment, const void *bytes, size_t size_bytes);

#endif
