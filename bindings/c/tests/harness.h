// What the tests share: checks, a match under a virtual clock, and the `phalanx` program.
//
// They run in the repository's root. PHALANX names the program, and WORK an empty folder.
#pragma once

#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#include "phalanx.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, "%s", #condition))
#define GIVES(code, call) check_code(__FILE__, __LINE__, #call, code, call)
#define OK(call) GIVES(PHALANX_OK, call)
#define HAS(text, part) check_has(__FILE__, __LINE__, text, part)
// The call gives the code, with a message that has the part.
#define FAILS(code, part, call) (GIVES(code, call), HAS(phalanx_error_message(), part))

#define RUN(test) (printf("test %s\n", #test), fflush(stdout), test())

_Noreturn void fail(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
void check_code(const char *file, int line, const char *call, PhalanxCode wanted, PhalanxCode code);
void check_has(const char *file, int line, const char *text, const char *part);

enum { TEXT_BYTES = 1 << 16, MOST_UNITS = 512 };

// A tick at 30 a second, rounded up.
#define TICK_NANOSECONDS 33333334u

// The duel's map.
#define WHOLE_MAP ((PhalanxArea){0, 0, 128, 96})

typedef struct {
    char text[TEXT_BYTES];
} Text;

typedef struct {
    PhalanxMatch handle;
    uint64_t now;
} Match;

// Opens a match, and polls it once at the time 0.
Match open_match(uint32_t origin, const char *source, const char *options);
Match open_duel(const char *options);
void advance(Match *match, uint64_t nanoseconds);
void play_until(Match *match, uint32_t tick);
// Polls until an event has this part, and gives it. The match moves on by a tick for each poll.
Text play_until_event(Match *match, const char *part);
// Takes events until one has this part, or there are none.
bool take_event(PhalanxMatch match, const char *part, Text *event);

uint32_t tick_of(PhalanxMatch match);
uint64_t hash_of(PhalanxMatch match);
Text status_of(PhalanxMatch match);
// The unit of the duel at a point.
PhalanxPose unit_at(PhalanxMatch match, float x, float y);

// The string that follows the first such key in some JSON.
Text string_in(const char *json, const char *key);
uint64_t hash_in(const char *json);
// The path of a file in WORK.
Text work_path(const char *name);
// Gives other threads and processes a moment.
void rest(void);

typedef struct {
    pid_t id;
    FILE *output;
} Program;

// Starts `phalanx` with these arguments, the last of which is NULL. It ends when the tests do, at the latest.
Program start_program(const char *const *arguments);
Text read_line(Program program);
// Waits for it to succeed, and gives its last line.
Text finish_program(Program program);

void test_library(void);
void test_local_matches(void);
void test_drawing(void);
void test_files(void);
void test_lua(void);
void test_misuse(void);
void test_threads(void);
void test_server(void);
