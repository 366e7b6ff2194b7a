// Tests a live match on a server on loopback.

using System;
using System.Threading;
using static Phalanx.Tests.Harness;

namespace Phalanx.Tests
{
    static class ServerTests
    {
        public static void AClientUsesTheLobbyAndEndsWithTheServersHash()
        {
            const string network = "--listen 127.0.0.1:0 --api 127.0.0.1:0 --no-http";
            var options = new MatchOptions { Ready = false, Background = true };
            using (var server = new Command($"serve duel --once --bot 1=rush {network} --data \"{WorkPath("host")}\""))
            {
                ulong? hash;
                using (var match = PhalanxMatch.Join(server.ReadLine()["invite"].AsString(), options))
                {
                    hash = Play(match);
                }
                Equal(HashIn(server.Finish()), hash);
            }
        }

        static ulong? Play(PhalanxMatch match)
        {
            Action frame = () =>
            {
                match.Poll();
                Thread.Sleep(1);
            };
            AwaitEvent(match, "loaded", frame);
            Equal("lobby", match.GetStatus()["phase"].AsString());
            match.SetName("Ædda");
            Until(() => match.GetStatus()["seats"][0]["name"].AsString() == "Ædda", frame);
            match.SetTeam(999);
            AwaitEvent(match, "denied", frame);
            match.Chat("viel \"Glück\" 🍀", toTeam: true);
            JsonValue chat = AwaitEvent(match, "chat", frame);
            Equal("viel \"Glück\" 🍀", chat["line"].AsString());
            True(chat["to_team"].AsBool(), "the line is for the team");

            match.SetReady(true);
            Until(() => match.Tick >= 10, frame);
            match.Resign();
            Equal("[1]", AwaitEvent(match, "ended", frame)["winners"].ToString());
            return match.Hash;
        }
    }
}
