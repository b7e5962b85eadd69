/** An endless plane: a sheet that follows the camera into the fog, with a metre grid that stays put. */
import * as three from "three";
import type { Parameters } from "../model.js";
import { type Drawing, followPose } from "./drawing.js";
import { surfaceMaterial } from "./paint.js";

const VERTEX = `
  vec3 eye = (inverse(modelMatrix) * vec4(cameraPosition, 1.0)).xyz;
  vec3 transformed = vec3(eye.x, 0.0, eye.z) + position * reach;
  place = transformed.xz;`;

const FRAGMENT = `
  vec2 width = fwidth(place);
  vec2 gap = abs(fract(place - 0.5) - 0.5) / width;
  float line = (1.0 - min(min(gap.x, gap.y), 1.0)) * (1.0 - smoothstep(0.05, 0.3, max(width.x, width.y)));
  diffuseColor.rgb *= 1.0 - 0.22 * line;`;

export function drawPlane(parameters: Parameters): Drawing {
  const material = surfaceMaterial(parameters);
  const reach = { value: 1 };
  material.roughness = 1;
  // What lies flush on the plane is drawn over it.
  Object.assign(material, { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 });
  material.onBeforeCompile = (shader) => {
    shader.uniforms.reach = reach;
    const vertex = shader.vertexShader.replace("#include <begin_vertex>", VERTEX);
    shader.vertexShader = `uniform float reach; varying vec2 place;\n${vertex}`;
    shader.fragmentShader = `varying vec2 place;\n${shader.fragmentShader.replace("#include <color_fragment>", FRAGMENT)}`;
  };
  const root = new three.Mesh(new three.PlaneGeometry(1, 1, 16, 16).rotateX(-Math.PI / 2), material);
  Object.assign(root, { receiveShadow: true, frustumCulled: false });
  root.onBeforeRender = (_renderer, _scene, camera) => (reach.value = (camera as three.PerspectiveCamera).far);
  return {
    root,
    update(channels, paint) {
      followPose(root, channels, parameters);
      paint(0, material.color);
      // Walls and lids would hide the scene, so only what faces upward is drawn solid.
      if (new three.Vector3(0, 1, 0).applyQuaternion(root.quaternion).y < 0.3 && !material.transparent) {
        Object.assign(material, { opacity: 0.15, transparent: true, depthWrite: false, needsUpdate: true });
      }
    },
  };
}
