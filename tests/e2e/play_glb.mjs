// Prints what glTF's validator says of a GLB on standard input, and where three.js puts things at the given times.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Quaternion, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const bytes = new Uint8Array(readFileSync(0));
const { issues } = await validator.validateBytes(bytes);
const { scene, animations } = await new GLTFLoader().parseAsync(bytes.buffer, "");
const mixer = new AnimationMixer(scene);
for (const clip of animations) mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;

function describe(node) {
  const count = node.isMesh ? node.geometry.attributes.position.count : 0;
  return {
    position: node.getWorldPosition(new Vector3()).toArray(),
    rotation: node.getWorldQuaternion(new Quaternion()).toArray(),
    scale: node.scale.x,
    color: node.material?.color.clone().convertLinearToSRGB().toArray(),
    points: Array.from({ length: count }, (_, i) => node.getVertexPosition(i, new Vector3()).toArray()),
  };
}

const frames = process.argv.slice(2).map((time) => {
  mixer.setTime(Number(time));
  const nodes = {};
  scene.traverse((node) => (nodes[node.userData.name] = describe(node)));
  return nodes;
});
console.log(JSON.stringify({ problems: issues.messages.filter((each) => each.severity < 2), frames }));
