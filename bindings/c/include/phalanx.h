// The C interface of Phalanx. Its guide is docs/c.md, and docs/bindings.md describes the JSON.
// This file is generated. To renew it, run in bindings/: PHALANX_RENEW_HEADER=1 cargo test -p phalanx-ffi
//
// Errors. A function that fails returns a code other than PHALANX_OK, and stores nothing but the count of an answer.
// Until the world has loaded, one that needs it returns PHALANX_ERROR_NOT_NOW.
//
// Pointers. None may be null or misaligned, except that an array of no elements may be null. Each must be valid
// throughout the call, and the library keeps none. Text is UTF-8, paths too, and ends with a zero.
//
// Answers. Where a function ends with `buffer`, `capacity` and `count`, it stores in `count` how many elements its
// answer has, with the zero that ends a text. If that is more than `capacity`, it stores nothing else and returns
// PHALANX_ERROR_TOO_SMALL. The call can then be repeated with a larger buffer.
//
// Threads. Any thread may call any function. Calls on one match wait for each other, and those on different matches
// don't. Close every match before the library is unloaded.

#ifndef PHALANX_H
#define PHALANX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It grows when a program that was built with an older header may no longer work.
#define PHALANX_VERSION_MAJOR 1

// It grows when something is added.
#define PHALANX_VERSION_MINOR 0

// The version of this header, in one number.
#define PHALANX_VERSION ((PHALANX_VERSION_MAJOR << 16) | PHALANX_VERSION_MINOR)

// A new local match. The source is the name of a built-in scenario, or the path of a scenario's file.
#define PHALANX_ORIGIN_SCENARIO 1

// A local match that plays on. The source is the path of a save, or of a replay.
#define PHALANX_ORIGIN_SAVE 2

// A match on a server. The source is its invite or its link.
#define PHALANX_ORIGIN_SERVER 3

// A replay to watch. The source is its path.
#define PHALANX_ORIGIN_REPLAY 4

// The id of no unit.
#define PHALANX_NO_ID 18446744073709551615ull

// The owner of a neutral unit, and the seat of a spectator.
#define PHALANX_NO_PLAYER 65535

// For phalanx_pick_box: the units of every owner.
#define PHALANX_ANY_OWNER -1

// A pose's flag: the unit is on its way to a goal.
#define PHALANX_POSE_MARCHING 1

// A pose's flag: it is a projectile.
#define PHALANX_POSE_SHOT 2

// A pose's flag: others pass through it.
#define PHALANX_POSE_SENSOR 4

// A pose's flag: it is a building as the team last saw it, and may be gone.
#define PHALANX_POSE_REMEMBERED 8

// How a call went. For all but PHALANX_OK, phalanx_error_message says more.
enum PhalanxCode
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It has succeeded.
    PHALANX_OK = 0,
    // The handle is zero, has been closed, or was never given out.
    PHALANX_ERROR_HANDLE = 1,
    // A pointer is null or misaligned, or a count is larger than any array.
    PHALANX_ERROR_POINTER = 2,
    // The buffer is too small. The call has stored the count that it needs, and changed nothing else.
    PHALANX_ERROR_TOO_SMALL = 3,
    // An argument is malformed, is not UTF-8, or names what there is not.
    PHALANX_ERROR_ARGUMENT = 4,
    // A game, a scenario, a save or a replay can't be read or played.
    PHALANX_ERROR_CONTENT = 5,
    // The server can't be reached, or has turned the client away.
    PHALANX_ERROR_CONNECTION = 6,
    // A script has failed, or the game's rules have panicked.
    PHALANX_ERROR_RULES = 7,
    // The call doesn't fit this match, or this moment of it.
    PHALANX_ERROR_NOT_NOW = 8,
    // The system gives no thread.
    PHALANX_ERROR_SYSTEM = 9,
    // The library is not compatible with the caller's header.
    PHALANX_ERROR_VERSION = 10,
    // The library has a bug. The match, if the call had one, can only be closed.
    PHALANX_ERROR_PANIC = 11,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PhalanxCode PhalanxCode;
#else
typedef int32_t PhalanxCode;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The handle of a match. Zero is that of none, and no handle is given out twice.
typedef uint64_t PhalanxMatch;

