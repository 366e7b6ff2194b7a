// The little of WebGL2 that every pass needs: programs, textures, and quads drawn as instances.

const PREAMBLE = `#version 300 es
precision highp float;
precision highp int;
// The centre of the screen in units, and clip space's size for a unit.
uniform vec4 camera;
// Device pixels for a unit, and for a CSS pixel.
uniform vec2 pixels;
// Toward the sun, which stands at the top left.
const vec2 SUN = vec2(-0.6, -0.8);
const float TAU = 6.2831853;

// A smoothstep that falls, which GLSL leaves undefined.
float ease(float high, float low, float value) { return 1.0 - smoothstep(low, high, value); }

vec3 unpack(float colour) {
  int bits = int(colour);
  return vec3(bits >> 16, (bits >> 8) & 255, bits & 255) / 255.0;
}
`;

const VERTEX_PREAMBLE = `
vec2 corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0; }
vec4 project(vec2 at) { return vec4((at - camera.xy) * camera.zw, 0.0, 1.0); }
`;

/** @import { Patch } from "../model/ground.js" */

/** @typedef {{x: number, y: number, zoom: number, width: number, height: number, ratio: number}} Lens */

export class Program {
  #gl;
  #program;
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #uniforms = new Map();

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} vertex
   * @param {string} fragment It writes `colour`, premultiplied.
   */
  constructor(gl, vertex, fragment) {
    this.#gl = gl;
    this.#program = gl.createProgram();
    const logs = [
      this.#attach(gl.VERTEX_SHADER, PREAMBLE + VERTEX_PREAMBLE + vertex),
      this.#attach(gl.FRAGMENT_SHADER, `${PREAMBLE}out vec4 colour;\n${fragment}`),
    ];
    gl.linkProgram(this.#program);
    if (!gl.getProgramParameter(this.#program, gl.LINK_STATUS) && !gl.isContextLost()) {
      throw new Error(`a shader does not compile: ${logs.join("")}${gl.getProgramInfoLog(this.#program)}`);
    }
  }

  /** @param {Lens} lens */
  use({ x, y, zoom, width, height, ratio }) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    gl.uniform4f(this.uniform("camera"), x, y, (2 * zoom) / width, (-2 * zoom) / height);
    gl.uniform2f(this.uniform("pixels"), zoom * ratio, ratio);
  }

  /** @param {string} name */
  uniform(name) {
    if (!this.#uniforms.has(name)) this.#uniforms.set(name, this.#gl.getUniformLocation(this.#program, name));
    return this.#uniforms.get(name) ?? null;
  }

  /**
   * @param {number} type
   * @param {string} source
   */
  #attach(type, source) {
    const shader = this.#gl.createShader(type);
    if (!shader) return "";
    this.#gl.shaderSource(shader, source);
    this.#gl.compileShader(shader);
    this.#gl.attachShader(this.#program, shader);
    return this.#gl.getShaderInfoLog(shader);
  }
}

/** Rows of floats that grow, and are used again without allocating. */
export class Rows {
  count = 0;
  floats = new Float32Array();

  /** @param {number} width A multiple of 4. */
  constructor(width) {
    this.width = width;
  }

  /** Adds a row, and gives the place of its first float. Read `floats` only after that. */
  add() {
    const place = this.count++ * this.width;
    if (place === this.floats.length) {
      const larger = new Float32Array(Math.max(64 * this.width, 2 * place));
      larger.set(this.floats);
      this.floats = larger;
    }
    return place;
  }
}

/** A quad for each row, whose floats are the `vec4` attributes from location 0 on. */
export class Quads {
  #gl;
  #array;
  #buffer;
  #count = 0;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number} width
   */
  constructor(gl, width) {
    this.#gl = gl;
    this.#array = gl.createVertexArray();
    this.#buffer = gl.createBuffer();
    gl.bindVertexArray(this.#array);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
    for (let location = 0; location < width / 4; location++) {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, 4, gl.FLOAT, false, 4 * width, 16 * location);
      gl.vertexAttribDivisor(location, 1);
    }
  }

  /** @param {Rows} rows */
  upload(rows) {
    const gl = this.#gl;
    this.#count = rows.count;
    if (rows.count === 0) return;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
    gl.bufferData(gl.ARRAY_BUFFER, rows.floats, gl.DYNAMIC_DRAW, 0, rows.count * rows.width);
  }

  draw() {
    if (this.#count === 0) return;
    this.#gl.bindVertexArray(this.#array);
    this.#gl.drawArraysInstanced(this.#gl.TRIANGLE_STRIP, 0, 4, this.#count);
  }
}

/** @typedef {{columns: number, rows: number, bytes: Uint8Array}} Raster */

/** A smooth texture of two or four bytes a texel, which stays bound to its unit. */
export class Texture {
  #gl;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number} unit
   * @param {number} wrap
   */
  constructor(gl, unit, wrap) {
    this.#gl = gl;
    this.unit = unit;
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, wrap);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, wrap);
  }

  /** @param {Raster} raster */
  upload({ columns, rows, bytes }) {
    const gl = this.#gl;
    const [inner, format] = bytes.length === 2 * columns * rows ? [gl.RG8, gl.RG] : [gl.RGBA8, gl.RGBA];
    gl.activeTexture(gl.TEXTURE0 + this.unit);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.texImage2D(gl.TEXTURE_2D, 0, inner, columns, rows, 0, format, gl.UNSIGNED_BYTE, bytes);
  }

  /**
   * Uploads a part of the raster that it holds, which has four bytes a texel.
   * @param {Raster} raster
   * @param {Patch} patch
   */
  uploadPatch({ columns, bytes }, { left, top, right, bottom }) {
    const gl = this.#gl;
    const first = 4 * (top * columns + left);
    gl.activeTexture(gl.TEXTURE0 + this.unit);
    gl.pixelStorei(gl.UNPACK_ROW_LENGTH, columns);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, left, top, right - left, bottom - top, gl.RGBA, gl.UNSIGNED_BYTE, bytes, first);
    gl.pixelStorei(gl.UNPACK_ROW_LENGTH, 0);
  }
}
