// Tests local matches, saves and replays, under a virtual clock.

using System;
using System.Linq;
using static Phalanx.Tests.Harness;

namespace Phalanx.Tests
{
    static class LocalTests
    {
        const int DuelArmy = 15;

        public static void AnOrderWithFractionsMovesAPickedUnit()
        {
            using (var duel = Driver.Duel())
            {
                ulong engineer = duel.Match.PickPoint(16, 54).Value;
                var fields = new Fields { ["to"] = new[] { 16.5f, 60.5f } };
                uint number = duel.Match.Order("Move", new[] { engineer }, fields);
                Equal<long>(number, duel.PlayUntil("order_applied")["order"].AsLong());
                True(duel.Match.TryGetPose(engineer, out UnitPose pose), "the engineer is seen");
                Equal(PoseFlags.Marching, pose.Flags);
                duel.PlayUntil(120);
                Equal(engineer, duel.Match.PickPoint(16.5f, 60.5f));
                Equal(null, duel.Match.PickPoint(16, 54));
            }
        }

        public static void ANumberWithAnExponentIsAccepted()
        {
            using (var duel = Driver.Duel())
            {
                ulong[] engineer = { duel.Match.PickPoint(16, 54).Value };
                duel.Match.Order("Move", engineer, new Fields { ["to"] = new[] { 1.5e-7f, 54 } });
                Equal(0, duel.PlayUntil("order_applied")["order"].AsLong());
            }
        }

        public static void ThePosesGrowASmallArrayAndAgreeWithPicking()
        {
            using (var duel = Driver.Duel(new MatchOptions { Player = 1 }))
            {
                var poses = new UnitPose[1];
                int count = duel.Match.GetPoses(ref poses);
                var own = poses.Take(count).Where(pose => pose.Player == duel.Match.Player).ToList();
                Area map = duel.Match.GetMapSize().Area;
                Equal(DuelArmy, own.Count);
                True(own.Select(pose => pose.Id).SequenceEqual(duel.Match.PickBox(map, 1)), "the box picks the army");
                Equal(DuelArmy, duel.Match.PickBox(map).Length);
                Equal(0, duel.Match.PickBox(map, 0).Length);

                UnitPose factory = own.Single(pose => pose.X == 112 && pose.Y == 48);
                Equal("factory", duel.Match.GetScene()["kinds"][factory.Kind]["name"].AsString());
            }
        }

        public static void AFrameWithoutEventsAllocatesNothing()
        {
            using (var duel = Driver.Duel())
            {
                UnitPose[] poses = null;
                var fog = new byte[4];
                Action frame = () =>
                {
                    duel.Step();
                    while (duel.Match.TryNextEvent(out JsonValue _))
                    {
                    }
                    duel.Match.GetPoses(ref poses);
                    duel.Match.GetFog(new Area(0, 0, 8, 8), 2, fog);
                    True(!duel.Match.IsOver && duel.Match.Tick != null && duel.Match.Player == 0, "the match runs");
                };
                True(BytesAllocatedBy(frame, 10) > 0, "the first frames' allocations are counted");
                Equal(0, BytesAllocatedBy(frame, 100));
            }
        }

        static long BytesAllocatedBy(Action frame, int frames)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int count = 0; count < frames; count++)
            {
                frame();
            }
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        public static void TheGroundTheFogAndTheStateCanBeRead()
        {
            using (var duel = Driver.Duel())
            {
                PhalanxMatch match = duel.Match;
                Equal(128 * 96, match.GetTerrain().Length);
                var fog = new byte[4];
                match.GetFog(match.GetMapSize().Area, 4, fog);
                Equal("FF-00-00-00", BitConverter.ToString(fog));

                ulong[] ids = { match.PickPoint(16, 48).Value, UnitPose.NoId };
                var healths = new double[2];
                match.GetNumbers("health", "", ids, 2, healths);
                Equal(match.GetComponent(ids[0], "health").AsDouble(), healths[0]);
                Equal(double.NaN, healths[1]);
                Equal(600, match.GetResource("accounts")["players"][0]["funds"].AsLong());
                Equal(600, match.GetPlayerStatus()["accounts"][0]["funds"].AsLong());
            }
        }

