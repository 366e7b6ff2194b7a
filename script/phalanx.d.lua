---@meta
-- What a game in Lua can use, for lua-language-server. It is never run.

-- # Types

--- A thing in the world, such as a unit or a timer. No two ever share an id.
---@alias Entity integer

--- A seat, counted from 0. What is neutral has nil for its owner.
---@alias Player integer

--- A place or an offset in world units.
---@class Point
---@field x number To the right.
---@field y number Down.

--- The type of a stored value: `"boolean"`, `"integer"`, `"number"`, `"text"`, `"entity"`, `"point"` or
--- `"kind"`. `?` after a name makes it optional, and `[]` a list. A table of `Fields` is a type too.
--- A `"number"` lies between -32768 and 32768, and is rounded to a 65,536th.
---@alias Type string|table

--- The type of each field, by its name.
---@alias Fields table<string, Type>

--- Which units a search is for. Give at most one of the first three.
---@class Filter
---@field owner? Player Only this player's.
---@field allies_of? Player Only those of this player's team.
---@field enemies_of? Player Only those of other teams.
---@field kind? string Only those of this kind.
---@field with? string Only those with this component.
---@field except? Entity Not this one.
---@field sensors? boolean Sensors too, which a search by place otherwise passes over.

--- What a hook is told of a unit as it was.
---@class FormerUnit
---@field kind string Its kind.
---@field owner? Player Its owner.
---@field position Point Its centre.
---@field radius number Its radius.

--- All that the engine knows of a unit, besides what a `FormerUnit` has.
---@class Unit: FormerUnit
---@field velocity Point Its last step, in world units a tick.
---@field speed number Its speed on plain ground, in world units a second.
---@field sight number How far it sees.
---@field facing? number Its direction in degrees, from the right and clockwise, if it has one.
---@field destination? Point Where it marches to, or has arrived for.
---@field is_marching boolean Whether it is on its way.
---@field is_holding boolean Whether it stands firm.
---@field is_active boolean Whether it is in play.
---@field march_end? "arrived"|"gave_up"|"out_of_reach" How its last march has ended.

--- A unit's outline, and whether its contacts are reported.
---@class Collider
---@field shapes? { radius?: number, size?: Point, offset?: Point }[] Circles and boxes. Without any, it is the unit's disc.
---@field sensor? boolean It pushes nothing, and nothing pushes it.
---@field reports? boolean The contact callbacks hear of it. By default only a sensor reports.
---@field map? boolean Walls count as contacts too.

--- How stored values follow a new version of the game.
---@class Migration
---@field renamed_from? string The name that it had before.
---@field migrate? fun(old: any, version: integer): any Makes today's value of one that an older version has stored.

--- The options of a component, besides those of a `Migration`.
---@class ComponentOptions: Migration
---@field shown? "all"|"team" Whether the page and thin clients get it: all who see the unit, or only its team.

--- The options of a system.
---@class SystemOptions
---@field phase? "early"|"script"|"collision"|"late"|"cleanup" When in the tick it runs. By default `"script"`, before the units move.
---@field every? integer It runs once in so many ticks.
---@field before? string It comes just before this system, if they share a phase.

--- The result of a match.
---@class Verdict
---@field winners Player[] Nobody, in a draw.
---@field reason string A word of the game's own, such as `"conquest"`.
---@field scores? table<Player, integer> Each player's score.

--- A bar over each unit that has a shown component.
---@class Bar
---@field label string What it measures.
---@field component string The component.
---@field field? string The field that fills the bar.
---@field most integer|string The number, or the other field, that a full bar stands for.
---@field colour integer[] Red, green and blue, from 0 to 255.

--- A button that gives an order to the selected units.
---@class Button
---@field label string What it says.
---@field order string The order.
---@field hint? string What it does and costs.
---@field key? string The letter that presses it.
---@field kinds? string[] It is offered while units of these kinds are selected, and goes to those. By default it is always offered.
---@field unit? string The order's field that takes a unit, which the player then clicks.
---@field unit_kinds? string[] The kinds that this unit may be of.
---@field unit_whose? "any"|"ally"|"enemy" Whose it may be.
---@field point? string The field that takes a point, which the player then clicks.
---@field kind? string The field that takes a kind, which the player chooses first.
---@field choices? string[] The kinds to choose from.
---@field right_click? boolean A right click on such a unit or point gives the order too.
---@field fields? table The values of the order's other fields.

