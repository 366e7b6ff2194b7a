// Plays a match to its end: it produces tanks, and sends its army to the far side of the map.
//
//     play SCENARIO [SPEED]    a local match, against a player who gives no orders
//     play INVITE              a match on a server
#ifdef _WIN32
#include <windows.h>
#else
#define _POSIX_C_SOURCE 200809L
#include <time.h>
#endif

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "phalanx.h"

enum {
    FRAME_MILLISECONDS = 16,
    TICKS_BETWEEN_ORDERS = 150,
    // The army is small enough for a fixed array. `print_events` shows how to grow one.
    MOST_UNITS = 4096,
};

typedef struct {
    PhalanxMatch match;
    uint32_t next_orders;
    bool has_target;
    float target_x;
    float target_y;
} Player;

static void check(PhalanxCode code) {
    if (code != PHALANX_OK) {
        fprintf(stderr, "error %d: %s\n", (int)code, phalanx_error_message());
        exit(EXIT_FAILURE);
    }
}

static void wait_a_frame(void) {
#ifdef _WIN32
    Sleep(FRAME_MILLISECONDS);
#else
    nanosleep(&(struct timespec){.tv_nsec = FRAME_MILLISECONDS * 1000000L}, NULL);
#endif
}

static void print_events(PhalanxMatch match) {
    char *event = NULL;
    size_t capacity = 0;
    size_t count = 0;
    do {
        PhalanxCode code = phalanx_next_event(match, event, capacity, &count);
        if (code == PHALANX_ERROR_TOO_SMALL) {
            free(event);
            event = malloc(count);
            capacity = count;
        } else {
            check(code);
            // A real game would parse the JSON. Most events here are the receipts of orders.
            if (count > 0 && !strstr(event, "\"type\":\"order_")) {
                puts(event);
            }
        }
    } while (count > 0);
    free(event);
}

// The enemy is taken to start opposite the player's first unit.
static void choose_target(Player *player, const PhalanxPose *first) {
    PhalanxMapSize map;
    check(phalanx_map_size(player->match, &map));
    player->target_x = (float)map.columns * map.tile_size - first->x;
    player->target_y = (float)map.rows * map.tile_size - first->y;
    player->has_target = true;
}

static void give_orders(Player *player) {
    static PhalanxPose poses[MOST_UNITS];
    static uint64_t army[MOST_UNITS];
    size_t pose_count;
    uint16_t seat;
    check(phalanx_poses(player->match, poses, MOST_UNITS, &pose_count));
    check(phalanx_player(player->match, &seat));

    size_t army_count = 0;
    for (const PhalanxPose *pose = poses; pose < poses + pose_count; pose++) {
        if (pose->player == seat && !(pose->flags & PHALANX_POSE_SHOT)) {
            army[army_count++] = pose->id;
            if (!player->has_target) {
                choose_target(player, pose);
            }
        }
    }

    // A unit ignores an order that it can't carry out, so all of them get both.
    char fields[64];
    uint32_t number;
    snprintf(fields, sizeof fields, "{\"to\": [%d, %d]}", (int)player->target_x, (int)player->target_y);
    check(phalanx_order(player->match, "AttackMove", army, army_count, fields, &number));
    check(phalanx_order(player->match, "Produce", army, army_count, "{\"kind\": \"tank\"}", &number));
}

// Returns whether the match goes on.
static bool run_frame(Player *player) {
    bool is_over;
    uint32_t tick;
    check(phalanx_poll(player->match));
    print_events(player->match);
    check(phalanx_is_over(player->match, &is_over));
    // A match on a server has no tick until its world has arrived.
    if (!is_over && phalanx_tick(player->match, &tick) == PHALANX_OK && tick >= player->next_orders) {
        give_orders(player);
        player->next_orders = tick + TICKS_BETWEEN_ORDERS;
    }
    return !is_over;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: %s SCENARIO [SPEED], or %s INVITE\n", argv[0], argv[0]);
        return EXIT_FAILURE;
    }
    check(phalanx_check_version(PHALANX_VERSION));

    Player player = {0};
    uint32_t origin = strstr(argv[1], "://") ? PHALANX_ORIGIN_SERVER : PHALANX_ORIGIN_SCENARIO;
    check(phalanx_open(origin, argv[1], "{\"name\": \"C\"}", &player.match));
    if (argc == 3) {
        check(phalanx_set_speed(player.match, atof(argv[2])));
    }
    while (run_frame(&player)) {
        wait_a_frame();
    }

    uint64_t hash;
    check(phalanx_hash(player.match, &hash));
    printf("hash %016" PRIx64 "\n", hash);
    check(phalanx_close(player.match));
    return EXIT_SUCCESS;
}