        public static void AGameInLuaTakesItsOwnOrder()
        {
            var options = new MatchOptions { Game = "script/starter", Bots = { [1] = "pilgrim" } };
            using (var game = new Driver(PhalanxMatch.Start("script/starter/scenario.ron", options)))
            {
                game.Match.Order("Smite", new ulong[0], new Fields { ["at"] = new[] { 80, 32 } });
                True(game.PlayUntil("order_refused")["message"].AsString().Contains("10 favour"), "the script refuses");
                game.Match.SetSpeed(100);
                JsonValue end = game.PlayUntil("ended");
                Equal("player 1 won (favour)", end["message"].AsString());
                True(game.Match.IsOver, "the match is over");
            }
        }

        public static void ASaveLoadsWithItsHash()
        {
            string path = WorkPath("größe 💾.replay");
            using (var duel = Driver.Duel(new MatchOptions { Bot = "rush", Seed = 7 }))
            {
                duel.PlayUntil(20);
                ulong? hash = duel.Match.Hash;
                duel.Match.Save(path);
                Equal(path, duel.PlayUntil("saved")["path"].AsString());
                using (var loaded = new Driver(PhalanxMatch.Load(path)))
                {
                    Equal(20u, loaded.Match.Tick);
                    Equal(hash, loaded.Match.Hash);
                }
            }
        }

        public static void AReplayCanBeWoundAndPlaysToItsHash()
        {
            string path = WorkPath("watched.replay");
            using (var run = new Command($"run duel --bot rush --ticks 150 --record \"{path}\""))
            {
                ulong? hash = HashIn(run.Finish());
                using (var replay = new Driver(PhalanxMatch.Watch(path)))
                {
                    replay.Match.Pause();
                    replay.Match.Seek(100);
                    replay.Step();
                    Equal(100u, replay.Match.Tick);
                    replay.Match.Resume();
                    replay.PlayUntil(150);
                    Equal(hash, replay.Match.Hash);
                    Equal(null, replay.Match.Player);
                }
            }
        }

        public static void TheLibrarysErrorsAreExceptionsWithItsMessages()
        {
            Fails(ErrorCode.Content, "größe", () => PhalanxMatch.Load(WorkPath("größe")));
            using (var duel = Driver.Duel())
            {
                Fails(ErrorCode.Argument, "Mvoe", () => duel.Match.Order("Mvoe", new ulong[0]));
                Fails(ErrorCode.NotNow, "only a replay", () => duel.Match.Seek(0));
            }
            var faulty = new MatchOptions { Game = "bindings/c/tests/games/faulty" };
            using (var game = new Driver(PhalanxMatch.Start("bindings/c/tests/games/empty.ron", faulty)))
            {
                Fails(ErrorCode.Rules, "a planted fault", () => game.PlayUntil(100));
            }
        }

        public static void ArgumentsThatTheLibraryCouldNotCheckAreRefused()
        {
            using (var duel = Driver.Duel())
            {
                Throws<ArgumentNullException>(() => duel.Match.Chat(null));
                Throws<ArgumentException>(() => duel.Match.Chat("cut\0short"));
                Throws<ArgumentException>(() => duel.Match.Chat("half a pair: \ud800"));
                Throws<ArgumentOutOfRangeException>(
                    () => duel.Match.GetNumbers("health", "", new ulong[2], 2, new double[1]));
                Throws<OverflowException>(() => duel.Match.Poll(TimeSpan.FromSeconds(-1)));
            }
        }

        public static void ADisposedMatchThrowsAndCanBeDisposedOfAgain()
        {
            var match = PhalanxMatch.Start("duel");
            Equal(null, match.Tick);
            match.Dispose();
            match.Dispose();
            Throws<ObjectDisposedException>(match.Poll);
            Throws<ObjectDisposedException>(() => match.GetStatus());
        }
    }
}
