// Runs every public method of the classes whose names end with Tests, and has what those share.
//
// They run in the repository's root. PHALANX names the program, and WORK an empty folder.

using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;

namespace Phalanx.Tests
{
    static class Harness
    {
        /// <summary>It only ends a test that waits for what never comes.</summary>
        static readonly TimeSpan Patience = TimeSpan.FromSeconds(60);

        static int Main()
        {
            // Its decimal comma must reach neither the JSON that is written nor that which is read.
            CultureInfo.CurrentCulture = new CultureInfo("de-DE");
            Equal("0,5", 0.5.ToString());

            var classes = typeof(Harness).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests"));
            var tests = classes.SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static)).ToList();
            int failures = tests.Count(test => !Passes(test));
            Console.WriteLine($"{tests.Count - failures} of {tests.Count} C# tests have passed");
            return failures == 0 && tests.Count > 0 ? 0 : 1;
        }

        static bool Passes(MethodInfo test)
        {
            Console.WriteLine($"test {test.Name}");
            try
            {
                test.Invoke(null, null);
                return true;
            }
            catch (TargetInvocationException failure)
            {
                Console.WriteLine($"failed: {failure.InnerException}");
                return false;
            }
        }

        public static void True(bool condition, string claim)
        {
            if (!condition)
            {
                throw new Exception($"it is not true that {claim}");
            }
        }

        public static void Equal<T>(T wanted, T value)
        {
            if (!Equals(wanted, value))
            {
                throw new Exception($"wanted `{wanted}`, but got `{value}`");
            }
        }

        public static T Throws<T>(Action call) where T : Exception
        {
            try
            {
                call();
            }
            catch (T thrown)
            {
                return thrown;
            }
            throw new Exception($"no {typeof(T).Name} was thrown");
        }

        public static void Fails(ErrorCode code, string part, Action call)
        {
            var thrown = Throws<PhalanxException>(call);
            Equal(code, thrown.Code);
            True(thrown.Message.Contains(part), $"\"{thrown.Message}\" has \"{part}\"");
        }

        public static void Until(Func<bool> isDone, Action step)
        {
            var waited = Stopwatch.StartNew();
            while (!isDone())
            {
                True(waited.Elapsed < Patience, "what the test waits for has come");
                step();
                Thread.Yield();
            }
        }

        public static JsonValue AwaitEvent(PhalanxMatch match, string type, Action step)
        {
            JsonValue happened = null;
            Until(() => TakeEvent(match, type, out happened), step);
            return happened;
        }

        static bool TakeEvent(PhalanxMatch match, string type, out JsonValue happened)
        {
            while (match.TryNextEvent(out happened))
            {
                if (happened["type"].AsString() == type)
                {
                    return true;
                }
            }
            return false;
        }

        public static ulong? HashIn(JsonValue json) => Convert.ToUInt64(json["hash"].AsString(), 16);

        public static string WorkPath(string name) => Path.Combine(Environment.GetEnvironmentVariable("WORK"), name);
    }

    /// <summary>A match under a virtual clock.</summary>
    sealed class Driver : IDisposable
    {
        /// <summary>Less than a tick, so that no frame steps over one.</summary>
        static readonly TimeSpan Frame = TimeSpan.FromMilliseconds(20);

        TimeSpan now;

        public Driver(PhalanxMatch match)
        {
            Match = match;
            match.Poll(now);
        }

        public PhalanxMatch Match { get; }

        public static Driver Duel(MatchOptions options = null) => new Driver(PhalanxMatch.Start("duel", options));

        public void Step() => Match.Poll(now += Frame);

        public void PlayUntil(uint tick) => Harness.Until(() => Match.Tick == tick, Step);

        public JsonValue PlayUntil(string type) => Harness.AwaitEvent(Match, type, Step);

        public void Dispose() => Match.Dispose();
    }

    /// <summary>A run of the program <c>phalanx</c>.</summary>
    sealed class Command : IDisposable
    {
        readonly Process process;

        public Command(string arguments)
        {
            string program = Environment.GetEnvironmentVariable("PHALANX");
            var start = new ProcessStartInfo(program, arguments + " --json");
            start.UseShellExecute = false;
            start.RedirectStandardOutput = true;
            process = Process.Start(start);
        }

        public JsonValue ReadLine() => JsonReader.Read(process.StandardOutput.ReadLine());

        /// <summary>Waits for it to succeed, and gives its last line.</summary>
        public JsonValue Finish()
        {
            string output = process.StandardOutput.ReadToEnd();
            process.WaitForExit();
            Harness.Equal(0, process.ExitCode);
            return JsonReader.Read(output.TrimEnd().Split('\n').Last());
        }

        public void Dispose()
        {
            if (!process.HasExited)
            {
                process.Kill();
            }
            process.Dispose();
        }
    }
}
