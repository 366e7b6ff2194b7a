// Tests that wrong handles, pointers, buffers and arguments are errors, and lose nothing.
#include <math.h>
#include <stdlib.h>

#include "harness.h"

#define NOT_UTF8 "\xff\xfe"

#define BAD_HANDLE(call) FAILS(PHALANX_ERROR_HANDLE, "no open match", call)
#define IS_NULL(call) FAILS(PHALANX_ERROR_POINTER, "is null", call)
#define IS_MISALIGNED(call) FAILS(PHALANX_ERROR_POINTER, "is misaligned", call)
#define IS_NOT_UTF8(call) FAILS(PHALANX_ERROR_ARGUMENT, "not UTF-8", call)

// Outputs whose values no test here needs.
static char text[TEXT_BYTES];
static size_t count;
static uint64_t id;
static uint32_t number;
static double health;
static uint8_t cell;
static PhalanxPose pose;
static PhalanxMatch opened;

static void every_function_refuses(PhalanxMatch match) {
    BAD_HANDLE(phalanx_close(match));
    BAD_HANDLE(phalanx_poll(match));
    BAD_HANDLE(phalanx_poll_at(match, 0));
    BAD_HANDLE(phalanx_next_event(match, text, sizeof text, &count));
    BAD_HANDLE(phalanx_is_over(match, &(bool){0}));
    BAD_HANDLE(phalanx_order(match, "Stop", &id, 1, "{}", &number));
    BAD_HANDLE(phalanx_set_ready(match, true));
    BAD_HANDLE(phalanx_set_team(match, 0));
    BAD_HANDLE(phalanx_set_name(match, "Ada"));
    BAD_HANDLE(phalanx_chat(match, "hello", false));
    BAD_HANDLE(phalanx_pause(match));
    BAD_HANDLE(phalanx_resume(match));
    BAD_HANDLE(phalanx_resign(match));
    BAD_HANDLE(phalanx_set_speed(match, 1));
    BAD_HANDLE(phalanx_save(match, work_path("never.replay").text));
    BAD_HANDLE(phalanx_seek(match, 0));
    BAD_HANDLE(phalanx_poses(match, &pose, 1, &count));
    BAD_HANDLE(phalanx_pose(match, 0, &pose));
    BAD_HANDLE(phalanx_pick_point(match, 0, 0, 0, &id));
    BAD_HANDLE(phalanx_pick_box(match, WHOLE_MAP, 0, &id, 1, &count));
    BAD_HANDLE(phalanx_map_size(match, &(PhalanxMapSize){0}));
    BAD_HANDLE(phalanx_terrain(match, &cell, 1, &count));
    BAD_HANDLE(phalanx_fog(match, WHOLE_MAP, 1, &cell, 1));
    BAD_HANDLE(phalanx_tick(match, &number));
    BAD_HANDLE(phalanx_hash(match, &id));
    BAD_HANDLE(phalanx_player(match, &(uint16_t){0}));
    BAD_HANDLE(phalanx_status(match, text, sizeof text, &count));
    BAD_HANDLE(phalanx_scene(match, text, sizeof text, &count));
    BAD_HANDLE(phalanx_player_status(match, text, sizeof text, &count));
    BAD_HANDLE(phalanx_component(match, 0, "health", text, sizeof text, &count));
    BAD_HANDLE(phalanx_numbers(match, "health", "", &id, 1, &health));
    BAD_HANDLE(phalanx_resource(match, "accounts", text, sizeof text, &count));
}

static void a_null_stale_or_invented_handle_is_an_error(void) {
    PhalanxMatch stale = open_duel("{}").handle;
    OK(phalanx_close(stale));
    PhalanxMatch successor = open_duel("{}").handle;
    every_function_refuses(0);
    every_function_refuses(stale);
    every_function_refuses(UINT64_MAX);
    OK(phalanx_close(successor));
}

