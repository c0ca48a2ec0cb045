/* The scenes of scene.c that the tests of the page's timeline play. */
#ifndef VKLAP_TESTS_TIMELINE_SCENES_H
#define VKLAP_TESTS_TIMELINE_SCENES_H

#include <stdint.h>

void play_tour(const char *folder, int64_t start_ns);
void play_processes(const char *folder, int64_t start_ns);
void play_service(const char *folder, int64_t start_ns);
void play_variants(const char *folder, int64_t start_ns);

#endif
