/* Seeded random captures, and transcripts by which what was written is compared with what is read. */
#ifndef VKLAP_TESTS_CAPTURE_SAMPLE_H
#define VKLAP_TESTS_CAPTURE_SAMPLE_H

#include <stdio.h>

#include "capture/read/reader.h"
#include "capture/write/writer.h"

enum {
    SAMPLE_DEVICES = 2,
    SAMPLE_QUEUES = 4, /* 1 and 2 are of device 1 */
    SAMPLE_KERNELS = 6,
};

/* A line for each record. Definitions are apart, since they move to the front of their chunk. */
struct transcript {
    struct text {
        FILE *file;
        char *bytes;
        size_t size_bytes;
    } definitions, events;
    uint64_t timed, missed[CAPTURE_MISS_REASON_COUNT];
};

void transcript_open(struct transcript *transcript);
void transcript_free(struct transcript *transcript);

/* Adds the records that the reader has for now. */
void transcript_read(struct transcript *transcript, struct capture_reader *reader);

/* Valid until more is added. */
const char *text_get(struct text *text);

struct sample {
    struct capture_writer *writer;
    struct transcript written;
    uint64_t random, submission;
    uint32_t labels[3];
    bool has_details; /* on half of the laps */
    int64_t queue_ns[SAMPLE_QUEUES + 1];
};

/* Writes a definition of every kind. Free `written` afterwards. */
void sample_begin(struct sample *sample, struct capture_writer *writer, uint64_t seed);

/* Writes submissions with their laps, and now and then every other kind of event. */
void sample_write(struct sample *sample, unsigned submission_count);

#endif
