/* Defines what platform.h has Lua use, and the libraries that mlua names but no sandbox opens. */

void (*phalanx_lua_throw)(struct lua_State *state);

#undef luaopen_io
#undef luaopen_os
#undef luaopen_package
#undef luaL_openlibs

int luaopen_io(struct lua_State *state) { __builtin_trap(); }
int luaopen_os(struct lua_State *state) { __builtin_trap(); }
int luaopen_package(struct lua_State *state) { __builtin_trap(); }
void luaL_openlibs(struct lua_State *state) { __builtin_trap(); }
