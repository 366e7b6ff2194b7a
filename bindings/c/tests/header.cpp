// Checks that the header is C++ too, that its names link from there, and that its layouts are those of its version.
#include <cstddef>

#include "phalanx.h"

static_assert(PHALANX_VERSION_MAJOR == 1, "a new major version may change what follows");
static_assert(sizeof(PhalanxCode) == 4 && sizeof(PhalanxMatch) == 8, "");
static_assert(sizeof(PhalanxArea) == 16 && sizeof(PhalanxMapSize) == 12, "");
static_assert(sizeof(PhalanxPose) == 32 && offsetof(PhalanxPose, x) == 8 && offsetof(PhalanxPose, kind) == 24, "");

int main() {
    return phalanx_check_version(PHALANX_VERSION) == PHALANX_OK ? 0 : 1;
}