--- One of the page's own figures.
---@alias Figure "disc"|"square"|"soldier"|"worker"|"tank"|"artillery"|"jet"|"boat"|"animal"|"house"|"factory"|"tower"|"wall"|"gate"|"tree"|"crystal"|"flag"

-- # Declaring state

---@class GameLibrary
game = {}

--- Names the game. Raise the version when stored values need a `migrate` function. With `extends` the game has
--- all rules of the program's own, which for `phalanx` is the standard game.
---@param definition { name: string, version: integer, extends?: boolean }
function game.define(definition) end

--- State that an entity can have. With no fields it is a mere mark.
---@param name string
---@param fields Fields
---@param options? ComponentOptions
function game.component(name, fields, options) end

--- State that the world has once. It begins with every field at its default.
---@param name string
---@param fields Fields
---@param options? Migration
function game.resource(name, fields, options) end

--- A message that later phases of its tick can read. Thin clients get it if it is `shown` to `"all"`, to the
--- `"team"` of its integer field `player`, or where its point `at` is `"seen"`.
---@param name string
---@param fields Fields
---@param options? { shown?: "all"|"team"|"seen" }
function game.event(name, fields, options) end

--- A value that a scenario can give at its top.
---@param name string
---@param type Type
---@param options? Migration
function game.scenario_field(name, type, options) end

--- A value that a scenario can give in each kind.
---@param name string
---@param type Type
---@param options? Migration
function game.kind_field(name, type, options) end

--- The type of a list.
---@param item Type
---@return Type
function game.list(item) end

--- The type of a table whose keys are integers, texts, entities or kinds.
---@param key Type
---@param value Type
---@return Type
function game.map(key, value) end

--- The type of a value that may be nil.
---@param type Type
---@return Type
function game.optional(type) end

--- The type of a text that is one of these names. The first is its default.
---@param ... string
---@return Type
function game.choice(...) end

--- A field with a default, which it takes where a table, a scenario, an order or an older save leaves it out.
--- Without one, a table or a save gives zero, false or empty, and a scenario or an order is refused.
---@param type Type
---@param value any
---@return Type
function game.default(type, value) end

-- # Declaring rules

--- A function that runs in every tick. Those of one phase run in the order in which they are declared.
---@param name string
---@param options SystemOptions|fun() It may be left out.
---@param run? fun()
function game.system(name, options, run) end

--- Something that a player can tell its units. `units` are those named that are alive and the player's, and may be none.
--- A unit or a point among the fields may be any. To refuse the order, return the reason before changing anything.
---@param name string
---@param fields Fields
---@param apply fun(order: any, player: Player, units: Entity[]): string?
function game.order(name, fields, apply) end

--- Something that `world.after` can put off. It rings in the `"script"` phase. Until then it is an entity with a
--- component of this name, whose field `due` is its tick.
---@param name string
---@param fields Fields
---@param ring fun(value: any)
function game.timer(name, fields, ring) end

--- Runs once, after the scenario's units have been placed.
---@param run fun()
function game.on_start(run) end

--- Runs when an entity has gained a component, or with `"unit"` when a unit has come, the scenario's too.
--- It may be gone again by then.
---@param component string
---@param run fun(entity: Entity)
function game.on_added(component, run) end

--- Runs when an entity has lost a component or died with it. For `"unit"` the value is a `FormerUnit`.
---@param component string
---@param run fun(entity: Entity, value: any)
function game.on_removed(component, run) end

--- Runs when a unit has got another owner, kind or radius.
---@param run fun(unit: Entity, was: FormerUnit)
function game.on_altered(run) end

--- Runs when a unit whose collider reports has begun to touch another, or with nil the map.
---@param run fun(unit: Entity, other: Entity?)
function game.on_enter(run) end