// One unit in one frame.
typedef struct {
    // The unit's id, for the whole match. A remembered building has PHALANX_NO_ID.
    uint64_t id;
    // To the right, in world units.
    float x;
    // Downward, in world units.
    float y;
    // In radians from x toward y.
    float facing;
    // The radius of its disc, in world units.
    float radius;
    // An index into the scene's kinds.
    uint16_t kind;
    // Its owner, or PHALANX_NO_PLAYER.
    uint16_t player;
    // A sum of PHALANX_POSE_MARCHING and its neighbours.
    uint32_t flags;
} PhalanxPose;

// A rectangle in world units, by any two opposite corners.
typedef struct {
    float from_x;
    float from_y;
    float to_x;
    float to_y;
} PhalanxArea;

// The extent of the map.
typedef struct {
    // The tiles in a row.
    uint32_t columns;
    // The rows of tiles.
    uint32_t rows;
    // The side of a tile, in world units.
    float tile_size;
} PhalanxMapSize;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, in the form of PHALANX_VERSION.
uint32_t phalanx_version(void);

// Checks that the library suits a program that was built with this version of the header: their major
// versions are equal, and the library's minor version is at least the header's. Pass PHALANX_VERSION.
PhalanxCode phalanx_check_version(uint32_t version);

// Says why this thread's last failed call failed, in UTF-8. It is never null. The library owns it, and
// keeps it until another call of this thread fails, or the thread ends.
const char *phalanx_error_message(void);

// Opens a match. `origin` is PHALANX_ORIGIN_SCENARIO or one of its neighbours, and says what `source`
// is. `options` is a JSON object, such as {"bot": "rush"} or {}.
//
// The match has its world from the first poll on, unless it is on a server or in the background. Then
// a `loaded` event says when, and a poll may give the error of opening.
extern PhalanxCode phalanx_open(uint32_t origin, const char *source, const char *options, PhalanxMatch *handle);

// Closes a match. It waits for another thread's call on it, for a save that is being written, and up to
// two seconds for a server to learn that the player has left.
PhalanxCode phalanx_close(PhalanxMatch handle);

// Carries out what the match has been told, and moves it to the present frame. It never waits for the
// network. It fails once if the match can't go on. The last poses then stay, and later polls do nothing.
PhalanxCode phalanx_poll(PhalanxMatch handle);

// Polls as if it were this time, for tests and tools. The time may count from any origin, but must not go
// back. A match is polled always by this function, or always by phalanx_poll.
PhalanxCode phalanx_poll_at(PhalanxMatch handle, uint64_t nanoseconds);

// Takes the oldest event, as a JSON object with a `type`. If there is none, `count` becomes 0. An event
// that doesn't fit stays the oldest. Events pile up until they are taken.
PhalanxCode phalanx_next_event(PhalanxMatch handle, char *buffer, size_t capacity, size_t *count);

// Says whether the match has ended, or a poll has failed.
PhalanxCode phalanx_is_over(PhalanxMatch handle, bool *is_over);

// Gives an order by its name, such as "Move", with its fields as a JSON object, such as {"to": [64, 48]}.
// An `order_applied` or an `order_refused` event follows, with the `number` that is stored here.
PhalanxCode phalanx_order(PhalanxMatch handle,
                          const char *name,
                          const uint64_t *units,
                          size_t unit_count,
                          const char *fields,
                          uint32_t *number);

// In a lobby, says whether the player is ready: it is unless `is_ready` is 0. A `denied` event may follow
// any request: this one, and those from phalanx_set_team to phalanx_resign.
PhalanxCode phalanx_set_ready(PhalanxMatch handle, uint8_t is_ready);

// In a lobby, asks to join a team.
PhalanxCode phalanx_set_team(PhalanxMatch handle, uint16_t team);

// In a lobby, changes the player's name.
PhalanxCode phalanx_set_name(PhalanxMatch handle, const char *name);

// Says a line to everyone if `to_team` is 0, and otherwise to the player's team.
PhalanxCode phalanx_chat(PhalanxMatch handle, const char *line, uint8_t to_team);

// Pauses a match or a replay. On a server, that costs the player's budget of pauses.
PhalanxCode phalanx_pause(PhalanxMatch handle);

// Ends the player's own pause.
PhalanxCode phalanx_resume(PhalanxMatch handle);

// Gives up. The player may stay and watch.
PhalanxCode phalanx_resign(PhalanxMatch handle);

