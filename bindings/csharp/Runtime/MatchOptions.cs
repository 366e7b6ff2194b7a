// How a match is opened.

using System.Collections.Generic;

namespace Phalanx
{
    /// <summary>How a match is opened. Those options that mean nothing to a match are passed over.</summary>
    public sealed class MatchOptions
    {
        /// <summary>The folder of a game in Lua.</summary>
        public string Game { get; set; }

        /// <summary>The player's name.</summary>
        public string Name { get; set; } = "";

        /// <summary>The player's seat in a local match. In a replay, the seat whose fog is shown.</summary>
        public ushort? Player { get; set; }

        /// <summary>The bot of each other seat of a local match.</summary>
        public string Bot { get; set; }

        /// <summary>The bots of single seats, which overrule <see cref="Bot"/>.</summary>
        public Dictionary<ushort, string> Bots { get; } = new Dictionary<ushort, string>();

        /// <summary>A bot that gives the player's orders.</summary>
        public string Autopilot { get; set; }

        /// <summary>A seed in place of the scenario's.</summary>
        public ulong? Seed { get; set; }

        /// <summary>The tick at which a local match ends at the latest.</summary>
        public uint? TickLimit { get; set; }

        /// <summary>The team to ask for in a server's lobby.</summary>
        public ushort? Team { get; set; }

        /// <summary>Whether the player is ready as soon as a server's match has loaded. By default it is.</summary>
        public bool Ready { get; set; } = true;

        /// <summary>Whether to show all, as to a spectator.</summary>
        public bool Reveal { get; set; }

        /// <summary>The names of the game's events that are to be among the match's.</summary>
        public List<string> Events { get; } = new List<string>();

        /// <summary>Whether opening and ticks run on a thread of the match's own.</summary>
        public bool Background { get; set; }

        /// <summary>The threads that share a tick's work.</summary>
        public int? Threads { get; set; }

        internal string ToJson() => JsonWriter.Write(new Fields
        {
            ["game"] = Game,
            ["name"] = Name ?? "",
            ["player"] = Player,
            ["bot"] = Bot,
            ["bots"] = Bots,
            ["autopilot"] = Autopilot,
            ["seed"] = Seed,
            ["tick_limit"] = TickLimit,
            ["team"] = Team,
            ["ready"] = Ready,
            ["reveal"] = Reveal,
            ["events"] = Events,
            ["background"] = Background,
            ["threads"] = Threads,
        });
    }
}