--- Runs in each further tick of such a contact.
---@param run fun(unit: Entity, other: Entity?)
function game.on_stay(run) end

--- Runs when such a contact has ended. Either may be dead.
---@param run fun(unit: Entity, other: Entity?)
function game.on_leave(run) end

--- Runs when a player has resigned, was kicked or has stayed away for good.
---@param run fun(player: Player)
function game.on_forfeit(run) end

--- Runs once a match of an older version has been loaded, after each `migrate` function.
---@param run fun(version: integer)
function game.on_upgrade(run) end

--- Says after each tick whether the match is decided. While it gives nil, the verdicts that were declared
--- before it are asked, and that of an extended game. It may only read.
---@param decide fun(): Verdict?
function game.verdict(decide) end

--- Says whether a player is out of a match that goes on, so that a server need not wait for it. It may only read.
---@param is_out fun(player: Player): boolean
function game.is_out(is_out) end

--- Says how far the units of a kind see, once, before there are any. Nil is no sight at all.
--- Without this function, it is the kind's `sight` in the scenario, or 12 world units.
---@param range_of fun(kind: string): number?
function game.sight(range_of) end

--- Lets every player see everything.
function game.without_fog() end

--- A player that is a program. It may read the whole world, and acts by `world.order` alone. What it puts into
--- `memory`, which has the fields of that option, is there in its next call, but not after a restart.
---@param name string
---@param options { every?: integer, memory?: Fields }|fun(player: Player, memory: any) It may be left out.
---@param think? fun(player: Player, memory: any)
function game.bot(name, options, think) end

--- Takes out a system of the extended game, which frees its name.
---@param name string
function game.without_system(name) end

--- Takes out an order of the extended game, which frees its name.
---@param name string
function game.without_order(name) end

-- # Declaring the page

--- Tells the players what it takes to win.
---@param sentence string
function game.goal(sentence) end

--- How the units of a kind are drawn: as a figure, or as a PNG file under the game's `images/` that faces right.
---@param kind string
---@param look { figure?: Figure, image?: string }
function game.look(kind, look) end

--- A number that each player is shown, such as its wood. The function may only read.
---@param label string
---@param count fun(player: Player): integer
function game.counter(label, count) end

--- Draws a bar over units.
---@param bar Bar
function game.bar(bar) end

--- Offers an order.
---@param button Button
function game.button(button) end

-- # Time, players and the scenario

---@class WorldLibrary
world = {}

--- The ticks that the match has taken.
---@return integer
function world.tick() end

--- The whole number of ticks that is nearest to a time.
---@param seconds number
---@return integer
function world.ticks(seconds) end

--- All players, as a list.
---@return Player[]
function world.players() end

--- Whether two players are in one team. What is neutral has no allies.
---@param a Player?
---@param b Player?
---@return boolean
function world.are_allies(a, b) end

--- Whether two players are in different teams. What is neutral has no enemies.
---@param a Player?
---@param b Player?
---@return boolean
function world.are_enemies(a, b) end

--- The names of the scenario's kinds.
---@return string[]
function world.kinds() end

--- The usual radius of a kind's units.
---@param kind string
---@return number
function world.kind_radius(kind) end

--- A field at the top of the scenario, or nil if it is not given.
---@param name string
---@return any
function world.scenario_field(name) end

--- A field of a kind, or nil if it is not given.
---@param kind string
---@param name string
---@return any
function world.kind_field(kind, name) end

--- A number that the extended game keeps for each player. The standard game has `"funds"` and `"score"`.
---@param player Player
---@param name string
---@return integer
function world.player_value(player, name) end

--- Sets such a number, at once.
---@param player Player
---@param name string
---@param value integer
function world.set_player_value(player, name, value) end

-- # Reading and writing state

--- Whether an entity has a component.
---@param entity Entity
---@param component string
---@return boolean
function world.has(entity, component) end

--- A copy of an entity's component, or nil. Changing the copy changes nothing until it is `set`.
---@param entity Entity
---@param component string
---@return any
function world.get(entity, component) end

--- Replaces the whole of a component that an entity has, at once. A field that is left out takes its default.
---@param entity Entity
---@param component string
---@param value any
function world.set(entity, component, value) end

