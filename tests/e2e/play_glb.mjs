// Prints what glTF's validator says of a GLB on standard input, and where three.js puts things at the given times.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Quaternion, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const bytes = new Uint8Array(readFileSync(0));
const { issues } = await validator.validateBytes(bytes);
// Node cannot decode images.
const loader = new GLTFLoader().register(() => ({ name: "blank", loadTexture: async () => new Texture() }));
const { scene, animations } = await loader.parseAsync(bytes.buffer, "");
const mixer = new AnimationMixer(scene);
for (const clip of animations) mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;

function describe(node) {
  // A mesh of several materials is a group of meshes, which in our files all have the same vertices.
  const mesh = node.isMesh ? node : node.children.find((child) => child.isMesh && !child.userData.name);
  const count = mesh?.geometry.attributes.position.count ?? 0;
  const points = Array.from({ length: count }, (_, i) => mesh.getVertexPosition(i, new Vector3()));
  return {
    position: node.getWorldPosition(new Vector3()).toArray(),
    rotation: node.getWorldQuaternion(new Quaternion()).toArray(),
    scale: node.scale.x,
    color: node.material?.color.clone().convertLinearToSRGB().toArray(),
    parent: node.parent?.userData.name,
    points: points.map((point) => point.toArray()),
    world_points: points.map((point) => point.applyMatrix4(mesh.matrixWorld).toArray()),
  };
}

const frames = process.argv.slice(2).map((time) => {
  mixer.setTime(Number(time));
  scene.updateMatrixWorld();
  const nodes = {};
  scene.traverse((node) => (nodes[node.userData.name] = describe(node)));
  return nodes;
});
console.log(JSON.stringify({ problems: issues.messages.filter((each) => each.severity < 2), frames }));
