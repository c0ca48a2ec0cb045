/* The scenes of scene.c that the tests of the page's summary and tables play. */
#ifndef VKLAP_TESTS_PAGE_SCENES_H
#define VKLAP_TESTS_PAGE_SCENES_H

#include <stdint.h>

void play_on_cpus(const char *folder, int64_t start_ns);
void play_isolated(const char *folder, int64_t start_ns);
void play_sampled(const char *folder, int64_t start_ns);
void play_paused(const char *folder, int64_t start_ns);
void play_unstarted(const char *folder, int64_t start_ns);
void play_capped(const char *folder, int64_t start_ns);

#endif