static void a_null_text_or_array_is_an_error(void) {
    PhalanxMatch match = open_duel("{}").handle;
    IS_NULL(phalanx_open(PHALANX_ORIGIN_SCENARIO, NULL, "{}", &opened));
    IS_NULL(phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", NULL, &opened));
    IS_NULL(phalanx_order(match, NULL, &id, 1, "{}", &number));
    IS_NULL(phalanx_order(match, "Stop", NULL, 1, "{}", &number));
    IS_NULL(phalanx_order(match, "Stop", &id, 1, NULL, &number));
    IS_NULL(phalanx_set_name(match, NULL));
    IS_NULL(phalanx_chat(match, NULL, false));
    IS_NULL(phalanx_save(match, NULL));
    IS_NULL(phalanx_component(match, 0, NULL, text, sizeof text, &count));
    IS_NULL(phalanx_resource(match, NULL, text, sizeof text, &count));
    IS_NULL(phalanx_numbers(match, NULL, "", &id, 1, &health));
    IS_NULL(phalanx_numbers(match, "health", NULL, &id, 1, &health));
    IS_NULL(phalanx_numbers(match, "health", "", NULL, 1, &health));
    OK(phalanx_numbers(match, "health", "", NULL, 0, NULL));
    OK(phalanx_close(match));
}

static void a_null_output_is_an_error(void) {
    PhalanxMatch match = open_duel("{}").handle;
    IS_NULL(phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", "{}", NULL));
    IS_NULL(phalanx_is_over(match, NULL));
    IS_NULL(phalanx_poses(match, NULL, 1, &count));
    IS_NULL(phalanx_poses(match, &pose, 1, NULL));
    IS_NULL(phalanx_pose(match, 0, NULL));
    IS_NULL(phalanx_pick_point(match, 0, 0, 0, NULL));
    IS_NULL(phalanx_pick_box(match, WHOLE_MAP, 0, NULL, 1, &count));
    IS_NULL(phalanx_map_size(match, NULL));
    IS_NULL(phalanx_terrain(match, NULL, 1, &count));
    IS_NULL(phalanx_fog(match, WHOLE_MAP, 1, NULL, 1));
    IS_NULL(phalanx_tick(match, NULL));
    IS_NULL(phalanx_hash(match, NULL));
    IS_NULL(phalanx_player(match, NULL));
    IS_NULL(phalanx_status(match, NULL, 1, &count));
    IS_NULL(phalanx_scene(match, text, sizeof text, NULL));
    IS_NULL(phalanx_player_status(match, NULL, 1, &count));
    IS_NULL(phalanx_component(match, 0, "health", NULL, 1, &count));
    IS_NULL(phalanx_numbers(match, "health", "", &id, 1, NULL));
    IS_NULL(phalanx_resource(match, "accounts", text, sizeof text, NULL));
    OK(phalanx_close(match));
}

static void a_misaligned_pointer_or_an_impossible_count_is_an_error(void) {
    PhalanxMatch match = open_duel("{}").handle;
    uint64_t memory[8] = {0};
    void *odd = (char *)memory + 1;
    IS_MISALIGNED(phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", "{}", odd));
    IS_MISALIGNED(phalanx_poses(match, odd, 1, &count));
    IS_MISALIGNED(phalanx_status(match, text, sizeof text, odd));
    IS_MISALIGNED(phalanx_order(match, "Stop", odd, 1, "{}", &number));
    IS_MISALIGNED(phalanx_numbers(match, "health", "", &id, 1, odd));
    IS_MISALIGNED(phalanx_hash(match, odd));
    FAILS(PHALANX_ERROR_POINTER, "larger than any", phalanx_poses(match, &pose, SIZE_MAX / 2, &count));
    FAILS(PHALANX_ERROR_POINTER, "larger than any", phalanx_order(match, "Stop", &id, SIZE_MAX, "{}", &number));
    OK(phalanx_close(match));
}

static void text_that_is_not_utf8_is_an_error(void) {
    PhalanxMatch match = open_duel("{}").handle;
    IS_NOT_UTF8(phalanx_open(PHALANX_ORIGIN_SCENARIO, NOT_UTF8, "{}", &opened));
    IS_NOT_UTF8(phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", NOT_UTF8, &opened));
    IS_NOT_UTF8(phalanx_order(match, NOT_UTF8, &id, 1, "{}", &number));
    IS_NOT_UTF8(phalanx_order(match, "Stop", &id, 1, NOT_UTF8, &number));
    IS_NOT_UTF8(phalanx_set_name(match, NOT_UTF8));
    IS_NOT_UTF8(phalanx_chat(match, NOT_UTF8, false));
    IS_NOT_UTF8(phalanx_save(match, NOT_UTF8));
    IS_NOT_UTF8(phalanx_component(match, 0, NOT_UTF8, text, sizeof text, &count));
    IS_NOT_UTF8(phalanx_numbers(match, "health", NOT_UTF8, &id, 1, &health));
    IS_NOT_UTF8(phalanx_resource(match, NOT_UTF8, text, sizeof text, &count));
    OK(phalanx_close(match));
}

static void an_order_whose_number_has_no_place_is_not_given(void) {
    Match duel = open_duel("{}");
    uint64_t engineer = unit_at(duel.handle, 16, 54).id;
    IS_NULL(phalanx_order(duel.handle, "Move", &engineer, 1, "{\"to\": [16, 64]}", NULL));
    play_until(&duel, 30);
    CHECK(unit_at(duel.handle, 16, 54).id == engineer);
    OK(phalanx_close(duel.handle));
}

// The buffers are on the heap and of the exact size, so that the sanitizer sees a byte too many.
static void an_event_that_does_not_fit_is_kept(void) {
    PhalanxMatch cramped = open_duel("{}").handle;
    PhalanxMatch roomy = open_duel("{}").handle;
    size_t events = 0;
    for (OK(phalanx_next_event(roomy, text, sizeof text, &count)); count > 0; events++) {
        size_t needed;
        IS_NULL(phalanx_next_event(cramped, text, sizeof text, NULL));
        GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_next_event(cramped, NULL, 0, &needed));
        CHECK(needed == count);
        char *event = calloc(needed, 1);
        GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_next_event(cramped, event, needed - 1, &needed));
        CHECK(event[0] == 0);
        OK(phalanx_next_event(cramped, event, needed, &needed));
        CHECK(strcmp(event, text) == 0);
        free(event);
        OK(phalanx_next_event(roomy, text, sizeof text, &count));
    }
    OK(phalanx_next_event(cramped, NULL, 0, &count));
    CHECK(events >= 2 && count == 0);
    OK(phalanx_close(cramped));
    OK(phalanx_close(roomy));
}

static void a_small_buffer_is_left_alone_and_told_the_count(void) {
    PhalanxMatch match = open_duel("{}").handle;
    FAILS(PHALANX_ERROR_TOO_SMALL, "room for 0", phalanx_poses(match, NULL, 0, &count));
    PhalanxPose *poses = calloc(count, sizeof *poses);
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_poses(match, poses, count - 1, &count));
    CHECK(poses[0].radius == 0);
    OK(phalanx_poses(match, poses, count, &count));
    CHECK(poses[count - 1].radius > 0);
    free(poses);

    char letter = '?';
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_pick_box(match, WHOLE_MAP, 0, &id, 1, &count));
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_terrain(match, &cell, 1, &count));
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_status(match, &letter, 1, &count));
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_scene(match, &letter, 1, &count));
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_player_status(match, &letter, 1, &count));
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_component(match, unit_at(match, 16, 48).id, "health", &letter, 1, &count));
    GIVES(PHALANX_ERROR_TOO_SMALL, phalanx_resource(match, "accounts", &letter, 1, &count));
    CHECK(letter == '?');
    OK(phalanx_close(match));
}