--- Replaces one field of it, at once.
---@param entity Entity
---@param component string
---@param field string
---@param value any
function world.set_field(entity, component, field, value) end

--- The entities that have a component, always in the same order.
---@param component string
---@return Entity[]
function world.all(component) end

--- Calls a function with each of those and its component. The fields that it changes in that table are written back.
--- A component that is a plain value, such as the standard game's `health`, is written only by `world.set`.
---@param component string
---@param visit fun(entity: Entity, value: any)
function world.each(component, visit) end

--- One field of all components of a name, or without a field the whole of each, in the order of `world.all`.
--- This is the fastest way to go through many.
---@param component string
---@param field? string
---@return any[]
function world.column(component, field) end

--- Writes such a list back, at once.
---@param component string
---@param field string?
---@param values any[]
function world.set_column(component, field, values) end

--- A copy of a resource.
---@param name string
---@return any
function world.resource(name) end

--- Replaces a resource, at once.
---@param name string
---@param value any
function world.set_resource(name, value) end

--- The events of a name from the earlier phases of this tick.
---@param name string
---@return any[]
function world.events(name) end

-- # Asking about units

--- Whether an entity exists. Nil does not.
---@param entity Entity?
---@return boolean
function world.is_alive(entity) end

--- A unit's centre, or nil for an entity that is no unit.
---@param unit Entity
---@return Point?
function world.position(unit) end

--- A unit's kind.
---@param unit Entity
---@return string?
function world.kind(unit) end

--- A unit's owner, or nil if it is neutral or gone.
---@param unit Entity
---@return Player?
function world.owner(unit) end

--- Whether a unit is on its way.
---@param unit Entity
---@return boolean
function world.is_marching(unit) end

--- All about a unit.
---@param unit Entity
---@return Unit?
function world.unit(unit) end

--- The distance between two centres or points, or nil if a unit is gone.
---@param a Entity|Point
---@param b Entity|Point
---@return number?
function world.distance(a, b) end

--- The same between their discs. It is negative where they overlap.
---@param a Entity|Point
---@param b Entity|Point
---@return number?
function world.gap(a, b) end

--- Whether a player's team sees a unit or a point, by its units' eyes even in a game without fog.
---@param player Player
---@param what Entity|Point
---@return boolean
function world.sees(player, what) end

--- All units that pass a filter, those out of play too. It looks at every unit of the world.
---@param filter? Filter
---@return Entity[]
function world.units(filter) end

--- The units that reach within a distance of a point.
---@param centre Point
---@param radius number
---@param filter? Filter
---@return Entity[]
function world.in_radius(centre, radius, filter) end

--- The units that reach into the box between two corners.
---@param a Point
---@param b Point
---@param filter? Filter
---@return Entity[]
function world.in_rect(a, b, filter) end

--- The nearest unit within a range, and the distance to its outline.
---@param point Point
---@param range number
---@param filter? Filter
---@return Entity?
---@return number?
function world.nearest(point, range, filter) end

--- So many of the nearest, the nearest first.
---@param point Point
---@param range number
---@param count integer
---@param filter? Filter
---@return Entity[]
function world.nearest_k(point, range, count, filter) end

--- The first unit on a line, and how far along it is.
---@param from Point
---@param to Point
---@param filter? Filter
---@return Entity?
---@return number?
function world.cast(from, to, filter) end

-- # Terrain and ways

--- The map's far corner.
---@return Point
function world.size() end

--- The name of the terrain at a point, or nil off the map.
---@param point Point
---@return string?
function world.terrain_at(point) end

--- The height of the terrain at a point.
---@param point Point
---@return integer
function world.height_at(point) end

--- Whether the terrain leaves room for a unit of a kind at a point. Other units don't count.
---@param kind string
---@param point Point
---@return boolean
function world.fits(kind, point) end

--- Whether the terrain lets one see along a line.
---@param from Point
---@param to Point
---@return boolean
function world.is_sight_clear(from, to) end

--- Whether it lets a shot pass.
---@param from Point
---@param to Point
---@return boolean
function world.is_shot_clear(from, to) end

