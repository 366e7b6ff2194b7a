// Plays a duel against a bot. Add it to an empty object, press Play, and right-click to send your army.

using System.Collections.Generic;
using Phalanx;
using UnityEngine;

public sealed class Duel : MonoBehaviour
{
    // A pose's Y runs down the map, so it is Unity's -Z.
    static readonly Vector3 CameraPosition = new Vector3(64, 90, -48);

    readonly List<Renderer> spheres = new List<Renderer>();
    PhalanxMatch match;
    UnitPose[] poses;

    void OnEnable()
    {
        match = PhalanxMatch.Start("duel", new MatchOptions { Bot = "rush", Background = true });
        Camera.main.transform.SetPositionAndRotation(CameraPosition, Quaternion.Euler(90, 0, 0));
    }

    // The editor calls this before it reloads scripts, too.
    void OnDisable() => match?.Dispose();

    void Update()
    {
        match.Poll();
        while (match.TryNextEvent(out JsonValue happened))
        {
            Debug.Log(happened);
        }
        if (match.Tick != null && Input.GetMouseButtonDown(1))
        {
            SendArmy(Camera.main.ScreenPointToRay(Input.mousePosition));
        }
        Draw();
    }

    void SendArmy(Ray pointer)
    {
        Vector3 ground = pointer.GetPoint(-pointer.origin.y / pointer.direction.y);
        ulong[] army = match.PickBox(match.GetMapSize().Area, match.Player);
        match.Order("AttackMove", army, new Fields { ["to"] = new[] { ground.x, -ground.z } });
    }

    void Draw()
    {
        int count = match.GetPoses(ref poses);
        while (spheres.Count < count)
        {
            spheres.Add(GameObject.CreatePrimitive(PrimitiveType.Sphere).GetComponent<Renderer>());
        }
        for (int index = 0; index < spheres.Count; index++)
        {
            spheres[index].enabled = index < count;
            if (index < count)
            {
                Show(spheres[index], poses[index]);
            }
        }
    }

    void Show(Renderer sphere, UnitPose pose)
    {
        sphere.transform.position = new Vector3(pose.X, 0, -pose.Y);
        sphere.transform.localScale = Vector3.one * (2 * pose.Radius);
        sphere.material.color = pose.Player == match.Player ? Color.blue : Color.red;
    }
}