// Sets how fast a local match or a replay plays, from 0 to 1000, with 1 as real time.
PhalanxCode phalanx_set_speed(PhalanxMatch handle, double speed);

// Saves a local match while it goes on. A `saved` or a `save_failed` event follows.
PhalanxCode phalanx_save(PhalanxMatch handle, const char *path);

// Moves a replay to a tick, or to the nearest that it has. A `loaded` event follows.
PhalanxCode phalanx_seek(PhalanxMatch handle, uint32_t tick);

// Gives the units that the player sees in this frame, interpolated between two ticks, and then the
// buildings that it remembers. There are none before the world has loaded.
PhalanxCode phalanx_poses(PhalanxMatch handle, PhalanxPose *buffer, size_t capacity, size_t *count);

// Gives one unit's pose. If the unit is dead or unseen, the pose's id is PHALANX_NO_ID.
PhalanxCode phalanx_pose(PhalanxMatch handle, uint64_t id, PhalanxPose *pose);

// Gives the unit that is drawn at a point, or else the nearest one within `slack` world units of it, or
// else PHALANX_NO_ID.
PhalanxCode phalanx_pick_point(PhalanxMatch handle, float x, float y, float slack, uint64_t *id);

// Gives the ids of the units that are drawn in an area, wholly or partly. `owner` is a player,
// PHALANX_NO_PLAYER for the neutral units, or PHALANX_ANY_OWNER.
PhalanxCode phalanx_pick_box(PhalanxMatch handle,
                             PhalanxArea area,
                             int32_t owner,
                             uint64_t *buffer,
                             size_t capacity,
                             size_t *count);

// Gives the map's extent, as the scene has it.
PhalanxCode phalanx_map_size(PhalanxMatch handle, PhalanxMapSize *size);

// Gives each tile's index into the scene's terrains, row by row, as the player knows it. A `terrain` event
// says when that changes.
PhalanxCode phalanx_terrain(PhalanxMatch handle, uint8_t *buffer, size_t capacity, size_t *count);

// Cuts an area into `cell_count` cells, in rows of `columns` from its first corner. It sets those to 255
// whose centre the player's team sees now, and the others to 0.
PhalanxCode phalanx_fog(PhalanxMatch handle, PhalanxArea area, size_t columns, uint8_t *cells, size_t cell_count);

// Gives the later of the two ticks that the frame is between.
PhalanxCode phalanx_tick(PhalanxMatch handle, uint32_t *tick);

// Gives the hash of the world at that tick. Every copy of the match has the same.
PhalanxCode phalanx_hash(PhalanxMatch handle, uint64_t *hash);

// Gives the player's seat, or PHALANX_NO_PLAYER if it watches or has not been let in yet.
PhalanxCode phalanx_player(PhalanxMatch handle, uint16_t *player);

// Gives the phase, the seats as a lobby shows them, the end and any outage, as a JSON object.
PhalanxCode phalanx_status(PhalanxMatch handle, char *buffer, size_t capacity, size_t *count);

// Gives the map's size, the terrains, the kinds, the orders, the bots and the game's presentation, as a
// JSON object. It changes only with a `loaded` event.
PhalanxCode phalanx_scene(PhalanxMatch handle, char *buffer, size_t capacity, size_t *count);

// Gives what the game shows the player alone, such as its funds, as JSON. It may be `null`.
PhalanxCode phalanx_player_status(PhalanxMatch handle, char *buffer, size_t capacity, size_t *count);

// Gives an entity's component as JSON, or `null` if it has none. The fog does not hide it.
PhalanxCode phalanx_component(PhalanxMatch handle,
                              uint64_t id,
                              const char *name,
                              char *buffer,
                              size_t capacity,
                              size_t *count);

// Gives one number of a component for each of some entities, such as the health for their bars. `field` is
// "" if the component is a number itself. `numbers` has `id_count` elements too, and gets NaN where an
// entity lacks the component.
PhalanxCode phalanx_numbers(PhalanxMatch handle,
                            const char *name,
                            const char *field,
                            const uint64_t *ids,
                            size_t id_count,
                            double *numbers);

// Gives one of the world's resources, as JSON. The fog does not hide it.
PhalanxCode phalanx_resource(PhalanxMatch handle, const char *name, char *buffer, size_t capacity, size_t *count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PHALANX_H */
