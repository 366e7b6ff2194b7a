// Tests that the wrapper keeps up with phalanx.h, and that its folder is a package.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;
using static Phalanx.Tests.Harness;

namespace Phalanx.Tests
{
    static class HeaderTests
    {
        const string Package = "bindings/csharp";

        static readonly string Header = Regex.Replace(File.ReadAllText("bindings/c/include/phalanx.h"), "//.*", "");

        static readonly Dictionary<Type, string> CTypes = new Dictionary<Type, string>
        {
            [typeof(byte)] = "uint8_t",
            [typeof(ushort)] = "uint16_t",
            [typeof(int)] = "int32_t",
            [typeof(uint)] = "uint32_t",
            [typeof(ulong)] = "uint64_t",
            [typeof(UIntPtr)] = "size_t",
            [typeof(IntPtr)] = "uint8_t*",
            [typeof(float)] = "float",
            [typeof(double)] = "double",
            [typeof(ErrorCode)] = "PhalanxCode",
            [typeof(Origin)] = "uint32_t",
            [typeof(PoseFlags)] = "uint32_t",
            [typeof(UnitPose)] = "PhalanxPose",
            [typeof(Area)] = "PhalanxArea",
            [typeof(MapSize)] = "PhalanxMapSize",
        };

        static string InC(Type type) => type.HasElementType ? InC(type.GetElementType()) + "*" : CTypes[type];

        /// <summary>The type in a declaration of the header, in the words of <see cref="InC"/>.</summary>
        static string TypeIn(string declaration)
        {
            string type = Regex.Replace(declaration.Trim(), @"\w+$|const|\s", "");
            return Regex.Replace(type, "char|bool", "uint8_t").Replace("PhalanxMatch", "uint64_t");
        }

        static IEnumerable<GroupCollection> Find(string pattern, string text)
        {
            return Regex.Matches(text, pattern).Cast<Match>().Select(found => found.Groups);
        }

        static void SameSet(IEnumerable<string> inHeader, IEnumerable<string> inWrapper)
        {
            True(inHeader.Any(), "the header has some");
            Equal("", string.Join("; ", inHeader.Except(inWrapper).Select(it => $"the wrapper lacks {it}")));
            Equal("", string.Join("; ", inWrapper.Except(inHeader).Select(it => $"the header lacks {it}")));
        }

        static string Signature(string result, string name, IEnumerable<string> parameters)
        {
            return $"{result} {name}({string.Join(",", parameters)})";
        }

        public static void EveryFunctionIsDeclaredWithItsTypes()
        {
            var inHeader = Find(@"(\w+[ *]+(phalanx_\w+))\(([^)]*)\)", Header).Select(it =>
                Signature(TypeIn(it[1].Value), it[2].Value, it[3].Value.Split(',').Select(TypeIn)));
            var inWrapper = typeof(Native).GetMethods(BindingFlags.Public | BindingFlags.Static).Select(it =>
                Signature(InC(it.ReturnType), it.Name, it.GetParameters().Select(each => InC(each.ParameterType))));
            SameSet(inHeader, inWrapper);
        }

        public static void EveryFunctionIsUsedByTheWrapper()
        {
            string code = string.Concat(Directory.GetFiles(Package + "/Runtime", "*.cs").Select(File.ReadAllText));
            var used = Find(@"Native\.(phalanx_\w+)", code).Select(it => it[1].Value);
            SameSet(Find(@"\b(phalanx_\w+)\(", Header).Select(it => it[1].Value), used);
        }

        static string Plain(string name) => name.Replace("_", "").ToLowerInvariant();

        public static void EveryStructHasItsFieldsInOrder()
        {
            var inHeader = Find(@"struct \{([^}]*);\s*\} (\w+);", Header).Select(it =>
            {
                var fields = it[1].Value.Split(';').Select(field => TypeIn(field) + Plain(field.Split(' ').Last()));
                return Signature("struct", it[2].Value, fields);
            });
            var inWrapper = new[] { typeof(UnitPose), typeof(Area), typeof(MapSize) }.Select(type =>
            {
                var fields = type.GetFields(BindingFlags.Public | BindingFlags.Instance);
                return Signature("struct", InC(type), fields.Select(field => InC(field.FieldType) + Plain(field.Name)));
            });
            SameSet(inHeader, inWrapper);
        }

        static void SameConstants(string prefix, Type type)
        {
            var inHeader = Find(prefix + @"(\w+)[ =]+(\d+)", Header).Select(it => $"{Plain(it[1].Value)}={it[2]}");
            var values = Enum.GetValues(type).Cast<Enum>().Where(value => Convert.ToInt64(value) != 0);
            SameSet(inHeader, values.Select(value => $"{Plain(value.ToString())}={value:D}"));
        }

        public static void EveryConstantHasItsValue()
        {
            SameConstants("PHALANX_ERROR_", typeof(ErrorCode));
            SameConstants("PHALANX_ORIGIN_", typeof(Origin));
            SameConstants("PHALANX_POSE_", typeof(PoseFlags));
            Equal(new Version((int)Native.Version >> 16, (int)Native.Version & 0xFFFF), PhalanxMatch.LibraryVersion);
        }

        public static void EveryOptionOfTheLibraryCanBeSet()
        {
            // The library lists all options when it refuses one.
            byte[] unknown = Utf8.Encode("{\"unknown\":0}", "options");
            ErrorCode code = Native.phalanx_open(Origin.Scenario, Utf8.Encode("duel", "source"), unknown, out ulong _);
            string message = Throws<PhalanxException>(() => PhalanxException.ThrowIfFailed(code)).Message;
            var known = Find(@"`(\w+)`", message).Select(it => it[1].Value).Skip(1);
            SameSet(known, JsonReader.Read(new MatchOptions().ToJson()).Members.Keys);
        }

        /// <summary>Unity ignores a file without one, in a package that it can't write to.</summary>
        public static void EveryFileThatUnitySeesHasAMetaFile()
        {
            var paths = Directory.GetFileSystemEntries(Package, "*", SearchOption.AllDirectories);
            var seen = paths.Where(path => !Regex.IsMatch(path, @"~|/\.|phalanx_c\.")).ToList();
            var metas = seen.Where(path => path.EndsWith(".meta")).ToList();
            Equal("", string.Join(" ", seen.Except(metas).Where(path => !metas.Contains(path + ".meta"))));
            var guids = metas.Select(path => Regex.Match(File.ReadAllText(path), "guid: [0-9a-f]{32}").Value);
            Equal(seen.Count - metas.Count, guids.Where(guid => guid != "").Distinct().Count());
        }
    }
}
