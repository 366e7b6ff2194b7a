// Declares what the sample uses of Unity, so that a compiler can check the sample's use of the wrapper.
// It is never run.

namespace UnityEngine
{
    public class MonoBehaviour { }

    public enum PrimitiveType { Sphere }

    public struct Color
    {
        public static Color blue, red;
    }

    public struct Quaternion
    {
        public static Quaternion Euler(float x, float y, float z) => default(Quaternion);
    }

    public struct Vector3
    {
        public static Vector3 one;
        public float x, y, z;

        public Vector3(float x, float y, float z) : this() { }

        public static Vector3 operator *(Vector3 vector, float factor) => vector;
    }

    public struct Ray
    {
        public Vector3 origin, direction;

        public Vector3 GetPoint(float distance) => origin;
    }

    public abstract class Transform
    {
        public Vector3 position, localScale;

        public abstract void SetPositionAndRotation(Vector3 position, Quaternion rotation);
    }

    public abstract class Camera
    {
        public static Camera main;
        public Transform transform;

        public abstract Ray ScreenPointToRay(Vector3 point);
    }

    public class Material
    {
        public Color color;
    }

    public class Renderer
    {
        public bool enabled;
        public Transform transform;
        public Material material;
    }

    public abstract class GameObject
    {
        public static GameObject CreatePrimitive(PrimitiveType type) => null;

        public abstract T GetComponent<T>();
    }

    public static class Input
    {
        public static Vector3 mousePosition;

        public static bool GetMouseButtonDown(int button) => false;
    }

    public static class Debug
    {
        public static void Log(object message) { }
    }
}
