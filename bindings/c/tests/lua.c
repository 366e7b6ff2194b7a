// Tests games in Lua.
#include <locale.h>

#include "harness.h"

#define GAMES "bindings/c/tests/games/"
#define WORDS "{\"game\": \"" GAMES "words\", \"tick_limit\": 10"

static void the_starter_game_takes_its_own_order_and_ends_by_its_own_verdict(void) {
    Match game = open_match(PHALANX_ORIGIN_SCENARIO, "script/starter/scenario.ron", "{\"game\": \"script/starter\"}");
    uint32_t number;
    OK(phalanx_order(game.handle, "Smite", NULL, 0, "{\"at\": [80, 32]}", &number));
    HAS(play_until_event(&game, "order_refused").text, "that takes 10 favour");

    uint64_t army[MOST_UNITS];
    size_t count;
    OK(phalanx_pick_box(game.handle, WHOLE_MAP, 0, army, COUNT(army), &count));
    OK(phalanx_order(game.handle, "Move", army, count, "{\"to\": [44, 32]}", &number));
    Text end = play_until_event(&game, "\"type\":\"ended\"");
    HAS(end.text, "won (favour)");
    HAS(end.text, "\"winners\":[0]");

    char favour[64];
    OK(phalanx_resource(game.handle, "favour", favour, sizeof favour, &count));
    HAS(favour, "\"value\":100");
    OK(phalanx_close(game.handle));
}

// Such a fault unwinds through Rust and Lua, and must stop short of the caller.
static void a_scripts_fault_fails_one_poll_and_ends_the_match(void) {
    Match game = open_match(PHALANX_ORIGIN_SCENARIO, GAMES "empty.ron", "{\"game\": \"" GAMES "faulty\"}");
    play_until(&game, 2);
    game.now += 7 * TICK_NANOSECONDS;
    FAILS(PHALANX_ERROR_RULES, "a planted fault", phalanx_poll_at(game.handle, game.now));

    bool is_over = false;
    advance(&game, TICK_NANOSECONDS);
    OK(phalanx_is_over(game.handle, &is_over));
    CHECK(is_over);
    FAILS(PHALANX_ERROR_NOT_NOW, "has failed", phalanx_pause(game.handle));
    OK(phalanx_close(game.handle));
}

static bool is_german(void) {
    char number[8];
    snprintf(number, sizeof number, "%.1f", 0.5);
    return strcmp(number, "0,5") == 0 && strcoll("a", "B") < 0;
}

static Match open_words(const char *options) {
    return open_match(PHALANX_ORIGIN_SCENARIO, GAMES "empty.ron", options);
}

static uint64_t finish_words(Match game) {
    uint64_t hash = hash_in(play_until_event(&game, "\"type\":\"ended\"").text);
    char words[256];
    size_t count;
    OK(phalanx_resource(game.handle, "words", words, sizeof words, &count));
    HAS(words, ".5\"");
    HAS(words, ".50\"");
    HAS(words, "\"is_read\":true");
    HAS(words, "\"is_sorted\":true");
    OK(phalanx_close(game.handle));
    return hash;
}

static void a_german_locale_changes_no_hash(void) {
    CHECK(!is_german());
    uint64_t hash = finish_words(open_words(WORDS "}"));
    Match begun = open_words(WORDS "}");
    play_until(&begun, 5);

    CHECK(setlocale(LC_ALL, "de_DE.UTF-8") && is_german());
    CHECK(finish_words(begun) == hash);
    CHECK(finish_words(open_words(WORDS "}")) == hash);
    CHECK(finish_words(open_words(WORDS ", \"background\": true, \"threads\": 2}")) == hash);
    // The library has left the caller's locale as it was.
    CHECK(is_german());
    CHECK(setlocale(LC_ALL, "C"));
}

void test_lua(void) {
    RUN(the_starter_game_takes_its_own_order_and_ends_by_its_own_verdict);
    RUN(a_scripts_fault_fails_one_poll_and_ends_the_match);
    RUN(a_german_locale_changes_no_hash);
}