--- Whether a unit knows of a way to a point, or to `within` a distance of it.
---@param unit Entity
---@param to Point
---@param within? number
---@return boolean
function world.can_reach(unit, to, within) end

--- The seconds that this way takes, or nil if there is none or it is too long to find.
---@param unit Entity
---@param to Point
---@param within? number
---@return number?
function world.time_to(unit, to, within) end

--- The corners of this way, or nil likewise.
---@param unit Entity
---@param to Point
---@param within? number
---@return Point[]?
function world.way_to(unit, to, within) end

-- # Commands

--- Makes a unit, with components by their names. Its id can be stored and used in commands at once.
---@param kind string
---@param owner Player?
---@param at Point
---@param components? table<string, any>
---@return Entity
function world.spawn(kind, owner, at, components) end

--- Makes an entity that has components and no body.
---@param components? table<string, any>
---@return Entity
function world.create(components) end

--- Ends an entity, with all its components.
---@param entity Entity
function world.despawn(entity) end

--- Gives an entity a component that it lacks.
---@param entity Entity
---@param component string
---@param value? any
function world.add(entity, component, value) end

--- Takes a component from an entity.
---@param entity Entity
---@param component string
function world.remove(entity, component) end

--- Sends an event.
---@param name string
---@param value? any
function world.emit(name, value) end

--- Has a timer ring so many seconds from now, and a tick at least. To cancel it, despawn what this gives.
---@param seconds number
---@param timer string
---@param value? any
---@return Entity
function world.after(seconds, timer, value) end

--- Gives an order as a player would, with its fields as in a scenario. It applies after the other commands.
---@param player Player
---@param units Entity[]
---@param name string
---@param fields? table
function world.order(player, units, name, fields) end

--- Has a unit march to a point, or as near as it can get.
---@param unit Entity
---@param to Point
function world.move(unit, to) end

--- Has a unit rest where it is.
---@param unit Entity
function world.stop(unit) end

--- Has a unit stand firm until its next `move` or `stop`.
---@param unit Entity
function world.hold(unit) end

--- Puts a unit somewhere else.
---@param unit Entity
---@param at Point
function world.place(unit, at) end

--- Knocks a unit away, at `impulse` over its mass in world units a second.
---@param unit Entity
---@param impulse Point
function world.impulse(unit, impulse) end

--- Has a unit at rest turn to a direction, at its kind's rate.
---@param unit Entity
---@param degrees number
function world.turn_to(unit, degrees) end

--- Has a unit face a direction without turning.
---@param unit Entity
---@param degrees number
function world.set_facing(unit, degrees) end

--- Takes a unit out of play, or brings it back.
---@param unit Entity
---@param is_active boolean
function world.set_active(unit, is_active) end

--- Gives a unit to a player, or to nobody.
---@param unit Entity
---@param owner Player?
function world.set_owner(unit, owner) end

--- Turns a unit into another kind. It keeps its components.
---@param unit Entity
---@param kind string
function world.set_kind(unit, kind) end

--- Gives a unit another radius.
---@param unit Entity
---@param radius number
function world.set_radius(unit, radius) end

--- Gives a unit a speed up to its kind's `top_speed`, or with nil its kind's again.
---@param unit Entity
---@param speed number?
function world.set_speed(unit, speed) end

--- Gives a unit a range of sight, or with nil its kind's again.
---@param unit Entity
---@param range number?
function world.set_sight(unit, range) end

--- Hides a unit from other teams or reveals it: to all, or to the team of one player.
---@param unit Entity
---@param visibility "normal"|"hidden"|"revealed"
---@param to? Player
function world.set_visibility(unit, visibility, to) end

--- Gives a unit a collider in place of any that it has, or with nil takes that away.
---@param unit Entity
---@param collider Collider?
function world.set_collider(unit, collider) end

--- Gives the tile that holds a point a terrain.
---@param at Point
---@param terrain string
function world.set_terrain(at, terrain) end

--- Gives it to every tile whose centre lies in the box between two corners.
---@param a Point
---@param b Point
---@param terrain string
function world.fill_terrain(a, b, terrain) end
