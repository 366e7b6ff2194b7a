// Tests the functions that need no match.
#include "harness.h"

static void the_message_is_empty_before_any_failure(void) {
    CHECK(strcmp(phalanx_error_message(), "") == 0);
}

static void the_library_has_the_version_of_the_header(void) {
    CHECK(phalanx_version() == PHALANX_VERSION);
    CHECK(phalanx_version() >> 16 == PHALANX_VERSION_MAJOR);
    OK(phalanx_check_version(PHALANX_VERSION));
}

static void a_newer_header_or_another_major_version_is_refused(void) {
    FAILS(PHALANX_ERROR_VERSION, "built for version", phalanx_check_version(PHALANX_VERSION + 1));
    GIVES(PHALANX_ERROR_VERSION, phalanx_check_version(PHALANX_VERSION + (1 << 16)));
    GIVES(PHALANX_ERROR_VERSION, phalanx_check_version(PHALANX_VERSION - (1 << 16)));
}

static void a_message_outlives_calls_that_succeed(void) {
    GIVES(PHALANX_ERROR_HANDLE, phalanx_poll(0));
    const char *message = phalanx_error_message();
    OK(phalanx_close(open_duel("{}").handle));
    HAS(message, "no open match");
}

void test_library(void) {
    RUN(the_message_is_empty_before_any_failure);
    RUN(the_library_has_the_version_of_the_header);
    RUN(a_newer_header_or_another_major_version_is_refused);
    RUN(a_message_outlives_calls_that_succeed);
}