static void a_match_that_cannot_be_opened_says_why(void) {
    Text missing = work_path("missing");
    PhalanxMatch match = 0;
    FAILS(PHALANX_ERROR_ARGUMENT, "no origin", phalanx_open(0, "duel", "{}", &match));
    FAILS(PHALANX_ERROR_ARGUMENT, "options", phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", "{", &match));
    FAILS(PHALANX_ERROR_ARGUMENT, "sead", phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", "{\"sead\": 1}", &match));
    FAILS(PHALANX_ERROR_CONTENT, "missing", phalanx_open(PHALANX_ORIGIN_SCENARIO, missing.text, "{}", &match));
    FAILS(PHALANX_ERROR_CONTENT, "missing", phalanx_open(PHALANX_ORIGIN_SAVE, missing.text, "{}", &match));
    GIVES(PHALANX_ERROR_CONTENT, phalanx_open(PHALANX_ORIGIN_REPLAY, "README.md", "{}", &match));
    GIVES(PHALANX_ERROR_ARGUMENT, phalanx_open(PHALANX_ORIGIN_SERVER, "no invite", "{}", &match));
    CHECK(match == 0);
}

static void a_wrong_argument_says_what_is_wrong(void) {
    PhalanxMatch match = open_duel("{}").handle;
    uint64_t unit = unit_at(match, 16, 54).id;
    char long_text[2048] = {0};
    memset(long_text, 'a', sizeof long_text - 1);
    FAILS(PHALANX_ERROR_ARGUMENT, "Mvoe", phalanx_order(match, "Mvoe", &unit, 1, "{}", &number));
    FAILS(PHALANX_ERROR_ARGUMENT, "Move", phalanx_order(match, "Move", &unit, 1, "{\"to\": 3}", &number));
    FAILS(PHALANX_ERROR_ARGUMENT, "helth", phalanx_component(match, unit, "helth", text, sizeof text, &count));
    FAILS(PHALANX_ERROR_ARGUMENT, "left", phalanx_numbers(match, "health", "left", &unit, 1, &health));
    FAILS(PHALANX_ERROR_ARGUMENT, "acounts", phalanx_resource(match, "acounts", text, sizeof text, &count));
    FAILS(PHALANX_ERROR_ARGUMENT, "`name`", phalanx_set_name(match, long_text));
    FAILS(PHALANX_ERROR_ARGUMENT, "`line`", phalanx_chat(match, long_text, false));
    FAILS(PHALANX_ERROR_ARGUMENT, "speed", phalanx_set_speed(match, NAN));
    FAILS(PHALANX_ERROR_ARGUMENT, "finite", phalanx_pick_point(match, NAN, 0, 0, &id));
    FAILS(PHALANX_ERROR_ARGUMENT, "finite", phalanx_pick_box(match, (PhalanxArea){.to_x = NAN}, 0, &id, 1, &count));
    FAILS(PHALANX_ERROR_ARGUMENT, "no owner", phalanx_pick_box(match, WHOLE_MAP, -2, &id, 1, &count));
    FAILS(PHALANX_ERROR_ARGUMENT, "no rows", phalanx_fog(match, WHOLE_MAP, 0, &cell, 1));
    FAILS(PHALANX_ERROR_NOT_NOW, "only a replay", phalanx_seek(match, 0));
    OK(phalanx_close(match));
}

static void a_match_keeps_to_one_clock_that_never_goes_back(void) {
    Match given = open_duel("{}");
    advance(&given, 10);
    FAILS(PHALANX_ERROR_ARGUMENT, "can't follow", phalanx_poll_at(given.handle, 9));
    FAILS(PHALANX_ERROR_NOT_NOW, "given time", phalanx_poll(given.handle));
    OK(phalanx_poll_at(given.handle, UINT64_MAX));
    OK(phalanx_close(given.handle));

    OK(phalanx_open(PHALANX_ORIGIN_SCENARIO, "duel", "{}", &opened));
    OK(phalanx_poll(opened));
    FAILS(PHALANX_ERROR_NOT_NOW, "system's clock", phalanx_poll_at(opened, 0));
    OK(phalanx_close(opened));
}

void test_misuse(void) {
    RUN(a_null_stale_or_invented_handle_is_an_error);
    RUN(a_null_text_or_array_is_an_error);
    RUN(a_null_output_is_an_error);
    RUN(a_misaligned_pointer_or_an_impossible_count_is_an_error);
    RUN(text_that_is_not_utf8_is_an_error);
    RUN(an_order_whose_number_has_no_place_is_not_given);
    RUN(an_event_that_does_not_fit_is_kept);
    RUN(a_small_buffer_is_left_alone_and_told_the_count);
    RUN(a_match_that_cannot_be_opened_says_why);
    RUN(a_wrong_argument_says_what_is_wrong);
    RUN(a_match_keeps_to_one_clock_that_never_goes_back);
}
